//! Taking a node's traces out of a message, a log or a stored briefing, and leaving the rest.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use spor_projections::git::{Censor, Ruling};
use spor_projections::node::{self, Edit, Node, Value};

use super::traces::Traces;

pub(super) const GAP: &str = "[forgotten]";

/// Rules on node files, on disk and in git alike, so that the two still agree afterwards.
pub(super) struct Rules<'a> {
    pub traces: &'a Traces,
    /// The names that the nodes' files have had.
    pub files: &'a BTreeSet<String>,
}

impl Censor for Rules<'_> {
    fn file(&self, name: &str, text: &str) -> Ruling {
        // An editor's backup or swap file, and a briefing's earlier version, add to the name.
        let is_theirs = |file: &String| {
            name.contains(&format!(".{file}")) || name.starts_with(&format!("{}.", file.trim_end_matches(".md")))
        };
        match Node::parse(text).ok().filter(|node| !node.id().is_empty()) {
            Some(node) if self.traces.ids.contains(node.id()) => Ruling::Drop,
            Some(node) if node.kind() == "briefing" && self.traces.are_in(text) => {
                self.traces.out_of_briefing(text).map_or(Ruling::Report, Ruling::Replace)
            }
            None if self.files.iter().any(is_theirs) => Ruling::Drop,
            _ if self.traces.is_copy(&self.traces.found_in(text)) => Ruling::Report,
            _ => Ruling::Keep,
        }
    }

    fn message(&self, text: &str) -> String {
        self.traces.out_of_lines(text)
    }
}

impl Traces {
    /// Leaves a gap for each line with a trace, or for each such string in a line of JSON.
    pub fn out_of_lines(&self, text: &str) -> String {
        let clean = |line: &str| {
            let ending = &line[line.trim_end().len()..];
            match serde_json::from_str::<Json>(line) {
                Ok(mut json) if json.is_object() || json.is_array() => {
                    let mut changed = false;
                    each_string(&mut json, &mut |text| {
                        if self.are_in(text) {
                            (*text, changed) = (GAP.to_owned(), true);
                        }
                    });
                    if changed { format!("{json}{ending}") } else { line.to_owned() }
                }
                _ if self.are_in(line) => format!("{GAP}{ending}"),
                _ => line.to_owned(),
            }
        };
        text.split_inclusive('\n').map(clean).collect()
    }

    /// The file less the lines, fields and edges with a trace. Doing it twice changes nothing.
    pub fn out_of_briefing(&self, text: &str) -> Option<String> {
        let briefing = Node::parse(text).ok()?;
        let mut edits = Vec::new();
        for (key, value) in briefing.fields.iter().filter(|(key, _)| !["id", "type"].contains(&key.as_str())) {
            match value {
                Value::Text(text) if self.are_in(text) => edits.push(Edit::set(key, GAP)),
                Value::List(items) if self.are_in(&items.join("\n")) => edits.push(Edit::unset(key)),
                _ => {}
            }
        }
        let edges = briefing.edges.iter().filter(|edge| self.ids.contains(&edge.to));
        edits.extend(edges.map(|edge| Edit::RemoveEdge { kind: edge.kind.clone(), to: edge.to.clone() }));
        let body: String = briefing.body.split_inclusive('\n').filter(|line| !self.are_in(line)).collect();
        if body != briefing.body {
            edits.push(Edit::Body(body.trim().to_owned()));
        }
        node::apply(text, &edits).ok()
    }
}

pub(super) fn each_string(json: &mut Json, visit: &mut impl FnMut(&mut String)) {
    match json {
        Json::String(text) => visit(text),
        Json::Array(items) => items.iter_mut().for_each(|item| each_string(item, visit)),
        Json::Object(fields) => fields.values_mut().for_each(|value| each_string(value, visit)),
        _ => {}
    }
}
