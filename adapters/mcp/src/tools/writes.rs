//! Adding to the graph and changing it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use spor_engine::brief::quote;
use spor_engine::write::{Correction, IfExists, NewNode};
use spor_engine::{Check, Result};
use spor_projections::event::Via;
use spor_projections::node::{Edge, Node};

use super::{Tool, given};
use crate::session::Call;

const DOOR: &str = "mcp";

fn new_node(call: &Call<'_>, kind: &str, text: &str, title: &Option<String>, project: &Option<String>) -> NewNode {
    NewNode {
        kind: kind.to_owned(),
        text: text.to_owned(),
        title: given(title).map(str::to_owned),
        project: given(project).map(|typed| call.place.project(typed)),
        fields: vec![("authored_via".to_owned(), DOOR.into())],
        ..NewNode::default()
    }
}

/// Remember something: a decision and its reason, an idea that was turned down, a norm, or work left for later. One
/// fact a call, in sentences that make sense without this conversation.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Capture {
    text: String,
    /// decision, task, issue, norm, artifact, …. Without it a configured model chooses later, or else it is a task
    #[serde(rename = "type")]
    kind: Option<String>,
    title: Option<String>,
    /// This repo's by default
    project: Option<String>,
    /// The id of the work that it came out of
    during: Option<String>,
}

impl Tool for Capture {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let mut new = new_node(call, given(&self.kind).unwrap_or("task"), &self.text, &self.title, &self.project);
        new.edges.extend(given(&self.during).map(|id| Edge::new("derived-from", id)));
        call.engine.capture_reply(&call.place.add(&new, given(&self.kind).is_none())?)
    }
}

/// File a question that neither the graph nor the code answers, for a person to pick up from the queue.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskQuestion {
    text: String,
    title: Option<String>,
    /// The ids of nodes that it is about
    #[serde(default)]
    mentions: Vec<String>,
    /// This repo's by default
    project: Option<String>,
}

impl Tool for AskQuestion {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let question = new_node(call, "question", &self.text, &self.title, &self.project).asking(&self.mentions);
        call.engine.question_reply(&call.place.add(&question, false)?)
    }
}

/// Fix a briefing that was wrong or missed something. Later briefings on the target carry the correction.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposeCorrection {
    /// A node's id, `project:<slug>` or `global`
    target: String,
    /// What briefings must say
    #[serde(default)]
    guidance: String,
    /// The ids of nodes to bring in always
    #[serde(default)]
    pin: Vec<String>,
    /// The ids of nodes to leave out
    #[serde(default)]
    exclude: Vec<String>,
    title: Option<String>,
}

impl Tool for ProposeCorrection {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let title = given(&self.title).map(str::to_owned);
        let Self { target, guidance, pin, exclude, .. } = self;
        let correction = Correction { target: target.trim().to_owned(), guidance, title, pin, exclude };
        call.engine.correction_reply(&correction.with_slug(|typed| call.place.project(typed)))
    }
}

/// Write a whole node file. To update one, edit the `raw` of `get_node`, and send it with `if_exists: update` and its
/// `revision`. For a new fact `capture` is simpler, and one field or edge has its own tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PutNode {
    /// Markdown with a header between `---` lines that has id, type, title, summary and date
    node: String,
    /// What to do if the id is taken
    #[serde(default)]
    if_exists: Taken,
    revision: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Taken {
    #[default]
    Error,
    Skip,
    Update,
}

impl Tool for PutNode {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let if_exists = match self.if_exists {
            Taken::Error => IfExists::Error,
            Taken::Skip => IfExists::Skip,
            Taken::Update => IfExists::Update,
        };
        let node = Node::parse(&self.node)?;
        call.engine.write(Check::Nodes(&[node.id()]), Via::Command, |batch| {
            let text = quote::restore(&self.node, &batch.graph()?.text(node.id())?.unwrap_or_default());
            Ok(batch.put_node(&text, if_exists, given(&self.revision))?.to_json())
        })
    }
}

/// Link two nodes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddEdge {
    id: String,
    /// blocks, supersedes, resolves, relates-to, …, or an inverse such as blocked-by
    #[serde(rename = "type")]
    kind: String,
    to: String,
    /// Attributes of the edge
    #[serde(default)]
    attrs: BTreeMap<String, String>,
}

impl Tool for AddEdge {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let (id, to, attributes) = (self.id.trim(), self.to.trim(), Vec::from_iter(self.attrs));
        call.engine.change(&[id, to], |batch| Ok(batch.add_edge(id, &self.kind, to, &attributes)?.edge.from))
    }
}

/// Remove an edge.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveEdge {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    to: String,
}

impl Tool for RemoveEdge {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let (id, to) = (self.id.trim(), self.to.trim());
        call.engine.change(&[id, to], |batch| batch.remove_edge(id, &self.kind, to).map(|_| id.to_owned()))
    }
}

/// Set a node's status. To finish a task, first capture what settled it and link that with a `resolves` edge.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetStatus {
    id: String,
    status: String,
}

impl Tool for SetStatus {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let id = self.id.trim();
        call.engine.change(&[id], |batch| batch.set_status(id, &self.status).map(|_| id.to_owned()))
    }
}

/// Set or clear a node's priority.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPriority {
    id: String,
    /// p1, p2, p3 or clear
    priority: String,
}

impl Tool for SetPriority {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let (id, priority) = (self.id.trim(), if self.priority.trim().is_empty() { "clear" } else { &self.priority });
        call.engine.change(&[id], |batch| batch.set_priority(id, priority, DOOR).map(|_| id.to_owned()))
    }
}

/// Mark work as ready for an agent to do alone, or take the mark away.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetReadiness {
    id: String,
    /// agent or clear
    readiness: String,
}

impl Tool for SetReadiness {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let id = self.id.trim();
        call.engine.change(&[id], |batch| batch.set_readiness(id, &self.readiness, DOOR).map(|()| id.to_owned()))
    }
}
