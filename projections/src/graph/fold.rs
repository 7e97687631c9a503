//! Folding changes to nodes into the graph view.
//!
//! Each event updates its node's record at once. All that is derived from records is brought up to date
//! in [`GraphFold::finish`], as a function of the final graph alone, so batching cannot change the result.

use std::collections::{BTreeMap, BTreeSet};

use spor_journal::Event;

use super::catalogue::BLOCKING_LIMIT;
use super::standing::bears_on_standing;
use super::{
    Change, Graph, HEADS, Head, IDS, LINKS, RECORDS, REVISIONS, Record, SCHEMAS, Standing, TOTALS, Trail, parse_stored,
};
use crate::Result;
use crate::event::Fact;
use crate::index::Indexer;
use crate::markdown::state;
use crate::node::{self, Node};
use crate::registry::{Registry, Schema};
use crate::tables::{Tables, key};

pub(super) const OUTBOUND: &str = ">";
const INBOUND: &str = "<";

/// The queue's `front` signal stops growing at 31 writes.
const WRITES_KEPT: usize = 40;

#[derive(Default)]
pub(crate) struct GraphFold {
    changed: BTreeMap<String, Changed>,
}

/// A node before this run of events, and after.
struct Changed {
    old: Option<Node>,
    new: Option<(Node, Trail)>,
}

impl GraphFold {
    pub fn apply(&mut self, tables: &mut Tables, event: &Event, fact: &Fact) -> Result<()> {
        let Some((id, via)) = fact.node() else { return Ok(()) };
        let before = tables.get(&RECORDS, id)?;
        let old_text = before.as_ref().and_then(|record| record.text.as_deref());
        let text = match (fact, old_text) {
            (Fact::NodeWritten(written), _) => Some(Ok(written.text.clone())),
            (Fact::NodeChanged(changed), Some(text)) => Some(node::apply(text, &changed.edits)),
            (Fact::NodeRemoved(_), Some(_)) => None,
            _ => return Ok(()),
        };
        // Writers check all this. An event from elsewhere that fails it is kept in the log and has no effect.
        let Ok(text) = text.transpose() else { return Ok(()) };
        let Ok(node) = text.as_deref().map(Node::parse).transpose() else { return Ok(()) };
        if node.as_ref().is_some_and(|node| node.id() != id) {
            return Ok(());
        }

        let envelope = &event.envelope;
        let mut totals = tables.get(&TOTALS, "")?.unwrap_or_default();
        let mut trail = before.as_ref().map(|record| record.trail.clone()).unwrap_or_else(|| {
            let number = totals.numbered;
            totals.numbered += 1;
            tables.put(&IDS, number.to_be_bytes(), &id.to_owned());
            Trail { number, creator: envelope.actor.clone(), created_at: envelope.time, ..Trail::default() }
        });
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
        totals.last_change = event.position;
        tables.put(&TOTALS, "", &totals);
        tables.put(&REVISIONS, [key([id]), event.position.to_be_bytes().to_vec()].concat(), &change);

        super::past::note_change(tables, event, fact, node.as_ref())?;

        let old = match self.changed.remove(id) {
            Some(earlier) => earlier.old,
            None => old_text.map(parse_stored).transpose()?,
        };
        let after = Record { text, event: event.id, trail: trail.clone() };
        state::note_change(tables, id, before.as_ref(), &after, via)?;
        tables.put(&RECORDS, id, &after);
        self.changed.insert(id.to_owned(), Changed { old, new: node.map(|node| (node, trail)) });
        Ok(())
    }

    /// Puts another record in place of a node's own, with no event.
    pub fn replace(&mut self, tables: &mut Tables, id: &str, old: &Record, new: &Record) -> Result<()> {
        let [old_node, node] = [old, new].map(|record| record.text.as_deref().map(parse_stored).transpose());
        self.changed
            .insert(id.to_owned(), Changed { old: old_node?, new: node?.map(|node| (node, new.trail.clone())) });
        tables.put(&RECORDS, id, new);
        Ok(())
    }

    pub fn finish(mut self, tables: &mut Tables) -> Result<()> {
        if self.changed.is_empty() {
            return Ok(());
        }
        let old_registry = Graph::of(tables)?.registry().clone();
        if self.store_schemas(tables)? {
            self.include_every_node(tables)?;
        }
        let registry = Graph::of(tables)?.registry().clone();

        let mut touched: BTreeSet<String> = self.changed.keys().cloned().collect();
        let mut indexer = Indexer::default();
        for (id, Changed { old, new }) in self.changed {
            let node = new.as_ref().map(|(node, _)| node);
            indexer.replace(tables, &id, node.filter(|node| registry.is_traversable(node.kind())))?;
            for key in old.iter().flat_map(|old| link_keys(&old_registry, old, &mut touched)) {
                tables.remove(&LINKS, key);
            }
            for key in new.iter().flat_map(|(new, _)| link_keys(&registry, new, &mut touched)) {
                tables.put(&LINKS, key, &());
            }
            let head = new.map(|(node, trail)| Head { header: node.header, trail, standing: Standing::default() });
            let old_head = if old.is_some() { tables.get(&HEADS, &id)? } else { None };
            super::browse::replace(tables, old_head.as_ref(), head.as_ref())?;
            match head {
                Some(head) => tables.put(&HEADS, id, &head),
                None => tables.remove(&HEADS, id),
            }
        }
        indexer.finish(tables)?;
        let reassessed = reassess(tables, touched)?;
        recatalogue(tables, reassessed)
    }

    /// Whether any active schema changed.
    fn store_schemas(&self, tables: &mut Tables) -> Result<bool> {
        let mut any = false;
        for (id, Changed { old, new }) in &self.changed {
            if old.as_ref().is_some_and(|old| Schema::is_active(old)) {
                tables.remove(&SCHEMAS, id.as_str());
                any = true;
            }
            if new.as_ref().is_some_and(|(new, _)| Schema::is_active(new)) {
                let text = tables.get(&RECORDS, id)?.and_then(|record| record.text).unwrap_or_default();
                tables.put(&SCHEMAS, id.as_str(), &text);
                any = true;
            }
        }
        Ok(any)
    }

    /// A new registry can change what any node means.
    fn include_every_node(&mut self, tables: &Tables) -> Result<()> {
        for record in tables.values(&RECORDS, "")? {
            let Record { text: Some(text), trail, .. } = record? else { continue };
            let node = parse_stored(&text)?;
            self.changed
                .entry(node.id().to_owned())
                .or_insert_with(|| Changed { old: Some(node.clone()), new: Some((node, trail)) });
        }
        Ok(())
    }
}

/// Two keys for each edge in a node's file, one under each end. Ends whose standing it bears on are added to `touched`.
fn link_keys(registry: &Registry, node: &Node, touched: &mut BTreeSet<String>) -> Vec<Vec<u8>> {
    let id = node.id();
    let mut keys = Vec::new();
    for edge in node.edges.iter().filter(|edge| edge.to != id) {
        let (kind, backwards) =
            registry.edge_type(&edge.kind).map_or((&edge.kind, false), |(kind, back)| (&kind.name, back));
        let (from, to) = if backwards { (edge.to.as_str(), id) } else { (id, edge.to.as_str()) };
        keys.extend([key([from, to, kind, OUTBOUND, id]), key([to, from, kind, INBOUND, id])]);
        if bears_on_standing(kind) {
            touched.insert(edge.to.clone());
        }
    }
    keys
}

/// Brings standings up to date, and gives every node whose standing or blockers may have changed.
fn reassess(tables: &mut Tables, touched: BTreeSet<String>) -> Result<BTreeSet<String>> {
    let graph = Graph::of(tables)?;
    // The longest effect: a node supersedes one that resolved a blocker of a third.
    let affected = graph.reach(touched, 3, |link| link.outbound && bears_on_standing(&link.kind))?;
    let mut updated = Vec::new();
    for id in &affected {
        let Some(head) = graph.head(id)? else { continue };
        let standing = graph.work_out_standing(&head)?;
        if standing != head.standing {
            updated.push((id, Head { standing, ..Head::clone(&head) }, head));
        }
    }
    for (id, head, old) in updated {
        super::browse::replace(tables, Some(&old), Some(&head))?;
        tables.put(&HEADS, id.as_str(), &head);
    }
    Ok(affected)
}

fn recatalogue(tables: &mut Tables, reassessed: BTreeSet<String>) -> Result<()> {
    let graph = Graph::of(tables)?;
    let with_their_blockers = graph.reach(reassessed, BLOCKING_LIMIT, |link| link.is_from("blocks"))?;
    let placements = with_their_blockers.iter().map(|id| Ok((id, graph.placement(id)?))).collect::<Result<Vec<_>>>()?;
    placements.into_iter().try_for_each(|(id, placement)| placement.store(tables, id))
}
