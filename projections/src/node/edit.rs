//! Changing a node file in place: every line that an edit does not concern keeps its bytes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::layout::{Entry, Layout};
use super::{Edge, Node, ParseError, Value, flow, render};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Set { key: String, value: Value },
    Unset { key: String },
    AddEdge(Edge),
    RemoveEdge { kind: String, to: String },
    Body(String),
}

impl Edit {
    pub fn set(key: &str, value: impl Into<Value>) -> Self {
        Self::Set { key: key.to_owned(), value: value.into() }
    }

    pub fn unset(key: &str) -> Self {
        Self::Unset { key: key.to_owned() }
    }

    /// The field that it sets or unsets.
    pub fn key(&self) -> Option<&str> {
        if let Self::Set { key, .. } | Self::Unset { key } = self { Some(key) } else { None }
    }
}

type Splice = (Range<usize>, String);

pub fn apply(text: &str, edits: &[Edit]) -> Result<String, ParseError> {
    let mut text = text.to_owned();
    for edit in edits {
        let layout = Layout::of(&text)?;
        let newline = layout.newline;
        for (span, lines) in splices(&text, &layout, edit).into_iter().rev() {
            text.replace_range(span, &lines.replace('\n', newline));
        }
    }
    Ok(text)
}

/// Like [`apply`], but fails if the result is no node or differs in more than the edits concern. In a header with
/// ragged indentation, a line that comes or goes can change how the others are read.
pub fn apply_exactly(text: &str, edits: &[Edit]) -> Result<String, ParseError> {
    let the_rest = |text: &str| {
        let mut node = Node::parse(text)?;
        let has_last_edge = match edits.last() {
            Some(Edit::AddEdge(added)) => node.edges.iter().any(|edge| edge.to == added.to),
            _ => true,
        };
        for edit in edits {
            match edit {
                Edit::Set { key, .. } | Edit::Unset { key } => {
                    node.fields.retain(|(name, _)| !name.eq_ignore_ascii_case(key))
                }
                Edit::AddEdge(Edge { kind, to, .. }) | Edit::RemoveEdge { kind, to } => {
                    node.edges.retain(|edge| (&edge.kind, &edge.to) != (kind, to))
                }
                Edit::Body(_) => node.body.clear(),
            }
        }
        Ok((node, has_last_edge))
    };
    let (before, _) = the_rest(text)?;
    let edited = apply(text, edits).and_then(|edited| Ok((the_rest(&edited)?, edited)));
    match edited {
        Ok(((after, true), edited)) if after == before => Ok(edited),
        Err(error @ (ParseError::TooLarge | ParseError::ConflictMarkers)) => Err(error),
        _ => Err(ParseError::Ragged),
    }
}

/// The replacements that carry out `edit`, in file order.
fn splices(text: &str, layout: &Layout<'_>, edit: &Edit) -> Vec<Splice> {
    let named = |key: &str| layout.entries.iter().filter(|entry| entry.is(key)).collect::<Vec<_>>();
    let erase = |key: &str| named(key).into_iter().map(|entry| (entry.span.clone(), String::new())).collect::<Vec<_>>();
    let insert = |at: usize, lines: String| vec![(at..at, lines)];
    let margin = layout.entries.first().map_or("", |entry| indent(&text[entry.span.clone()]));
    let at_margin =
        |lines: String| lines.split_inclusive('\n').map(|line| format!("{margin}{line}")).collect::<String>();
    let edge_block = |edges: Vec<Edge>| {
        let lines: String = edges.iter().map(|edge| render::edge(edge, "  ")).collect();
        if lines.is_empty() { lines } else { at_margin(format!("edges:\n{lines}")) }
    };

    match edit {
        Edit::Unset { key } => erase(key),
        Edit::Set { key, value } => {
            let lines = at_margin(render::field(key, value));
            let mut splices = erase(key);
            match splices.first_mut() {
                Some(first) => first.1 = lines,
                None => {
                    return insert(named("edges").first().map_or(layout.closer.start, |edges| edges.span.start), lines);
                }
            }
            splices
        }
        Edit::AddEdge(edge) => {
            let Some(entry) = named("edges").pop() else {
                return insert(layout.closer.start, edge_block(vec![edge.clone()]));
            };
            let items = flow::edges(entry.value);
            if let Some(last) = items.last().and_then(|item| item.span.clone()) {
                return insert(entry.span.end, render::edge(edge, indent(&entry.value[last])));
            }
            let edges = items.into_iter().filter_map(|item| item.edge.ok()).chain([edge.clone()]);
            vec![(entry.span.clone(), edge_block(edges.collect()))]
        }
        Edit::RemoveEdge { kind, to } => {
            let goes = |edge: &Edge| edge.kind == *kind && edge.to == *to;
            named("edges").into_iter().flat_map(|entry| remove_edges(entry, goes, edge_block)).collect()
        }
        Edit::Body(body) => {
            let closer = format!("{margin}---\n{}", render::body(&body.replace("\r\n", "\n")));
            erase("body").into_iter().chain([(layout.closer.start..text.len(), closer)]).collect()
        }
    }
}

fn remove_edges(entry: &Entry<'_>, goes: impl Fn(&Edge) -> bool, block: impl Fn(Vec<Edge>) -> String) -> Vec<Splice> {
    let (gone, kept): (Vec<_>, Vec<_>) =
        flow::edges(entry.value).into_iter().partition(|item| item.edge.as_ref().is_ok_and(&goes));
    let offset = entry.span.end - entry.value.len();
    match gone.into_iter().map(|item| item.span).collect::<Option<Vec<_>>>() {
        Some(spans) if spans.is_empty() || !kept.is_empty() => {
            spans.into_iter().map(|span| (offset + span.start..offset + span.end, String::new())).collect()
        }
        _ => vec![(entry.span.clone(), block(kept.into_iter().filter_map(|item| item.edge.ok()).collect()))],
    }
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
