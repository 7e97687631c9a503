//! The types of node and edge: the built-in ones, which are data, under the graph's own schema nodes.

pub mod describe;
mod schema;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::node::Header;
pub use schema::{Definition, Governs, Schema, Version, exports, fenced};

pub const DEFAULT_EDGE_WEIGHT: f64 = 0.3;
const TERMINAL_STATUS: &str = "terminal-status";

/// The schema node that a definition came from, and its attached JavaScript.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Attached {
    pub schema: String,
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeType {
    #[serde(rename = "node_type")]
    pub name: String,
    #[serde(default, deserialize_with = "one_or_many")]
    pub prefix: Vec<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub version: Option<String>,
    #[serde(default)]
    pub queueable: bool,
    #[serde(default)]
    pub always_on: bool,
    #[serde(default = "yes")]
    pub traversable: bool,
    #[serde(default = "yes")]
    pub capturable: bool,
    #[serde(default)]
    pub status: Statuses,
    #[serde(skip)]
    pub attached: Option<Attached>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statuses {
    /// What our own writes accept. Empty accepts any.
    pub valid: Vec<String>,
    /// The work is over.
    pub terminal: Vec<String>,
    /// The node is dead. The same as `terminal` unless given.
    pub inert: Option<Vec<String>>,
    /// A node of any type with this status resolves nothing.
    pub non_resolving: Vec<String>,
    /// May be set only once a decision or an artifact resolves the node.
    pub needs_resolver: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EdgeType {
    #[serde(rename = "edge_type")]
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default = "default_weight")]
    pub weight: f64,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub inverse_label: Option<String>,
    #[serde(default = "yes")]
    pub capturable: bool,
    #[serde(skip)]
    pub attached: Option<Attached>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Registry {
    pub node_types: Vec<NodeType>,
    pub edge_types: Vec<EdgeType>,
    pub registers: BTreeMap<String, Vec<String>>,
    /// The most specific first.
    #[serde(skip)]
    pub policies: Vec<(Governs, Attached)>,
    #[serde(skip)]
    pub queue_policy: Option<Attached>,
}

impl Registry {
    pub fn built_in() -> Self {
        serde_json::from_str(include_str!("built_in.json")).expect("the built-in registry is valid")
    }

    /// A schema replaces the built-in definition of its name whole. Among schemas the highest version wins, then the first.
    pub fn with(schemas: &[Schema]) -> Self {
        let mut registry = Self::built_in();
        let mut weakest_first: Vec<&Schema> = schemas.iter().rev().collect();
        weakest_first.sort_by_key(|schema| schema.version);
        let always_dead = registry.registers[TERMINAL_STATUS].clone();
        for schema in weakest_first {
            let attached = Attached { schema: schema.id.clone(), code: schema.code.clone() };
            match schema.definition.clone() {
                Definition::Node(kind) => {
                    registry.node_types.retain(|old| old.name != kind.name);
                    let version = Some(schema.version.to_string());
                    registry.node_types.push(NodeType { attached: Some(attached), version, ..kind });
                }
                Definition::Edge(kind) => {
                    registry.edge_types.retain(|old| old.name != kind.name);
                    registry.edge_types.push(EdgeType { attached: Some(attached), ..kind });
                }
                Definition::Register { name, mut classes } => {
                    if name == TERMINAL_STATUS {
                        classes.extend(always_dead.iter().cloned());
                    }
                    registry.registers.insert(name, classes);
                }
                Definition::Policy(governs) => registry.policies.insert(0, (governs, attached)),
                Definition::QueuePolicy => registry.queue_policy = Some(attached),
            }
        }
        registry
            .policies
            .sort_by_key(|(governs, _)| (governs.types.is_empty() as u8) + (governs.projects.is_empty() as u8));
        registry
    }

    pub fn node_type(&self, name: &str) -> Option<&NodeType> {
        self.node_types.iter().find(|kind| kind.name == name)
    }

    /// The edge type that `name` stands for, and whether it names it backwards, as `blocked-by` does.
    pub fn edge_type(&self, name: &str) -> Option<(&EdgeType, bool)> {
        let find = |matches: &dyn Fn(&EdgeType) -> bool| self.edge_types.iter().find(|kind| matches(kind));
        let forwards =
            find(&|kind| kind.name == name).or_else(|| find(&|kind| kind.aliases.iter().any(|alias| alias == name)));
        forwards
            .map(|kind| (kind, false))
            .or_else(|| Some((find(&|kind| kind.inverse_label.as_deref() == Some(name))?, true)))
    }

    pub fn edge_weight(&self, name: &str) -> f64 {
        self.edge_type(name).map_or(DEFAULT_EDGE_WEIGHT, |(kind, _)| kind.weight)
    }

    /// Whether searches and walks reach nodes of this type. An unknown type is traversable.
    pub fn is_traversable(&self, kind: &str) -> bool {
        self.node_type(kind).is_none_or(|kind| kind.traversable)
    }

    pub fn is_queueable(&self, kind: &str) -> bool {
        self.node_type(kind).is_some_and(|kind| kind.queueable)
    }

    pub fn is_always_on(&self, kind: &str) -> bool {
        self.node_type(kind).is_some_and(|kind| kind.always_on)
    }

    /// Statuses that end a node of any type.
    pub fn dead_statuses(&self) -> &[String] {
        &self.registers[TERMINAL_STATUS]
    }

    pub fn has_dead_status(&self, node: &Header) -> bool {
        let Some(status) = node.status() else { return false };
        let own = self.node_type(node.kind()).map(|kind| kind.status.inert.as_ref().unwrap_or(&kind.status.terminal));
        self.dead_statuses().iter().chain(own.into_iter().flatten()).any(|dead| dead.eq_ignore_ascii_case(status))
    }

    /// Whether its work is over. A settled decision is, though it is not dead.
    pub fn has_final_status(&self, node: &Header) -> bool {
        let mut own = self.node_type(node.kind()).into_iter().flat_map(|kind| &kind.status.terminal);
        self.has_dead_status(node)
            || node.status().is_some_and(|status| own.any(|end| end.eq_ignore_ascii_case(status)))
    }

    pub fn non_resolving_statuses(&self) -> impl Iterator<Item = &String> {
        self.node_types.iter().flat_map(|kind| &kind.status.non_resolving)
    }

    pub fn can_resolve(&self, node: &Header) -> bool {
        node.status()
            .is_none_or(|status| !self.non_resolving_statuses().any(|other| other.eq_ignore_ascii_case(status)))
    }
}

fn yes() -> bool {
    true
}

fn default_weight() -> f64 {
    DEFAULT_EDGE_WEIGHT
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a string or a list of strings")]
    enum OneOrMany {
        Many(Vec<String>),
        One(String),
    }
    Ok(match OneOrMany::deserialize(deserializer)? {
        OneOrMany::Many(many) => many,
        OneOrMany::One(one) => vec![one],
    })
}
