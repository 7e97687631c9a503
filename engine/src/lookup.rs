//! Finding nodes by id or by field.

use std::rc::Rc;

use serde_json::json;
use spor_projections::Graph;
use spor_projections::graph::Head;
use spor_projections::node::Value;
use spor_projections::registry::Registry;
use spor_projections::registry::describe::{Description, Entry};

use crate::text::{nearest, one_line, unknown};
use crate::{Engine, Result, deny, refuse};

/// The node with this id, or a refusal that suggests the nearest one.
pub fn require(graph: &Graph<'_>, id: &str) -> Result<Rc<Head>> {
    if let Some(head) = graph.head(id)? {
        return Ok(head);
    }
    let id = one_line(id, 120);
    if id.contains(['/', '\\']) || id.starts_with('.') {
        refuse!("'{id}' is a path, not a node id; `spor query --ids` lists the ids");
    }
    if graph.is_forgotten(&id)? {
        deny!(NotFound, "node '{id}' was forgotten, and nothing of it is kept");
    }
    if graph.record(&id)?.is_some() {
        deny!(NotFound, "node '{id}' was removed; `spor history {id}` shows what it held");
    }
    match nearest(id.trim_end_matches(".md"), graph.ids()?) {
        Some(near) => deny!(NotFound, "no node '{id}'; did you mean '{near}'?"),
        None => deny!(NotFound, "no node '{id}'; `spor search <words>` finds nodes"),
    }
}

/// A lone word with a type's prefix is an id even when it names nothing, so that a slip is refused and not searched for.
pub fn names_a_node(graph: &Graph<'_>, word: &str) -> Result<bool> {
    let mut prefixes = graph.registry().node_types.iter().flat_map(|kind| &kind.prefix);
    Ok(graph.contains(word)?
        || (!word.contains(char::is_whitespace) && prefixes.any(|prefix| word.starts_with(prefix))))
}

/// A type as typed in a filter: one that the registry knows, or that some node has.
pub fn known_type(graph: &Graph<'_>, typed: &str) -> Result<String> {
    let kind = typed.trim().to_lowercase();
    if graph.registry().node_type(&kind).is_none()
        && graph.listed(spor_projections::graph::Facet::Kind, &kind)?.is_empty()
    {
        refuse!("{}", unknown("type", typed, graph.registry().node_types.iter().map(|kind| &kind.name)));
    }
    Ok(kind)
}

/// The type of node or edge that `typed` names, by any of its names.
pub fn described_type<'d>(registry: &Registry, all: &'d Description, typed: &str) -> Result<&'d Entry> {
    let typed = typed.trim().to_lowercase();
    let types = || all.node_types.iter().chain(&all.edge_types);
    let named = |name: &str| types().find(|entry| entry.facts["type"] == name);
    match named(&typed).or_else(|| named(&registry.edge_type(&typed)?.0.name)) {
        Some(entry) => Ok(entry),
        None => refuse!("{}", unknown("type", &typed, types().filter_map(|entry| entry.facts["type"].as_str()))),
    }
}

#[derive(Clone, Debug, Default)]
pub struct NodeFilter {
    /// Any of these.
    pub types: Vec<String>,
    /// All of these. A list field matches if it holds the value.
    pub fields: Vec<(String, String)>,
    pub id_prefix: String,
}

impl NodeFilter {
    pub fn run(&self, graph: &Graph<'_>) -> Result<Vec<Head>> {
        let types = self.types.iter().map(|kind| known_type(graph, kind)).collect::<Result<Vec<_>>>()?;
        let holds = |head: &Head, (key, wanted): &(String, String)| match (key.as_str(), head.value(key)) {
            ("project" | "repo", _) => head.stamp().unwrap_or_default() == wanted,
            ("type" | "status" | "priority", Some(Value::Text(word))) => word.eq_ignore_ascii_case(wanted),
            (_, Some(Value::Text(text))) => text == wanted,
            (_, Some(Value::List(items))) => items.contains(wanted),
            (_, None) => wanted.is_empty(),
        };
        let mut found = Vec::new();
        for head in graph.heads(&self.id_prefix)? {
            let head = head?;
            if (types.is_empty() || types.iter().any(|kind| kind == head.kind()))
                && self.fields.iter().all(|field| holds(&head, field))
            {
                found.push(head);
            }
        }
        Ok(found)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct FoundEdge {
    pub from: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub to: String,
}

/// The edges that leave `sources`, under their proper names.
pub fn edges(graph: &Graph<'_>, sources: &[String], kind: Option<&str>, to: Option<&str>) -> Result<Vec<FoundEdge>> {
    let mut found = Vec::new();
    let proper = kind.map(|kind| {
        graph.registry().edge_type(kind).filter(|(_, inverse)| !inverse).map_or(kind, |(kind, _)| &kind.name)
    });
    for from in sources {
        let links = graph.links(from)?.into_iter().filter(|link| link.outbound);
        let wanted =
            links.filter(|link| proper.is_none_or(|kind| link.kind == kind) && to.is_none_or(|to| link.other == to));
        found.extend(wanted.map(|link| FoundEdge { from: from.clone(), kind: link.kind, to: link.other }));
    }
    if let Some(kind) = kind.filter(|kind| found.is_empty() && graph.registry().edge_type(kind).is_none()) {
        refuse!("{}", unknown("edge type", kind, graph.registry().edge_types.iter().map(|kind| &kind.name)));
    }
    Ok(found)
}

impl Engine {
    /// What the `get` export of a node's schema adds to a read. A script that fails adds nothing.
    pub fn extra_fields(&self, graph: &Graph<'_>, head: &Head) -> Result<serde_json::Map<String, serde_json::Value>> {
        let registry = graph.registry();
        let kind = registry.node_type(head.kind());
        let Some(attached) = kind.and_then(|kind| kind.attached.as_ref()).filter(|attached| !attached.code.is_empty())
        else {
            return Ok(serde_json::Map::new());
        };
        let neighbours = graph.linked(head.id(), |_| true)?.into_iter().map(|(link, other)| {
            json!({
                "id": link.other, "edge": link.kind, "dir": if link.outbound { "out" } else { "in" },
                "type": other.kind(), "status": other.status(), "title": other.title(), "summary": other.summary(),
                "date": other.text("date"), "superseded": other.standing.superseded_by.is_some(),
            })
        });
        let context = json!({
            "neighbors": neighbours.collect::<Vec<_>>(),
            "non_resolving_statuses": registry.non_resolving_statuses().collect::<Vec<_>>(),
            "terminal": head.standing.dead_status,
        });
        let node = graph.node(head.id())?.unwrap_or_default().to_script_argument();
        Ok(match self.scripts.call(&attached.code, "get", &[node, context]) {
            Ok(Some(serde_json::Value::Object(extra))) => extra,
            _ => serde_json::Map::new(),
        })
    }
}
