//! The one fold from events to every view. It is pure: no clock, no model, no file.

use std::borrow::Borrow;

use spor_journal::{Cursor, Event};

use crate::Result;
use crate::event::Fact;
use crate::graph::fold::{GraphFold, Parsed};
use crate::ledger::fold::LedgerFold;
use crate::tables::{Table, Tables};
use crate::{forgotten, markdown, team, work};

const PROGRESS: Table<Progress> = Table::new("progress");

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

/// An event, with all the work done on it that needs no tables.
pub(crate) struct Decoded<E> {
    event: E,
    fact: Option<Fact>,
    written: Option<Parsed>,
}

impl<E: Borrow<Event>> Decoded<E> {
    pub fn of(event: E) -> Self {
        let fact = Fact::of(event.borrow());
        let written = match &fact {
            Some(Fact::NodeWritten(written)) => Parsed::of(&written.text),
            _ => None,
        };
        Self { event, fact, written }
    }
}

/// A fold under way. The tables are whole again once it has settled.
pub(crate) struct Fold {
    progress: Progress,
    graph: GraphFold,
    ledger: LedgerFold,
    /// Supposed events go on top of everything, a replica's unanswered proposals included.
    is_trial: bool,
}

impl Fold {
    pub fn onto(tables: &Tables) -> Result<Self> {
        let mut graph = GraphFold::default();
        graph.is_replica = tables.is_replica()?;
        Ok(Self { progress: tables.progress()?, graph, ledger: LedgerFold::default(), is_trial: false })
    }

    pub fn position(&self) -> u64 {
        self.progress.position()
    }

    /// Since it last settled.
    pub fn nodes_changed(&self) -> usize {
        self.graph.nodes_changed()
    }

    pub fn apply(&mut self, tables: &mut Tables, decoded: Decoded<impl Borrow<Event>>) -> Result<()> {
        let event = decoded.event.borrow();
        self.progress.cursor = Some(event.cursor());
        let Some(fact) = &decoded.fact else {
            self.progress.unknown_events += u64::from(event.body.is_some());
            return Ok(());
        };
        if self.is_trial || !team::fold::apply(tables, &mut self.graph, event, fact)? {
            self.graph.apply(tables, event, fact, decoded.written)?;
        }
        self.ledger.apply(tables, event, fact)?;
        markdown::state::apply(tables, fact)?;
        forgotten::apply(tables, event.position, fact)?;
        crate::code::apply(tables, event, fact)?;
        work::apply(tables, event, fact)
    }

    fn run<'e>(mut self, tables: &mut Tables, events: impl IntoIterator<Item = &'e Event>) -> Result<()> {
        events.into_iter().try_for_each(|event| self.apply(tables, Decoded::of(event)))?;
        self.settle(tables)
    }

    pub fn settle(&mut self, tables: &mut Tables) -> Result<()> {
        self.graph.finish(tables)?;
        std::mem::take(&mut self.ledger).finish(tables)?;
        if self.progress != tables.progress()? {
            tables.put(&PROGRESS, "", &self.progress);
        }
        Ok(())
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
        Fold::onto(self)?.run(self, events)
    }

    /// Stages the effect of facts that are in no journal: a trial of a command, or a folder read in memory.
    pub fn suppose(&mut self, facts: impl IntoIterator<Item = Fact>, time: i64, actor: &str) -> Result<()> {
        let positions = self.progress()?.position() + 1..;
        let events: Vec<Event> = facts
            .into_iter()
            .zip(positions)
            .map(|(fact, position)| fact.draft(time, actor, None).supposed_at(position))
            .collect();
        Fold { is_trial: true, ..Fold::onto(self)? }.run(self, &events)
    }
}
