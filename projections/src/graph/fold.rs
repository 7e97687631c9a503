//! Folding changes to nodes into the graph view.
//!
//! Each event updates its node's record at once. All that is derived from records is brought up to date
//! in [`GraphFold::finish`], as a function of the final graph alone, so batching cannot change the result.

use std::collections::BTreeMap;
use std::rc::Rc;

use spor_journal::Event;

use super::{
    Change, Graph, Head, IDS, NUMBERS, RECORDS_BY_NUMBER, REVISIONS, Record, SCHEMAS, Standing, TOTALS, Trail, derive,
    parse_stored, record_in,
};
use crate::event::{Fact, Via};
use crate::index::{Indexer, Rewording, Wording};
use crate::markdown::state;
use crate::node::{self, Node, blob_id};
use crate::registry::Schema;
use crate::tables::{Tables, key};
use crate::{Result, parallel};

/// The queue's `front` signal stops growing at 31 writes.
const WRITES_KEPT: usize = 40;

#[derive(Default)]
pub(crate) struct GraphFold {
    changed: BTreeMap<String, Changed>,
    indexer: Indexer,
    pub is_replica: bool,
}

/// A node before this run of events, and after.
pub(super) struct Changed {
    number: u32,
    pub old: Option<Node>,
    pub new: Option<Latest>,
}

pub(super) struct Latest {
    /// Its standing is yet to be worked out.
    pub head: Rc<Head>,
    body: String,
}

/// What is read from a node's text.
pub(crate) struct Parsed {
    node: Node,
    blob: [u8; 20],
}

impl Parsed {
    pub fn of(text: &str) -> Option<Self> {
        Some(Self { node: Node::parse(text).ok()?, blob: blob_id(text) })
    }
}

impl Changed {
    fn new(old: Option<Node>, new: Option<Node>, trail: Trail) -> Self {
        let number = trail.number;
        let latest = |Node { header, body }| Latest {
            head: Rc::new(Head { header, trail, standing: Standing::default() }),
            body,
        };
        Self { number, old, new: new.map(latest) }
    }
}

impl GraphFold {
    pub fn nodes_changed(&self) -> usize {
        self.changed.len()
    }

    /// `written` spares parsing the text of a fact that holds a whole file.
    pub fn apply(&mut self, tables: &mut Tables, event: &Event, fact: &Fact, written: Option<Parsed>) -> Result<()> {
        let Some((id, via)) = fact.node() else { return Ok(()) };
        let before = record_in(tables, id)?;
        let old_text = before.as_ref().and_then(|record| record.text.as_deref());
        let text = match (fact, old_text) {
            (Fact::NodeWritten(written), _) => Some(Ok(written.text.clone())),
            (Fact::NodeChanged(changed), Some(text)) => Some(node::apply(text, &changed.edits)),
            (Fact::NodeRemoved(_), Some(_)) => None,
            _ => return Ok(()),
        };
        // Writers check all this. An event from elsewhere that fails it is kept in the log and has no effect.
        let Ok(text) = text.transpose() else { return Ok(()) };
        let parsed = written.or_else(|| Parsed::of(text.as_deref()?)).filter(|parsed| parsed.node.id() == id);
        if text.is_some() && parsed.is_none() {
            return Ok(());
        }
        let (node, blob) = parsed.map(|parsed| (parsed.node, parsed.blob)).unzip();

        let envelope = &event.envelope;
        let mut totals = tables.get(&TOTALS, "")?.unwrap_or_default();
        let mut trail = before.as_ref().map(|record| record.trail.clone()).unwrap_or_else(|| {
            let number = totals.numbered;
            totals.numbered += 1;
            tables.put(&IDS, number.to_be_bytes(), &id.to_owned());
            tables.put(&NUMBERS, id, &number);
            Trail { number, ..Trail::default() }
        });
        if trail.revisions == 0 {
            (trail.creator, trail.created_at) = (envelope.actor.clone(), envelope.time);
            trail.is_dated = via != Via::File || fact.git_origin().is_some();
        }
        trail.updated_at = envelope.time;
        trail.revisions += 1;
        if let Fact::NodeWritten(written) = fact {
            trail.file.clone_from(&written.file);
        }
        if via.is_activity() {
            trail.writes.push((envelope.time, envelope.actor.clone()));
            trail.writes.drain(..trail.writes.len().saturating_sub(WRITES_KEPT));
        }
        let change = match (old_text, &text) {
            (None, _) => Change::Added,
            (Some(_), Some(_)) => Change::Modified,
            (Some(_), None) => Change::Removed,
        };
        totals.nodes = totals.nodes + u64::from(change == Change::Added) - u64::from(change == Change::Removed);
        // A proposal is applied again whenever the server changes its node.
        let is_news = event.position >= totals.last_change;
        totals.last_change = totals.last_change.max(event.position);
        tables.put(&TOTALS, "", &totals);
        tables.put(&REVISIONS, revision_key(id, event.position), &change);

        let (old, latest) = match self.changed.remove(id) {
            Some(earlier) => (earlier.old, Some(earlier.new)),
            None => (old_text.map(parse_stored).transpose()?, None),
        };
        let previous = match &latest {
            Some(latest) => latest.as_ref().map(|latest| &latest.head.header),
            None => old.as_deref(),
        };
        if is_news {
            super::past::note_change(tables, event, fact, previous, node.as_deref())?;
        }

        let after = Record { text, event: event.id, trail };
        if !self.is_replica {
            state::note_change(tables, id, before.as_ref(), &after, blob, via)?;
        }
        tables.put(&RECORDS_BY_NUMBER, after.trail.number.to_be_bytes(), &after);
        self.changed.insert(id.to_owned(), Changed::new(old, node, after.trail));
        Ok(())
    }

    /// Takes a node's changes at `positions` back, which leaves it as `earlier`. It keeps its number either way.
    pub fn take_back(
        &mut self,
        tables: &mut Tables,
        id: &str,
        earlier: Option<Record>,
        positions: impl IntoIterator<Item = u64>,
    ) -> Result<()> {
        let Some(now) = record_in(tables, id)? else { return Ok(()) };
        positions.into_iter().try_for_each(|position| tables.discard(&REVISIONS, revision_key(id, position)))?;
        let mut then = earlier.unwrap_or(Record { text: None, event: now.event, trail: Trail::default() });
        then.trail.number = now.trail.number;
        tables.update(&TOTALS, "", |totals| {
            totals.nodes = totals.nodes + u64::from(then.text.is_some()) - u64::from(now.text.is_some())
        })?;
        let old = match self.changed.remove(id) {
            Some(earlier) => earlier.old,
            None => now.text.as_deref().map(parse_stored).transpose()?,
        };
        let new = then.text.as_deref().map(parse_stored).transpose()?;
        tables.put(&RECORDS_BY_NUMBER, then.trail.number.to_be_bytes(), &then);
        self.changed.insert(id.to_owned(), Changed::new(old, new, then.trail));
        Ok(())
    }

    pub fn finish(&mut self, tables: &mut Tables) -> Result<()> {
        if self.changed.is_empty() {
            return Ok(());
        }
        let old_registry = Graph::of(tables)?.registry().clone();
        if self.store_schemas(tables)? {
            self.include_every_node(tables)?;
        }
        let registry = Graph::of(tables)?.registry().clone();
        let changed = std::mem::take(&mut self.changed);

        let mut rewordings = Vec::new();
        for Changed { number, old, new } in changed.values() {
            let old = old.as_ref().filter(|old| old_registry.is_traversable(old.kind()));
            let new = new.as_ref().filter(|new| registry.is_traversable(new.head.kind()));
            let new = new.map(|new| Wording::of(&new.head, &new.body));
            if old.map(|old| Wording::of(old, &old.body)) != new {
                rewordings.push(Rewording::of(tables, *number, new)?);
            }
        }
        let indexer = &mut self.indexer;
        let (index, derived) = parallel::both(
            rewordings.len(),
            || indexer.analyse(rewordings),
            || derive::update(tables, &changed, [&old_registry, &registry]),
        );
        derived.and_then(|()| index.store(tables))
    }

    /// Whether any active schema changed.
    fn store_schemas(&self, tables: &mut Tables) -> Result<bool> {
        let mut any = false;
        for (id, Changed { old, new, .. }) in &self.changed {
            if old.as_ref().is_some_and(|old| Schema::is_active(old)) {
                tables.remove(&SCHEMAS, id.as_str());
                any = true;
            }
            if new.as_ref().is_some_and(|new| Schema::is_active(&new.head)) {
                let text = record_in(tables, id)?.and_then(|record| record.text).unwrap_or_default();
                tables.put(&SCHEMAS, id.as_str(), &text);
                any = true;
            }
        }
        Ok(any)
    }

    /// A new registry can change what any node means.
    fn include_every_node(&mut self, tables: &Tables) -> Result<()> {
        for record in tables.values(&RECORDS_BY_NUMBER, "")? {
            let Record { text: Some(text), trail, .. } = record? else { continue };
            let node = parse_stored(&text)?;
            self.changed
                .entry(node.id().to_owned())
                .or_insert_with(|| Changed::new(Some(node.clone()), Some(node), trail));
        }
        Ok(())
    }
}

fn revision_key(id: &str, position: u64) -> Vec<u8> {
    [key([id]), position.to_be_bytes().to_vec()].concat()
}
