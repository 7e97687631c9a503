//! Distilling one session.

use std::io::ErrorKind;
use std::path::Path;

use itertools::Itertools;
use spor_journal::Cause;
use spor_projections::event::{SessionDistilled, SessionEnded, Via};

use super::admit::{Admitted, Provenance};
use super::condense::{Condenser, Part};
use super::drafter::authorship;
use super::{Halt, Step, Worker, prompt};
use crate::Check;
use crate::model::{Access, Failure, Purpose};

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

        let mut fields = authorship(engine, "distill");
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
        let (drafts, call) = match self.drafter(access, Purpose::Distill).drafts(prompt::DISTILL, &part.text, from)? {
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
