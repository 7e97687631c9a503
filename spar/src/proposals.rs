//! The code that a task's closing review compares with. It stays out of the journal, and goes when the task does.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::desk::state_file;
use crate::held::Held;
use crate::task::Task;
use crate::{Machine, Result, refuse};

pub const MARKER: &str = "TODO(spar:";
pub const LARGEST_MIB: u64 = 1;
const MOST_BYTES_IN_ALL: usize = 12 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Proposal {
    pub file: PathBuf,
    pub content: String,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The file as the agent left it.
    Skeleton,
    /// The agent's whole solution: withheld at level 2, shown in the chat at level 3.
    Chat,
}

fn file(machine: &Machine, task: &Task) -> PathBuf {
    state_file(machine, &task.id, "-proposals.json")
}

fn listed(held: &Held) -> Vec<Proposal> {
    held.value().ok().flatten().unwrap_or_default()
}

pub fn of(machine: &Machine, task: &Task) -> Result<Vec<Proposal>> {
    Ok(listed(&Held::open(file(machine, task))?))
}

/// Keeps the latest of each source for each file.
pub fn keep(machine: &Machine, task: &Task, new: Proposal) -> Result<()> {
    let mut held = Held::open(file(machine, task))?;
    let mut all = listed(&held);
    all.retain(|old| (&old.file, old.source) != (&new.file, new.source));
    all.push(new);
    if all.iter().map(|proposal| proposal.content.len()).sum::<usize>() > MOST_BYTES_IN_ALL {
        refuse!("this task's proposals would pass {} MiB; split it into steps", MOST_BYTES_IN_ALL >> 20);
    }
    held.save(&all)
}

pub fn discard(machine: &Machine, task: &Task) {
    // Most tasks have none.
    let _ = std::fs::remove_file(file(machine, task));
}
