//! spar's hooks, and their answers in each host's dialect. Unlike Spor's, they can say no.

use serde_json::json;

use crate::install::Product;
use crate::{HookEvent, Host, Payload, spans};

/// A moment at which a host calls spar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparHook {
    /// Before a tool runs.
    Gate,
    /// After it has.
    Skeleton,
    /// At a prompt.
    Boundary,
    /// At the start of a session.
    Due,
    /// When the agent ends its turn.
    Handover,
}

impl SparHook {
    pub const ALL: [SparHook; 5] =
        [SparHook::Gate, SparHook::Skeleton, SparHook::Boundary, SparHook::Due, SparHook::Handover];

    /// What follows `spar hook`.
    pub fn verb(self) -> &'static str {
        ["gate", "skeleton", "boundary", "due", "handover"][self as usize]
    }

    /// How long the host is told to wait.
    pub fn timeout_seconds(self) -> u32 {
        [5, 5, 5, 10, 60][self as usize]
    }
}

impl Host {
    /// What this host calls the moment of `hook`.
    pub fn spar_event_name(self, hook: SparHook) -> &'static str {
        match hook {
            SparHook::Gate => self.profile().before_tool,
            SparHook::Skeleton => self.event_name(HookEvent::PostTool),
            SparHook::Boundary => self.event_name(HookEvent::Prompt),
            SparHook::Due => self.event_name(HookEvent::SessionStart),
            SparHook::Handover => self.profile().turn_end,
        }
    }

    /// What to print when there is no objection. Mostly nothing, as an explicit yes would skip the user's own
    /// permission rules. Cursor takes anything else for a no.
    pub fn pass(self, hook: SparHook) -> Option<&'static str> {
        (self == Host::Cursor && hook == SparHook::Gate).then_some(r#"{"permission":"allow"}"#)
    }

    /// Stops a tool. The model is told `reason`, and the user `notice` where the host has a way.
    pub fn deny(self, reason: &str, notice: &str) -> String {
        let answer = match self {
            Host::ClaudeCode | Host::Codex | Host::OpenCode => {
                let decision = json!({"hookEventName": self.profile().before_tool, "permissionDecision": "deny", "permissionDecisionReason": reason});
                json!({"hookSpecificOutput": decision, "systemMessage": notice})
            }
            Host::Gemini => json!({"decision": "deny", "reason": reason, "systemMessage": notice}),
            Host::Copilot => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
            Host::Cursor => json!({"permission": "deny", "agent_message": reason, "user_message": notice}),
        };
        answer.to_string()
    }

    /// Sends the agent back to work when it means to end its turn.
    pub fn send_back(self, reason: &str) -> String {
        let answer = match self {
            Host::Cursor => json!({"followup_message": reason}),
            Host::Gemini => json!({"decision": "deny", "reason": reason}),
            _ => json!({"decision": "block", "reason": reason}),
        };
        answer.to_string()
    }

    /// A line for the user alone, in the hosts that can show one.
    pub fn tell_user(self, notice: &str) -> Option<String> {
        matches!(self, Host::ClaudeCode | Host::Codex | Host::Gemini)
            .then(|| json!({"systemMessage": notice}).to_string())
    }

    /// Like [`Host::inject`], in a span of spar's own: what someone got wrong must not be distilled into a shared graph.
    pub fn remind(self, event: HookEvent, payload: &Payload, text: &str) -> String {
        self.add_context(event, payload, &spans::wrap(Product::Spar, text))
    }
}
