//! Spelling values so that we, the reference and a YAML parser all read the same thing.

use std::fmt::Write;

use itertools::Itertools;

use super::layout::is_word_key;
use super::{DATE_KEYS, Edge, Node, Value, is_list_key};

impl Node {
    pub fn render(&self) -> String {
        let mut text = String::from("---\n");
        for (key, value) in &self.fields {
            text += &field(key, value);
        }
        if !self.edges.is_empty() {
            text += "edges:\n";
            text.extend(self.edges.iter().map(|each| edge(each, "  ")));
        }
        text + "---\n" + &body(&self.body)
    }
}

pub(super) fn body(body: &str) -> String {
    if body.trim().is_empty() { String::new() } else { format!("\n{}\n", body.trim()) }
}

/// A key that was read in quotes may be no word.
fn key_text(key: &str) -> String {
    if is_word_key(key) { key.to_owned() } else { format!("\"{key}\"") }
}

pub(super) fn field(key: &str, value: &Value) -> String {
    let key = &*key_text(key);
    match value {
        // To YAML a date is a date and a version a number, which is what they are.
        Value::Text(text) if is_plain(text) && (DATE_KEYS.contains(&key) || key == "version") => {
            format!("{key}: {text}\n")
        }
        Value::Text(text) => format!("{key}: {}\n", scalar(text)),
        Value::List(items) if items.iter().all(|item| is_plain_in_flow(item)) => {
            format!("{key}: [{}]\n", items.join(", "))
        }
        // The reference keeps the quotes of an inline item, but drops those of an item on its own line.
        Value::List(items) if is_list_key(key) => {
            format!("{key}:\n{}", items.iter().map(|item| format!("  - {}\n", scalar(item))).join(""))
        }
        Value::List(items) => {
            format!("{key}: [{}]\n", items.iter().map(|item| quote(item)).join(", "))
        }
    }
}

pub(super) fn edge(edge: &Edge, indent: &str) -> String {
    // The reference drops an edge with quotes in it, so a word stays bare even if YAML would take it for a number.
    let word = |text: &str| {
        let is_word = text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if is_word || is_plain_in_flow(text) { text.to_owned() } else { quote(text) }
    };
    let attributes =
        edge.attributes.iter().map(|(key, value)| format!(", {}: {}", key_text(key), word(value))).join("");
    format!("{indent}- {{type: {}, to: {}{attributes}}}\n", word(&edge.kind), word(&edge.to))
}

fn scalar(text: &str) -> String {
    if is_plain(text) && !looks_typed(text) { text.to_owned() } else { quote(text) }
}

/// The reference strips quotes but knows no escapes, so the quote that needs none is chosen.
fn quote(text: &str) -> String {
    let printable = !text.contains(needs_escape);
    if printable && !text.contains(['"', '\\']) {
        return format!("\"{text}\"");
    }
    if printable && !text.contains('\'') {
        return format!("'{text}'");
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            c if needs_escape(c) => write!(quoted, "\\u{:04x}", u32::from(c)).expect("a string takes any write"),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn is_plain(text: &str) -> bool {
    !text.is_empty()
        && text.trim() == text
        && !text.starts_with(|c| "-?:,[]{}#&*!|>'\"%@`".contains(c))
        && !text.ends_with([':', '"', '\''])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(needs_escape)
}

fn is_plain_in_flow(text: &str) -> bool {
    is_plain(text) && !looks_typed(text) && !text.contains(|c| ",[]{}?\"'".contains(c))
}

/// Whether some YAML parser would read this as a number, date, boolean or null.
fn looks_typed(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let unsigned = lower.trim_start_matches('+');
    let keyword = ["~", "=", "<<", "null", "true", "false", "yes", "no", "y", "n", "on", "off", ".inf", ".nan"];
    keyword.contains(&unsigned)
        || (unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && unsigned.chars().all(|c| c.is_ascii_hexdigit() || "_.:+- xotz".contains(c)))
}
