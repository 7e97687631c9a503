//! What a replica and its server say to each other, and how a batch becomes a proposal.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use spor_journal::{Cause, Draft, EventId, Sealed};
use spor_projections::event::{Fact, GRAPH, LOCAL, OUTBOX, ProposalMade, Proposer};
use spor_projections::team::Proposed;

use super::Member;
use super::bounded::one_over;
use crate::leases::Lease;
use crate::write::Batch;
use crate::{Result, refuse};

/// The most events in one proposal.
pub const MOST_CHANGES: usize = 20_000;
pub const MOST_PROPOSAL_BYTES: usize = 24 << 20;
/// The most proposals in one request.
pub const MOST_PROPOSALS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The last of the server's events that the replica has.
    pub cursor: Option<EventId>,
    /// About how many bytes of events to send back.
    pub page_bytes: u64,
    #[serde(deserialize_with = "one_over::<_, _, MOST_PROPOSALS>")]
    pub proposals: Vec<Proposal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: EventId,
    /// `None` if it was made under some other token that the server never vouched for.
    pub proposer: Option<Proposer>,
    /// Proposals that must have been accepted first.
    pub after: Vec<EventId>,
    #[serde(deserialize_with = "one_over::<_, _, MOST_CHANGES>")]
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub kind: String,
    pub version: u16,
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
    /// The earlier change of this proposal that led to it.
    pub cause: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// The server does not know the cursor, as it was restored from a backup. It has looked at no proposal.
    pub cursor_unknown: bool,
    pub events: Vec<Sealed>,
    /// How many events come after these.
    pub remaining: u64,
    /// The request's proposals that were refused, and why. An acceptance comes as an event.
    pub refusals: Vec<(EventId, String)>,
    pub member: Member,
    pub leases: Vec<Lease>,
    pub types_captures: bool,
}

impl Proposal {
    /// From a proposal's events in the outbox. `ours` is what a proposal made now would start with.
    pub(super) fn of(events: &[Proposed], ours: &ProposalMade) -> Option<Self> {
        let (first, rest) = events.split_first()?;
        let Fact::ProposalMade(made) = first.fact()? else { return None };
        let proposer = made.proposer.or_else(|| ours.proposer.clone().filter(|_| made.credential == ours.credential));
        let places: std::collections::HashMap<EventId, usize> = rest.iter().map(|event| event.id).zip(0..).collect();
        let change = |Proposed { envelope, body, .. }: &Proposed| Change {
            kind: envelope.kind.clone(),
            version: envelope.version,
            body: body.clone(),
            cause: envelope.cause.and_then(|cause| places.get(&cause).copied()),
        };
        let after: BTreeSet<EventId> = rest.iter().flat_map(|event| event.after.iter().copied()).collect();
        Some(Self { id: first.id, proposer, after: Vec::from_iter(after), changes: rest.iter().map(change).collect() })
    }

    pub fn bytes(&self) -> usize {
        self.changes.iter().map(|change| change.body.len()).sum()
    }
}

/// Whether a member may ask for this. How far their sessions have been read is their own business.
pub(super) fn may_be_proposed(fact: &Fact) -> bool {
    fact.node().is_some() || matches!(fact, Fact::NodeSeen(_) | Fact::ChangeUndone(_))
}

/// A replica's drafts for a checked batch. Its changes to nodes go to the outbox, behind the event that names them.
pub(crate) fn as_proposal(batch: &Batch<'_>, made: ProposalMade) -> Result<Vec<Draft>> {
    let facts = batch.with_what_was_seen()?;
    let draft = |fact: &Fact, cause| fact.draft(batch.now, batch.actor(), cause);
    let changes_a_node = facts.iter().any(|(fact, _)| fact.node().is_some());
    let restreamed = facts.iter().map(|(fact, cause)| match fact.stream() {
        _ if changes_a_node && may_be_proposed(fact) => Draft { stream: OUTBOX.into(), ..draft(fact, *cause) },
        GRAPH => Draft { stream: LOCAL.into(), ..draft(fact, *cause) },
        _ => draft(fact, *cause),
    });
    let mut drafts = restreamed.collect_vec();
    require_within_limits(&drafts)?;
    // The server's events lead back to the proposal, and here that leads on to the model call or the session.
    let cause = facts.iter().find_map(|(_, cause)| cause.filter(|cause| matches!(cause, Cause::Event(_))));
    let Some(made) = changes_a_node.then(|| draft(&made.into(), cause)) else { return Ok(drafts) };
    let kind = made.kind.clone();
    drafts.push(made);
    Ok(arranged(drafts, |draft| (draft.kind != kind, draft.stream != OUTBOX)))
}

/// Only what travels counts. A scan of a large graph records far more than this, all of it local.
fn require_within_limits(drafts: &[Draft]) -> Result<()> {
    let sizes = drafts.iter().filter(|draft| draft.stream == OUTBOX).map(|draft| draft.body.len()).collect_vec();
    if sizes.len() > MOST_CHANGES || sizes.iter().sum::<usize>() > MOST_PROPOSAL_BYTES {
        refuse!(
            "a team's server takes up to {MOST_CHANGES} changes and {} MB at a time; do this in smaller parts",
            MOST_PROPOSAL_BYTES >> 20
        );
    }
    Ok(())
}

/// Sorts a batch, so that the part of it which travels is a whole batch at the other end too.
/// A draft whose cause would then come after it takes that one's cause.
pub(super) fn arranged<K: Ord>(drafts: Vec<Draft>, rank: impl Fn(&Draft) -> K) -> Vec<Draft> {
    let causes = drafts.iter().map(|draft| draft.cause).collect_vec();
    let sorted = drafts.into_iter().enumerate().sorted_by_key(|(_, draft)| rank(draft)).collect_vec();
    let mut places = vec![0; sorted.len()];
    sorted.iter().enumerate().for_each(|(place, (old, _))| places[*old] = place);
    let moved = |(place, (_, mut draft)): (usize, (usize, Draft))| {
        while let Some(Cause::InBatch(old)) = draft.cause {
            if places[old] < place {
                return Draft { cause: Some(Cause::InBatch(places[old])), ..draft };
            }
            draft.cause = causes[old].filter(|cause| !matches!(cause, Cause::InBatch(earlier) if *earlier >= old));
        }
        draft
    };
    sorted.into_iter().enumerate().map(moved).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_proposed_counts_toward_the_limit() {
        let draft = Fact::from(ProposalMade::default()).draft(0, "", None);
        let fits = |stream: &str, count| {
            require_within_limits(&vec![Draft { stream: stream.into(), ..draft.clone() }; count]).is_ok()
        };
        assert!(fits(OUTBOX, MOST_CHANGES) && !fits(OUTBOX, MOST_CHANGES + 1) && fits(LOCAL, MOST_CHANGES + 1));
    }
}
