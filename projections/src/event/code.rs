//! What was learnt from a code repo. Replay cannot ask git again, so the answers are events.

use serde::{Deserialize, Serialize};

/// A session ran a command that may have made commits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitNoticed {
    pub session: Option<String>,
    pub project: String,
    /// The top of the work tree.
    pub checkout: String,
}

/// A commit that a node links to, or is about to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitRead {
    pub sha: String,
    pub time: i64,
    /// The files that it anchors its nodes to.
    pub paths: Vec<String>,
}

/// Links and freshness are up to date with this state of a checkout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeScanned {
    pub project: String,
    pub checkout: String,
    /// What a hook compares to tell that `HEAD` has moved.
    pub stamp: String,
    pub head: Option<String>,
    /// The tips of the default branch, here and on `origin`.
    pub trunk: Vec<String>,
    /// The position of the last change to a node that was considered.
    pub through: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FreshnessChanged {
    pub id: String,
    pub freshness: Freshness,
}

/// How a node stands to the code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Freshness {
    pub baseline: Option<Baseline>,
    pub outdated: Option<Outdated>,
    /// The branch that it was distilled on, while that has not merged.
    pub unmerged: Option<String>,
    /// Its `branch_commit`, once the slow search for a squash or a rebase has found that merged.
    pub landed: Option<String>,
}

/// The code as it was when a node was written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    /// When that was. A later revision of the node gets a new baseline.
    pub written_at: i64,
    pub commit: String,
    /// The node's files that had changes beyond that commit.
    pub uncommitted: Vec<String>,
}

/// One of the files that make a node doubtful.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outdated {
    pub path: String,
    /// Otherwise it was largely rewritten.
    pub gone: bool,
}
