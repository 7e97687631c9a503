//! The use cases. Each checks its input, changes the task or the journal, and states the facts.
//! What to do with those facts is in the skill.

pub(crate) mod closing;
pub(crate) mod gaps;
pub(crate) mod planning;
pub(crate) mod report;
pub(crate) mod setup;
pub(crate) mod tasks;

use std::io::ErrorKind;

use itertools::Itertools;

use crate::desk::Desk;
use crate::text::concept_key;
use crate::{Error, Machine, Reply, Result, refuse};

const CONCEPT_CHARS: usize = 120;
const MOST_CONCEPTS: usize = 20;
const ANSWER_CHARS: usize = 4_000;

/// Runs a use case on a session, and keeps what it changed unless it refuses.
pub(crate) fn at_desk(
    machine: &Machine,
    session: &str,
    work: impl FnOnce(&mut Desk<'_>) -> Result<Reply>,
) -> Result<Reply> {
    let config = machine.require_setup()?;
    let outcome = Desk::open(machine, &config, session, None).and_then(|mut desk| {
        let reply = work(&mut desk)?;
        desk.save()?;
        Ok(reply)
    });
    match outcome {
        // Hooks run outside an agent's sandbox, so the gate is shut and needs another way to be opened.
        Err(Error::Io(error) | Error::Journal(spor_journal::Error::Io(error)))
            if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
        {
            refuse!(
                "{error}; from a sandbox, run this with leave to write there, or use spar's MCP tools with this session"
            )
        }
        outcome => outcome,
    }
}

fn admit_concepts(machine: &Machine, typed: &[String]) -> Result<Vec<String>> {
    if typed.len() > MOST_CONCEPTS {
        refuse!("that is over {MOST_CONCEPTS} concepts; name the few that matter");
    }
    let concepts: Vec<String> =
        typed.iter().map(|concept| machine.admit_name("a concept", concept, CONCEPT_CHARS)).try_collect()?;
    Ok(concepts.into_iter().unique_by(|concept| concept_key(concept)).collect())
}
