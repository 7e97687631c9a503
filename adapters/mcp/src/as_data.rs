//! The one way out for a tool's answer: redacted, stripped of what could pass for the host's own markup, and labelled.

use serde_json::{Map, Value};
use spor_engine::brief::quote::{self, NOTICE};
use spor_engine::redact::first_secret;

pub fn present(mut answer: Value, quotes_the_graph: bool) -> Value {
    scrub(&mut answer, false);
    if let Some(fields) = answer.as_object_mut().filter(|_| quotes_the_graph) {
        fields.shift_insert(0, "notice".to_owned(), NOTICE.into());
    }
    answer
}

/// `people_chose_the_keys` holds inside a node's header, where a field's name can be what marks a secret.
fn scrub(value: &mut Value, people_chose_the_keys: bool) {
    match value {
        Value::String(text) => *text = quote::text(text),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, people_chose_the_keys)),
        Value::Object(fields) if people_chose_the_keys => {
            let scrubbed = std::mem::take(fields).into_iter().map(|(key, mut value)| {
                let is_secret =
                    |text: &str| first_secret(text).is_none() && first_secret(&format!("{key}: {text}")).is_some();
                if value.as_str().is_some_and(is_secret) {
                    value = "[redacted]".into();
                }
                scrub(&mut value, true);
                (quote::text(&key), value)
            });
            *fields = scrubbed.collect::<Map<_, _>>();
        }
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, value)| scrub(value, matches!(key.as_str(), "frontmatter" | "outbound")));
        }
        _ => {}
    }
}
