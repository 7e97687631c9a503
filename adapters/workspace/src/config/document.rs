//! A JSON config file, changed one value at a time and written back in its own layout.

use std::path::Path;

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use crate::{Error, Result, files};

pub(super) type Object = Map<String, Value>;

#[derive(Default)]
pub(super) struct Document {
    pub object: Object,
    original: String,
}

impl Document {
    pub fn read(file: &Path) -> Result<Option<Self>> {
        let parse = |text| Self::parse(text).map_err(|cause| Error::malformed(file, cause));
        files::read_text(file)?.map(parse).transpose()
    }

    fn parse(text: String) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        match serde_json::from_str(&text) {
            Ok(Value::Object(object)) => Ok(Self { object, original: text }),
            Ok(_) => Err(r#"not a JSON object like {"enabled": true}"#.into()),
            Err(error) => Err(format!("not valid JSON ({error})")),
        }
    }

    /// The text, with the indentation and line endings that the file had.
    pub fn render(&self) -> String {
        let indent = (self.original.lines().skip(1))
            .filter_map(|line| line.split_once('"'))
            .map(|(before, _)| before)
            .find(|before| !before.is_empty() && before.bytes().all(|b| b == b' ' || b == b'\t'))
            .unwrap_or("  ");
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        (self.object.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)))
            .expect("JSON values serialise into memory");
        bytes.push(b'\n');
        String::from_utf8_lossy(&bytes).replace('\n', files::line_ending(&self.original))
    }
}

/// Sets a nested value, making objects on the way. A key that exists keeps its place.
pub(super) fn insert(object: &mut Object, path: &[&str], value: Value) {
    match path {
        [] => {}
        [name] => drop(object.insert((*name).to_owned(), value)),
        [name, rest @ ..] => match object.entry(*name).or_insert(Value::Null) {
            Value::Object(inner) => insert(inner, rest, value),
            other => {
                let mut inner = Object::new();
                insert(&mut inner, rest, value);
                *other = inner.into();
            }
        },
    }
}

/// Removes a nested value, and the objects that this leaves empty. Says whether it was there.
pub(super) fn remove(object: &mut Object, path: &[&str]) -> bool {
    match path {
        [] => false,
        [name] => object.shift_remove(*name).is_some(),
        [name, rest @ ..] => {
            let Some(Value::Object(inner)) = object.get_mut(*name) else { return false };
            let removed = remove(inner, rest);
            if removed && inner.is_empty() {
                object.shift_remove(*name);
            }
            removed
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn setting_then_unsetting_restores_the_text(
            entries in prop::collection::btree_map("[a-m]{1,3}", "\\PC{0,6}", 1..5),
            path in prop::collection::vec("[n-z]{1,3}", 1..4),
            indent in "\t| {1,4}",
            end in "\r?\n",
        ) {
            let lines: Vec<_> = (entries.into_iter().rev())
                .map(|(name, text)| format!("{indent}\"{name}\": {}", Value::from(text)))
                .collect();
            let text = format!("{{{end}{}{end}}}{end}", lines.join(&format!(",{end}")));
            let path: Vec<_> = path.iter().map(String::as_str).collect();

            let mut document = Document::parse(text.clone()).unwrap();
            insert(&mut document.object, &path, true.into());
            let mut document = Document::parse(document.render()).unwrap();
            prop_assert!(remove(&mut document.object, &path));
            prop_assert_eq!(document.render(), text);
        }
    }
}
