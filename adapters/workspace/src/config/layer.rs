//! One source of settings, checked against the table of keys.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde_json::Value;

use super::document::Object;
use super::keys::{self, TOLERATED};
use crate::trust::Guarded;
use crate::{Env, Guard, KEYS, Key, Kind, Problem, Source};

#[derive(Clone)]
pub(super) struct Layer {
    pub source: Source,
    /// In standard form, by key name.
    pub values: BTreeMap<&'static str, Value>,
}

impl Layer {
    pub fn defaults() -> Self {
        let values = KEYS.iter().filter_map(|key| Some((key.name, key.default_value()?)));
        Self { source: Source::Default, values: values.collect() }
    }

    /// One layer for each variable that is set, so that a listing can name it.
    pub fn from_variables(env: &Env, problems: &mut Vec<Problem>) -> Vec<Self> {
        let mut layers = Vec::new();
        for key in KEYS {
            let Some(variable) = key.variable else { continue };
            match env.get(variable).map(|text| key.kind.parse(text)) {
                Some(Ok(value)) => {
                    layers.push(Self { source: Source::Variable(variable), values: [(key.name, value)].into() })
                }
                Some(Err(cause)) => problems.push(Problem::fatal(None, format!("{variable} {cause}"))),
                None => {}
            }
        }
        layers
    }

    pub fn from_object(source: Source, object: &Object, problems: &mut Vec<Problem>) -> Self {
        let mut layer = Self { source, values: BTreeMap::new() };
        layer.take_object("", object, problems);
        layer
    }

    fn take_object(&mut self, prefix: &str, object: &Object, problems: &mut Vec<Problem>) {
        for (part, value) in object {
            let name = format!("{prefix}{}", part.trim());
            let blank = value.is_null() || value.as_str().is_some_and(|s| s.trim().is_empty());
            let example = keys::under(&name).next();
            match (Key::named(&name), example, value) {
                _ if TOLERATED.contains(&name.as_str()) => {}
                (Some(_), _, _) if part.contains('.') => {
                    let cause = format!("{name:?} is ignored; write each dot as a nested object");
                    problems.push(self.problem(cause, false));
                }
                // An empty `enabled` reads as no elsewhere, so it must not pass for unset here.
                (Some(key), _, Value::String(_)) if blank && key.kind == Kind::Boolean => {
                    self.values.insert(key.name, false.into());
                }
                (Some(_), _, _) | (_, Some(_), _) if blank => {}
                (Some(key), _, _) => problems.extend(self.take_value(key, value)),
                (_, Some(_), Value::Object(inner)) => {
                    self.take_object(&format!("{name}."), inner, problems);
                }
                (_, Some(example), _) => {
                    let cause = format!("`{name}` must be an object; it holds `{}`", example.name);
                    problems.push(self.problem(cause, true));
                }
                _ => problems.push(self.problem(keys::unknown(&name).to_string(), false)),
            }
        }
    }

    fn take_value(&mut self, key: &'static Key, value: &Value) -> Option<Problem> {
        let name = key.name;
        let secret = key.guard == Guard::Secret;
        if secret && matches!(self.source, Source::Repo(_)) {
            let cause = format!("`{name}` is ignored in a repo's file; move it to your user config");
            return Some(self.problem(cause, false));
        }
        match key.kind.check(value) {
            Ok(value) => {
                self.values.insert(name, value);
                None
            }
            Err(_) if secret => Some(self.problem(format!("`{name}` must be text"), true)),
            Err(cause) => Some(self.problem(format!("`{name}` {cause}"), true)),
        }
    }

    fn problem(&self, cause: String, fatal: bool) -> Problem {
        Problem { file: self.source.file().map(Path::to_owned), cause, fatal }
    }

    pub fn keys(&self) -> impl Iterator<Item = (&'static Key, &Value)> {
        self.values.iter().filter_map(|(name, value)| Some((Key::named(name)?, value)))
    }

    pub fn guarded(&self) -> Guarded {
        let guarded = self.keys().filter(|(key, _)| key.guard != Guard::Open);
        guarded.map(|(key, value)| (key.name.to_owned(), value.clone())).collect()
    }

    /// Makes every path absolute, so that it means the same after merging.
    pub fn anchored_at(mut self, base: &Path, env: &Env) -> Self {
        for (name, value) in &mut self.values {
            if let Some(key) = Key::named(name) {
                anchor_paths(key.kind, value, base, env);
            }
        }
        self
    }
}

pub(super) fn anchor_paths(kind: Kind, value: &mut Value, base: &Path, env: &Env) {
    match (kind, value) {
        (Kind::Path, Value::String(path)) => {
            *path = env.locate(&path, base).to_string_lossy().into_owned();
        }
        (Kind::MapOf(entry), Value::Object(entries)) => {
            entries.values_mut().for_each(|value| anchor_paths(*entry, value, base, env));
        }
        _ => {}
    }
}

/// Names only: the values may be credentials.
impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.source, self.values.keys())
    }
}
