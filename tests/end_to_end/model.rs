//! Stand-ins for a model and for a session's transcript.

use std::path::PathBuf;

use serde_json::json;

use crate::harness::World;

pub const DECISION: &str = "We decided to keep sessions in Postgres, because Redis lost them on every failover.";

/// One `NODE` block. `more` is further header lines.
pub fn node_block(id: &str, kind: &str, title: &str, more: &str) -> String {
    format!(
        "===NODE {id}.md===\n---\nid: {id}\ntype: {kind}\ntitle: {title}\nsummary: {title}, for good reasons.\n{more}\n---\n\nThe body.\n===END===\n"
    )
}

impl World {
    /// With a model command that keeps each prompt and gives this reply.
    pub fn with_model(&self, reply: &str) -> Self {
        let reply = self.write(self.root.join("reply.txt"), reply);
        self.with_model_script(&format!("cat '{}'", reply.display()))
    }

    pub fn with_model_script(&self, script: &str) -> Self {
        let log = self.root.join("prompts.txt");
        let command =
            self.script("model", &format!("cat >> '{0}'; echo END-OF-PROMPT >> '{0}'\n{script}", log.display()));
        self.with("SPOR_DISTILL_CMD", &command).with("SPOR_NUDGE_CMD", &command)
    }

    /// What the model has been asked, in order.
    pub fn prompts(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.root.join("prompts.txt")).unwrap_or_default();
        log.split_terminator("END-OF-PROMPT\n").map(str::to_owned).collect()
    }

    /// A Claude Code transcript in which the user and the assistant take turns.
    pub fn transcript(&self, session: &str, turns: &[&str]) -> PathBuf {
        let rows = turns.iter().zip(["user", "assistant"].iter().cycle());
        let rows = rows
            .map(|(text, role)| json!({"type": role, "message": {"role": role, "content": text}}).to_string() + "\n");
        self.write(self.root.join(format!("{session}.jsonl")), rows.collect::<String>())
    }

    /// Ends a session through the hook, and waits for the drain.
    pub fn end_session(&self, session: &str, turns: &[&str]) -> String {
        self.hook("distill", json!({"session_id": session, "transcript_path": self.transcript(session, turns)}));
        self.spor("drain")
    }
}
