//! Finding out what the graph knows.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spor_engine::brief::{self, Subject, quote};
use spor_engine::explore::explore;
use spor_engine::{Result, lookup, refuse};
use spor_projections::Graph;
use spor_projections::compile::Outlook;
use spor_projections::graph::{Facet, Head};
use spor_projections::registry::describe::describe;

use super::{Tool, bounded, given};
use crate::session::Call;

const SEARCH_SEEDS: usize = 5;
const TITLE_CHARS: usize = 200;

/// Recall what the project has decided, rejected, agreed or left open about a task or a question. Call it before
/// designing or changing something. Gives `found: false` when nothing is relevant.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueryGraph {
    /// The task or question, in words
    query: Option<String>,
    /// A node to start from, in place of the query
    root_id: Option<String>,
    /// `digest` gives a line a node; `full` gives the closest ones whole
    #[serde(default)]
    mode: Mode,
    /// Find nothing unless some node matches this share of the query, from 0 to 1
    min_sim: Option<f64>,
    /// The project to ask from; this repo's by default
    project: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Digest,
    Full,
}

impl Tool for QueryGraph {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let subject = match (given(&self.root_id), given(&self.query)) {
            (Some(id), _) => Subject::Node(id),
            (None, Some(text)) => Subject::Text(text),
            (None, None) => refuse!("give a `query` or a `root_id`"),
        };
        if self.min_sim.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            refuse!("`min_sim` is a share, from 0 to 1");
        }
        call.read(given(&self.root_id).as_slice(), |graph| {
            let outlook = call.place.outlook(graph, given(&self.project));
            let outlook = Outlook { min_similarity: self.min_sim.or(outlook.min_similarity), ..outlook };
            let found = brief::compile(graph, &outlook, subject, self.mode == Mode::Digest)?;
            let top_sim = match subject {
                Subject::Text(text) => outlook.search(graph, text, 1)?.hits.first().map(|(hit, _)| hit.similarity),
                Subject::Node(_) => None,
            };
            let ids: Vec<&str> = found.nodes.iter().map(|node| node.id()).collect();
            Ok(json!({"found": !found.text.is_empty(), "text": found.text, "node_ids": ids, "top_sim": top_sim}))
        })
    }
}

/// Browse the graph's structure: nodes and the edges between them, around one node or the best matches of a query.
/// With neither, it starts from the repos and projects.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExploreGraph {
    root_id: Option<String>,
    query: Option<String>,
    /// How many edges to follow: 1 (the default) or 2
    depth: Option<usize>,
    /// How many nodes: 40 by default, at most 80
    limit: Option<usize>,
}

impl ExploreGraph {
    fn seeds(&self, call: &Call<'_>, graph: &Graph<'_>, limit: usize) -> Result<Vec<Rc<Head>>> {
        if let Some(id) = given(&self.root_id) {
            return Ok(vec![lookup::require(graph, id)?]);
        }
        if let Some(text) = given(&self.query) {
            let matches = call.place.outlook(graph, None).search(graph, text, SEARCH_SEEDS)?;
            return Ok(matches.hits.into_iter().map(|(_, head)| head).collect());
        }
        let tops = [graph.heads_listed(Facet::Kind, "project")?, graph.heads_listed(Facet::Kind, "repo")?].concat();
        if !tops.is_empty() {
            return Ok(tops);
        }
        graph.heads("")?.take(limit + 1).map(|head| Ok(Rc::new(head?))).collect()
    }
}

impl Tool for ExploreGraph {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let (depth, limit) = (bounded(self.depth, 1, 2), bounded(self.limit, 40, 80));
        let patch = call.read(given(&self.root_id).as_slice(), |graph| {
            explore(graph, self.seeds(call, graph, limit)?, depth, limit)
        })?;
        let nodes = patch.nodes.iter().map(|node| {
            json!({
                "id": node.id(), "type": node.kind(), "title": quote::plain(node.title(), TITLE_CHARS),
                "status": node.status(), "project": node.stamp(), "superseded_by": node.standing.superseded_by,
            })
        });
        Ok(json!({
            "view": {"nodes": nodes.collect::<Value>(), "edges": patch.edges},
            "node_ids": patch.nodes.iter().map(|node| node.id()).collect::<Value>(), "truncated": patch.truncated,
        }))
    }
}

/// The types of node and edge that the graph allows, with their id prefixes and statuses. Read it before `put_node`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schema {
    /// Only this type of node or edge
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Include the code attached to schemas
    #[serde(default)]
    code: bool,
}

impl Tool for Schema {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        call.read(&[], |graph| {
            let all = describe(graph, self.code)?;
            match given(&self.kind) {
                Some(typed) => Ok(json!(lookup::described_type(graph.registry(), &all, typed)?)),
                None => Ok(json!(all)),
            }
        })
    }
}
