//! The node file: a header of fields and edges between `---` lines, then a markdown body.
//!
//! The header is our own small format. It takes unquoted `: ` and `#` literally, and also reads what
//! a YAML tool writes. [`Node::parse`] reads a file, [`Node::render`] writes a new one, and
//! [`apply`] changes only the lines that an [`Edit`] concerns.

mod date;
mod edit;
mod flow;
mod layout;
mod merge;
mod parse;
mod render;
mod scalar;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

pub use date::{DateError, parse_date, parse_instant};
pub use edit::{Edit, apply, apply_exactly};
pub use merge::{Merged, changed_side, merge, sides_of_markers};
pub use parse::{ParseError, list_items};

/// A file above this is refused. The largest real nodes are a few tens of kilobytes.
pub const MAX_FILE_BYTES: usize = 1 << 20;

/// Fields whose value is always a list.
const LIST_KEYS: &[&str] = &[
    "pin",
    "exclude",
    "queue_mute",
    "commits",
    "inferred_commits",
    "paths",
    "slugs",
    "fingerprints",
    "roles",
    "tags",
    "applies_to_tags",
    "applies_to_repos",
    "applies_to_projects",
    "couples_when",
    "couples_also",
    "skills",
    "plugins",
    "mcp",
    "requires",
];

/// Fields that hold a date, which is read into ISO form however it was spelled.
pub const DATE_KEYS: &[&str] = &["date", "wake", "needed_by"];

pub fn is_list_key(key: &str) -> bool {
    LIST_KEYS.contains(&key)
}

/// Whether a field of this name can be written and read back. `edges` and `body` are not fields.
pub fn is_field_name(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        && !["edges", "body"].iter().any(|part| key.eq_ignore_ascii_case(part))
}

/// A node's `revision`: the [`blob_id`] of its file, in hex.
pub fn revision_of(text: &str) -> String {
    hex::encode(blob_id(text))
}

/// The id that git gives a file of these bytes.
pub fn blob_id(text: &str) -> [u8; 20] {
    Sha1::new().chain_update(format!("blob {}\0", text.len())).chain_update(text).finalize().into()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    Text(String),
    List(Vec<String>),
}

impl<T: Into<String>> From<T> for Value {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Value {
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => items.as_slice().into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub kind: String,
    pub to: String,
    pub attributes: Vec<(String, String)>,
}

impl Edge {
    pub fn new(kind: impl Into<String>, to: impl Into<String>) -> Self {
        Self { kind: kind.into(), to: to.into(), attributes: Vec::new() }
    }

    pub fn to_json(&self) -> serde_json::Value {
        let ends = [("type", &self.kind), ("to", &self.to)];
        let attributes = self.attributes.iter().map(|(key, value)| (key.as_str(), value));
        ends.into_iter().chain(attributes).map(|(key, value)| (key, value.as_str())).collect()
    }
}

/// Everything in a node but its body. Fields keep the order of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub fields: Vec<(String, Value)>,
    pub edges: Vec<Edge>,
}

impl Header {
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.fields.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// A text field, if it is there and not empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        match self.value(key)? {
            Value::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    pub fn list(&self, key: &str) -> &[String] {
        match self.value(key) {
            Some(Value::List(items)) => items,
            _ => &[],
        }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        match self.fields.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value,
            None => self.fields.push((key.to_owned(), value)),
        }
    }

    pub fn unset(&mut self, key: &str) {
        self.fields.retain(|(name, _)| name != key);
    }

    pub fn id(&self) -> &str {
        self.text("id").unwrap_or_default()
    }

    /// The `type` field.
    pub fn kind(&self) -> &str {
        self.text("type").unwrap_or_default()
    }

    pub fn title(&self) -> &str {
        self.text("title").unwrap_or_default()
    }

    pub fn summary(&self) -> &str {
        self.text("summary").unwrap_or_default()
    }

    pub fn status(&self) -> Option<&str> {
        self.text("status")
    }

    /// The repo or project that the node belongs to. `repo` wins even when it is empty.
    pub fn stamp(&self) -> Option<&str> {
        self.text(if self.value("repo").is_some() { "repo" } else { "project" })
    }

    /// A date field in milliseconds since the epoch; a bare date is midnight UTC.
    pub fn instant(&self, key: &str) -> Option<i64> {
        parse_instant(self.text(key)?).ok()
    }

    pub fn is_machine_written(&self) -> bool {
        matches!(self.text("authored_via"), Some("capture" | "distill" | "gardener"))
    }

    /// Whether it is a copy of the decision record, revert or issue that its `source` names.
    pub fn is_backfilled(&self) -> bool {
        self.text("authored_via") == Some("backfill")
    }

    /// The fields, with `project` as a copy of the stamp.
    pub fn to_json(&self) -> serde_json::Map<String, serde_json::Value> {
        let mut json: serde_json::Map<_, _> =
            self.fields.iter().map(|(key, value)| (key.clone(), value.to_json())).collect();
        if let Some(stamp) = self.stamp() {
            json.insert("project".into(), stamp.into());
        }
        json
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    pub header: Header,
    pub body: String,
}

impl Node {
    /// The fields, `edges` and `body` in one object.
    pub fn to_json(&self) -> serde_json::Map<String, serde_json::Value> {
        let mut json = self.header.to_json();
        json.insert("edges".into(), self.edges.iter().map(Edge::to_json).collect());
        json.insert("body".into(), self.body.as_str().into());
        json
    }
}

impl std::ops::Deref for Node {
    type Target = Header;

    fn deref(&self) -> &Header {
        &self.header
    }
}

impl std::ops::DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Header {
        &mut self.header
    }
}
