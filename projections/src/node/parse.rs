//! From a file's text to a [`Node`].

use foldhash::{HashMap, HashMapExt};

use super::layout::{Entry, Layout, lines};
use super::{DATE_KEYS, Header, MAX_FILE_BYTES, Node, Value, date, flow, is_list_key, scalar};

/// Fields that hold one word of a vocabulary, in any letter case.
const WORD_KEYS: &[&str] = &["type", "status", "priority", "readiness", "authored_via", "kind"];
/// Fields that hold one name.
const NAME_KEYS: &[&str] = &["id", "repo", "project", "target"];
/// Other fields that are text even when they look like a list, as `title: [WIP]` does.
const TEXT_KEYS: &[&str] = &["title", "summary", "body", "author", "name", "email"];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("no frontmatter (a node starts with a `---` line)")]
    NoFrontmatter,
    #[error("no frontmatter (the header is never closed by a `---` line)")]
    UnclosedFrontmatter,
    #[error("holds merge conflict markers (keep one side and delete the markers)")]
    ConflictMarkers,
    #[error("is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("its header is so ragged that this change would alter other lines (line up its keys and `---` lines)")]
    Ragged,
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let layout = Layout::of(text)?;
        let mut header = Header::default();
        let mut places: HashMap<String, usize> = HashMap::with_capacity(layout.entries.len());
        for entry in &layout.entries {
            if entry.is("edges") {
                header.edges.extend(flow::edges(entry.value).into_iter().filter_map(|item| item.edge.ok()));
                continue;
            }
            let field = field(entry);
            match *places.entry(field.0.clone()).or_insert(header.fields.len()) {
                place if place < header.fields.len() => header.fields[place] = field,
                _ => header.fields.push(field),
            }
        }
        let after_dashes = text[layout.closer.clone()].trim_start().trim_start_matches(['-', '.']).len();
        let body = match header.text("body") {
            Some(body) => body.to_owned(),
            None => text[layout.closer.end - after_dashes..].trim().replace("\r\n", "\n").replace('\r', "\n"),
        };
        header.unset("body");
        Ok(Self { header, body })
    }

    /// The items under `edges` that lack a `type` or a `to`, which [`Self::parse`] leaves out.
    pub fn unreadable_edges(text: &str) -> Vec<&str> {
        let entries = Layout::of(text).map(|layout| layout.entries).unwrap_or_default();
        let items = entries.into_iter().filter(|entry| entry.is("edges")).flat_map(|entry| flow::edges(entry.value));
        items.filter_map(|item| item.edge.err()).collect()
    }
}

fn field(entry: &Entry<'_>) -> (String, Value) {
    let key = entry.key.to_lowercase();
    let raw = entry.value;
    let is_null = || matches!(raw.trim(), "null" | "~");
    let value = if is_list_key(&key) {
        Value::List(if is_null() { Vec::new() } else { list_items(raw) })
    } else if WORD_KEYS.contains(&key.as_str()) {
        Value::Text(if is_null() { String::new() } else { word(raw).trim().to_lowercase() })
    } else if DATE_KEYS.contains(&key.as_str()) {
        Value::Text(if is_null() { String::new() } else { date::normalise(word(raw)) })
    } else if NAME_KEYS.contains(&key.as_str()) {
        Value::Text(word(raw).trim().to_owned())
    } else if TEXT_KEYS.contains(&key.as_str()) {
        Value::Text(scalar::read(raw))
    } else {
        // Not a key of ours, so its spelling is its owner's business.
        return (entry.key.to_owned(), flow::list(raw).map_or_else(|| Value::Text(scalar::read(raw)), Value::List));
    };
    (key, value)
}

/// The items of a list, written in brackets, one to a line, or just with commas between.
pub fn list_items(raw: &str) -> Vec<String> {
    flow::list(raw)
        .unwrap_or_else(|| flow::split(raw).into_iter().map(scalar::read).filter(|item| !item.is_empty()).collect())
}

/// A value that is a word or a date, so that a comment after it or a stray line below it is no part of it.
fn word(raw: &str) -> String {
    let first = lines(raw.trim_start()).next().map_or("", |(_, line)| line);
    scalar::read(if scalar::block_style(first).is_some() { raw } else { scalar::without_comment(first) })
}
