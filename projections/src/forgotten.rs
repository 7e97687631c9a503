//! The view of forgetting: tombstones, erasures that are not finished, and commits that have new ids.

use crate::Result;
use crate::event::{Fact, NodeForgotten, Via};
use crate::graph::{Graph, TOTALS};
use crate::node::blob_id;
use crate::tables::{Table, Tables};

/// By the digest of an id.
const TOMBSTONES: Table<()> = Table::new("forgotten.tombstones");
/// By id.
const UNFINISHED: Table<()> = Table::new("forgotten.unfinished");
/// By a commit's old id.
const REWRITTEN: Table<String> = Table::new("forgotten.commits");

impl NodeForgotten {
    pub fn of(id: &str) -> Self {
        Self { digest: hex::encode(blob_id(id)) }
    }
}

pub(crate) fn apply(tables: &mut Tables, position: u64, fact: &Fact) -> Result<()> {
    match fact {
        Fact::NodeForgotten(tombstone) => {
            tables.put(&TOMBSTONES, tombstone.digest.as_str(), &());
            // A graph that was never changed takes in its git history, which may be a clone's and hold the node.
            tables.update(&TOTALS, "", |totals| totals.last_change = position)?;
        }
        // A file can be an old copy that has come back. A command means to use the id afresh.
        Fact::NodeWritten(written) if written.base.is_none() && written.via != Via::File => {
            let NodeForgotten { digest } = NodeForgotten::of(&written.id);
            if tables.contains(&TOMBSTONES, &digest)? {
                tables.remove(&TOMBSTONES, digest);
            }
        }
        Fact::ForgetBegun(begun) => begun.ids.iter().for_each(|id| tables.put(&UNFINISHED, id.as_str(), &())),
        Fact::ForgetFinished(finished) => {
            finished.commits.iter().for_each(|(old, new)| tables.put(&REWRITTEN, old.as_str(), new))
        }
        _ => {}
    }
    Ok(())
}

impl Graph<'_> {
    pub fn is_forgotten(&self, id: &str) -> Result<bool> {
        self.tables().contains(&TOMBSTONES, NodeForgotten::of(id).digest)
    }

    /// The nodes whose erasure has begun and not ended.
    pub fn half_forgotten(&self) -> Result<Vec<String>> {
        self.tables().names_in(&UNFINISHED)
    }

    /// The id that a commit has now, after any rewriting of the history.
    pub fn commit_now(&self, mut commit: String) -> Result<String> {
        while let Some(new) = self.tables().get(&REWRITTEN, &commit)? {
            commit = new;
        }
        Ok(commit)
    }
}
