//! The one fold from events to every view. It is pure: no clock, no model, no file.

use std::ops::RangeInclusive;

use itertools::Itertools;
use spor_journal::{Cursor, Event, Snapshot};

use crate::Result;
use crate::event::Fact;
use crate::graph::fold::GraphFold;
use crate::ledger::fold::LedgerFold;
use crate::tables::{Table, Tables};
use crate::{forgotten, markdown, team, work};

const PROGRESS: Table<Progress> = Table::new("progress");

/// How an event reaches the graph's fold.
type Route = fn(&mut Tables, &mut GraphFold, &Event, &Fact) -> Result<()>;

/// How far the views have read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    pub cursor: Option<Cursor>,
    /// Events of a kind or version that this release does not know.
    pub unknown_events: u64,
}

impl Progress {
    pub fn position(&self) -> u64 {
        self.cursor.map_or(0, |cursor| cursor.position)
    }
}

impl Tables {
    pub fn progress(&self) -> Result<Progress> {
        Ok(self.get(&PROGRESS, "")?.unwrap_or_default())
    }

    pub(crate) fn set_cursor(&mut self, cursor: Option<Cursor>) -> Result<()> {
        self.update(&PROGRESS, "", |progress| progress.cursor = cursor)
    }

    /// Stages the effect of `events`, which must follow the cursor.
    pub fn fold<'e>(&mut self, events: impl IntoIterator<Item = &'e Event>) -> Result<()> {
        self.fold_by(team::fold::apply, events)
    }

    fn fold_by<'e>(&mut self, route: Route, events: impl IntoIterator<Item = &'e Event>) -> Result<()> {
        let mut progress = self.progress()?;
        let mut graph = GraphFold::default();
        graph.has_no_files = self.is_replica()?;
        let mut ledger = LedgerFold::default();
        for event in events {
            progress.cursor = Some(event.cursor());
            let Some(fact) = Fact::of(event) else {
                progress.unknown_events += u64::from(event.body.is_some());
                continue;
            };
            route(self, &mut graph, event, &fact)?;
            ledger.apply(self, event, &fact)?;
            markdown::state::apply(self, &fact)?;
            forgotten::apply(self, event.position, &fact)?;
            crate::code::apply(self, event, &fact)?;
            work::apply(self, event, &fact)?;
        }
        graph.finish(self)?;
        ledger.finish(self)?;
        if progress.cursor.is_some() {
            self.put(&PROGRESS, "", &progress);
        }
        Ok(())
    }

    /// Folds a stretch of the journal, holding few of its events at a time. `progress` hears each position reached.
    pub fn replay(&mut self, log: &Snapshot, positions: RangeInclusive<u64>, progress: impl Fn(u64)) -> Result<()> {
        for chunk in &log.range(positions)?.chunks(crate::views::CHUNK) {
            progress(self.progress()?.position());
            self.fold(&chunk.collect::<Result<Vec<_>, _>>()?)?;
        }
        Ok(())
    }

    /// Stages the effect of facts that are in no journal: a trial of a command, or a folder read in memory.
    pub fn suppose(&mut self, facts: impl IntoIterator<Item = Fact>, time: i64, actor: &str) -> Result<()> {
        let positions = self.progress()?.position() + 1..;
        let events: Vec<Event> = facts
            .into_iter()
            .zip(positions)
            .map(|(fact, position)| fact.draft(time, actor, None).supposed_at(position))
            .collect();
        // They go on top of everything, a replica's unanswered proposals included.
        self.fold_by(|tables, graph, event, fact| graph.apply(tables, event, fact), &events)
    }
}
