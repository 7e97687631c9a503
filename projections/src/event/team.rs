//! What passes between a member's replica and the team's server.

use serde::{Deserialize, Serialize};
use spor_journal::EventId;

/// The first event of a replica's journal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReplicaStarted {}

/// Leads a batch of changes that are put to the server. Its id is the proposal's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProposalMade {
    /// Whose it is, if the server had said whom the token stands for.
    pub proposer: Option<Proposer>,
    /// Names the token that it was made under.
    pub credential: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposer {
    pub person: String,
    pub agent: Option<String>,
    pub session: Option<String>,
}

/// What a proposal's author saw of a node that it changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeSeen {
    pub id: String,
    pub text: String,
}

/// The server's own events for the proposal follow in the same batch, with this as their cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProposalAccepted {
    pub proposal: EventId,
}

/// Kept by the server, to give the same answer again, and by the author. Nobody else is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProposalRefused {
    pub proposal: EventId,
    pub reason: String,
}

/// The author of a refused proposal has dealt with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeadLetterSettled {
    pub proposal: EventId,
}

/// A server has erased these bodies, and so must everyone who has a copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BodiesErased {
    pub events: Vec<EventId>,
    /// The tombstones of the nodes that were forgotten.
    pub digests: Vec<String>,
}
