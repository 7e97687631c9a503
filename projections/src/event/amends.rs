//! Taking things back: undoing a change, and forgetting a node.

use serde::{Deserialize, Serialize};
use spor_journal::EventId;

/// The events that make up for these follow in the same batch, with this as their cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeUndone {
    pub events: Vec<EventId>,
}

/// A tombstone. An id is often made of a node's first words, so it holds only a digest of the id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeForgotten {
    pub digest: String,
}

/// Asks for these nodes to be erased. The last step of the work erases this too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForgetBegun {
    pub ids: Vec<String>,
}

/// Events that held some of the text follow in the same batch, without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForgetFinished {
    pub erased: u64,
    /// The old and the new id of each git commit that was rewritten.
    pub commits: Vec<(String, String)>,
}
