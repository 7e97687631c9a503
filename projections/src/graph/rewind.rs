//! An earlier graph made by taking later changes back off the present one. Its cost follows what has changed since.

use std::collections::BTreeSet;
use std::ops::Bound;

use spor_journal::{Event, Snapshot};

use super::fold::GraphFold;
use super::{Graph, IDS, NUMBERS, RECORDS_BY_NUMBER, Record, TOTALS, record_in};
use crate::Result;
use crate::code::FRESHNESS;
use crate::event::{Fact, Freshness, ProposalAccepted, ProposalRefused};
use crate::tables::{Table, Tables, decode, key};

/// By [`freshness_key`].
const PAST_FRESHNESS: Table<Freshness> = Table::new("past.freshness");

/// A node's latest first, so that the entry for a position is the first at or after its key.
fn freshness_key(id: &str, position: u64) -> Vec<u8> {
    [key([id]), (!position).to_be_bytes().to_vec()].concat()
}

pub(crate) fn note_freshness(tables: &mut Tables, event: &Event, id: &str, freshness: &Freshness) {
    tables.put(&PAST_FRESHNESS, freshness_key(id, event.position), freshness);
}

impl Graph<'_> {
    /// The nodes, links, lists, index and freshness as they were at `position`. All other views stay as they are.
    /// `None` if a replica's proposal was unanswered then: only a replay puts that back on top of the server's changes.
    pub(super) fn rewound(&self, log: &Snapshot, position: u64) -> Result<Option<Tables>> {
        if self.tables.outbox()?.first().is_some_and(|oldest| *oldest <= position) {
            return Ok(None);
        }
        let (mut changed, mut rescanned) = (BTreeSet::new(), BTreeSet::new());
        for event in log.after(position)? {
            match Fact::of(&event?) {
                Some(Fact::FreshnessChanged(fresh)) => drop(rescanned.insert(fresh.id)),
                Some(
                    Fact::ProposalAccepted(ProposalAccepted { proposal })
                    | Fact::ProposalRefused(ProposalRefused { proposal, .. }),
                ) if log.position_of(proposal)?.is_some_and(|made| made <= position) => return Ok(None),
                Some(fact) => changed.extend(fact.node().map(|(id, _)| id.to_owned())),
                None => {}
            }
        }
        let (mut tables, mut fold) = (self.tables.clone(), GraphFold::default());
        let mut unborn = Vec::new();
        for id in &changed {
            let Some(now) = self.record(id)? else { continue };
            let (earlier, later): (Vec<u64>, Vec<u64>) =
                self.revisions(id)?.into_iter().map(|(at, _)| at).partition(|at| *at <= position);
            let then = record_after(log, id, &earlier)?;
            unborn.extend(then.is_none().then_some((id, now.trail.number)));
            fold.take_back(&mut tables, id, then, later)?;
        }
        fold.finish(&mut tables)?;
        for (id, number) in &unborn {
            tables.remove(&NUMBERS, id.as_str());
            tables.remove(&RECORDS_BY_NUMBER, number.to_be_bytes());
            tables.remove(&IDS, number.to_be_bytes());
        }
        tables.update(&TOTALS, "", |totals| {
            totals.numbered -= unborn.len() as u32;
            totals.last_change = totals.last_change.min(position);
        })?;
        for id in changed.union(&rescanned) {
            match self.freshness_at(id, position)? {
                Some(freshness) => tables.put(&FRESHNESS, id.as_str(), &freshness),
                None => tables.discard(&FRESHNESS, id)?,
            }
        }
        tables.set_cursor(log.at(position)?.map(|event| event.cursor()))?;
        Ok(Some(tables))
    }

    fn freshness_at(&self, id: &str, position: u64) -> Result<Option<Freshness>> {
        let (start, end) = (freshness_key(id, position), Bound::Included(freshness_key(id, 0)));
        let last = self.tables.range_with(&PAST_FRESHNESS, start, end, |_, found| decode(found))?.next().transpose()?;
        Ok(last.filter(|freshness| *freshness != Freshness::default()))
    }
}

/// What a node's changes at these positions made of it. Its number is not known from them alone.
fn record_after(log: &Snapshot, id: &str, positions: &[u64]) -> Result<Option<Record>> {
    let (mut alone, mut fold) = (Tables::in_memory(), GraphFold::default());
    for position in positions {
        if let Some(event) = log.at(*position)?
            && let Some(fact) = Fact::of(&event)
        {
            fold.apply(&mut alone, &event, &fact, None)?;
        }
    }
    record_in(&alone, id)
}
