//! Which events an undo is about.

use std::collections::HashSet;

use itertools::Itertools;
use spor_journal::{Event, EventId, Snapshot};
use spor_projections::event::{Fact, Via};

use super::Unit;
use crate::history::{causes, find_event};
use crate::{Result, refuse};

pub(super) const NOTHING: &str =
    "there is nothing to undo; to take back a pull or an undo, name its event from `spor log`";

/// The events of one batch that have a body we can read, oldest first.
type Appended = Vec<(Event, Fact)>;

pub(super) fn is_change(fact: &Fact) -> bool {
    fact.node().is_some() || matches!(fact, Fact::DraftHeld(_) | Fact::DraftJudged(_))
}

/// The last change that was made on this machine and still stands. Undoing again thus goes further back.
pub(super) fn latest(log: &Snapshot) -> Result<Unit> {
    let mut walk = Walk::from_the_end(log)?;
    while let Some(batch) = walk.previous_batch()? {
        let passed_over = |fact: &Fact| fact.git_origin().is_some() || is_undo(fact) || is_forgetting(fact);
        let is_ours = match batch.first() {
            Some((_, Fact::ProposalAccepted(accepted))) => log.position_of(accepted.proposal)?.is_some(),
            first => first.is_some_and(|(event, _)| event.envelope.replica == log.replica()),
        };
        let candidate = batch.iter().find(|(event, fact)| {
            is_ours
                && !walk.undone.contains(&event.id)
                && fact.node().map_or(is_change(fact), |(_, via)| via != Via::Upkeep)
        });
        let Some((event, fact)) = candidate.filter(|_| !batch.iter().any(|(_, fact)| passed_over(fact))) else {
            continue;
        };
        // The files that a home was first found with are nobody's command.
        if fact.node().is_some_and(|(_, via)| via == Via::File) && !walk.has_earlier_change()? {
            break;
        }
        return unit_of(log, event);
    }
    refuse!("{NOTHING}")
}

pub(super) fn named(log: &Snapshot, digits: &str) -> Result<Unit> {
    unit_of(log, &find_event(log, digits.trim())?)
}

fn unit_of(log: &Snapshot, event: &Event) -> Result<Unit> {
    let short = event.id.short();
    let root = if is_by_hand(event) { event.clone() } else { root_of(log, event)? };
    let first = batch_start(&root);
    let (mut unit, mut walk) = (Unit { events: Vec::new(), later: Vec::new() }, Walk::from_the_end(log)?);
    while walk.end >= first
        && let Some(batch) = walk.previous_batch()?
    {
        let (made_by_undo, is_first) = (batch.iter().any(|(_, fact)| is_undo(fact)), walk.end + 1 == first);
        if batch.iter().any(|(_, fact)| is_forgetting(fact)) {
            if is_first {
                refuse!("{short} is part of `spor forget`, which cannot be undone");
            }
            continue;
        }
        for (other, fact) in batch.into_iter().rev().filter(|(_, fact)| is_change(fact) || is_undo(fact)) {
            let follows = !made_by_undo && !is_by_hand(&other) && root_of(log, &other)?.id == root.id;
            if is_first || follows {
                unit.events.push((other, fact));
            } else if !made_by_undo
                && !walk.undone.contains(&other.id)
                && fact.node().is_some_and(|(_, via)| via != Via::Upkeep)
            {
                unit.later.push((other, fact));
            }
        }
    }
    if unit.events.is_empty() {
        let why = if event.body.is_none() { "was erased" } else { "changed no node" };
        refuse!("event {short} {why}, so it cannot be undone; `spor log --kind node` lists the changes");
    }
    unit.events.retain(|(event, _)| !walk.undone.contains(&event.id));
    if unit.events.is_empty() {
        refuse!("{short} has been undone already; `spor log --kind change` lists the undos, which can be undone too");
    }
    unit.events.reverse();
    Ok(unit)
}

/// Whether it is a command's own doing, and not a step of the model work that something else asked for.
fn is_by_hand(event: &Event) -> bool {
    Fact::of(event).is_some_and(|fact| match fact.node() {
        Some((_, via)) => via != Via::Distillation,
        None => is_undo(&fact) || matches!(fact, Fact::DraftJudged(_)),
    })
}

/// The session's end or the capture that model work goes back to.
fn root_of(log: &Snapshot, event: &Event) -> Result<Event> {
    let chain = causes(log, event)?.into_iter().take_while_inclusive(|cause| !is_by_hand(cause));
    Ok(chain.last().unwrap_or_else(|| event.clone()))
}

fn batch_start(event: &Event) -> u64 {
    event.position.saturating_sub(event.envelope.index_in_batch).max(1)
}

fn is_undo(fact: &Fact) -> bool {
    matches!(fact, Fact::ChangeUndone(_))
}

fn is_forgetting(fact: &Fact) -> bool {
    matches!(fact, Fact::NodeForgotten(_) | Fact::ForgetFinished(_) | Fact::BodiesErased(_))
}

/// Goes back through the journal, learning on the way which events have been undone.
struct Walk<'l> {
    log: &'l Snapshot,
    /// The position of the last event not yet read.
    end: u64,
    undone: HashSet<EventId>,
    /// A replica's proposals that the server has answered. Its own events stand for those that it accepted.
    answered: HashSet<EventId>,
}

impl<'l> Walk<'l> {
    fn from_the_end(log: &'l Snapshot) -> Result<Self> {
        Ok(Self {
            log,
            end: log.head()?.map_or(0, |head| head.position),
            undone: HashSet::new(),
            answered: HashSet::new(),
        })
    }

    fn previous_batch(&mut self) -> Result<Option<Appended>> {
        let Some(last) = self.log.at(self.end)? else { return Ok(None) };
        let events = self.log.range(batch_start(&last)..=last.position)?;
        let batch: Appended = events.filter_map_ok(|event| Fact::of(&event).map(|fact| (event, fact))).try_collect()?;
        self.end = batch_start(&last) - 1;
        if batch.first().is_some_and(|(event, _)| self.answered.contains(&event.id)) {
            return Ok(Some(Vec::new()));
        }
        for (event, fact) in &batch {
            match fact {
                Fact::ChangeUndone(undo) if !self.undone.contains(&event.id) => self.undone.extend(&undo.events),
                Fact::ProposalRefused(refused) => drop(self.answered.insert(refused.proposal)),
                Fact::ProposalAccepted(accepted) => {
                    self.answered.insert(accepted.proposal);
                    // It was undone while it waited in the outbox, so under the ids that it had there.
                    let first_change = self.log.position_of(accepted.proposal)?.map(|made| self.log.at(made + 1));
                    if first_change.transpose()?.flatten().is_some_and(|first| self.undone.contains(&first.id)) {
                        self.undone.extend(batch.iter().map(|(event, _)| event.id));
                    }
                }
                _ => {}
            }
        }
        Ok(Some(batch))
    }

    fn has_earlier_change(&self) -> Result<bool> {
        let mut changes = self.log.range(0..=self.end)?.filter_ok(|event| event.envelope.kind.starts_with("node."));
        Ok(changes.next().transpose()?.is_some())
    }
}
