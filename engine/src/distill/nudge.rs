//! The capture nudge: facts that an agent wrote into a file and not into the graph.

use spor_journal::Cause;
use spor_projections::event::{NudgeQueued, NudgeRaised, Via};

use super::prompt::{self, Material};
use super::reply::{self, Block};
use super::{Halt, Step, Worker};
use crate::Check;
use crate::brief::quote;
use crate::model::Purpose;
use crate::text::{counted, one_line};

/// In one session.
pub const MAX_NUDGES: usize = 3;
const FACTS: usize = 3;
const FACT_CHARS: usize = 300;

impl Worker<'_> {
    /// A nudge is of use only during its session, so it is never tried twice or kept waiting.
    pub(super) fn look_for_facts(&self, nudge: &NudgeQueued) -> Step {
        let (engine, origin) = (self.engine, &nudge.origin);
        let session = origin.session.clone().unwrap_or_default();
        let material = Material {
            project: &origin.project,
            now: engine.clock.now(),
            text: &nudge.text,
            files: std::slice::from_ref(&nudge.file),
        };
        let (raised, prompt) = engine.read(Check::Nodes(&[]), |graph| {
            Ok((graph.tables().nudges(&session)?.len(), prompt::compose(prompt::NUDGE, graph, &material)?))
        })?;
        let answer = match self.models.access(Purpose::Nudge, origin) {
            _ if raised >= MAX_NUDGES => Err(Halt::Waiting("the session has had its nudges".into())),
            Ok(access) => self.drafter(&access, Purpose::Nudge).ask(&prompt, reply::read)?,
            Err(reason) => Err(Halt::Waiting(reason)),
        };
        let (blocks, call) = match answer {
            Ok(answer) => answer,
            Err(Halt::Waiting(reason)) => return self.finish(&format!("skipped: {reason}")).map(Ok),
            Err(Halt::Failed(failure)) => return self.finish(&format!("failed: {}", failure.message)).map(Ok),
        };
        let facts = blocks.iter().filter(|block| matches!(block, Block::Fact(_))).take(FACTS);
        let facts: Vec<String> = facts.map(|fact| one_line(fact.text(), FACT_CHARS)).collect();
        let outcome = engine.write(Check::Nodes(&[]), Via::Upkeep, |batch| {
            batch.cause = Some(Cause::Event(call));
            if !facts.is_empty() {
                batch.record(NudgeRaised {
                    session: session.clone(),
                    file: nudge.file.clone(),
                    facts: facts.clone(),
                })?;
            }
            self.finish_in(batch, format!("found {}", counted(facts.len(), "fact")))
        });
        outcome.map(Ok)
    }
}

pub fn render_nudge(nudge: &NudgeRaised) -> String {
    let facts: String = nudge.facts.iter().map(|fact| format!("- {}\n", quote::inline(fact, FACT_CHARS))).collect();
    format!(
        "Spor: a model read {} and found facts that the memory lacks. If they hold, record each with \
         `spor add --type <type> \"…\"`. {}\n{facts}",
        quote::inline(&nudge.file, 200),
        quote::NOTICE
    )
}
