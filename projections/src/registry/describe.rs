//! The registry in force, as a report that says where each definition came from.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Attached, DEFAULT_EDGE_WEIGHT, Definition, EdgeType, NodeType, exports, fenced};
use crate::{Graph, Result, lint};

const HOOKS: [&str; 6] = ["gate", "get", "queueSignals", "rank", "transitions", "validate"];

#[derive(Debug, Serialize)]
pub struct Description {
    pub default_edge_weight: f64,
    pub node_types: Vec<Entry>,
    pub edge_types: Vec<Entry>,
    pub queue_policy: Option<Entry>,
    pub policies: Vec<Entry>,
    pub registers: Vec<Entry>,
    pub stale_overrides: Vec<String>,
    pub alias_collisions: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    /// What is defined. Its keys depend on the kind of entry.
    #[serde(flatten)]
    pub facts: Value,
    pub hooks: Vec<&'static str>,
    pub schema_id: Option<String>,
    pub schema_version: Option<String>,
    /// `graph`, `seed` for a built-in that a schema node may replace, or `native` for one that it may not.
    pub source: &'static str,
    /// The source of the module, under each hook that it exports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<BTreeMap<&'static str, String>>,
}

struct Describer<'a> {
    graph: &'a Graph<'a>,
    with_code: bool,
}

pub fn describe(graph: &Graph<'_>, with_code: bool) -> Result<Description> {
    let (registry, describer) = (graph.registry(), Describer { graph, with_code });
    let node_types = registry.node_types.iter().sorted_by_key(|kind| &kind.name);
    let edge_types = registry.edge_types.iter().sorted_by_key(|kind| &kind.name);
    let policies = registry.policies.iter();
    Ok(Description {
        default_edge_weight: DEFAULT_EDGE_WEIGHT,
        node_types: node_types.map(|kind| describer.node_type(kind)).collect(),
        edge_types: edge_types.map(|kind| describer.edge_type(kind)).collect(),
        queue_policy: registry.queue_policy.as_ref().map(|policy| describer.entry(json!({}), Some(policy))),
        policies: policies.map(|(governs, from)| describer.entry(json!({"governs": governs}), Some(from))).collect(),
        registers: registry.registers.iter().map(|(name, ids)| describer.register(name, ids)).try_collect()?,
        stale_overrides: lint::stale_overrides(graph),
        alias_collisions: lint::name_collisions(graph),
    })
}

impl Describer<'_> {
    fn entry(&self, facts: Value, from: Option<&Attached>) -> Entry {
        let schema = from.and_then(|from| self.graph.schemas().iter().find(|schema| schema.id == from.schema));
        let code = from.map_or("", |from| &from.code);
        let hooks: Vec<_> = HOOKS.into_iter().filter(|hook| exports(code, hook)).collect();
        Entry {
            facts,
            code: self.with_code.then(|| hooks.iter().map(|hook| (*hook, code.to_owned())).collect()),
            hooks,
            schema_id: schema.map(|schema| schema.id.clone()),
            schema_version: schema.map(|schema| schema.version.to_string()),
            source: if from.is_some() { "graph" } else { "seed" },
        }
    }

    fn node_type(&self, kind: &NodeType) -> Entry {
        let status = &kind.status;
        let facts = json!({
            "type": kind.name, "description": kind.description, "prefix": kind.prefix,
            "always_on": kind.always_on, "traversable": kind.traversable,
            "capturable": kind.capturable, "queueable": kind.queueable,
            "valid": status.valid, "needs_resolver": status.needs_resolver,
            "non_resolving": status.non_resolving, "terminal": status.terminal,
            "inert": status.inert.as_ref().unwrap_or(&status.terminal), "inert_inherited": status.inert.is_none(),
        });
        let entry = self.entry(facts, kind.attached.as_ref());
        let source = if kind.name == "schema" { "native" } else { entry.source };
        Entry { schema_version: kind.version.clone(), source, ..entry }
    }

    fn edge_type(&self, kind: &EdgeType) -> Entry {
        let facts = json!({
            "type": kind.name, "description": kind.description,
            "weight": kind.weight, "weight_default": kind.weight == DEFAULT_EDGE_WEIGHT,
            "inverse_label": kind.inverse_label, "aliases": kind.aliases, "capturable": kind.capturable,
        });
        self.entry(facts, kind.attached.as_ref())
    }

    /// The registry keeps only a register's ids, so their descriptions come from its node.
    fn register(&self, name: &str, ids: &[String]) -> Result<Entry> {
        let defines =
            |definition: &Definition| matches!(definition, Definition::Register { name: own, .. } if own == name);
        let schemas = self.graph.schemas().iter().rev().filter(|schema| defines(&schema.definition));
        let schema = schemas.max_by_key(|schema| schema.version);
        let node = schema.map(|schema| self.graph.node(&schema.id)).transpose()?.flatten().unwrap_or_default();
        let payload: Value =
            fenced(&node.body, &["json"]).first().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let classes = ids.iter().unique().map(|id| {
            let class = payload["classes"].as_array().into_iter().flatten().find(|class| class["id"] == **id);
            json!({"id": id, "description": class.and_then(|class| class["description"].as_str()).unwrap_or_default()})
        });
        let from = schema.map(|schema| Attached { schema: schema.id.clone(), code: String::new() });
        Ok(self.entry(json!({"name": name, "classes": classes.collect::<Value>()}), from.as_ref()))
    }
}
