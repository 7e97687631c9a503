//! What follows from the nodes' headers: links, standings, heads and lists.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::catalogue::BLOCKING_LIMIT;
use super::fold::Changed;
use super::standing::bears_on_standing;
use super::{Graph, HEADS, Head, LINKS, browse};
use crate::Result;
use crate::node::Header;
use crate::registry::Registry;
use crate::tables::{Tables, key};

pub(super) const OUTBOUND: &str = ">";
const INBOUND: &str = "<";
/// Which end's file states an edge. Both may.
const STATED_HERE: &str = "=";
const STATED_THERE: &str = "";

pub(super) fn update(
    tables: &mut Tables,
    changed: &BTreeMap<String, Changed>,
    [old_registry, registry]: [&Registry; 2],
) -> Result<()> {
    let mut touched: BTreeSet<String> = changed.keys().cloned().collect();
    for Changed { old, new, .. } in changed.values() {
        let head = new.as_ref().map(|new| &*new.head);
        let old_keys = old.as_ref().map(|old| link_keys(old_registry, old, &mut touched));
        let keys = head.map(|head| link_keys(registry, head, &mut touched));
        if old_keys != keys {
            old_keys.into_iter().flatten().for_each(|key| tables.remove(&LINKS, key));
            keys.into_iter().flatten().for_each(|key| tables.put(&LINKS, key, &()));
        }
    }

    // Heads are worked on in the graph's cache, and each is stored once, with its standing.
    let graph = Graph::of(tables)?;
    for (id, Changed { new, .. }) in changed {
        graph.cache_head(id, new.as_ref().map(|new| new.head.clone()));
    }
    // The longest effect: a node supersedes one that resolved a blocker of a third.
    let affected = graph.reach_by_standing(touched, 3, |link| link.outbound)?;
    let mut heads = Vec::new();
    for id in &affected {
        if reassess(&graph, id)? || changed.contains_key(id) {
            heads.push((id.clone(), graph.head(id)?));
        }
    }
    let with_their_blockers = graph.reach_by_standing(affected, BLOCKING_LIMIT, |link| link.is_from("blocks"))?;
    let placements = with_their_blockers.iter().map(|id| Ok((id, graph.placement(id)?))).collect::<Result<Vec<_>>>()?;
    drop(graph);

    for (id, head) in heads {
        let old = tables.get(&HEADS, &id)?;
        browse::replace(tables, old.as_ref(), head.as_deref())?;
        match head {
            Some(head) => tables.put(&HEADS, id, &*head),
            None => tables.remove(&HEADS, id),
        }
    }
    placements.into_iter().try_for_each(|(id, placement)| placement.store(tables, id))
}

/// Two keys for each edge in a node's file, one under each end. Ends whose standing it bears on are added to `touched`.
fn link_keys(registry: &Registry, node: &Header, touched: &mut BTreeSet<String>) -> Vec<Vec<u8>> {
    let id = node.id();
    let mut keys = Vec::new();
    for edge in node.edges.iter().filter(|edge| edge.to != id) {
        let (kind, backwards) =
            registry.edge_type(&edge.kind).map_or((&edge.kind, false), |(kind, back)| (&kind.name, back));
        let (here, there) = if backwards { (INBOUND, OUTBOUND) } else { (OUTBOUND, INBOUND) };
        keys.extend([key([id, &edge.to, kind, here, STATED_HERE]), key([&edge.to, id, kind, there, STATED_THERE])]);
        if bears_on_standing(kind) {
            touched.insert(edge.to.clone());
        }
    }
    keys
}

/// Brings a cached head's standing up to date, and says whether that changed it.
fn reassess(graph: &Graph<'_>, id: &str) -> Result<bool> {
    let Some(head) = graph.head(id)? else { return Ok(false) };
    let standing = graph.work_out_standing(&head)?;
    let differs = standing != head.standing;
    if differs {
        graph.cache_head(id, Some(Rc::new(Head { standing, header: head.header.clone(), trail: head.trail.clone() })));
    }
    Ok(differs)
}
