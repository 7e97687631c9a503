//! Folding a long run of events. A second thread reads, checks and parses them ahead of the fold.

use std::borrow::Borrow;
use std::ops::RangeInclusive;
use std::sync::mpsc::sync_channel;

use itertools::Itertools;
use spor_journal::{Event, Snapshot};

use crate::fold::{Decoded, Fold};
use crate::parallel::{self, WORTH_A_THREAD};
use crate::{Result, Tables};

const EVENTS_IN_A_BATCH: usize = 256;
/// Enough for the reader to go on while the fold settles a round.
const BATCHES_AHEAD: usize = 8;
/// The fold holds each changed node, parsed, until the round ends.
const NODES_IN_A_ROUND: usize = 4096;
const EVENTS_IN_A_ROUND: usize = 200_000;

/// What a long run is folded into.
pub(crate) trait Destination {
    fn tables(&mut self) -> &mut Tables;

    /// Between rounds the tables are whole, and may be stored.
    fn round_ended(&mut self) -> Result<()>;
}

impl Destination for Tables {
    fn tables(&mut self) -> &mut Tables {
        self
    }

    fn round_ended(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Tables {
    /// Folds a stretch of the journal, holding few of its events at a time. `progress` hears each position reached.
    pub fn replay(&mut self, log: &Snapshot, positions: RangeInclusive<u64>, progress: impl Fn(u64)) -> Result<()> {
        let last = log.head()?.map_or(0, |head| head.position).min(*positions.end());
        let count = (last + 1).saturating_sub(*positions.start());
        fold_run(self, log.range(positions)?, count as usize, progress)
    }
}

/// Folds about `count` events. `progress` hears each position reached.
pub(crate) fn fold_run<E: Borrow<Event> + Send>(
    into: &mut impl Destination,
    events: impl Iterator<Item = spor_journal::Result<E>> + Send,
    count: usize,
    progress: impl Fn(u64),
) -> Result<()> {
    let decoded = events.map_ok(Decoded::of);
    if count < WORTH_A_THREAD {
        return fold_in_rounds(into, decoded, progress);
    }
    let (sender, batches) = sync_channel(BATCHES_AHEAD);
    let read_ahead = move || {
        // A fold that fails stops listening.
        let _ = decoded.chunks(EVENTS_IN_A_BATCH).into_iter().try_for_each(|batch| sender.send(batch.collect_vec()));
    };
    parallel::both(count, read_ahead, || fold_in_rounds(into, batches.into_iter().flatten(), progress)).1
}

fn fold_in_rounds<E: Borrow<Event>>(
    into: &mut impl Destination,
    events: impl Iterator<Item = spor_journal::Result<Decoded<E>>>,
    progress: impl Fn(u64),
) -> Result<()> {
    let mut fold = Fold::onto(into.tables())?;
    let mut in_round = 0;
    for decoded in events {
        fold.apply(into.tables(), decoded?)?;
        in_round += 1;
        if in_round % EVENTS_IN_A_BATCH == 0 {
            progress(fold.position());
        }
        if fold.nodes_changed() >= NODES_IN_A_ROUND || in_round >= EVENTS_IN_A_ROUND {
            fold.settle(into.tables())?;
            into.round_ended()?;
            in_round = 0;
        }
    }
    fold.settle(into.tables())
}
