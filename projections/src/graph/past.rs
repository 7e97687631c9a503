//! The graph as it was, and the few lists that find a node's past without a replay.

use std::collections::{BTreeSet, HashSet};
use std::ops::Bound;

use itertools::Itertools;
use spor_journal::{Event, Snapshot};

use super::Graph;
use crate::Result;
use crate::event::Fact;
use crate::node::Header;
use crate::registry::Schema;
use crate::tables::{Table, Tables, decode, key, key_parts};

/// By [`time_key`]: the position of the last change made by then. Times and positions rise together.
const TIMELINE: Table<u64> = Table::new("past.timeline");
/// By either end, the other end and the type as written: the position at which an edge was last taken away.
const UNLINKED: Table<u64> = Table::new("past.unlinked");
const EVER_SCHEMAS: Table<()> = Table::new("past.schemas");
const AS_OF: Table<i64> = Table::new("cache.past.as_of");

/// Taking an event back costs about as much as replaying this many.
const REPLAYS_TO_A_REWIND: u64 = 2;

/// A place in the journal, and the time that it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub position: u64,
    pub time: i64,
}

/// How much of an earlier graph a query needs.
#[derive(Clone, Copy, Debug)]
pub enum Portion<'a> {
    Everything,
    /// Every node, with its links, its freshness and the index. Sessions, pending work and costs may be today's.
    Nodes,
    /// A node's text, and what superseded it.
    Node(&'a str),
    /// A node with its links, and the standing of both their ends.
    Around(&'a str),
}

/// Latest first, so that the entry for a time is the first at or after its key.
fn time_key(time: i64) -> [u8; 8] {
    (time ^ i64::MAX).to_be_bytes()
}

fn time_in(key: &[u8]) -> i64 {
    key.last_chunk().map_or(0, |bytes| i64::from_be_bytes(*bytes) ^ i64::MAX)
}

pub(super) fn note_change(
    tables: &mut Tables,
    event: &Event,
    fact: &Fact,
    old: Option<&Header>,
    new: Option<&Header>,
) -> Result<()> {
    note_time(tables, event, fact)?;
    let edges = new.map_or(&[][..], |new| &new.edges);
    if let Some(old) = old.filter(|old| old.edges != edges) {
        let kept: HashSet<_> = edges.iter().map(|edge| (&edge.kind, &edge.to)).collect();
        for edge in old.edges.iter().filter(|edge| !kept.contains(&(&edge.kind, &edge.to))) {
            tables.put(&UNLINKED, key([old.id(), &edge.to, &edge.kind]), &event.position);
            tables.put(&UNLINKED, key([&edge.to, old.id(), &edge.kind]), &event.position);
        }
    }
    if let Some(schema) = new.filter(|new| Schema::is_active(new)) {
        tables.put(&EVER_SCHEMAS, schema.id(), &());
    }
    Ok(())
}

/// A pulled change bears its author's time, but cannot have arrived before the change ahead of it.
/// A batch begun here shows our own clock, which overrules any earlier change that claims a later time.
fn note_time(tables: &mut Tables, event: &Event, fact: &Fact) -> Result<()> {
    let mut time = event.envelope.time;
    let by_our_clock = event.envelope.index_in_batch == 0 && fact.git_origin().is_none();
    let later =
        tables.range_with(&TIMELINE, Vec::new(), Bound::Excluded(time_key(time).into()), |key, _| Ok(time_in(key)));
    let later: Vec<i64> = later?.take(if by_our_clock { usize::MAX } else { 1 }).try_collect()?;
    for later in later {
        if by_our_clock {
            tables.remove(&TIMELINE, time_key(later));
        } else {
            time = later;
        }
    }
    tables.put(&TIMELINE, time_key(time), &event.position);
    Ok(())
}

impl Tables {
    /// Marks these as the views of an earlier time.
    pub fn stand_for(&mut self, time: i64) {
        self.put(&AS_OF, "", &time);
    }
}

impl Graph<'_> {
    /// The journal up to the last change that had been made by `time`.
    pub fn cut_at(&self, time: i64) -> Result<Cut> {
        let earlier = self.tables.range_with(&TIMELINE, time_key(time).into(), Bound::Unbounded, |_, at| decode(at));
        Ok(Cut { position: earlier?.next().transpose()?.unwrap_or(0), time })
    }

    /// The time that this graph shows, unless it is the present one.
    pub fn as_of(&self) -> Result<Option<i64>> {
        self.tables.get(&AS_OF, "")
    }

    /// The views at `cut`, in memory. `progress` hears of a replay, which a portion of one node never needs.
    pub fn earlier(&self, log: &Snapshot, cut: Cut, portion: Portion<'_>, progress: impl Fn(u64)) -> Result<Tables> {
        let (mut tables, present) = (Tables::in_memory(), self.tables.progress()?.position());
        match portion {
            Portion::Everything if cut.position == present => tables = self.tables.clone(),
            Portion::Nodes
                if present.saturating_sub(cut.position) <= cut.position / REPLAYS_TO_A_REWIND
                    && let Some(rewound) = self.rewound(log, cut.position)? =>
            {
                tables = rewound;
            }
            Portion::Everything | Portion::Nodes => tables.replay(log, 0..=cut.position, progress)?,
            Portion::Node(id) => tables.fold(&self.changes_to(log, cut, vec![id.to_owned()])?)?,
            Portion::Around(id) => {
                let mut ids = self.ever_linked(id, cut, |_| true)?;
                ids.push(id.to_owned());
                tables.fold(&self.changes_to(log, cut, ids)?)?;
            }
        }
        tables.stand_for(cut.time);
        Ok(tables)
    }

    /// The changes up to `cut` to these nodes, to whatever may have superseded them, and to the schemas.
    fn changes_to(&self, log: &Snapshot, cut: Cut, ids: Vec<String>) -> Result<Vec<Event>> {
        // A schema of that time may have had a name for it that today's registry lacks.
        let may_supersede =
            |kind: &str| self.registry().edge_type(kind).is_none_or(|(kind, _)| kind.name == "supersedes");
        let mut nodes = BTreeSet::from_iter(self.tables.names_in(&EVER_SCHEMAS)?);
        for id in ids {
            nodes.extend(self.ever_linked(&id, cut, may_supersede)?);
            nodes.insert(id);
        }
        let mut positions = BTreeSet::new();
        for id in &nodes {
            positions.extend(self.revisions(id)?.into_iter().map(|(position, _)| position));
        }
        Ok(positions.range(..=cut.position).filter_map(|position| log.at(*position).transpose()).try_collect()?)
    }

    /// Among these are all the nodes that an edge of a `wanted` type joined to `id` at `cut`.
    fn ever_linked(&self, id: &str, cut: Cut, wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let other_end = |key: &[u8], until: &[u8]| {
            let (other, kind) = key_parts(key).skip(1).next_tuple().unwrap_or_default();
            Ok((decode::<u64>(until)? > cut.position && wanted(&kind)).then(|| other.into_owned()))
        };
        let still_linked = self.links_of_kinds(id, &wanted)?.into_iter().map(|link| Ok(link.other));
        self.tables.scan_with(&UNLINKED, key([id]), other_end)?.flatten_ok().chain(still_linked).collect()
    }
}
