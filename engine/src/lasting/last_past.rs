//! One earlier graph held in memory, as whoever looks at a moment mostly looks again.

use std::sync::Mutex;

use spor_journal::{Cursor, Snapshot};
use spor_projections::event::Fact;
use spor_projections::graph::{Cut, Portion};
use spor_projections::tables::Layer;
use spor_projections::{Graph, Tables};

use super::locked;
use crate::{Engine, Result};

/// Readers of the past take turns, so a process never holds more than one such graph.
#[derive(Default)]
pub struct LastPast(Mutex<Option<Past>>);

struct Past {
    position: u64,
    /// Whether it has the sessions and pending work of its time, and not only the nodes.
    whole: bool,
    /// The end of the journal when it was last used.
    seen_through: Cursor,
    layer: Layer,
}

impl LastPast {
    /// Runs `query` on the graph at `cut`. `portion` is [`Portion::Nodes`] or [`Portion::Everything`].
    pub fn read<T>(
        &self,
        engine: &Engine,
        (present, log): (&Graph<'_>, &Snapshot),
        (cut, portion): (Cut, Portion<'_>),
        query: impl FnOnce(&Graph<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut kept = locked(&self.0);
        let needs_whole = matches!(portion, Portion::Everything);
        let fitting = kept.take().filter(|past| past.position == cut.position && (past.whole || !needs_whole));
        let (mut tables, whole) = match fitting {
            Some(past) if past.still_holds(log)? => (Tables::with_layer(past.layer, present.tables()), past.whole),
            stale => {
                drop(stale);
                (engine.earlier(present, log, cut, portion)?, needs_whole)
            }
        };
        tables.stand_for(cut.time);
        let answer = query(&Graph::of(&tables)?);
        let past = |seen_through| Past { position: cut.position, whole, seen_through, layer: tables.into_layer() };
        *kept = present.tables().progress()?.cursor.map(past);
        answer
    }
}

impl Past {
    /// Forgetting changes the past. And a layer over the present views fits only while their nodes stay as they are.
    fn still_holds(&self, log: &Snapshot) -> Result<bool> {
        if !log.contains(self.seen_through)? {
            return Ok(false);
        }
        for event in log.after(self.seen_through.position)? {
            let spoils = match Fact::of(&event?) {
                Some(Fact::NodeForgotten(_) | Fact::BodiesErased(_) | Fact::ForgetFinished(_)) => true,
                Some(Fact::FreshnessChanged(_) | Fact::ProposalAccepted(_) | Fact::ProposalRefused(_)) => {
                    self.layer.needs_snapshot()
                }
                fact => self.layer.needs_snapshot() && (self.whole || fact.is_some_and(|fact| fact.node().is_some())),
            };
            if spoils {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
