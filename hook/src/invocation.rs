//! The hook's arguments. They are read by hand: a parser's exit code 2 would block the agent's tool.

use spor_hosts::install::Scope;
use spor_hosts::{HookEvent, Host};
use spor_projections::work::LONGEST_DELAY_SECONDS;

pub(crate) const USAGE: &str = "\
Usage: spor-hook <event> [--host <host>] [--scope user|repo] [--debounce <seconds>]
       spor-hook agents-md [--cwd <folder>] [--directive-only]
       spor-hook doctor [--cwd <folder>]

Events: session-start, prompt-context, post-tool, pre-compact, distill. Each reads the host's JSON on stdin.
Hosts:  claude-code (the default), codex, gemini, cursor, copilot, opencode.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub event: HookEvent,
    pub host: Host,
    /// Whose settings hold the hook that was fired.
    pub scope: Scope,
    /// How long a session must stay quiet before it counts as ended.
    pub debounce_seconds: u32,
}

impl Invocation {
    pub(crate) fn parse(event: &str, flags: &[String]) -> Result<Self, String> {
        let Some(event) = HookEvent::ALL.into_iter().find(|known| known.verb() == event) else {
            return Err(spor_engine::text::unknown("event", event, HookEvent::ALL.map(HookEvent::verb)));
        };
        let mut invocation = Self { event, host: Host::ClaudeCode, scope: Scope::User, debounce_seconds: 0 };
        let mut words = flags.iter().flat_map(|flag| flag.splitn(2, '='));
        while let Some(flag) = words.next() {
            match (flag, words.next()) {
                ("--host", Some(host)) => invocation.host = host.parse().map_err(|error| format!("{error}"))?,
                ("--scope", Some(scope)) => invocation.scope = scope.parse()?,
                ("--debounce", Some(seconds)) => {
                    let seconds = seconds.parse().ok().filter(|seconds| *seconds <= LONGEST_DELAY_SECONDS);
                    invocation.debounce_seconds = seconds
                        .ok_or(format!("--debounce takes a whole number of seconds, up to {LONGEST_DELAY_SECONDS}"))?;
                }
                ("--host" | "--scope" | "--debounce", None) => return Err(format!("{flag} needs a value")),
                _ => return Err(spor_engine::text::unknown("flag", flag, ["--host", "--scope", "--debounce"])),
            }
        }
        Ok(invocation)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.event.verb()
    }
}
