//! `schema`: the registry in force.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use spor_engine::text::one_line;
use spor_engine::{Check, lookup};
use spor_projections::registry::describe::{Description, Entry, describe};

use super::Format;
use crate::context::{Context, Source};
use crate::{output, say};

#[derive(clap::Args)]
pub struct Schema {
    /// One type of node or edge, in full and with its code
    #[arg(value_name = "TYPE", conflicts_with = "origin")]
    kind: Option<String>,
    /// Only the edge types
    #[arg(long)]
    edges: bool,
    /// Only the node types
    #[arg(long, conflicts_with = "edges")]
    nodes_only: bool,
    /// Only what is built in (seed, native) or what schema nodes define (graph)
    #[arg(long = "source", value_name = "SOURCE", value_parser = ["seed", "graph", "native"])]
    origin: Option<String>,
    /// Put attached code in the JSON
    #[arg(long)]
    code: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

impl Schema {
    pub fn run(self, context: &Context) -> Result<()> {
        let (mut all, registry) = context.read(&self.source, Check::AllFiles, |graph| {
            Ok((describe(graph, self.code || self.kind.is_some())?, graph.registry().clone()))
        })?;
        let wanted = |entry: &Entry| self.origin.as_ref().is_none_or(|origin| origin == entry.source);
        let whole = !self.edges && !self.nodes_only;
        all.node_types.retain(|entry| !self.edges && wanted(entry));
        all.edge_types.retain(|entry| !self.nodes_only && wanted(entry));
        all.policies.retain(|entry| whole && wanted(entry));
        all.registers.retain(|entry| whole && wanted(entry));
        all.queue_policy.take_if(|entry| !(whole && wanted(entry)));
        let Some(typed) = &self.kind else {
            return if self.format.json { Ok(output::json(&all)?) } else { print_all(&all) };
        };
        let entry = lookup::described_type(&registry, &all, typed)?;
        if self.format.json { Ok(output::json(entry)?) } else { print_one(entry) }
    }
}

fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(|item| words(item.get("id").unwrap_or(item))).join(", "),
        other => other.to_string(),
    }
}

fn origin(entry: &Entry) -> String {
    let name = entry.schema_id.as_deref().unwrap_or("built in");
    if entry.hooks.is_empty() { name.to_owned() } else { format!("{name} ({})", entry.hooks.join(", ")) }
}

/// A table with a column for each of these facts, by heading and key.
fn print_table<const N: usize>(entries: &[Entry], columns: [(&str, &str); N]) -> Result<()> {
    let row =
        |entry: &Entry| columns.map(|(_, key)| if key == "source" { origin(entry) } else { words(&entry.facts[key]) });
    if !entries.is_empty() {
        let headings = columns.map(|(heading, _)| heading.to_owned());
        output::table(&[headings].into_iter().chain(entries.iter().map(row)).collect_vec())?;
        say!("");
    }
    Ok(())
}

fn print_all(all: &Description) -> Result<()> {
    let (from, meaning) = (("FROM", "source"), ("MEANING", "description"));
    print_table(
        &all.node_types,
        [("NODE TYPE", "type"), ("PREFIX", "prefix"), ("QUEUED", "queueable"), from, meaning],
    )?;
    print_table(
        &all.edge_types,
        [("EDGE TYPE", "type"), ("WEIGHT", "weight"), ("INVERSE", "inverse_label"), from, meaning],
    )?;
    print_table(&all.registers, [("REGISTER", "name"), from, ("CLASSES", "classes")])?;
    print_table(&all.policies, [("POLICY", "source"), ("GOVERNS", "governs")])?;
    print_table(all.queue_policy.as_slice(), [("QUEUE POLICY", "source")])?;
    for warning in all.alias_collisions.iter().chain(&all.stale_overrides) {
        output::note(&format!("warning: {}", one_line(warning, 300)));
    }
    say!("`spor schema <type>` shows a type's statuses, flags and code.");
    Ok(())
}

fn print_one(entry: &Entry) -> Result<()> {
    let fields = json!(entry);
    let rows = fields.as_object().into_iter().flatten().filter(|(key, _)| *key != "code");
    let rows = rows.map(|(key, value)| [key.clone(), words(value)]).filter(|[_, value]| !value.is_empty());
    output::table(&rows.collect_vec())?;
    if let Some(code) = entry.code.iter().flat_map(|code| code.values()).next() {
        say!("\n{code}");
    }
    Ok(())
}
