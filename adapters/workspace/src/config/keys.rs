//! The one table of keys. Parsing, validation, trust and `spor config` all read it.

use serde_json::Value;
use spor_engine::text::nearest;

use super::kind::Kind::{self, *};
use crate::{Error, Result};

/// What a repo's own `.spor.json` needs before its value for a key counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Open,
    /// Approval by `spor trust`.
    Trust,
    /// A limit: a repo may lower it freely, and needs approval to raise it.
    TrustToRaise,
    /// Never read from a repo, and masked when shown.
    Secret,
}

#[derive(Debug)]
pub struct Key {
    /// Dots stand for nesting in a file.
    pub name: &'static str,
    pub variable: Option<&'static str>,
    pub kind: Kind,
    /// As a person would type it.
    pub default: Option<&'static str>,
    pub guard: Guard,
    pub help: &'static str,
}

#[rustfmt::skip]
pub static KEYS: &[Key] = &[
    key("mode", OneOf(&["auto", "local", "remote", "off"]), "Where the graph lives; auto is remote when a server is set").or("auto"),
    key("enabled", Boolean, "Whether hooks act; unset, they act where a repo has opted in").var("SPOR_ENABLED"),
    key("server", Url, "The team server").var("SPOR_SERVER").guard(Guard::Trust),
    key("token", Text, "Your token for the team server").var("SPOR_TOKEN").guard(Guard::Secret),
    key("sync.timeoutMs", Count, "How long a command waits for the team server before it goes on without").var("SPOR_SYNC_TIMEOUT").or("3000"),
    key("home", Path, "The graph's folder; unset, ~/.spor").var("SPOR_HOME").guard(Guard::Trust),
    key("nodes", Path, "The folder of node files; unset, nodes/ in the graph's folder").var("SPOR_NODES").guard(Guard::Trust),

    key("search.minSim", Fraction, "The least relevance that earns a digest; unset, the ranker decides"),
    key("search.projects.include", List, "Search only these projects").or("[]"),
    key("search.projects.exclude", List, "Never search these projects").or("[]"),
    key("search.projects.boost", MapOf(&Amount), "A factor on each project's scores").or("{}"),
    key("briefs", MapOf(&Text), "The stored briefing for each subfolder").or("{}"),

    key("queue.project", Text, "The project whose queue is shown by default").var("SPOR_QUEUE_PROJECT"),
    key("queue.front.enabled", Boolean, "Rank work near recent activity higher").var("SPOR_QUEUE_FRONT").or("true"),
    key("queue.front.days", Count, "How many days of activity count as recent").var("SPOR_QUEUE_FRONT_DAYS").or("7"),

    key("distill.enabled", Boolean, "Distil finished sessions into nodes").var("SPOR_DISTILL").or("true"),
    key("distill.cmd", Text, "A shell command to use as the distiller's model").var("SPOR_DISTILL_CMD").guard(Guard::Trust),
    key("distill.timeoutMs", Count, "How long one distiller call may take").var("SPOR_DISTILL_TIMEOUT").or("120000"),
    key("distill.model", Text, "The model that the distiller asks for").var("SPOR_DISTILL_MODEL"),
    key("distill.review", Boolean, "Hold distilled nodes until a person accepts them").var("SPOR_DISTILL_REVIEW").or("false"),

    key("nudge.enabled", Boolean, "Suggest captures during a session").var("SPOR_NUDGE").or("true"),
    key("nudge.cmd", Text, "A shell command to use as the nudge's model").var("SPOR_NUDGE_CMD").guard(Guard::Trust),
    key("nudge.maxCalls", Count, "The most nudge calls in one session").var("SPOR_NUDGE_MAX").or("20").guard(Guard::TrustToRaise),
    key("nudge.timeoutMs", Count, "How long one nudge call may take").var("SPOR_NUDGE_TIMEOUT").or("30000"),

    key("couplingNudge.enabled", Boolean, "Remind the agent of files that change together").var("SPOR_COUPLING_NUDGE").or("true"),
    key("coupling.aliases", MapOf(&Text), "Path prefixes that stand for each other").or("{}"),
    key("inferCommits.enabled", Boolean, "Link commits that have no trailer, on strong evidence").var("SPOR_INFER_COMMITS").or("true"),
    key("inferCommits.threshold", Fraction, "How strong that evidence must be").var("SPOR_INFER_THRESHOLD").or("0.7"),

    key("budget.dailyCalls", Count, "The most model calls in a day").var("SPOR_DAILY_CALLS").or("200").guard(Guard::TrustToRaise),
    key("budget.dailyUsd", Amount, "The most dollars spent on models in a day").var("SPOR_DAILY_USD").or("5").guard(Guard::TrustToRaise),
    key("prices", MapOf(&Price), "Each model's dollars per million tokens").or("{}").guard(Guard::Trust),

    key("model.api", OneOf(&["anthropic", "openai"]), "Call a model over HTTP with this protocol").var("SPOR_MODEL_API").guard(Guard::Trust),
    key("model.url", Url, "The base URL of that API").var("SPOR_MODEL_URL").guard(Guard::Trust),
    key("model.name", Text, "The model to ask that API for").var("SPOR_MODEL_NAME"),
    key("model.key", Text, "Your key for that API").var("SPOR_MODEL_KEY").guard(Guard::Secret),

    key("dispatch.repos", MapOf(&Path), "The checkout of each project").or("{}").guard(Guard::Trust),
    key("dispatch.template", Path, "A file with the prompt for dispatched agents").guard(Guard::Trust),
    key("dispatch.worktree", Boolean, "Give each dispatched agent a worktree").or("false"),
    key("dispatch.worktreeSetup", Text, "A shell command that prepares a new worktree").guard(Guard::Trust),
];

/// Keys that other Spor clients read, so a shared file may hold them.
pub(super) const TOLERATED: &[&str] = &[
    "$schema",
    "claimNudge",
    "couplingNudge.timeoutMs",
    "digest",
    "dispatch.agent",
    "dispatch.capabilities",
    "dispatch.capabilitiesPublish",
    "dispatch.capabilitiesPublishTimeoutMs",
    "dispatch.heartbeat",
    "dispatch.heartbeatIntervalMs",
    "dispatch.heartbeatTimeoutMs",
    "distill.debounce",
    "gc",
    "nudge.async",
    "org",
    "sessionLease",
];

const fn key(name: &'static str, kind: Kind, help: &'static str) -> Key {
    Key { name, variable: None, kind, default: None, guard: Guard::Open, help }
}

impl Key {
    const fn var(self, variable: &'static str) -> Self {
        Self { variable: Some(variable), ..self }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    const fn guard(self, guard: Guard) -> Self {
        Self { guard, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        KEYS.iter().find(|key| key.name == name)
    }

    pub(super) fn default_value(&self) -> Option<Value> {
        self.kind.parse(self.default?).ok()
    }

    /// The key that a typed name means and, for `prices.gpt-4.1`, the entry within it.
    pub(super) fn address(name: &str) -> Result<(&'static Self, Option<&str>)> {
        let name = name.trim();
        let addressed = |key: &'static Self| match name.strip_prefix(key.name)? {
            "" => Some((key, None)),
            rest if matches!(key.kind, MapOf(_)) => {
                rest.strip_prefix('.').filter(|entry| !entry.is_empty()).map(|e| (key, Some(e)))
            }
            _ => None,
        };
        KEYS.iter().find_map(addressed).ok_or_else(|| unknown(name))
    }
}

/// The keys nested under `name`, such as `distill.cmd` under `distill`.
pub(super) fn under(name: &str) -> impl Iterator<Item = &'static Key> {
    KEYS.iter().filter(move |key| key.name.strip_prefix(name).is_some_and(|r| r.starts_with('.')))
}

pub(super) fn unknown(name: &str) -> Error {
    let groups = KEYS.iter().filter_map(|key| Some(key.name.rsplit_once('.')?.0));
    let near =
        under(name).next().map(|key| key.name).or_else(|| nearest(name, KEYS.iter().map(|key| key.name).chain(groups)));
    Error::UnknownKey { name: name.to_owned(), near }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_fits_its_kind() {
        for key in KEYS {
            assert_eq!(key.default_value().is_some(), key.default.is_some(), "{}", key.name);
        }
    }
}
