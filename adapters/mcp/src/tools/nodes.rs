//! Reading nodes and their past.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use spor_engine::reports::ChangeFilter;
use spor_engine::{Check, Result, lookup, refuse};
use spor_projections::Graph;

use super::{Tool, bounded, given};
use crate::session::Call;

const MOST_IDS: usize = 100;
/// Hosts cut a tool's answer at about 25,000 tokens, and carry it twice.
const PAGE_BYTES: usize = 32_000;

/// What `spor get --json` gives, with the whole file in place of the body, and with the node's standing.
fn node(call: &Call<'_>, graph: &Graph<'_>, id: &str) -> Result<Value> {
    let (head, mut json) = (lookup::require(graph, id)?, call.engine.node_json(graph, id)?);
    json.shift_remove("body");
    let mut json = Value::Object(json);
    json["raw"] = graph.text(id)?.into();
    if let Some(by) = &head.standing.superseded_by {
        json["superseded_by"] = json!(by);
    }
    if let Some(by) = graph.resolvers(&head)?.first().filter(|_| json.get("resolution").is_none()) {
        json["resolution"] =
            json!({"by": by.id(), "date": by.text("date"), "title": by.title(), "summary": by.summary()});
    }
    if !head.standing.is_live() {
        json["inert"] = true.into();
    }
    Ok(json)
}

/// Read one node: its whole file (`raw`), its edges, and the `revision` that an update needs. If it has
/// `superseded_by`, `resolution` or `inert`, it is no longer current.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetNode {
    id: String,
}

impl Tool for GetNode {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let id = self.id.trim();
        call.read(&[id], |graph| node(call, graph, id))
    }
}

/// Read several nodes. If the answer is `truncated`, call again with its `next_cursor` alone for the rest.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetNodes {
    /// At most 100
    #[serde(default)]
    ids: Vec<String>,
    cursor: Option<String>,
}

impl Tool for GetNodes {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        // The cursor is the ids that are left, so the server has nothing to remember.
        let ids: Vec<&str> = match given(&self.cursor) {
            Some(cursor) => cursor.split(',').collect(),
            None => self.ids.iter().map(|id| id.trim()).collect(),
        };
        if !(1..=MOST_IDS).contains(&ids.len()) {
            refuse!("give from 1 to {MOST_IDS} `ids`, or the `cursor` of an earlier answer");
        }
        call.read(&ids, |graph| {
            let (mut nodes, mut returned, mut missing, mut left, mut bytes) = (vec![], vec![], vec![], vec![], 0);
            for id in ids.iter().enumerate().filter(|(place, id)| !ids[..*place].contains(id)).map(|(_, id)| *id) {
                if !graph.contains(id)? {
                    missing.push(id);
                } else if bytes >= PAGE_BYTES {
                    left.push(id);
                } else {
                    let node = node(call, graph, id)?;
                    bytes += node.to_string().len();
                    nodes.push(node);
                    returned.push(id);
                }
            }
            let cursor = (!left.is_empty()).then(|| left.join(","));
            Ok(json!({
                "nodes": nodes, "returned_ids": returned, "missing_ids": missing, "truncated": cursor.is_some(), "next_cursor": cursor,
            }))
        })
    }
}

/// Who changed a node, when and how, newest first. With `sha`, that one revision's patch and content.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeHistory {
    id: String,
    /// A revision's `sha` or `short`, or its git commit
    sha: Option<String>,
    /// 50 by default, at most 200
    limit: Option<usize>,
}

impl Tool for NodeHistory {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let history = call.engine.history(self.id.trim())?;
        match given(&self.sha) {
            Some(digits) => history.redacted().revision_json(digits),
            None => Ok(history.to_json(bounded(self.limit, 50, 200))),
        }
    }
}

/// The nodes that changed most recently, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecentChanges {
    /// A date, "3 days ago", or the `head` of an earlier answer
    since: Option<String>,
    /// Only this project's
    project: Option<String>,
    /// 50 by default, at most 500
    limit: Option<usize>,
}

impl Tool for RecentChanges {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let filter = ChangeFilter {
            since: given(&self.since).map(str::to_owned),
            project: given(&self.project).map(|typed| call.place.project(typed)),
            limit: bounded(self.limit, 50, 500),
        };
        Ok(call.engine.changes(Check::Nodes(&[]), filter)?.to_json())
    }
}
