//! What is wrong with a folder of nodes. Nothing here stops a node from being served.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use crate::graph::{Facet, Graph};
use crate::markdown::{FileError, Folder, Role, stem};
use crate::node::{DATE_KEYS, Header, Node, parse_instant};
use crate::registry::{Definition, Registry, Schema, Version};
use crate::{Result, Scripts};

/// The organisation's root, which people steward though it has no node.
/// The people who steward it are a team's admins. It need not exist.
pub const ROOT_ID: &str = "org-root";

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(rename = "byType")]
    pub by_type: BTreeMap<String, usize>,
    pub count: usize,
}

/// Checks each file in `folder`. `graph` is the graph that they make.
pub fn lint(folder: &Folder, graph: &Graph<'_>) -> Result<Report> {
    let mut report = Report { warnings: registry_warnings(graph), ..Report::default() };
    let mut files_by_id: HashMap<String, String> = HashMap::new();
    let suspects = cycle_suspects(graph)?;
    // A replica has no files, only what they would hold.
    let names = if folder.role == Role::Absent { graph.ids()? } else { folder.names()? };
    for name in names {
        let (file, text) = match graph.record(&name)?.filter(|_| folder.role == Role::Absent) {
            Some(record) => (record.trail.file, Ok(record.text.unwrap_or_default())),
            None => (name.clone(), folder.read(&name).map(Option::unwrap_or_default)),
        };
        let (text, node) = match text.and_then(|text| Ok((Node::parse(&text)?, text))) {
            Ok((node, text)) => (text, node),
            Err(error) => {
                report.errors.push(format!("{file}: {error}"));
                continue;
            }
        };
        let mut errors = errors(&node);
        if let Some(id) = node.text("id") {
            if stem(&file) != Some(id) {
                errors.insert(0, format!("id '{id}' != filename"));
            }
            match files_by_id.insert(id.to_owned(), file.clone()) {
                Some(other) => errors.push(FileError::Duplicate { id: id.to_owned(), other }.to_string()),
                None => *report.by_type.entry(node.kind().to_owned()).or_default() += 1,
            }
        }
        let unreadable =
            Node::unreadable_edges(&text).into_iter().map(|edge| format!("edge without a `type` and a `to`: {edge}"));
        report.errors.extend(errors.iter().map(|error| format!("{file}: {error}")));
        let mut warnings = warnings_but_cycles(graph, &node)?;
        if suspects.contains(node.id()) {
            warnings.extend(cycle_warnings(graph, node.id())?);
        }
        report.warnings.extend(warnings.into_iter().chain(unreadable).map(|warning| format!("{file}: {warning}")));
    }
    report.count = files_by_id.len();
    Ok(report)
}

/// What makes a node unfit, whatever else the graph holds.
pub fn errors(node: &Node) -> Vec<String> {
    let missing = ["id", "type", "title", "summary"].into_iter().filter(|key| node.text(key).is_none());
    let mut errors: Vec<String> = missing.map(|key| format!("missing {key}")).collect();
    match node.kind() {
        "correction" if node.text("target").is_none() => errors.push("correction without target".into()),
        "schema" => errors.extend(Schema::read(node).err().into_iter().flatten()),
        _ => {}
    }
    errors
}

/// What is probably a mistake in a node, given the graph that it is in.
pub fn warnings(graph: &Graph<'_>, node: &Node) -> Result<Vec<String>> {
    Ok([warnings_but_cycles(graph, node)?, cycle_warnings(graph, node.id())?].concat())
}

fn warnings_but_cycles(graph: &Graph<'_>, node: &Node) -> Result<Vec<String>> {
    let registry = graph.registry();
    let mut found = field_warnings(registry, node);
    for slug in node.list("slugs").iter().filter(|_| node.kind() == "repo") {
        if slug.starts_with('-')
            || !slug.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        {
            found.push(format!("slug '{slug}' is not kebab-case"));
        }
        if let Some(first) = graph.repo(slug)?.filter(|first| first.id() != node.id()) {
            found.push(format!("slug '{slug}' is claimed by {} too", first.id()));
        }
    }
    for selector in ["applies_to_repos", "applies_to_projects"] {
        for name in node.list(selector) {
            if graph.repo(name)?.is_none() && !graph.listed(Facet::Kind, "project")?.contains(name) {
                found.push(format!("{selector} names '{name}', which is no repo or project node"));
            }
        }
    }
    for edge in &node.edges {
        if registry.edge_type(&edge.kind).is_none() {
            found.push(format!("unknown edge type '{}'", edge.kind));
        }
        if !(graph.contains(&edge.to)? || (edge.kind == "stewards" && edge.to == ROOT_ID)) {
            found.push(format!("dangling edge {} -> {}", edge.kind, edge.to));
        }
    }
    Ok(found)
}

/// The edge types that must form no cycle.
pub const ACYCLIC: [&str; 2] = ["blocks", "supersedes"];

fn cycle_warnings(graph: &Graph<'_>, id: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for kind in ACYCLIC {
        if is_in_cycle(graph, id, kind)? {
            found.push(format!("part of a cycle of `{kind}` edges"));
        }
    }
    Ok(found)
}

/// The nodes that a topological sort cannot place. Walking from every node instead is quadratic in a long chain.
fn cycle_suspects(graph: &Graph<'_>) -> Result<HashSet<String>> {
    let mut suspects = HashSet::new();
    for kind in ACYCLIC {
        let (mut targets, mut inbound) = (HashMap::new(), HashMap::<String, usize>::new());
        let mut unseen = graph.ids()?;
        // An edge may pass through an id that has no node.
        while let Some(id) = unseen.pop() {
            let Entry::Vacant(entry) = targets.entry(id) else { continue };
            let links = graph.links(entry.key())?.into_iter().filter(|link| link.is_to(kind));
            let others: &Vec<String> = entry.insert(links.map(|link| link.other).collect());
            others.iter().for_each(|other| *inbound.entry(other.clone()).or_default() += 1);
            unseen.extend_from_slice(others);
        }
        let mut placed: Vec<&String> = targets.keys().filter(|id| !inbound.contains_key(*id)).collect();
        while let Some(id) = placed.pop() {
            for other in &targets[id] {
                inbound.entry(other.clone()).and_modify(|count| *count -= 1);
                placed.extend((inbound[other] == 0).then_some(other));
            }
        }
        suspects.extend(inbound.into_iter().filter(|(_, count)| *count > 0).map(|(id, _)| id));
    }
    Ok(suspects)
}

pub fn is_in_cycle(graph: &Graph<'_>, id: &str, kind: &str) -> Result<bool> {
    let links = graph.links(id)?;
    if !links.iter().any(|link| link.is_from(kind)) {
        return Ok(false);
    }
    let targets = links.into_iter().filter(|link| link.is_to(kind)).map(|link| link.other);
    Ok(graph.reach(targets, usize::MAX, |link| link.is_to(kind))?.contains(id))
}

fn field_warnings(registry: &Registry, node: &Header) -> Vec<String> {
    let kind = node.kind();
    let has = |key: &str| node.text(key).is_some() || !node.list(key).is_empty();
    let mut found = Vec::new();
    if !kind.is_empty() && registry.node_type(kind).is_none() {
        found.push(format!("unknown type '{kind}'"));
    }
    if !has("date") {
        found.push("missing date".to_owned());
    }
    found.extend(DATE_KEYS.iter().filter_map(|key| Some(format!("{key}: {}", parse_instant(node.text(key)?).err()?))));

    let [when, also, value_a, value_b] = ["couples_when", "couples_also", "couples_value_a", "couples_value_b"];
    let homes: [(&[&str], bool, &str); 4] = [
        (&["wake", "needed_by"], registry.is_queueable(kind), "work that is queued"),
        (&["tags"], kind == "repo", "a repo"),
        (&Header::SELECTORS, registry.is_always_on(kind), "a norm"),
        (&[when, also, value_a, value_b], kind == "norm", "a norm"),
    ];
    for (keys, _, home) in homes.into_iter().filter(|(_, at_home, _)| !at_home) {
        found.extend(keys.iter().filter(|key| has(key)).map(|key| format!("{key} is meant for {home}, not a {kind}")));
    }
    for (one, other) in [(when, also), (also, when), (value_a, value_b), (value_b, value_a)] {
        if has(one) && !has(other) {
            found.push(format!("{one} does nothing without {other}"));
        }
    }
    let malformed =
        [value_a, value_b].into_iter().filter(|key| node.text(key).is_some_and(|value| !value.contains('#')));
    found.extend(malformed.map(|key| format!("{key} is not <path>#<regex>")));
    found
}

/// The schemas in force whose code cannot be loaded, and so refuses every write that it governs.
pub fn script_errors(graph: &Graph<'_>, scripts: &dyn Scripts) -> Vec<String> {
    let error = |schema: &Schema| {
        Some(format!("{}.md: its code does not load: {}", schema.id, scripts.load_error(&schema.code)?))
    };
    graph.schemas().iter().filter_map(error).collect()
}

fn registry_warnings(graph: &Graph<'_>) -> Vec<String> {
    let warnings = name_collisions(graph).into_iter().chain(stale_overrides(graph));
    warnings.map(|warning| format!("registry: {warning}")).collect()
}

pub(crate) fn name_collisions(graph: &Graph<'_>) -> Vec<String> {
    let edge_types = &graph.registry().edge_types;
    let names = edge_types.iter().flat_map(|kind| kind.aliases.iter().chain(&kind.inverse_label).chain([&kind.name]));
    names.duplicates().map(|name| format!("'{name}' names more than one edge type")).collect()
}

pub(crate) fn stale_overrides(graph: &Graph<'_>) -> Vec<String> {
    let mut found = Vec::new();
    let built_in = Registry::built_in();
    let in_force: HashSet<&str> =
        graph.registry().node_types.iter().filter_map(|kind| Some(kind.attached.as_ref()?.schema.as_str())).collect();
    for Schema { id, version, definition, .. } in
        graph.schemas().iter().filter(|schema| in_force.contains(schema.id.as_str()))
    {
        let Definition::Node(kind) = definition else { continue };
        let shadowed = built_in.node_type(&kind.name).and_then(|kind| Version::parse(kind.version.as_deref()?));
        if let Some(newer) = shadowed.filter(|shadowed| shadowed > version) {
            found.push(format!(
                "'{id}' ({} at {version}) hides the newer built-in type ({newer}); update it or retire it",
                kind.name
            ));
        }
        if kind.status.inert.is_none() && kind.status.terminal.iter().any(|status| status == "settled") {
            found.push(format!(
                "'{id}' lists `settled` as terminal and has no `inert` list, so settled nodes count as dead"
            ));
        }
    }
    found
}
