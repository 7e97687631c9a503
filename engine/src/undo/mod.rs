//! Taking a change back, by appending the events that make up for it.

mod choose;
mod dependents;

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use spor_journal::{Cause, Event, EventId, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{ChangeUndone, DraftJudged, Fact, Via};
use spor_projections::node::{Merged, merge};

use crate::engine::PATIENCE;
use crate::history::{describe, revisions};
use crate::write::Batch;
use crate::{Check, Engine, Result, refuse};

#[derive(Clone, Debug, serde::Serialize)]
pub struct Undone {
    /// The first event of what was taken back.
    pub event: EventId,
    /// What that had done, a line for each change.
    pub undone: Vec<String>,
    /// By node: `removed`, `restored` or `reverted`.
    pub nodes: BTreeMap<String, &'static str>,
}

/// One command, or one distillation, and what has become of the journal since.
struct Unit {
    /// Oldest first.
    events: Vec<(Event, Fact)>,
    /// The changes to nodes since its start that are still in force, other than its own and our bookkeeping. Newest first.
    later: Vec<(Event, Fact)>,
}

/// A node's file name and text, or `None` while there is no such node.
type Filed = Option<(String, String)>;

impl Engine {
    /// Takes back the command or distillation that `event` is part of: by default, the last made here.
    pub fn undo(&self, event: Option<&str>) -> Result<Undone> {
        self.write(Check::AllFiles, Via::Command, |batch| {
            let Some(log) = Snapshot::open(&self.home.store, PATIENCE)? else { refuse!("{}", choose::NOTHING) };
            let unit = event.map_or_else(|| choose::latest(&log), |digits| choose::named(&log, digits))?;
            batch.take_back(&log, &unit)
        })
    }
}

impl Batch<'_> {
    fn take_back(&mut self, log: &Snapshot, unit: &Unit) -> Result<Undone> {
        let ids = unit.events.iter().filter_map(|(_, fact)| Some(fact.node()?.0)).unique();
        let mut wanted: Vec<(&str, Filed)> =
            ids.map(|id| unit.without(&self.graph()?, log, id).map(|filed| (id, filed))).try_collect()?;
        // Removals come first, as a node that returns may need the file of one that goes.
        wanted.sort_by_key(|(_, filed)| filed.is_some());

        let before = self.graph()?.tables().clone();
        let event = unit.events[0].0.id;
        self.cause = Some(Cause::Event(event));
        self.cause =
            Some(self.record(ChangeUndone { events: unit.events.iter().map(|(event, _)| event.id).collect() })?);
        let mut nodes = BTreeMap::new();
        for (id, filed) in wanted {
            let outcome = match (self.graph()?.contains(id)?, &filed) {
                (false, None) => continue,
                (true, None) => "removed",
                (false, Some(_)) => "restored",
                (true, Some(_)) => "reverted",
            };
            self.restore(id, filed)?;
            nodes.insert(id.to_owned(), outcome);
        }
        self.take_back_drafts(log, unit)?;
        dependents::check(unit, &Graph::of(&before)?, &self.graph()?, nodes.keys())?;
        let undone = unit.events.iter().filter(|(_, fact)| choose::is_change(fact)).map(|(_, fact)| describe(fact));
        Ok(Undone { event, undone: undone.collect(), nodes })
    }

    /// Drafts that the unit held are dropped, and those that it judged wait again.
    fn take_back_drafts(&mut self, log: &Snapshot, unit: &Unit) -> Result<()> {
        let waiting = self.graph()?.tables().held_drafts()?;
        for (event, fact) in &unit.events {
            match fact {
                Fact::DraftHeld(draft) if waiting.iter().any(|held| held.text == draft.text) => {
                    self.record(DraftJudged { id: draft.id.clone(), accepted: false })?;
                }
                Fact::DraftJudged(_) => {
                    if let Some(held @ Fact::DraftHeld(_)) =
                        crate::history::cause(log, event)?.as_ref().and_then(Fact::of)
                    {
                        self.record(held)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Unit {
    /// What a node would be had the unit never been.
    fn without(&self, graph: &Graph<'_>, log: &Snapshot, id: &str) -> Result<Filed> {
        let own: HashSet<EventId> = self.events.iter().map(|(event, _)| event.id).collect();
        let (mut file, mut state, mut steps) = (String::new(), None, Vec::new());
        for revision in revisions(graph, log, id)? {
            if let Some(Fact::NodeWritten(written)) = Fact::of(&revision.event) {
                file = written.file;
            }
            let after: Filed = revision.text.map(|text| (file.clone(), text));
            let before = std::mem::replace(&mut state, after.clone());
            steps.extend(own.contains(&revision.event.id).then_some((before, after)));
        }
        for (before, after) in steps.into_iter().rev() {
            state = match (before, after, state) {
                (before, after, now) if after == now => before,
                (None, Some(_), Some(_)) if self.later_change_to(id).is_none() => None,
                (Some((_, before)), Some((_, after)), Some((file, now))) => match merge(&after, &before, &now) {
                    Some(Merged { text, clash: None }) => Some((file, text)),
                    clashing => {
                        let parts = clashing.and_then(|merged| merged.clash).map(|(parts, _)| parts.join(" and "));
                        let parts = parts.as_deref().unwrap_or("text");
                        return self.refuse(id, &format!("the {parts} of {id} has changed since"));
                    }
                },
                _ => return self.refuse(id, &format!("{id} has changed since")),
            };
        }
        Ok(state)
    }

    fn later_change_to(&self, id: &str) -> Option<&(Event, Fact)> {
        self.later.iter().find(|(_, fact)| fact.node().is_some_and(|(changed, _)| changed == id))
    }

    /// Refuses, and names the last change to `culprit` as the way out.
    fn refuse<T>(&self, culprit: &str, reason: &str) -> Result<T> {
        let way_out = match self.later_change_to(culprit) {
            Some((event, fact)) => format!("first undo {} ({})", event.id.short(), describe(fact)),
            None => format!("`spor history {culprit}` shows how"),
        };
        refuse!("cannot undo {}: {reason}; {way_out}", self.events[0].0.id.short())
    }
}
