//! Spor's events: what each kind is called, which stream it goes to, and what its body holds.
//!
//! Bodies are MessagePack maps. A field may be added if it has a default; anything else needs a new version.

mod amends;
mod code;
mod graph;
mod ledger;
mod session;
mod team;

use spor_journal::{Cause, Draft, Envelope, Event};

pub use amends::*;
pub use code::*;
pub use graph::*;
pub use ledger::*;
pub use session::*;
pub use team::*;

/// Captures, corrections, distilled results and every other change to a node.
pub const GRAPH: &str = "graph";
/// Model calls.
pub const LEDGER: &str = "ledger";
/// Session activity and the projections' own marks. It never leaves the machine.
pub const LOCAL: &str = "local";
/// A replica's proposals. Its `graph` stream is the server's.
pub const OUTBOX: &str = "outbox";
/// Why proposals were refused.
pub const REFUSALS: &str = "refusals";

const VERSION: u16 = 1;

macro_rules! facts {
    ($($name:ident: $kind:literal in $stream:ident,)+) => {
        /// The decoded body of an event of a kind that we know.
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        #[serde(untagged)]
        pub enum Fact {
            $($name($name),)+
        }

        $(impl From<$name> for Fact {
            fn from(body: $name) -> Self {
                Self::$name(body)
            }
        })+

        impl Fact {
            pub const KINDS: &[&str] = &[$($kind),+];

            fn kind_and_stream(&self) -> (&'static str, &'static str) {
                match self {
                    $(Self::$name(_) => ($kind, $stream),)+
                }
            }

            /// `None` for an erased body, or for a kind or version from a later release.
            pub fn of(event: &Event) -> Option<Self> {
                let Envelope { stream, kind, version, .. } = &event.envelope;
                // The `graph` stream can come from a server, which has no say in this machine's sessions or work.
                Self::decode(kind, *version, event.body.as_deref()?)
                    .filter(|fact| stream != GRAPH || fact.stream() == GRAPH)
            }

            pub fn decode(kind: &str, version: u16, body: &[u8]) -> Option<Self> {
                match kind {
                    $($kind if version == VERSION => rmp_serde::from_slice(body).ok().map(Self::$name),)+
                    _ => None,
                }
            }
        }
    };
}

facts! {
    NodeWritten: "node.written" in GRAPH,
    NodeChanged: "node.changed" in GRAPH,
    NodeRemoved: "node.removed" in GRAPH,
    NodeForgotten: "node.forgotten" in GRAPH,
    ChangeUndone: "change.undone" in GRAPH,
    BodiesErased: "bodies.erased" in GRAPH,
    ProposalAccepted: "proposal.accepted" in GRAPH,
    ProposalRefused: "proposal.refused" in REFUSALS,
    ProposalMade: "proposal.made" in OUTBOX,
    NodeSeen: "node.seen" in OUTBOX,
    ReplicaStarted: "replica.started" in LOCAL,
    DeadLetterSettled: "letter.settled" in LOCAL,
    ForgetBegun: "forget.begun" in LOCAL,
    ForgetFinished: "forget.finished" in LOCAL,
    SessionDistilled: "session.distilled" in GRAPH,
    SourcesRead: "sources.read" in GRAPH,
    CallStarted: "call.started" in LEDGER,
    CallFinished: "call.finished" in LEDGER,
    CallsImported: "calls.imported" in LEDGER,
    ContextServed: "context.served" in LOCAL,
    FilesTouched: "files.touched" in LOCAL,
    SessionEnded: "session.ended" in LOCAL,
    CaptureQueued: "capture.queued" in LOCAL,
    NudgeQueued: "nudge.queued" in LOCAL,
    NudgeRaised: "nudge.raised" in LOCAL,
    WorkDone: "work.done" in LOCAL,
    WorkFailed: "work.failed" in LOCAL,
    DraftHeld: "draft.held" in LOCAL,
    DraftJudged: "draft.judged" in LOCAL,
    CommitNoticed: "commit.noticed" in LOCAL,
    CommitRead: "commit.read" in LOCAL,
    CodeScanned: "code.scanned" in LOCAL,
    FreshnessChanged: "freshness.changed" in LOCAL,
    FilesWritten: "files.written" in LOCAL,
    FilesLost: "files.lost" in LOCAL,
    FilesCommitted: "files.committed" in LOCAL,
}

impl Fact {
    pub fn draft(&self, time: i64, actor: &str, cause: Option<Cause>) -> Draft {
        let (kind, stream) = self.kind_and_stream();
        let body = rmp_serde::to_vec_named(self).expect("a fact holds only plain data");
        Draft { stream: stream.into(), time, actor: actor.into(), kind: kind.into(), version: VERSION, cause, body }
    }

    pub fn stream(&self) -> &'static str {
        self.kind_and_stream().1
    }

    /// The node that this changes, and how the change came.
    pub fn node(&self) -> Option<(&str, Via)> {
        match self {
            Self::NodeWritten(NodeWritten { id, via, .. })
            | Self::NodeChanged(NodeChanged { id, via, .. })
            | Self::NodeRemoved(NodeRemoved { id, via, .. }) => Some((id, *via)),
            _ => None,
        }
    }

    /// The git commit that a change was taken in from.
    pub fn git_origin(&self) -> Option<&GitOrigin> {
        match self {
            Self::NodeWritten(NodeWritten { git, .. }) | Self::NodeRemoved(NodeRemoved { git, .. }) => git.as_ref(),
            _ => None,
        }
    }
}
