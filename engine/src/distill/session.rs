//! Distilling one session.

use std::io::ErrorKind;
use std::path::Path;

use itertools::Itertools;
use spor_journal::{Cause, EventId};
use spor_projections::event::{SessionDistilled, SessionEnded, Via};

use super::admit::{Admitted, Provenance};
use super::condense::{Condenser, Part};
use super::prompt::{self, Material};
use super::reply::{self, Block};
use super::{Halt, Step, Worker};
use crate::model::{Access, Failure, Purpose};
use crate::write::Batch;
use crate::{Check, Result};

/// Less than this is a greeting. It stays unread, and counts toward the session's next end.
const LEAST_BYTES: usize = 80;

impl Worker<'_> {
    pub(super) fn distill(&self, ended: &SessionEnded) -> Step {
        let (engine, origin) = (self.engine, &ended.origin);
        let session = origin.session.as_deref().unwrap_or_default();
        let access = match self.models.access(Purpose::Distill, origin) {
            Ok(access) => access,
            Err(reason) => return Ok(Err(Halt::Waiting(reason))),
        };
        let state = engine.read(Check::Nodes(&[]), |graph| Ok(graph.tables().session(session)?))?;
        let (parts, skipped) = match self.unread_parts(ended, state.turns_distilled) {
            Ok(read) => read,
            Err(error) if error.kind() == ErrorKind::NotFound => return self.finish("there is no transcript").map(Ok),
            Err(error) => {
                let message = format!("cannot read {}: {error}", ended.transcript);
                return Ok(Err(Halt::Failed(Failure { message, permanent: true, retry_after: None })));
            }
        };
        let note = if skipped > 0 {
            format!(" ({} skipped)", crate::text::counted(skipped, "unreadable line"))
        } else {
            String::new()
        };
        if parts.iter().map(|part| part.text.len()).sum::<usize>() < LEAST_BYTES {
            return self.finish(&format!("nothing new was said{note}")).map(Ok);
        }

        let mut fields = self.authorship("distill");
        fields.push(("session".into(), session.into()));
        if let Some((branch, tip)) =
            ended.branch.as_ref().and_then(|branch| Some((branch, self.models.side_branch_tip(origin, branch)?)))
        {
            fields.extend([("branch".into(), branch.into()), ("branch_commit".into(), tip.into())]);
        }
        let from = Provenance { project: &origin.project, fields, files: &state.files, hold: access.review };
        let mut outcomes = Vec::new();
        for part in &parts {
            match self.distill_part(&access, session, part, &from)? {
                Ok(admitted) => outcomes.extend(admitted),
                Err(halt) => return Ok(Err(halt)),
            }
        }
        self.finish(&(summary(&outcomes) + &note)).map(Ok)
    }

    fn unread_parts(&self, ended: &SessionEnded, already_distilled: u64) -> std::io::Result<(Vec<Part>, u64)> {
        let mut condenser = Condenser::after(already_distilled);
        let skipped = self
            .models
            .read_conversation(&ended.origin, Path::new(&ended.transcript), &mut |turn| condenser.push(turn))?;
        // A transcript shorter than what we have read of it has been rewritten.
        if condenser.turns_seen() < already_distilled {
            return self.unread_parts(ended, 0);
        }
        Ok((condenser.into_parts(), skipped))
    }

    /// The part's nodes and the move of the cursor are one batch.
    fn distill_part(&self, access: &Access, session: &str, part: &Part, from: &Provenance<'_>) -> Step<Vec<Admitted>> {
        let (drafts, call) = match self.drafts(access, Purpose::Distill, prompt::DISTILL, &part.text, from)? {
            Ok(answer) => answer,
            Err(halt) => return Ok(Err(halt)),
        };
        let admitted = self.engine.write(Check::AllFiles, Via::Distillation, |batch| {
            batch.cause = Some(Cause::Event(call));
            batch.cause = Some(batch.record(SessionDistilled { session: session.to_owned(), turns: part.turns })?);
            let mut outcomes = batch.admit(&drafts, from)?;
            for outcome in &mut outcomes {
                if let Admitted::Invalid { draft, reason } = outcome {
                    *outcome = batch.keep_pending(draft.text(), Some(reason), from)?;
                }
            }
            Ok(outcomes)
        });
        admitted.map(Ok)
    }

    /// Asks for drafts, and once more for any that would be refused. Gives them with the first call's event.
    pub(super) fn drafts(
        &self,
        access: &Access,
        purpose: Purpose,
        template: &str,
        text: &str,
        from: &Provenance<'_>,
    ) -> Step<(Vec<Block>, EventId)> {
        let engine = self.engine;
        let ask = |template: &str, text: &str| {
            let material = Material { project: from.project, now: engine.clock.now(), text, files: from.files };
            let prompt = engine.read(Check::AllFiles, |graph| prompt::compose(template, graph, &material))?;
            self.ask(access, purpose, &prompt, reply::read)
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

    pub(super) fn authorship(&self, via: &str) -> Vec<(String, spor_projections::node::Value)> {
        vec![("author".into(), self.engine.actor().into()), ("authored_via".into(), via.into())]
    }
}

pub(super) fn summary(outcomes: &[Admitted]) -> String {
    let said = outcomes.iter().map(|outcome| match outcome {
        Admitted::New(id) => format!("added {id}"),
        Admitted::Held(id) => format!("{id} waits for `spor review`"),
        Admitted::Known(id) => format!("already had {id}"),
        Admitted::Invalid { reason, .. } => format!("a draft was refused ({reason})"),
    });
    Some(said.unique().join(", ")).filter(|said| !said.is_empty()).unwrap_or_else(|| "nothing worth keeping".to_owned())
}
