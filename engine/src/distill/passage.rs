//! Distilling a repo's documents and history, while the person who asked waits.

use serde::Serialize;
use spor_journal::Cause;
use spor_projections::event::{Origin, SourcesRead, Via};
use spor_projections::node::Node;

use super::admit::{Admitted, Provenance, is_settling};
use super::drafter::{Drafter, authorship};
use super::reply::Block;
use super::{Halt, prompt};
use crate::backfill::{Passage, Repo, Skipped};
use crate::model::{Access, Ask, Purpose};
use crate::{Caller, Check, Engine, Result};

#[derive(Debug, Default, Serialize)]
pub struct Distilled {
    pub read: Vec<String>,
    pub unread: Vec<String>,
    pub added: Vec<String>,
    /// The drafts that wait for `spor review`.
    pub held: Vec<String>,
    pub refused: Vec<Skipped>,
    /// The spending cap that ended the run.
    pub capped: Option<String>,
    /// Why the last call failed.
    pub error: Option<String>,
}

impl Engine {
    /// Reads up to `limit` passages, and stops at a cap or a failure. Each passage is kept as soon as it is read.
    pub fn distill_repo(&self, repo: &Repo<'_>, access: &Access, origin: &Origin, limit: usize) -> Result<Distilled> {
        // Or two runs would both pay for the same passages.
        let _lock = self.job_lock("backfill", Caller::Person)?;
        let passages = self.unread_passages(repo)?;
        let drafter = Drafter { engine: self, ask: Ask { access, purpose: Purpose::Backfill, origin, cause: None } };
        let mut distilled = Distilled::default();
        for passage in passages.iter().take(limit) {
            self.reporter.progress("asking the model", distilled.read.len() as u64, passages.len().min(limit) as u64);
            match drafter.distill_passage(passage, &mut distilled)? {
                Ok(()) => distilled.read.push(passage.source.clone()),
                Err(Halt::Waiting(cap)) => distilled.capped = Some(cap),
                Err(Halt::Failed(failure)) => distilled.error = Some(failure.message),
            }
            if distilled.capped.is_some() || distilled.error.is_some() {
                break;
            }
        }
        self.reporter.progress_ended();
        distilled.unread = passages[distilled.read.len()..].iter().map(|passage| passage.source.clone()).collect();
        Ok(distilled)
    }
}

impl Drafter<'_> {
    fn distill_passage(&self, passage: &Passage, distilled: &mut Distilled) -> super::Step<()> {
        let project = &self.ask.origin.project;
        let mut fields = authorship(self.engine, "distill");
        fields.push(("source".into(), passage.source.as_str().into()));
        fields.extend(passage.date.as_ref().map(|date| ("date".to_owned(), date.into())));
        let from = Provenance { project, fields, files: &passage.files, hold: self.ask.access.review };
        let (drafts, call) = match self.drafts(prompt::BACKFILL, &passage.text, &from)? {
            Ok(answer) => answer,
            Err(halt) => return Ok(Err(halt)),
        };
        let outcomes = self.engine.write(Check::AllFiles, Via::Distillation, |batch| {
            batch.cause = Some(Cause::Event(call));
            batch.cause = Some(batch.record(SourcesRead { project: project.clone(), sources: passage.marks.clone() })?);
            let registry = batch.graph()?.registry().clone();
            // The past must not retire what the graph holds today.
            let harmless = |draft: &Block| match Node::parse(draft.text()) {
                Ok(mut node) => {
                    let proper = |name: &str| registry.edge_type(name).map(|(kind, _)| kind.name.as_str());
                    node.edges.retain(|edge| !proper(&edge.kind).is_some_and(is_settling));
                    Block::Node(node.render())
                }
                Err(_) => draft.clone(),
            };
            batch.admit(&drafts.iter().map(harmless).collect::<Vec<_>>(), &from)
        })?;
        for outcome in outcomes {
            match outcome {
                Admitted::New(id) => distilled.added.push(id),
                Admitted::Held(id) => distilled.held.push(id),
                Admitted::Known(_) => {}
                Admitted::Invalid { reason, .. } => distilled.refused.push(Skipped::new(&passage.source, &reason)),
            }
        }
        Ok(Ok(()))
    }
}
