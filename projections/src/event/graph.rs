//! Changes to nodes, and the marks of how far their files have followed.

use serde::{Deserialize, Serialize};
use spor_journal::EventId;

use crate::node::Edit;

/// How a change reached the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Capture,
    Correction,
    Command,
    Distillation,
    /// Copied from a decision record, a commit or an issue.
    Backfill,
    /// Bookkeeping of our own, such as linking a commit.
    Upkeep,
    /// Found in `nodes/`, where a person, an agent or git had put it.
    File,
}

impl Via {
    pub fn name(self) -> &'static str {
        match self {
            Self::Capture => "capture",
            Self::Correction => "correction",
            Self::Command => "command",
            Self::Distillation => "distillation",
            Self::Backfill => "backfill",
            Self::Upkeep => "upkeep",
            Self::File => "file",
        }
    }

    /// Whether it shows that someone is working on the node.
    pub fn is_activity(self) -> bool {
        !matches!(self, Self::File | Self::Upkeep | Self::Backfill)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitOrigin {
    pub commit: String,
    pub subject: String,
}

/// A node's whole file, byte for byte.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeWritten {
    pub id: String,
    /// Its name in `nodes/`.
    pub file: String,
    pub text: String,
    /// The node's last event when this one was decided.
    pub base: Option<EventId>,
    pub via: Via,
    pub git: Option<GitOrigin>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeChanged {
    pub id: String,
    pub edits: Vec<Edit>,
    pub base: Option<EventId>,
    pub via: Via,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeRemoved {
    pub id: String,
    pub base: Option<EventId>,
    pub via: Via,
    pub git: Option<GitOrigin>,
}

/// Every change before this mark is in its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilesWritten {
    /// Files left alone because they hold an edit that is not taken in yet.
    pub except: Vec<String>,
}

/// The folder was found missing or empty, so every file is to be written again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilesLost {}

/// Every change up to the position `through` is in git.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilesCommitted {
    pub through: u64,
    /// `None` if git had them already.
    pub commit: Option<String>,
}
