//! The two products that are installed into hosts, and what differs between them.

use super::layout::{HookStyle, Trigger};
use crate::{HookEvent, Host, SparHook};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Spor,
    Spar,
}

impl Product {
    /// Its program's name, which also names its files and its MCP server.
    pub(crate) fn name(self) -> &'static str {
        ["spor", "spar"][self as usize]
    }

    pub(super) fn title(self) -> &'static str {
        ["Spor", "spar"][self as usize]
    }

    pub(super) fn hook_program(self) -> &'static str {
        ["spor-hook", "spar"][self as usize]
    }

    /// The hook program's flag that names the host.
    pub(super) fn host_flag(self) -> &'static str {
        ["--host", "--agent"][self as usize]
    }

    /// Marks a file as wholly ours. The version follows it.
    pub(super) fn stamp(self) -> &'static str {
        ["Written by spor ", "Written by spar "][self as usize]
    }

    /// The command that brings stamped files up to date.
    pub(super) fn refresher(self) -> &'static str {
        ["spor upgrade", "spar install"][self as usize]
    }

    /// Codex hides from an MCP server every variable that is not asked for, and these say whose data is meant.
    pub(super) fn forwarded(self) -> &'static [&'static str] {
        [&["SPOR_HOME", "XDG_CONFIG_HOME"][..], &["SPAR_HOME"]][self as usize]
    }

    pub(super) fn opencode_plugin(self) -> &'static str {
        [include_str!("../../opencode/spor.js"), include_str!("../../opencode/spar.js")][self as usize]
    }

    /// Whether the hook program's first argument shows that it is being run as a hook.
    pub(super) fn is_hook_verb(self, word: &str) -> bool {
        match self {
            Product::Spor => HookEvent::ALL.iter().any(|event| event.verb() == word),
            Product::Spar => word == "hook",
        }
    }

    pub(super) fn triggers(self, host: Host, style: &HookStyle) -> Vec<Trigger> {
        let mut triggers: Vec<Trigger> = match self {
            Product::Spor => [HookEvent::SessionStart, HookEvent::Prompt, HookEvent::PostTool, HookEvent::SessionEnd]
                .map(|event| {
                    Trigger::of(host.event_name(event), (event == HookEvent::PostTool).then_some(style.tools), event)
                })
                .into(),
            Product::Spar => SparHook::ALL.map(|hook| spar_trigger(host, style, hook)).into(),
        };
        let after_tool = triggers.iter().find(|trigger| trigger.name == host.event_name(HookEvent::PostTool)).copied();
        if let (Some(after_tool), Some((name, matcher))) = (after_tool, style.failed_tool) {
            triggers.push(Trigger { name, matcher: Some(matcher), ..after_tool });
        }
        if self == Product::Spor {
            triggers.extend(style.for_spor);
        }
        triggers
    }
}

fn spar_trigger(host: Host, style: &HookStyle, hook: SparHook) -> Trigger {
    Trigger {
        name: host.spar_event_name(hook),
        matcher: matches!(hook, SparHook::Gate | SparHook::Skeleton).then_some(style.tools),
        verb: hook.verb(),
        flags: &[],
        seconds: hook.timeout_seconds(),
        otherwise: host.pass(hook),
    }
}
