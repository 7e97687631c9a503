//! The answers that the REST routes and the MCP tools have in common.

use itertools::Itertools;
use serde_json::{Value, json};
use spor_projections::Graph;
use spor_projections::event::Via;

use crate::distill::PENDING;
use crate::write::{Batch, Correction};
use crate::{Check, Engine, Result, lookup, refuse};

const MOST_IDS: usize = 100;
/// Hosts cut a tool's answer at about 25,000 tokens, and carry it twice.
const PAGE_BYTES: usize = 32_000;

/// A count that the caller may leave out, and that is cut down to what an answer has room for.
pub fn bounded(asked: Option<usize>, default: usize, most: usize) -> usize {
    asked.unwrap_or(default).clamp(1, most)
}

/// Callers often fill an optional argument with nothing, and mean to leave it out.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

impl Engine {
    /// What `spor get --json` gives, with the whole file in place of the body, and with the node's standing.
    pub fn node_reply(&self, graph: &Graph<'_>, id: &str) -> Result<Value> {
        let (head, mut json) = (lookup::require(graph, id)?, self.node_json(graph, id)?);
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

    /// A page of nodes. The cursor is the ids that are left, so nothing has to be remembered.
    pub fn nodes_reply(&self, ids: &[String], cursor: Option<&str>) -> Result<Value> {
        let ids: Vec<&str> = match cursor {
            Some(cursor) => cursor.split(',').collect(),
            None => ids.iter().map(|id| id.trim()).collect(),
        };
        if !(1..=MOST_IDS).contains(&ids.len()) {
            refuse!("give from 1 to {MOST_IDS} `ids`, or the `cursor` of an earlier answer");
        }
        self.read(Check::Nodes(&ids), |graph| {
            let (mut nodes, mut returned, mut missing, mut left, mut bytes) = (vec![], vec![], vec![], vec![], 0);
            for id in ids.iter().copied().unique() {
                if !graph.contains(id)? {
                    missing.push(id);
                } else if bytes >= PAGE_BYTES {
                    left.push(id);
                } else {
                    let node = self.node_reply(graph, id)?;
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

    /// Runs `decide`, which names the node that it changed, and gives the reply that all small writes share.
    pub fn change(&self, about: &[&str], decide: impl Fn(&mut Batch<'_>) -> Result<String>) -> Result<Value> {
        self.write(Check::Nodes(about), Via::Command, |batch| {
            let before = about.iter().map(|id| batch.revision(id)).collect::<Result<Vec<_>>>()?;
            let id = decide(batch)?;
            let after = about.iter().map(|id| batch.revision(id)).collect::<Result<Vec<_>>>()?;
            Ok(batch.outcome(&id, if before == after { "skipped" } else { "updated" })?.to_json())
        })
    }

    /// Files a correction.
    pub fn correction_reply(&self, correction: &Correction) -> Result<Value> {
        self.write(Check::Nodes(&[&correction.target]), Via::Correction, |batch| {
            batch.correct(correction).and_then(|id| Ok(batch.outcome(&id, "created")?.to_json()))
        })
    }

    /// What the capture that was written as `id` has come to.
    pub fn capture_reply(&self, id: &str) -> Result<Value> {
        let nodes = self.heirs_of_capture(id)?;
        let ids = nodes.iter().map(|node| node.id()).collect_vec();
        let rows = nodes
            .iter()
            .map(|node| json!({"id": node.id(), "type": node.kind(), "title": node.title(), "project": node.stamp()}));
        Ok(json!({
            "status": if nodes.iter().any(|node| node.kind() == PENDING) { "pending" } else { "captured" },
            "ids": ids, "node_ids": ids, "nodes": rows.collect::<Value>(),
            "summary": nodes.first().map(|node| node.summary()), "warnings": [],
        }))
    }

    /// For a question that has just been filed. `via` is the node that it mentions whose steward it went to.
    pub fn question_reply(&self, id: &str) -> Result<Value> {
        self.rehearse(|batch| {
            let (question, mut reply) = (batch.require(id)?, batch.outcome(id, "created")?.to_json());
            let steward = question.routed_to().next();
            let theirs = steward.map(|steward| Ok::<_, crate::Error>(batch.graph()?.links(steward)?));
            let theirs = theirs.transpose()?.unwrap_or_default();
            let is_theirs = |id: &&String| theirs.iter().any(|link| link.is_to("stewards") && link.other == **id);
            reply["routed_to"] = json!(steward);
            reply["via"] = json!(question.edges.iter().map(|edge| &edge.to).find(is_theirs));
            (reply["project"], reply["asker"]) = (json!(question.stamp()), json!(question.text("asker")));
            Ok(reply)
        })
    }
}
