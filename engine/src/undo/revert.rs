//! Taking one change out of a node that has changed again since.

use itertools::Itertools;
use spor_projections::node::{self, Edge, Edit, Node};

use crate::Result;

/// `now` without the change from `before` to `after`, or the name of the part that both changes touched.
pub(super) fn revert(before: &str, after: &str, now: &str) -> Result<Result<String, String>> {
    let (old, new, current) = (Node::parse(before)?, Node::parse(after)?, Node::parse(now)?);
    let mut edits = Vec::new();
    for key in old.fields.iter().chain(&new.fields).map(|(key, _)| key).unique() {
        if old.value(key) == new.value(key) {
            continue;
        }
        if current.value(key) != new.value(key) {
            return Ok(Err(key.clone()));
        }
        edits.push(old.value(key).map_or_else(|| Edit::unset(key), |value| Edit::set(key, value.clone())));
    }
    for (kind, to) in old.edges.iter().chain(&new.edges).map(|edge| (&edge.kind, &edge.to)).unique() {
        let stated = |node: &Node| -> Vec<Edge> {
            node.edges.iter().filter(|edge| edge.kind == *kind && edge.to == *to).cloned().collect()
        };
        if stated(&old) == stated(&new) {
            continue;
        }
        if stated(&current) != stated(&new) {
            return Ok(Err(format!("`{kind} {to}` edge")));
        }
        edits.push(Edit::RemoveEdge { kind: kind.clone(), to: to.clone() });
        edits.extend(stated(&old).into_iter().map(Edit::AddEdge));
    }
    if old.body != new.body {
        let [old, new, current] = [old, new, current].map(|node| node.body + "\n");
        let Ok(body) = diffy::merge(&new, &current, &old) else { return Ok(Err("body".into())) };
        edits.push(Edit::Body(body.trim_end().to_owned()));
    }
    Ok(Ok(node::apply(now, &edits)?))
}
