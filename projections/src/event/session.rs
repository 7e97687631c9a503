//! What sessions do, the model work that they ask for, and what comes of it.

use serde::{Deserialize, Serialize};

/// Where model work was asked for. Its settings are that folder's, whichever drain does it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub folder: String,
    pub project: String,
    pub host: Option<String>,
    pub session: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContextServed {
    pub session: Option<String>,
    pub nodes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilesTouched {
    pub session: String,
    pub project: String,
    /// From the top of the work tree.
    pub files: Vec<String>,
}

/// Asks for a distillation. A later end of the same session takes its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionEnded {
    pub origin: Origin,
    pub transcript: String,
    pub branch: Option<String>,
    /// By the wall clock, when the end is debounced.
    pub not_before: Option<i64>,
}

/// Asks for a `capture-pending` node to be given its type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaptureQueued {
    pub origin: Origin,
    pub node: String,
}

/// Asks whether some prose that the agent wrote holds facts worth capturing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NudgeQueued {
    pub origin: Origin,
    pub file: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NudgeRaised {
    pub session: String,
    pub file: String,
    pub facts: Vec<String>,
}

/// A conversation has been read up to a turn. The nodes that came of it name this as their cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionDistilled {
    pub session: String,
    pub turns: u64,
}

/// A model has read these documents or commits of a project. The nodes that came of it name this as their cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourcesRead {
    pub project: String,
    pub sources: Vec<String>,
}

/// Its cause is the event that asked for the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkDone {
    pub outcome: String,
}

/// Its cause is the event that asked for the work, which stays pending.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkFailed {
    pub error: String,
    /// By the wall clock. `None` leaves it to a drain run by hand.
    pub retry_at: Option<i64>,
}

/// A distilled node that waits for a person's verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DraftHeld {
    pub id: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DraftJudged {
    pub id: String,
    pub accepted: bool,
}
