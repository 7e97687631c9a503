//! The hook's arguments. They are read by hand: a parser's exit code 2 would block the agent's tool.

use spor_hosts::{HookEvent, Host};

pub(crate) const USAGE: &str = "\
Usage: spor-hook <event> [--host <host>] [--debounce <seconds>]
       spor-hook doctor [--cwd <folder>]

Events: session-start, prompt-context, post-tool, distill. Each reads the host's JSON on stdin.
Hosts:  claude-code (the default), codex, gemini, cursor, copilot, opencode.";

const EVENTS: [(&str, HookEvent); 4] = [
    ("session-start", HookEvent::SessionStart),
    ("prompt-context", HookEvent::Prompt),
    ("post-tool", HookEvent::PostTool),
    ("distill", HookEvent::SessionEnd),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub event: HookEvent,
    pub host: Host,
    /// How long a session must stay quiet before it counts as ended.
    pub debounce_seconds: u32,
}

impl Invocation {
    pub(crate) fn parse(event: &str, flags: &[String]) -> Result<Self, String> {
        let Some((_, event)) = EVENTS.into_iter().find(|(name, _)| *name == event) else {
            return Err(spor_engine::text::unknown("event", event, EVENTS.map(|(name, _)| name)));
        };
        let mut invocation = Self { event, host: Host::ClaudeCode, debounce_seconds: 0 };
        let mut words = flags.iter().flat_map(|flag| flag.splitn(2, '='));
        while let Some(flag) = words.next() {
            match (flag, words.next()) {
                ("--host", Some(host)) => invocation.host = host.parse().map_err(|error| format!("{error}"))?,
                ("--debounce", Some(seconds)) => {
                    invocation.debounce_seconds =
                        seconds.parse().map_err(|_| "--debounce takes a whole number of seconds")?;
                }
                ("--host" | "--debounce", None) => return Err(format!("{flag} needs a value")),
                _ => return Err(spor_engine::text::unknown("flag", flag, ["--host", "--debounce"])),
            }
        }
        Ok(invocation)
    }

    pub(crate) fn name(&self) -> &'static str {
        EVENTS.into_iter().find(|(_, event)| *event == self.event).map_or("hook", |(name, _)| name)
    }
}
