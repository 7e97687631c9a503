//! The supported hosts, each described once.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::Payload;

/// A coding agent that can run Spor's hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    OpenCode,
}

/// A moment at which a host calls Spor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HookEvent {
    SessionStart,
    Prompt,
    PostTool,
    SessionEnd,
    /// The host is about to shorten its context. Hosts that announce a new start afterwards need no such call.
    Compact,
}

impl HookEvent {
    pub const ALL: [HookEvent; 5] =
        [HookEvent::SessionStart, HookEvent::Prompt, HookEvent::PostTool, HookEvent::SessionEnd, HookEvent::Compact];

    /// The first argument of `spor-hook`.
    pub const fn verb(self) -> &'static str {
        ["session-start", "prompt-context", "post-tool", "distill", "pre-compact"][self as usize]
    }
}

/// The shape in which a host accepts added context.
#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    Nested,
    FlatCamelCase,
    FlatSnakeCase,
}

pub(crate) struct Profile {
    name: &'static str,
    aliases: &'static [&'static str],
    title: &'static str,
    /// The host's names for the hook events, in the order of [`HookEvent`].
    events: [&'static str; 5],
    pub(crate) before_tool: &'static str,
    pub(crate) turn_end: &'static str,
    pub(crate) dialect: Dialect,
}

const CLAUDE_EVENTS: [&str; 5] = ["SessionStart", "UserPromptSubmit", "PostToolUse", "SessionEnd", "PreCompact"];
const COPILOT_TRANSCRIPT: &str = "events.jsonl";

impl Host {
    pub const ALL: [Host; 6] =
        [Host::ClaudeCode, Host::Codex, Host::Gemini, Host::Cursor, Host::Copilot, Host::OpenCode];

    pub(crate) fn profile(self) -> &'static Profile {
        match self {
            Host::ClaudeCode => &Profile {
                name: "claude-code",
                aliases: &["claude"],
                title: "Claude Code",
                events: CLAUDE_EVENTS,
                before_tool: "PreToolUse",
                turn_end: "Stop",
                dialect: Dialect::Nested,
            },
            Host::Codex => &Profile {
                name: "codex",
                aliases: &[],
                title: "Codex",
                events: CLAUDE_EVENTS,
                before_tool: "PreToolUse",
                turn_end: "Stop",
                dialect: Dialect::Nested,
            },
            Host::Gemini => &Profile {
                name: "gemini",
                aliases: &[],
                title: "Gemini CLI",
                events: ["SessionStart", "BeforeAgent", "AfterTool", "SessionEnd", "PreCompress"],
                before_tool: "BeforeTool",
                turn_end: "AfterAgent",
                dialect: Dialect::Nested,
            },
            Host::Cursor => &Profile {
                name: "cursor",
                aliases: &[],
                title: "Cursor",
                events: ["sessionStart", "beforeSubmitPrompt", "postToolUse", "sessionEnd", "preCompact"],
                before_tool: "preToolUse",
                turn_end: "stop",
                dialect: Dialect::FlatSnakeCase,
            },
            Host::Copilot => &Profile {
                name: "copilot",
                aliases: &[],
                title: "Copilot CLI",
                events: ["sessionStart", "userPromptSubmitted", "postToolUse", "sessionEnd", "preCompact"],
                before_tool: "preToolUse",
                turn_end: "agentStop",
                dialect: Dialect::FlatCamelCase,
            },
            // OpenCode has no command hooks; a plugin speaks Claude Code's protocol for it.
            Host::OpenCode => &Profile {
                name: "opencode",
                aliases: &[],
                title: "OpenCode",
                events: CLAUDE_EVENTS,
                before_tool: "PreToolUse",
                turn_end: "Stop",
                dialect: Dialect::Nested,
            },
        }
    }

    /// The name used on command lines and in stored events.
    pub fn name(self) -> &'static str {
        self.profile().name
    }

    /// The product's name, for messages to people.
    pub fn title(self) -> &'static str {
        self.profile().title
    }

    /// What this host calls `event`.
    pub fn event_name(self, event: HookEvent) -> &'static str {
        self.profile().events[event as usize]
    }

    /// The host that really sent `payload`: Cursor and Copilot also run Claude Code's hook files.
    ///
    /// `env` looks up an environment variable.
    pub fn real_caller(declared: Host, payload: &Payload, env: impl Fn(&str) -> Option<String>) -> Host {
        if declared != Host::ClaudeCode {
            return declared;
        }
        if payload.cursor_version.is_some() {
            return Host::Cursor;
        }
        // Claude Code started from Copilot's shell inherits the variable, but always names a
        // transcript of its own.
        let fits_copilot = payload.transcript.as_ref().is_none_or(|path| path.ends_with(COPILOT_TRANSCRIPT));
        if fits_copilot && env("COPILOT_CLI").as_deref() == Some("1") {
            return Host::Copilot;
        }
        declared
    }

    /// Where this host keeps the transcript of `session`, if the id alone says so.
    ///
    /// Copilot needs this, because its session-end payload names no file. `home` is the user's
    /// home folder, and `env` looks up an environment variable.
    pub fn transcript_path(self, session: &str, home: &Path, env: impl Fn(&str) -> Option<String>) -> Option<PathBuf> {
        let is_one_folder_name = Path::new(session).file_name().is_some_and(|name| name == session);
        if self != Host::Copilot || !is_one_folder_name {
            return None;
        }
        let moved = env("COPILOT_HOME").filter(|folder| !folder.is_empty());
        let root = moved.map_or_else(|| home.join(".copilot"), PathBuf::from);
        Some(root.join("session-state").join(session).join(COPILOT_TRANSCRIPT))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A name that belongs to no supported host.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown host `{0}`; expected one of {known}", known = Host::ALL.map(Host::name).join(", "))]
pub struct UnknownHost(pub String);

impl FromStr for Host {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Host, UnknownHost> {
        Host::ALL
            .into_iter()
            .find(|host| host.name() == name || host.profile().aliases.contains(&name))
            .ok_or_else(|| UnknownHost(name.to_owned()))
    }
}
