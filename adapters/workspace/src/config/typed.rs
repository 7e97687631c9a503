//! The settings as plain structs. [`KEYS`](crate::KEYS) has each one's meaning and default.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Every setting after the cascade. Paths are absolute.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    pub mode: Mode,
    pub enabled: Option<bool>,
    pub server: Option<String>,
    pub token: Option<Secret>,
    pub sync: SyncConfig,
    pub home: Option<PathBuf>,
    pub nodes: Option<PathBuf>,
    pub search: SearchConfig,
    /// Subfolder to briefing id.
    pub briefs: BTreeMap<String, String>,
    pub queue: QueueConfig,
    pub distill: DistillConfig,
    pub nudge: NudgeConfig,
    pub coupling_nudge: CouplingNudgeConfig,
    pub coupling: CouplingConfig,
    pub infer_commits: InferCommitsConfig,
    pub budget: BudgetConfig,
    /// By model name.
    pub prices: BTreeMap<String, Price>,
    pub model: ModelConfig,
    pub dispatch: DispatchConfig,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SyncConfig {
    pub timeout_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Auto,
    Local,
    Remote,
    Off,
}

/// A credential that does not show up in debug output.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: &str) -> Self {
        Self(text.trim().to_owned())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(super::listing::MASK)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SearchConfig {
    pub min_sim: Option<f64>,
    pub projects: SearchProjects,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SearchProjects {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub boost: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QueueConfig {
    pub project: Option<String>,
    pub front: QueueFront,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QueueFront {
    pub enabled: bool,
    pub days: u64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DistillConfig {
    pub enabled: bool,
    pub cmd: Option<String>,
    pub timeout_ms: u64,
    pub model: Option<String>,
    pub review: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NudgeConfig {
    pub enabled: bool,
    pub cmd: Option<String>,
    pub max_calls: u64,
    pub timeout_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CouplingNudgeConfig {
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CouplingConfig {
    pub aliases: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InferCommitsConfig {
    pub enabled: bool,
    pub threshold: f64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct BudgetConfig {
    pub daily_calls: u64,
    pub daily_usd: f64,
}

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelConfig {
    pub api: Option<ModelApi>,
    pub url: Option<String>,
    pub name: Option<String>,
    pub key: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelApi {
    Anthropic,
    OpenAi,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DispatchConfig {
    pub repos: BTreeMap<String, PathBuf>,
    pub template: Option<PathBuf>,
    pub worktree: bool,
    pub worktree_setup: Option<String>,
}
