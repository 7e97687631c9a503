//! Asking a model on behalf of one piece of work.

use itertools::Itertools;
use spor_journal::EventId;
use spor_projections::event::Via;
use spor_projections::node::Value;

use super::admit::{Admitted, Provenance};
use super::prompt::{self, Material};
use super::reply::{self, Block};
use super::{Halt, Step};
use crate::model::{Answer, Ask};
use crate::write::Batch;
use crate::{Check, Engine, Result};

pub(super) struct Drafter<'a> {
    pub engine: &'a Engine,
    pub ask: Ask<'a>,
}

impl Drafter<'_> {
    pub fn ask<T>(&self, prompt: &str, read: impl Fn(&str) -> Result<T, String>) -> Step<(T, EventId)> {
        Ok(match self.engine.ask_model(&self.ask, prompt, read)? {
            Answer::Given(answer, call) => Ok((answer, call)),
            Answer::Failed(failure) => Err(Halt::Failed(failure)),
            Answer::Capped(reason) => Err(Halt::Waiting(reason)),
        })
    }

    /// Asks for drafts, and once more for any that would be refused. Gives them with the first call's event.
    pub fn drafts(&self, template: &str, text: &str, from: &Provenance<'_>) -> Step<(Vec<Block>, EventId)> {
        let engine = self.engine;
        let ask = |template: &str, text: &str| {
            let material = Material { project: from.project, now: engine.clock.now(), text, files: from.files };
            let prompt = engine.read(Check::AllFiles, |graph| prompt::compose(template, graph, &material))?;
            self.ask(&prompt, reply::read)
        };
        let (mut drafts, call) = match ask(template, text)? {
            Ok(answer) => answer,
            Err(halt) => return Ok(Err(halt)),
        };
        let refused = self.refused(&drafts, from)?;
        if !refused.is_empty() {
            let complaints =
                refused.iter().map(|(draft, reason)| format!("Refused: {reason}\n{}", draft.text())).join("\n");
            // With fewer drafts back than were sent, there is no telling which were lost.
            if let Ok((repaired, _)) = ask(prompt::REPAIR, &complaints)?
                && repaired.len() >= refused.len()
            {
                drafts.retain(|draft| refused.iter().all(|(bad, _)| bad != draft));
                drafts = drafts.into_iter().chain(repaired).unique().collect();
            }
        }
        Ok(Ok((drafts, call)))
    }

    fn refused(&self, drafts: &[Block], from: &Provenance<'_>) -> Result<Vec<(Block, String)>> {
        let outcomes = self.engine.read(Check::Nodes(&[]), |graph| {
            Batch::new(self.engine, graph.tables(), Via::Distillation).admit(drafts, from)
        })?;
        let refused = outcomes.into_iter().filter_map(|outcome| match outcome {
            Admitted::Invalid { draft, reason } => Some((draft, reason)),
            _ => None,
        });
        Ok(refused.collect())
    }
}

pub(super) fn authorship(engine: &Engine, via: &str) -> Vec<(String, Value)> {
    vec![("author".into(), engine.actor().into()), ("authored_via".into(), via.into())]
}
