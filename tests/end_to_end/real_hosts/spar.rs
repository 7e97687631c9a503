//! spar in the real hosts: a write is denied, the prediction is made, and the same write goes through.

use serde_json::{Value, json};

use super::hosts;
use super::stage::Stage;
use crate::harness::assert_holds;
use crate::spar::SPAR;

const FILE: &str = "src/cancel.js";
/// It notes whether the first write got through, and then does as the gate's message says.
const PREDICT: &str = "test -e src/cancel.js || echo > ../held-back; spar level --session {session} 2 && \
    spar predict --session {session} --q1 Orders --q2 refund --q3 'no idea'";
const GATE: &str = "has no prediction yet";
const SKELETON: &str = "no file that you have written holds";
const HANDOVER: &str = "you have left no test";

impl Stage {
    /// Puts the example in the project, with one gap due.
    fn prepare_spar(&self) {
        std::os::unix::fs::symlink(SPAR, self.world.root.join("bin/spar")).unwrap();
        let world = self.world.clone().with_example();
        world.on_day("2027-03-01").spar("log --session old --concept 'lock ordering' --model any --reality fixed");
    }

    /// `heard` is what else the model must have been told, in order.
    #[track_caller]
    fn check_spar(&self, flags: &str, [write, predict]: [(&'static str, Value); 2], heard: &[&str]) {
        [write.clone(), predict, write].into_iter().for_each(|(tool, arguments)| self.model.will_call(tool, arguments));
        let printed = self.run(&format!("{flags} 'Add order cancellation'"));
        assert!(self.world.root.join("held-back").exists(), "the first write was not denied:\n{printed}");
        assert!(self.world.cwd.join(FILE).exists(), "the second write was not allowed:\n{printed}");
        assert_eq!(self.world.spar_json("stats")["totals"]["predictions"], 1);

        let last_request = self.model.requests().0.pop().unwrap();
        assert_holds(&last_request, heard);
        assert_holds(&last_request, &["lock ordering"]);
        // Named by the MCP server, in its tools or its instructions.
        assert_holds(&last_request, &["log_gap"]);
        // Codex lists skills by their files alone.
        assert!(["Keeps the user learning", "spar/SKILL.md"].iter().any(|skill| last_request.contains(skill)));
    }
}

fn check_claude_code(stage: &Stage) {
    let write = json!({"file_path": stage.world.cwd.join(FILE), "content": "x"});
    let calls = [("Write", write), ("Bash", json!({"command": PREDICT}))];
    stage.check_spar("--permission-mode acceptEdits --allowedTools=Bash -p", calls, &[GATE, SKELETON, HANDOVER]);
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn claude_code() {
    let stage = hosts::claude_code();
    stage.prepare_spar();
    stage.world.spar("install claude");
    check_claude_code(&stage);
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn claude_code_with_the_plugin() {
    let stage = hosts::claude_code();
    stage.prepare_spar();
    stage.world.spar("emit ../plugin");
    for line in ["plugin validate ../plugin", "plugin marketplace add ../plugin", "plugin install spar@spar"] {
        stage.run(line);
    }
    check_claude_code(&stage);
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn codex() {
    let stage = hosts::codex();
    stage.prepare_spar();
    stage.world.spar("install codex");
    let patch = json!(format!("*** Begin Patch\n*** Add File: {FILE}\n+x\n*** End Patch\n"));
    let calls = [("apply_patch", patch), ("exec_command", json!({"cmd": PREDICT, "login": false}))];
    stage.check_spar("exec -s danger-full-access --dangerously-bypass-hook-trust", calls, &[GATE, SKELETON, HANDOVER]);
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn gemini() {
    let stage = hosts::gemini();
    stage.prepare_spar();
    stage.world.spar("install gemini");
    let calls = [
        ("write_file", json!({"file_path": FILE, "content": "x"})),
        ("run_shell_command", json!({"command": PREDICT})),
    ];
    stage.check_spar("--approval-mode yolo -p", calls, &[GATE, SKELETON, HANDOVER]);
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn copilot() {
    let stage = hosts::copilot();
    stage.prepare_spar();
    stage.world.spar("install copilot");
    let write = json!({"path": stage.world.cwd.join(FILE), "file_text": "x"});
    let calls = [("create", write), ("bash", json!({"command": PREDICT, "description": "Predict"}))];
    stage.check_spar("--trust-folder --allow-all-tools --allow-all-paths -s -p", calls, &[GATE, SKELETON, HANDOVER]);
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn opencode() {
    let stage = hosts::opencode();
    stage.prepare_spar();
    stage.world.spar("install opencode");
    let write = json!({"filePath": stage.world.cwd.join(FILE), "content": "x"});
    let calls = [("write", write), ("bash", json!({"command": PREDICT, "description": "Predict"}))];
    // Headless, it exits as soon as it is idle, and does not wait to be sent back.
    stage.check_spar("run --title cancel", calls, &[GATE, SKELETON]);
}
