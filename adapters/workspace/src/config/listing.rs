//! Showing settings: each value, and where it came from.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::{Guard, KEYS, Key, Kind, Result, Workspace};

pub(super) const MASK: &str = "********";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "layer", content = "at", rename_all = "lowercase")]
pub enum Source {
    Default,
    Global(PathBuf),
    User(PathBuf),
    Repo(PathBuf),
    Variable(&'static str),
}

impl Source {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Global(file) | Self::User(file) | Self::Repo(file) => Some(file),
            Self::Default | Self::Variable(_) => None,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::Variable(name) => f.write_str(name),
            Self::Global(file) | Self::User(file) | Self::Repo(file) => file.display().fmt(f),
        }
    }
}

/// One row of `spor config`. Safe to print: secrets are masked.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Setting {
    pub name: String,
    /// Null when unset.
    pub value: Value,
    pub source: Source,
    pub help: &'static str,
}

impl Setting {
    /// The value as it would be typed: text without quotes, and nothing when unset.
    pub fn text(&self) -> String {
        match &self.value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
            other => other.to_string(),
        }
    }
}

impl Workspace {
    /// Every key, in the table's order.
    pub fn settings(&self) -> Vec<Setting> {
        KEYS.iter().map(|key| self.setting(key)).collect()
    }

    /// One key, or one entry of a map, such as `dispatch.repos.shop`.
    pub fn get(&self, name: &str) -> Result<Setting> {
        let (key, entry) = Key::address(name)?;
        let whole = self.setting(key);
        let Some(entry) = entry else { return Ok(whole) };
        let value = whole.value[entry].clone();
        let source = self.cascade.source_of_entry(key, entry).filter(|_| !value.is_null());
        let source = source.cloned().unwrap_or(Source::Default);
        Ok(Setting { name: name.trim().to_owned(), value, source, ..whole })
    }

    fn setting(&self, key: &Key) -> Setting {
        let (value, source) = match self.cascade.lookup(key) {
            Some((value, source)) => (masked(key, value), source.clone()),
            None => (Value::Null, Source::Default),
        };
        Setting { name: key.name.to_owned(), value, source, help: key.help }
    }
}

fn masked(key: &Key, value: Value) -> Value {
    let without_login = |url: &str| {
        let (scheme, rest) = url.split_once("://")?;
        let login = rest.split('/').next()?.rfind('@')?;
        Some(format!("{scheme}://{MASK}{}", &rest[login..]))
    };
    match (key.guard, key.kind) {
        (Guard::Secret, _) => MASK.into(),
        (_, Kind::Url) => value.as_str().and_then(without_login).map_or(value, Value::from),
        _ => value,
    }
}
