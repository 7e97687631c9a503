//! Making changes that were decided elsewhere, on a graph that may have moved on since.
//!
//! Changes to different fields merge, and so do the items of a list. Nothing is ever written over unseen.

use std::collections::BTreeMap;

use itertools::Itertools;
use spor_journal::Cause;
use spor_projections::Graph;
use spor_projections::event::{CaptureQueued, Fact, NodeSeen, Origin, Via};
use spor_projections::markdown::id_in;
use spor_projections::node::{self, Edge, Edit, Node, Value};

use super::Batch;
use super::attribution::is_attribution;
use crate::distill::PENDING;
use crate::{Result, deny, refuse};

type Facts = [(Fact, Option<Cause>)];

impl Batch<'_> {
    /// The batch's facts, and after them what it saw of each node that it changes.
    pub(crate) fn with_what_was_seen(&self) -> Result<Vec<(Fact, Option<Cause>)>> {
        let (before, mut facts) = (Graph::of(self.before)?, self.facts.clone());
        for id in self.facts.iter().filter_map(|(fact, _)| Some(fact.node()?.0)).unique() {
            facts.extend(before.text(id)?.map(|text| (NodeSeen { id: id.to_owned(), text }.into(), None)));
        }
        Ok(facts)
    }

    /// Each change goes through the calls that any command makes. `root` is the cause of those that have none here.
    pub(crate) fn take_over(&mut self, facts: &Facts, root: Option<Cause>) -> Result<()> {
        let mut seen = texts_seen(facts.iter().map(|(fact, _)| fact));
        let mut places: Vec<Option<Cause>> = Vec::new();
        let mut take_all = |batch: &mut Self| {
            for (fact, cause) in facts {
                batch.cause = match cause {
                    Some(Cause::InBatch(index)) => places.get(*index).copied().flatten().or(root),
                    outside => outside.or(root),
                };
                let count = batch.facts.len();
                batch.take_one(fact, &mut seen)?;
                places.push((batch.facts.len() > count).then(|| batch.last_event()));
            }
            Ok(())
        };
        if facts.iter().filter_map(|(fact, _)| Some(fact.node()?.0)).all_unique() {
            self.in_bulk(take_all)
        } else {
            take_all(self)
        }
    }

    /// `seen` has each node as the change's author had it, and is kept in step.
    fn take_one<'f>(&mut self, fact: &'f Fact, seen: &mut BTreeMap<&'f str, String>) -> Result<()> {
        let Some((id, via)) = fact.node() else {
            return if matches!(fact, Fact::NodeSeen(_)) { Ok(()) } else { self.record(fact.clone()).map(drop) };
        };
        self.via = if via == Via::File { Via::Command } else { via };
        let seen_text = seen.remove(id);
        let (then, now) = (seen_text.as_deref().map(content).transpose()?, self.graph()?.text(id)?);
        let now = now.as_deref().map(content).transpose()?;
        match (fact, then, now) {
            (Fact::NodeWritten(written), then, now) => {
                if id_in(&written.text).ok().as_deref() != Some(id) {
                    refuse!("the text for {id} does not have that id");
                }
                seen.insert(id, written.text.clone());
                let is_forgotten = written.base.is_some() && self.graph()?.is_forgotten(id)?;
                if now == Some(content(&written.text)?) {
                    return Ok(());
                }
                if then != now || is_forgotten {
                    return overtaken(id, then.as_ref(), now.as_ref());
                }
                self.put_text(&written.text).map(drop)
            }
            (Fact::NodeChanged(changed), Some(then), Some(now)) => {
                let text = node::apply(&seen_text.unwrap_or_default(), &changed.edits)?;
                let versions = [&then, &now, &content(&text)?];
                let edits = changed.edits.iter().map(|edit| rebased(edit, versions)).flatten_ok().try_collect()?;
                seen.insert(id, text);
                self.edit(id, edits).map(drop)
            }
            (Fact::NodeRemoved(_), _, None) => Ok(()),
            (Fact::NodeRemoved(_), then, now) if then == now => self.remove(id),
            (_, then, now) => overtaken(id, then.as_ref(), now.as_ref()),
        }
    }

    /// Asks the server's model, if it has one, to type the captures among a replica's changes.
    pub(crate) fn queue_captures(&mut self, facts: &Facts) -> Result<()> {
        if !self.engine.hosting().is_some_and(|hosting| hosting.types_captures) {
            return Ok(());
        }
        for (id, _) in facts.iter().filter_map(|(fact, _)| fact.node()).filter(|(_, via)| *via == Via::Capture) {
            let is_new = Graph::of(self.before)?.record(id)?.is_none();
            let Some(capture) = self.graph()?.head(id)?.filter(|head| is_new && head.kind() == PENDING) else {
                continue;
            };
            let written = self.facts.iter().position(|(fact, _)| fact.node().is_some_and(|(node, _)| node == id));
            self.cause = written.map(Cause::InBatch);
            let (folder, project) = (self.engine.home.dir.display().to_string(), capture.stamp().unwrap_or_default());
            let origin = Origin { folder, project: project.to_owned(), host: None, session: None };
            self.record(CaptureQueued { origin, node: id.to_owned() })?;
        }
        Ok(())
    }
}

/// By id, what the author of some changes saw of each node.
pub(crate) fn texts_seen<'f>(facts: impl IntoIterator<Item = &'f Fact>) -> BTreeMap<&'f str, String> {
    let seen =
        |fact: &'f Fact| if let Fact::NodeSeen(seen) = fact { Some((&*seen.id, seen.text.clone())) } else { None };
    facts.into_iter().filter_map(seen).collect()
}

/// A node without what the server stamps on it.
fn content(text: &str) -> Result<Node> {
    let mut node = Node::parse(text)?;
    node.header.fields.retain(|(key, _)| !is_attribution(key));
    Ok(node)
}

fn overtaken(id: &str, then: Option<&Node>, now: Option<&Node>) -> Result<()> {
    match (then, now) {
        (None, Some(_)) => deny!(Conflict, "someone else has made a node with the id {id}"),
        (Some(_), Some(_)) => deny!(Conflict, "{id} has changed since it was read; get it again and redo the change"),
        (_, None) => deny!(Conflict, "{id} is not in the team's graph, or has been removed from it"),
    }
}

/// What an edit amounts to now. `versions` are the node as its author saw it, as it is, and as they left it.
fn rebased(edit: &Edit, versions @ [then, now, wanted]: [&Node; 3]) -> Result<Option<Edit>> {
    let (part, standing) = match edit {
        Edit::Body(_) => ("body".to_owned(), compare(versions.map(|node| &node.body))),
        Edit::AddEdge(Edge { kind, to, .. }) | Edit::RemoveEdge { kind, to } => {
            let edges = versions.map(|node| node.edges.iter().find(|edge| (&edge.kind, &edge.to) == (kind, to)));
            (format!("edge to {to}"), compare(edges))
        }
        Edit::Set { key, .. } | Edit::Unset { key } => {
            let key = key.to_lowercase();
            let standing = compare(versions.map(|node| node.value(&key)));
            (key, standing)
        }
    };
    match standing {
        Some(applies) => Ok(applies.then(|| edit.clone())),
        // An agent's token stamps it on every write.
        None if part == "session" => Ok(Some(edit.clone())),
        None if node::is_list_key(&part) => {
            let (was, wanted) = (then.list(&part), wanted.list(&part));
            let kept = now.list(&part).iter().filter(|item| wanted.contains(item) || !was.contains(item));
            let added = wanted.iter().filter(|item| !was.contains(item));
            Ok(Some(Edit::set(&part, Value::List(kept.chain(added).unique().cloned().collect()))))
        }
        None => deny!(Conflict, "someone else has changed the {part} of {} since it was read", now.id()),
    }
}

/// Whether an edit to one part still has to be made. `None` if someone else has changed it another way.
fn compare<T: PartialEq>([was, is, wanted]: [T; 3]) -> Option<bool> {
    if is == was { Some(true) } else { (wanted == was || wanted == is).then_some(false) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn with(key: &str, value: Value) -> Node {
        let mut node = Node::default();
        node.set(key, value);
        node
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn no_part_is_written_over_unseen(values in prop::array::uniform3("[abc]"), part in 0..3) {
            let edits = |value: &str| match part {
                0 => vec![Edit::set("status", value)],
                1 => vec![Edit::Body(value.to_owned())],
                _ => {
                    let edge = Edge { attributes: vec![("k".into(), value.into())], ..Edge::new("blocks", "x") };
                    vec![Edit::RemoveEdge { kind: "blocks".into(), to: "x".into() }, Edit::AddEdge(edge)]
                }
            };
            let text = |value: &str| node::apply("---\nid: a\n---\n", &edits(value)).unwrap();
            let [then, now, wanted] = values.each_ref().map(|value| content(&text(value)).unwrap());
            let kept: Result<Vec<Edit>> =
                edits(&values[2]).iter().map(|edit| rebased(edit, [&then, &now, &wanted])).flatten_ok().collect();
            let merged = kept.ok().map(|kept| content(&node::apply(&text(&values[1]), &kept).unwrap()).unwrap());
            prop_assert_eq!(merged, node::changed_side(then, now, wanted));
        }

        #[test]
        fn a_list_keeps_what_either_side_added_and_loses_what_either_took_out(
            sides in prop::array::uniform3(prop::collection::btree_set("[a-d]", 0..4)),
        ) {
            let [then, now, wanted] = sides.clone().map(|items| Value::List(Vec::from_iter(items)));
            let (then, now) = (with("tags", then), with("tags", now));
            let merged = match rebased(&Edit::set("tags", wanted.clone()), [&then, &now, &with("tags", wanted)])? {
                Some(Edit::Set { value, .. }) => with("tags", value),
                _ => now,
            };
            for item in ["a", "b", "c", "d"] {
                let [was, is, wants] = [0, 1, 2].map(|side| sides[side].contains(item));
                prop_assert_eq!(merged.list("tags").iter().any(|kept| kept == item), if is == was { wants } else { is });
            }
        }
    }
}
