//! Where each host keeps its hooks, MCP servers and skills, and what it wants there.

use std::fmt;
use std::str::FromStr;

use crate::{HookEvent, Host};

/// Whom an install is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    /// One person, in every repo.
    #[default]
    User,
    /// Everyone who clones one repo.
    Repo,
}

/// A path in user scope.
#[derive(Clone, Copy)]
pub(super) enum Spot {
    /// In the host's own folder.
    Own(&'static str),
    Home(&'static str),
    /// In the home folder, unless the host's folder has been moved: then in that.
    HomeOrMoved(&'static str),
}

/// A path for the user, and one from a repo's top level.
pub(super) type Paths = (Spot, &'static str);

pub(super) struct Layout {
    /// The host's own folder, from the home folder.
    pub folder: &'static str,
    /// A variable that moves that folder, and the way from its value to the folder.
    pub moved_by: Option<(&'static str, &'static str)>,
    pub allows_comments: bool,
    /// A `*` in its name stands for the product.
    pub hook_file: Paths,
    pub hooks: Hooks,
    pub mcp_file: Paths,
    pub mcp: McpStyle,
    /// Where Spor's skills go, which are commands where a host has those.
    pub skills_folder: Paths,
    pub skills: SkillStyle,
    /// Where a `<name>/SKILL.md` goes.
    pub agent_skills_folder: Paths,
    /// What the user must still do before the hooks run.
    pub next_step: Option<&'static str>,
}

pub(super) enum Hooks {
    Commands(HookStyle),
    /// A JavaScript module that starts the hook program.
    Plugin,
}

pub(super) struct HookStyle {
    /// Commands sit in groups that hold the matcher. Otherwise the list is flat, and the file has a `version`.
    pub grouped: bool,
    /// The timeout's key, and how many of its units make a second.
    pub timeout: (&'static str, u32),
    /// Matches the tools that edit files or run commands.
    pub tools: &'static str,
    /// An event that fires in place of the usual one when a tool fails, and the tools that it matters for.
    pub failed_tool: Option<(&'static str, &'static str)>,
    /// What Spor wires besides the events that every host has.
    pub for_spor: &'static [Trigger],
}

/// One of the host's events, and what it means to us.
#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub name: &'static str,
    pub matcher: Option<&'static str>,
    pub verb: &'static str,
    pub flags: &'static [&'static str],
    pub seconds: u32,
    /// What the host must be told if the program is gone.
    pub otherwise: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum McpStyle {
    CommandAndArgs,
    /// The same, with a type and the tools to allow.
    Copilot,
    /// One list holds the program and its arguments.
    OpenCode,
    Toml,
}

pub(super) struct SkillStyle {
    /// In the skills folder; `*` is the skill's name.
    pub file: &'static str,
    /// What the user types before a skill's name.
    pub prefix: &'static str,
    pub format: SkillFormat,
}

#[derive(Clone, Copy)]
pub(super) enum SkillFormat {
    MarkdownCommand,
    /// The same, with the name in its header: git cannot check out a file with a colon in its name on Windows.
    NamedMarkdownCommand,
    TomlCommand,
    AgentSkill,
}

impl Trigger {
    /// One of Spor's.
    pub const fn of(name: &'static str, matcher: Option<&'static str>, event: HookEvent) -> Self {
        // Three seconds is the most that Codex allows at the end of a session.
        let seconds = if matches!(event, HookEvent::SessionEnd) { 3 } else { 10 };
        Self { name, matcher, verb: event.verb(), flags: &[], seconds, otherwise: None }
    }
}

const fn agent_skills(prefix: &'static str) -> SkillStyle {
    SkillStyle { file: "spor-*/SKILL.md", prefix, format: SkillFormat::AgentSkill }
}

const CLAUDE_CODE: Layout = Layout {
    folder: ".claude",
    moved_by: Some(("CLAUDE_CONFIG_DIR", "")),
    allows_comments: false,
    hook_file: (Spot::Own("settings.json"), ".claude/settings.json"),
    hooks: Hooks::Commands(HookStyle {
        grouped: true,
        timeout: ("timeout", 1),
        tools: "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell",
        // A command that commits and then fails fires this event alone.
        failed_tool: Some(("PostToolUseFailure", "Bash|PowerShell")),
        for_spor: &[],
    }),
    mcp_file: (Spot::HomeOrMoved(".claude.json"), ".mcp.json"),
    mcp: McpStyle::CommandAndArgs,
    skills_folder: (Spot::Own("commands"), ".claude/commands"),
    skills: SkillStyle { file: "spor/*.md", prefix: "/spor:", format: SkillFormat::MarkdownCommand },
    agent_skills_folder: (Spot::Own("skills"), ".claude/skills"),
    next_step: None,
};

const CODEX: Layout = Layout {
    folder: ".codex",
    moved_by: Some(("CODEX_HOME", "")),
    allows_comments: false,
    hook_file: (Spot::Own("hooks.json"), ".codex/hooks.json"),
    hooks: Hooks::Commands(HookStyle {
        grouped: true,
        timeout: ("timeout", 1),
        tools: "apply_patch|Bash",
        failed_tool: None,
        for_spor: &[],
    }),
    mcp_file: (Spot::Own("config.toml"), ".codex/config.toml"),
    mcp: McpStyle::Toml,
    skills_folder: (Spot::Home(".agents/skills"), ".agents/skills"),
    skills: agent_skills("$spor-"),
    agent_skills_folder: (Spot::Home(".agents/skills"), ".agents/skills"),
    next_step: Some("Codex skips new and changed hooks until you approve them; start `codex`, and it will ask."),
};

const GEMINI: Layout = Layout {
    folder: ".gemini",
    moved_by: Some(("GEMINI_CLI_HOME", ".gemini")),
    allows_comments: true,
    hook_file: (Spot::Own("settings.json"), ".gemini/settings.json"),
    hooks: Hooks::Commands(HookStyle {
        grouped: true,
        timeout: ("timeout", 1000),
        tools: "write_file|replace|run_shell_command",
        failed_tool: None,
        // With the trigger `auto` it fires before every request, whether or not anything is compressed.
        for_spor: &[Trigger::of("PreCompress", Some("manual"), HookEvent::Compact)],
    }),
    mcp_file: (Spot::Own("settings.json"), ".gemini/settings.json"),
    mcp: McpStyle::CommandAndArgs,
    skills_folder: (Spot::Own("commands"), ".gemini/commands"),
    skills: SkillStyle { file: "spor/*.toml", prefix: "/spor:", format: SkillFormat::TomlCommand },
    agent_skills_folder: (Spot::Own("skills"), ".gemini/skills"),
    next_step: None,
};

const CURSOR: Layout = Layout {
    folder: ".cursor",
    moved_by: None,
    // Whether Cursor allows them is not documented, so they are kept.
    allows_comments: true,
    hook_file: (Spot::Own("hooks.json"), ".cursor/hooks.json"),
    hooks: Hooks::Commands(HookStyle {
        grouped: false,
        timeout: ("timeout", 1),
        tools: "Write|Delete|Shell",
        failed_tool: None,
        for_spor: &[
            Trigger::of("preCompact", None, HookEvent::Compact),
            // A chat in the editor may never end.
            Trigger { flags: &["--debounce", "900"], ..Trigger::of("stop", None, HookEvent::SessionEnd) },
        ],
    }),
    mcp_file: (Spot::Own("mcp.json"), ".cursor/mcp.json"),
    mcp: McpStyle::CommandAndArgs,
    skills_folder: (Spot::Own("skills"), ".cursor/skills"),
    skills: agent_skills("/spor-"),
    agent_skills_folder: (Spot::Own("skills"), ".cursor/skills"),
    next_step: None,
};

const COPILOT: Layout = Layout {
    folder: ".copilot",
    moved_by: Some(("COPILOT_HOME", "")),
    allows_comments: false,
    hook_file: (Spot::Own("hooks/*.json"), ".github/hooks/*.json"),
    hooks: Hooks::Commands(HookStyle {
        grouped: false,
        timeout: ("timeoutSec", 1),
        tools: "create|edit|apply_patch|bash|powershell",
        failed_tool: None,
        for_spor: &[Trigger::of("preCompact", None, HookEvent::Compact)],
    }),
    mcp_file: (Spot::Own("mcp-config.json"), ".github/mcp.json"),
    mcp: McpStyle::Copilot,
    skills_folder: (Spot::Own("skills"), ".github/skills"),
    skills: agent_skills("/spor-"),
    agent_skills_folder: (Spot::Own("skills"), ".github/skills"),
    next_step: None,
};

const OPENCODE: Layout = Layout {
    folder: ".config/opencode",
    moved_by: Some(("XDG_CONFIG_HOME", "opencode")),
    allows_comments: true,
    hook_file: (Spot::Own("plugins/*.js"), ".opencode/plugins/*.js"),
    hooks: Hooks::Plugin,
    mcp_file: (Spot::Own("opencode.json"), "opencode.json"),
    mcp: McpStyle::OpenCode,
    skills_folder: (Spot::Own("commands"), ".opencode/commands"),
    skills: SkillStyle { file: "spor-*.md", prefix: "/spor:", format: SkillFormat::NamedMarkdownCommand },
    agent_skills_folder: (Spot::Own("skills"), ".opencode/skills"),
    next_step: None,
};

impl Host {
    pub(super) fn layout(self) -> &'static Layout {
        match self {
            Host::ClaudeCode => &CLAUDE_CODE,
            Host::Codex => &CODEX,
            Host::Gemini => &GEMINI,
            Host::Cursor => &CURSOR,
            Host::Copilot => &COPILOT,
            Host::OpenCode => &OPENCODE,
        }
    }

    /// What the user types in this host to run a skill.
    pub fn skill_command(self, skill: &str) -> String {
        format!("{}{skill}", self.layout().skills.prefix)
    }

    /// What the user must still do after the hooks have been written.
    pub fn step_after_install(self) -> Option<&'static str> {
        self.layout().next_step
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Scope::User { "user" } else { "repo" })
    }
}

impl FromStr for Scope {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Scope, Self::Err> {
        match name {
            "user" => Ok(Scope::User),
            "repo" => Ok(Scope::Repo),
            _ => Err("the scope is `user` or `repo`"),
        }
    }
}
