//! Telling from a file's metadata that it has not changed since we read it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

use crate::tables::Table;

/// By file name. No event makes these: without them every file is simply read again.
pub(super) const STAMPS: Table<Seen> = Table::new("cache.stamps");
/// The folder's own stamp when all its files were last looked at.
pub(super) const FOLDER: Table<Stamp> = Table::new("cache.folder");

const NANOS: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    modified: i64,
    /// Unlike `modified`, no tool can set this back.
    changed: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Seen {
    pub stamp: Stamp,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum State {
    /// The same stamp means the same node.
    Settled,
    /// Read so soon after it was written that the stamp proves nothing.
    Racy,
    /// Not a node. Another file's change can cure that, so a survey reads it again.
    Broken,
}

impl Stamp {
    pub(super) fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.size(),
            modified: metadata.mtime().wrapping_mul(NANOS).wrapping_add(metadata.mtime_nsec()),
            changed: metadata.ctime().wrapping_mul(NANOS).wrapping_add(metadata.ctime_nsec()),
        }
    }

    /// A second write within one tick of the file system's clock can leave the stamp as it was.
    pub(super) fn is_settled_at(&self, wall_clock_nanos: i64) -> bool {
        let tick = if self.changed % NANOS == 0 { 2 * NANOS } else { NANOS / 50 };
        self.changed.saturating_add(tick) < wall_clock_nanos
    }
}
