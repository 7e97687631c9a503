//! Reading lists and edges, inline or one item a line.

use std::ops::Range;

use super::layout::{key_of, lines};
use super::{Edge, scalar};

/// The items of `[a, b]` or of `- a` lines. `None` if the value is neither.
pub(super) fn list(raw: &str) -> Option<Vec<String>> {
    let items: Vec<&str> = match enclosed(raw, '[', ']') {
        Some(inner) => split(inner),
        None => dashed(raw)?.into_iter().map(|item| item.text).collect(),
    };
    Some(items.into_iter().map(scalar::read).filter(|item| !item.is_empty()).collect())
}

/// Splits at the commas that are outside quotes and brackets, so `src/{a,b}.rs` is one item.
pub(super) fn split(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let (mut start, mut at, mut depth) = (0, 0, 0usize);
    let mut value_starts = true;
    while let Some(&byte) = text.as_bytes().get(at) {
        if value_starts && matches!(byte, b'"' | b'\'') {
            at += scalar::quoted_length(&text[at..]).unwrap_or(1);
            value_starts = false;
            continue;
        }
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        value_starts = b",:[{".contains(&byte) || (value_starts && byte.is_ascii_whitespace());
        at += 1;
    }
    items.push(text[start..].trim());
    items.retain(|item| !item.is_empty());
    items
}

fn enclosed(raw: &str, open: char, close: char) -> Option<&str> {
    let (inner, rest) = raw.trim().strip_prefix(open)?.rsplit_once(close)?;
    scalar::without_comment(rest).trim_matches(',').is_empty().then_some(inner)
}

struct Item<'a> {
    text: &'a str,
    /// Whole lines, relative to the value.
    span: Range<usize>,
}

fn dashed(raw: &str) -> Option<Vec<Item<'_>>> {
    let mut items: Vec<Item<'_>> = Vec::new();
    let first_line_is_item = edge_line(raw.trim_start_matches([' ', '\t'])).is_some();
    for (start, line) in lines(raw) {
        let (content, end) = (line.trim_start(), start + line.len());
        let dash = content.strip_prefix('-').filter(|rest| rest.starts_with([' ', '\t', '{', '\r', '\n']));
        match (dash.filter(|_| start > 0 || first_line_is_item), items.last_mut()) {
            _ if content.is_empty() || content.starts_with('#') => {}
            (Some(text), _) => items.push(Item { text, span: start..end }),
            (None, Some(item)) => {
                *item = Item { text: &raw[item.span.end - item.text.len()..end], span: item.span.start..end }
            }
            (None, None) => return None,
        }
    }
    (!items.is_empty()).then_some(items)
}

/// The edge on a line like `- {type: blocks, to: task-x}`.
pub(super) fn edge_line(line: &str) -> Option<Edge> {
    let item = line.strip_prefix('-')?.trim_start();
    edge(lines(item).next().filter(|_| item.starts_with('{'))?.1)
}

/// One item under `edges`.
pub(super) struct EdgeItem<'a> {
    /// The text, if it is not an edge.
    pub edge: Result<Edge, &'a str>,
    /// Its lines within the value, unless it shares them with others.
    pub span: Option<Range<usize>>,
}

pub(super) fn edges(raw: &str) -> Vec<EdgeItem<'_>> {
    fn item(text: &str, span: Option<Range<usize>>) -> EdgeItem<'_> {
        EdgeItem { edge: edge(text).ok_or(text.trim()), span }
    }
    if let Some(inner) = enclosed(raw, '[', ']') {
        return split(inner).into_iter().map(|text| item(text, None)).collect();
    }
    match dashed(raw) {
        Some(items) => items.into_iter().map(|each| item(each.text, Some(each.span))).collect(),
        None if matches!(scalar::without_comment(raw), "" | "null" | "~") => Vec::new(),
        None => vec![item(raw, None)],
    }
}

fn edge(text: &str) -> Option<Edge> {
    let pairs: Vec<&str> = match enclosed(text, '{', '}') {
        Some(inner) => split(inner),
        None => {
            lines(text).map(|(_, line)| line.trim()).filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
        }
    };
    let mut edge = Edge::new("", "");
    for pair in pairs {
        let (key, raw) = key_of(pair)?;
        let word = || scalar::read(scalar::without_comment(raw));
        match key.to_lowercase().as_str() {
            "type" => edge.kind = word().trim().to_lowercase(),
            "to" => edge.to = word().trim().to_owned(),
            _ => edge.attributes.push((key.to_owned(), scalar::read(raw))),
        }
    }
    (!edge.kind.is_empty() && !edge.to.is_empty()).then_some(edge)
}
