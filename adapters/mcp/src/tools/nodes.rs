//! Reading nodes and their past.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use spor_engine::reports::ChangeFilter;
use spor_engine::{Check, Result};

use super::{Tool, bounded, given};
use crate::session::Call;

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
        call.read(&[id], |graph| call.engine.node_reply(graph, id))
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
        call.engine.nodes_reply(&self.ids, given(&self.cursor))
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
