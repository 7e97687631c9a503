//! The tools. Each is a struct of its arguments, whose doc comments are what the agent reads.

mod nodes;
mod recall;
mod work;
mod writes;

use rmcp::model::ToolAnnotations;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;
use spor_engine::replies::{bounded, given};
use spor_engine::{Result, refuse};

use crate::session::Call;

pub const TOOLS: &[Entry] = &[
    entry::<recall::QueryGraph>("query_graph", Effect::Reads),
    entry::<nodes::GetNode>("get_node", Effect::Reads),
    entry::<nodes::GetNodes>("get_nodes", Effect::Reads),
    entry::<recall::ExploreGraph>("explore_graph", Effect::Reads),
    entry::<nodes::NodeHistory>("node_history", Effect::Reads),
    entry::<nodes::RecentChanges>("recent_changes", Effect::Reads),
    entry::<recall::Schema>("schema", Effect::Reads),
    entry::<work::ShowQueue>("show_queue", Effect::Reads),
    entry::<work::Analytics>("analytics", Effect::Reads),
    entry::<work::RenderProgram>("render_program", Effect::Reads),
    entry::<writes::Capture>("capture", Effect::Adds),
    entry::<writes::AskQuestion>("ask_question", Effect::Adds),
    entry::<writes::ProposeCorrection>("propose_correction", Effect::Adds),
    entry::<writes::PutNode>("put_node", Effect::Changes),
    entry::<writes::AddEdge>("add_edge", Effect::Adds),
    entry::<writes::RemoveEdge>("remove_edge", Effect::Changes),
    entry::<writes::SetStatus>("set_status", Effect::Changes),
    entry::<writes::SetPriority>("set_priority", Effect::Changes),
    entry::<writes::SetReadiness>("set_readiness", Effect::Changes),
    entry::<work::Claim>("claim", Effect::Adds),
    entry::<work::Renew>("renew", Effect::Adds),
    entry::<work::Extend>("extend", Effect::Adds),
    entry::<work::Reserve>("reserve", Effect::Adds),
    entry::<work::Release>("release", Effect::Adds),
];

trait Tool: DeserializeOwned + JsonSchema {
    fn call(self, call: &mut Call<'_>) -> Result<Value>;
}

/// What a host is told, so that it knows when to ask its user first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    Adds,
    Changes,
}

pub struct Entry {
    pub name: &'static str,
    pub effect: Effect,
    pub call: fn(Value, &mut Call<'_>) -> Result<Value>,
    schema: fn() -> Schema,
}

const fn entry<T: Tool>(name: &'static str, effect: Effect) -> Entry {
    Entry { name, effect, call: parse_and_call::<T>, schema: schema::<T> }
}

fn parse_and_call<T: Tool>(arguments: Value, call: &mut Call<'_>) -> Result<Value> {
    match serde_path_to_error::deserialize::<_, T>(arguments) {
        Ok(tool) => tool.call(call),
        Err(error) => refuse!("bad arguments: {error}"),
    }
}

/// In the plain subset of JSON Schema that every host's model accepts: one type a value, no references, no formats.
fn schema<T: Tool>() -> Schema {
    let plain = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("format");
        if let Some(only) = schema.get("type").and_then(|types| types.get(0)).cloned() {
            schema.insert("type".to_owned(), only);
        }
    });
    let settings = SchemaSettings::default().with_transform(plain).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>()
}

impl Entry {
    pub fn describe(&self) -> rmcp::model::Tool {
        let mut schema = std::mem::take((self.schema)().ensure_object());
        schema.remove("title");
        let description =
            schema.remove("description").unwrap_or_default().as_str().unwrap_or_default().replace('\n', " ");
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Changes)
            .open_world(false);
        rmcp::model::Tool::new(self.name, description, schema).with_annotations(annotations)
    }
}
