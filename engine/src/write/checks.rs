//! The rules that our own writes obey.
//!
//! Files that are taken in are never refused, so a node may already break a rule. Only what a write changes is held against it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use spor_projections::graph::Link;
use spor_projections::node::{DATE_KEYS, Node, parse_instant};
use spor_projections::registry::{NodeType, fenced};
use spor_projections::{Graph, lint};

use crate::lookup::require;
use crate::text::unknown;
use crate::{Result, deny, refuse};

pub(super) const PRIORITIES: [&str; 3] = ["p1", "p2", "p3"];

pub(super) fn check(graph: &Graph<'_>, old: Option<&Node>, new: &Node) -> Result<()> {
    let id = new.id();
    let changed = |key: &str| new.text(key).filter(|_| old.is_none_or(|old| old.text(key) != new.text(key)));
    let known_faults = old.map(lint::errors).unwrap_or_default();
    if let Some(fault) = lint::errors(new).into_iter().find(|fault| !known_faults.contains(fault)) {
        refuse!("{id}: {fault}");
    }
    let registry = graph.registry();
    match (registry.node_type(new.kind()), changed("type")) {
        (None, Some(kind)) => refuse!("{}", unknown("type", kind, registry.node_types.iter().map(|kind| &kind.name))),
        (Some(kind), retyped) if retyped.or(changed("status")).is_some() => check_status(graph, kind, new)?,
        _ => {}
    }
    if let Some(priority) = changed("priority").filter(|priority| !PRIORITIES.contains(priority)) {
        refuse!("{}", unknown("priority", priority, PRIORITIES));
    }
    for (key, date) in DATE_KEYS.iter().filter_map(|key| Some((key, changed(key)?))) {
        if let Err(error) = parse_instant(date) {
            refuse!("{key}: {error}");
        }
    }
    check_edges(graph, old, new)?;

    match new.kind() {
        "correction" => check_correction(graph, old, new, changed("target")),
        "question" if [new.title(), new.summary(), &new.body].into_iter().any(is_placeholder) && old.is_none() => {
            refuse!("the question is only a placeholder; write out what you want to ask")
        }
        "organization"
            if old.is_none()
                && !new
                    .text("slug")
                    .is_some_and(|slug| slug.len() <= 63 && slug != "root" && id == format!("org-{slug}")) =>
        {
            refuse!("an organization needs a `slug` of up to 63 characters, other than 'root', and the id org-<slug>")
        }
        "lens" if old.is_none_or(|old| old.body != new.body) && !has_query(&new.body) => {
            refuse!("a lens needs a fenced json block under `## query`")
        }
        _ => Ok(()),
    }
}

fn check_status(graph: &Graph<'_>, kind: &NodeType, node: &Node) -> Result<()> {
    let Some(status) = node.status() else { return Ok(()) };
    let among = |statuses: &[String]| statuses.iter().any(|other| other.eq_ignore_ascii_case(status));
    if !kind.status.valid.is_empty() && !among(&kind.status.valid) {
        refuse!("{}", unknown(&format!("{} status", kind.name), status, &kind.status.valid));
    }
    if among(&kind.status.needs_resolver)
        && !graph.resolvers(node)?.iter().any(|by| matches!(by.kind(), "decision" | "artifact"))
    {
        let id = node.id();
        deny!(
            TransitionDenied,
            "{id} cannot be {status} until a decision or an artifact resolves it; run `spor resolve {id} \"<what settled it>\"`"
        );
    }
    Ok(())
}

fn check_edges(graph: &Graph<'_>, old: Option<&Node>, new: &Node) -> Result<()> {
    let (id, registry) = (new.id(), graph.registry());
    let stated: HashSet<_> = old.iter().flat_map(|old| &old.edges).map(|edge| (&edge.kind, &edge.to)).collect();
    // By type and direction: the nodes from which there is a way back.
    let mut ways_back = HashMap::new();
    for edge in new.edges.iter().filter(|edge| !stated.contains(&(&edge.kind, &edge.to))) {
        let Some((kind, backwards)) = registry.edge_type(&edge.kind) else {
            refuse!("{}", super::update::unknown_edge_type(registry, &edge.kind));
        };
        if edge.to == id {
            refuse!("{id} cannot have an edge to itself; name another node");
        }
        if !lint::ACYCLIC.contains(&kind.name.as_str()) {
            continue;
        }
        let follow = |link: &Link| link.kind == kind.name && link.outbound == backwards;
        let way_back = match ways_back.entry((&kind.name, backwards)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(graph.reach([id.to_owned()], usize::MAX, follow)?),
        };
        if way_back.contains(&edge.to) {
            refuse!(
                "{id} {} {} would close a cycle; remove an edge on the way back with `spor edge --remove`",
                edge.kind,
                edge.to
            );
        }
    }
    Ok(())
}

fn check_correction(graph: &Graph<'_>, old: Option<&Node>, new: &Node, target: Option<&str>) -> Result<()> {
    let is_place = |target: &str| {
        target == "global" || target.strip_prefix("project:").is_some_and(|slug| !slug.trim().is_empty())
    };
    if let Some(target) = target.filter(|target| !is_place(target))
        && let Err(crate::Error::Denied(_, reason) | crate::Error::Refused(reason)) = require(graph, target)
    {
        refuse!("a correction's target is `global`, `project:<slug>` or a node: {reason}");
    }
    for key in ["pin", "exclude"] {
        for id in new.list(key).iter().filter(|id| old.is_none_or(|old| !old.list(key).contains(id))) {
            require(graph, id)?;
        }
    }
    Ok(())
}

/// `<x>`, `{x}`, `{{x}}` or `[x]`: a template that nobody filled in.
fn is_placeholder(text: &str) -> bool {
    [("{{", "}}"), ("{", "}"), ("<", ">"), ("[", "]")].into_iter().any(|(open, close)| {
        text.trim()
            .strip_prefix(open)
            .and_then(|rest| rest.strip_suffix(close))
            .is_some_and(|inner| !inner.contains(close))
    })
}

fn has_query(body: &str) -> bool {
    let query = body.split_once("## query").and_then(|(_, rest)| fenced(rest, &["json"]).into_iter().next());
    query.is_some_and(|json| serde_json::from_str::<serde_json::Value>(&json).is_ok())
}
