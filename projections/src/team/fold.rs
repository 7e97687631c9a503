//! A replica's graph is the server's, with the unanswered proposals on top.
//!
//! Under each node that a proposal touches, the server's own record is kept. When the server changes that
//! node or answers the proposal, the node is put back, changed, and covered again by what is still pending.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spor_journal::{Event, EventId};

use super::{ANSWERS, DEAD_LETTERS, DeadLetter, ERASURES, IS_REPLICA, PENDING, PROPOSALS, Proposed};
use crate::Result;
use crate::event::{Fact, OUTBOX};
use crate::graph::fold::GraphFold;
use crate::graph::{Record, record_in};
use crate::node::{Edit, Node};
use crate::tables::{Table, Tables};

/// By node.
const COVERED: Table<Covered> = Table::new("team.covered");

#[derive(Default, Serialize, Deserialize)]
struct Covered {
    confirmed: Option<Record>,
    /// Oldest first.
    changes: Vec<Place>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place {
    proposal: EventId,
    start: u64,
    position: u64,
}

fn pending_key(start: u64, position: u64) -> Vec<u8> {
    [start.to_be_bytes(), position.to_be_bytes()].concat()
}

/// Says whether the event was the team's business. Any other is for the graph's own fold.
pub(crate) fn apply(tables: &mut Tables, graph: &mut GraphFold, event: &Event, fact: &Fact) -> Result<bool> {
    match fact {
        Fact::ReplicaStarted(_) => {
            tables.put(&IS_REPLICA, "", &());
            graph.is_replica = true;
        }
        Fact::BodiesErased(erased) => tables.put(&ERASURES, event.id.0, erased),
        Fact::ForgetFinished(_) => event.envelope.cause.into_iter().for_each(|asked| tables.remove(&ERASURES, asked.0)),
        Fact::ProposalAccepted(accepted) if !graph.is_replica => tables.put(&ANSWERS, accepted.proposal.0, &None),
        Fact::ProposalRefused(refused) if !graph.is_replica => {
            tables.put(&ANSWERS, refused.proposal.0, &Some(refused.reason.clone()))
        }
        Fact::ProposalAccepted(accepted) => drop(withdraw(tables, graph, accepted.proposal)?),
        Fact::ProposalRefused(refused) => {
            let events = withdraw(tables, graph, refused.proposal)?;
            // All that it would have changed may have been erased since.
            if events.len() > 1 {
                let letter = DeadLetter { proposal: refused.proposal, reason: refused.reason.clone(), events };
                tables.put(&DEAD_LETTERS, refused.proposal.0, &letter);
            }
        }
        Fact::DeadLetterSettled(settled) => tables.remove(&DEAD_LETTERS, settled.proposal.0),
        _ if event.envelope.stream == OUTBOX => propose(tables, graph, event, fact)?,
        _ => match fact.node().filter(|_| graph.is_replica).map(|(id, _)| id) {
            Some(id) if tables.contains(&COVERED, id)? => {
                let changes = uncover(tables, graph, id)?;
                graph.apply(tables, event, fact, None)?;
                cover(tables, graph, id, changes)?;
            }
            _ => return Ok(false),
        },
    }
    Ok(true)
}

fn propose(tables: &mut Tables, graph: &mut GraphFold, event: &Event, fact: &Fact) -> Result<()> {
    let (id, position) = (event.id, event.position);
    let start = position.saturating_sub(event.envelope.index_in_batch);
    let mut after = Vec::new();
    if start == position {
        tables.put(&PROPOSALS, id.0, &start);
    } else if let Some((node, _)) = fact.node() {
        let Some(first) = tables.get(&PENDING, pending_key(start, start))? else { return Ok(()) };
        let mut covered = match tables.get(&COVERED, node)? {
            Some(covered) => covered,
            None => Covered { confirmed: record_in(tables, node)?, changes: Vec::new() },
        };
        after.extend(covered.changes.last().map(|last| last.proposal));
        for target in targets(fact) {
            let unconfirmed = |covered: &Covered| covered.confirmed.as_ref().is_none_or(|record| record.text.is_none());
            after.extend(tables.get(&COVERED, target)?.filter(unconfirmed).map(|new| new.changes[0].proposal));
        }
        after.retain(|earlier| *earlier != first.id);
        covered.changes.push(Place { proposal: first.id, start, position });
        tables.put(&COVERED, node, &covered);
        graph.apply(tables, event, fact, None)?;
    }
    let (envelope, body) = (event.envelope.clone(), event.body.clone().unwrap_or_default());
    tables.put(&PENDING, pending_key(start, position), &Proposed { id, position, envelope, body, after });
    Ok(())
}

/// The nodes that a change draws edges to.
fn targets(fact: &Fact) -> Vec<String> {
    let added = |edit: &Edit| if let Edit::AddEdge(edge) = edit { Some(edge.to.clone()) } else { None };
    match fact {
        Fact::NodeWritten(written) => {
            Node::parse(&written.text).into_iter().flat_map(|node| node.header.edges).map(|edge| edge.to).collect()
        }
        Fact::NodeChanged(changed) => changed.edits.iter().filter_map(added).collect(),
        _ => Vec::new(),
    }
}

/// Takes a proposal's changes off the graph, and gives its events: none, unless it is ours and was unanswered.
fn withdraw(tables: &mut Tables, graph: &mut GraphFold, proposal: EventId) -> Result<Vec<Proposed>> {
    let Some(start) = tables.get(&PROPOSALS, proposal.0)? else { return Ok(Vec::new()) };
    let events = tables.proposal_at(start)?;
    let facts: Vec<Fact> = events.iter().filter_map(Proposed::fact).collect();
    for id in facts.iter().filter_map(|fact| Some(fact.node()?.0)).collect::<BTreeSet<_>>() {
        let mut changes = uncover(tables, graph, id)?;
        changes.retain(|change| change.start != start);
        cover(tables, graph, id, changes)?;
    }
    events.iter().try_for_each(|event| tables.discard(&PENDING, pending_key(start, event.position)))?;
    tables.discard(&PROPOSALS, proposal.0).map(|()| events)
}

fn uncover(tables: &mut Tables, graph: &mut GraphFold, id: &str) -> Result<Vec<Place>> {
    let Covered { confirmed, changes } = tables.get(&COVERED, id)?.unwrap_or_default();
    graph.take_back(tables, id, confirmed, changes.iter().map(|change| change.position))?;
    tables.discard(&COVERED, id).map(|()| changes)
}

fn cover(tables: &mut Tables, graph: &mut GraphFold, id: &str, changes: Vec<Place>) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let confirmed = record_in(tables, id)?;
    for change in &changes {
        let Some(proposed) = tables.get(&PENDING, pending_key(change.start, change.position))? else { continue };
        proposed.fact().map_or(Ok(()), |fact| graph.apply(tables, &proposed.event(), &fact, None))?;
    }
    tables.put(&COVERED, id, &Covered { confirmed, changes });
    Ok(())
}
