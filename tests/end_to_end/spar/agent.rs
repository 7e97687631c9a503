//! An agent that calls spar's hooks with Claude Code's payloads, and writes only what the gate lets through.

use serde_json::{Value, json};

use super::SPAR;
use crate::harness::World;

pub const ANSWERS: &str = "--q1 'in Orders' --q2 'set the status, refund' --q3 'a second click'";
pub const TEST: &str = "test/cancel.test.js";

#[derive(Clone)]
pub struct Agent {
    pub world: World,
    pub session: &'static str,
}

/// What the agent was told about a tool call. Both are empty if it went through unremarked.
#[derive(Debug, Default, PartialEq)]
pub struct Told {
    pub denial: String,
    pub context: String,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Agent {
    pub fn in_example() -> Self {
        Self { world: World::new().with_example(), session: "s1" }
    }

    /// The same session, on the pinned day at another time.
    pub fn at(&self, time: &str) -> Self {
        Self { world: self.world.with("SPOR_NOW", format!("2027-03-10T{time}:00Z")), ..*self }
    }

    #[track_caller]
    pub fn spar(&self, line: &str) -> String {
        self.world.spar(&format!("{line} --session {}", self.session))
    }

    /// Takes the task through the gate at a level.
    #[track_caller]
    pub fn predict_at(&self, level: u8) {
        self.spar("suggest-level --concept refunds");
        self.spar(&format!("level {level}"));
        self.spar(&format!("predict {ANSWERS}"));
    }

    #[track_caller]
    pub fn hook(&self, name: &str, event: &str, fields: Value) -> Value {
        let mut payload = json!({
            "session_id": self.session, "transcript_path": self.world.root.join("transcript.jsonl"), "cwd": self.world.cwd,
            "permission_mode": "acceptEdits", "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let outcome = self.world.run(SPAR, &format!("hook {name}"), payload.to_string());
        assert_eq!(outcome.stderr, "");
        let answer = outcome.ok();
        if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer).unwrap() }
    }

    #[track_caller]
    pub fn start(&self) -> String {
        text(&self.hook("due", "SessionStart", json!({"source": "startup"}))["hookSpecificOutput"]["additionalContext"])
    }

    #[track_caller]
    pub fn prompt(&self, prompt: &str) {
        assert_eq!(self.hook("boundary", "UserPromptSubmit", json!({"prompt": prompt})), Value::Null);
    }

    /// Why it may not end its turn, if it may not.
    #[track_caller]
    pub fn stop(&self) -> String {
        let answer =
            self.hook("handover", "Stop", json!({"stop_hook_active": false, "last_assistant_message": "Over to you."}));
        assert!(answer.is_null() || answer["decision"] == "block", "{answer}");
        text(&answer["reason"])
    }

    #[track_caller]
    pub fn use_tool(&self, name: &str, input: Value, carry_out: impl FnOnce()) -> Told {
        let call = json!({"tool_name": name, "tool_input": input, "tool_use_id": "toolu_1"});
        let answer = self.hook("gate", "PreToolUse", call.clone());
        if !answer.is_null() {
            assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
            return Told { denial: text(&answer["hookSpecificOutput"]["permissionDecisionReason"]), ..Told::default() };
        }
        carry_out();
        let answer = self.hook("skeleton", "PostToolUse", call);
        Told { context: text(&answer["hookSpecificOutput"]["additionalContext"]), ..Told::default() }
    }

    #[track_caller]
    pub fn write(&self, file: &str, content: &str) -> Told {
        let input = json!({"file_path": self.world.cwd.join(file), "content": content});
        self.use_tool("Write", input, || drop(self.world.write(file, content)))
    }

    #[track_caller]
    pub fn shell(&self, command: &str) -> Told {
        let line = shlex::try_join(["-c", command]).unwrap();
        self.use_tool("Bash", json!({"command": command}), || drop(self.world.run("sh", &line, "")))
    }

    #[track_caller]
    pub fn is_gated(&self) -> bool {
        !self.write("src/probe.js", "// TODO(spar: probe)\n").denial.is_empty()
    }
}
