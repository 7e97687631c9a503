//! The views of a team: a replica's outbox and dead letters, a server's answers, and erasures to follow.

pub(crate) mod fold;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use spor_journal::{Envelope, Event, EventId};

use crate::Result;
use crate::event::{BodiesErased, Fact};
use crate::graph::{Graph, NUMBERS};
use crate::tables::{Table, Tables};

const IS_REPLICA: Table<()> = Table::new("team.replica");
/// The events of unanswered proposals, by the big-endian positions of the proposal and of the event.
const PENDING: Table<Proposed> = Table::new("team.pending");
/// The position of each unanswered proposal, by its id.
const PROPOSALS: Table<u64> = Table::new("team.proposals");
/// By proposal.
const DEAD_LETTERS: Table<DeadLetter> = Table::new("team.dead_letters");
/// On a server, by proposal: why it was refused, or `None` if it was accepted.
const ANSWERS: Table<Option<String>> = Table::new("team.answers");
/// By the id of the event that asked.
const ERASURES: Table<BodiesErased> = Table::new("team.erasures");

/// One event of a proposal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposed {
    pub id: EventId,
    pub position: u64,
    pub envelope: Envelope,
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
    /// The unanswered proposals that it was made against.
    pub after: Vec<EventId>,
}

impl Proposed {
    pub fn fact(&self) -> Option<Fact> {
        Fact::decode(&self.envelope.kind, self.envelope.version, &self.body)
    }

    fn event(&self) -> Event {
        Event { position: self.position, id: self.id, envelope: self.envelope.clone(), body: Some(self.body.clone()) }
    }
}

/// A proposal that the server refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeadLetter {
    pub proposal: EventId,
    pub reason: String,
    pub events: Vec<Proposed>,
}

impl Tables {
    pub fn is_replica(&self) -> Result<bool> {
        self.contains(&IS_REPLICA, "")
    }

    /// The positions of the unanswered proposals, oldest first.
    pub fn outbox(&self) -> Result<Vec<u64>> {
        let mut positions = self.values(&PROPOSALS, "")?.collect::<Result<Vec<_>>>()?;
        positions.sort_unstable();
        Ok(positions)
    }

    /// The events of the unanswered proposal at `position`. The first is the one that names it.
    pub fn proposal_at(&self, position: u64) -> Result<Vec<Proposed>> {
        self.values(&PENDING, position.to_be_bytes())?.collect()
    }

    pub fn is_unanswered(&self, proposal: EventId) -> Result<bool> {
        self.contains(&PROPOSALS, proposal.0)
    }

    /// Oldest first.
    pub fn dead_letters(&self) -> Result<Vec<DeadLetter>> {
        let mut letters = self.values(&DEAD_LETTERS, "")?.collect::<Result<Vec<_>>>()?;
        letters.sort_by_key(|letter| letter.events.first().map(|event| event.position));
        Ok(letters)
    }

    pub fn dead_letter(&self, proposal: EventId) -> Result<Option<DeadLetter>> {
        self.get(&DEAD_LETTERS, proposal.0)
    }

    /// What this server has said to a proposal.
    pub fn answer_to(&self, proposal: EventId) -> Result<Option<Result<(), String>>> {
        Ok(self.get(&ANSWERS, proposal.0)?.map(|refusal| refusal.map_or(Ok(()), Err)))
    }

    /// An erasure that another journal has made and this one has not, with the event that tells of it.
    pub fn erasure_due(&self) -> Result<Option<(EventId, BodiesErased)>> {
        let first = self.scan(&ERASURES, "")?.next().transpose()?;
        Ok(first.and_then(|(id, erased)| Some((EventId(id.try_into().ok()?), erased))))
    }
}

impl Graph<'_> {
    /// The ids behind some tombstones, as far as this journal still knows them.
    pub fn ids_behind(&self, digests: &[String]) -> Result<Vec<String>> {
        let mut ids = self.tables().names_in(&NUMBERS)?;
        ids.extend(self.tables().held_drafts()?.into_iter().map(|draft| draft.id));
        ids.retain(|id| digests.contains(&crate::event::NodeForgotten::of(id).digest));
        Ok(ids)
    }
}
