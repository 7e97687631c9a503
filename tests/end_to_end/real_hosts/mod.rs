//! The real hosts, as `.ci/hosts` installs them, against a mock model.

mod hosts;
mod model;
mod spar;
mod stage;

use serde_json::json;

use stage::COMMIT;

/// Each host is tried with Spor installed for the user, and then with the files that a repo would commit.
const SCOPES: [&str; 2] = ["user", "repo"];

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn claude_code() {
    for scope in SCOPES {
        let stage = hosts::claude_code();
        stage.world.spor(&format!("install claude --scope {scope}"));
        let edit = json!({"file_path": stage.world.cwd.join("notes.txt"), "content": "x"});
        stage.check_session(
            "--permission-mode acceptEdits --allowedTools=Bash -p",
            [("Write", edit), ("Bash", json!({"command": COMMIT}))],
        );
        stage.check_skill("-p /spor:next");
    }
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn codex() {
    for scope in SCOPES {
        let stage = hosts::codex();
        stage.world.spor(&format!("install codex --scope {scope}"));
        // A person approves hooks in the interactive client. Codex's sandbox needs namespaces, which CI may forbid.
        let flags = "exec -s danger-full-access --dangerously-bypass-hook-trust";
        let patch = json!("*** Begin Patch\n*** Add File: notes.txt\n+x\n*** End Patch\n");
        stage.check_session(flags, [("apply_patch", patch), ("exec_command", json!({"cmd": COMMIT, "login": false}))]);
        stage.check_skill("exec '$spor-next'");
    }
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn gemini() {
    for scope in SCOPES {
        let stage = hosts::gemini();
        stage.world.spor(&format!("install gemini --scope {scope}"));
        let edit = json!({"file_path": "notes.txt", "content": "x"});
        stage.check_session(
            "--approval-mode yolo -p",
            [("write_file", edit), ("run_shell_command", json!({"command": COMMIT}))],
        );
        stage.check_skill("-p /spor:next");
    }
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn copilot() {
    for scope in SCOPES {
        let stage = hosts::copilot();
        // Copilot also runs a repo's Claude Code hooks, and must still be briefed only once.
        stage.world.spor(&format!("install copilot claude --scope {scope}"));
        let edit = json!({"path": stage.world.cwd.join("notes.txt"), "file_text": "x"});
        let commit = json!({"command": COMMIT, "description": "Commit"});
        stage.check_session("--trust-folder --allow-all-tools -s -p", [("create", edit), ("bash", commit)]);
        // Headless, only the model can call a skill.
        stage.model.will_call("skill", json!({"skill": "spor-next"}));
        stage.check_skill("--trust-folder --allow-all-tools -s -p 'What next?'");
    }
}

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn opencode() {
    for scope in SCOPES {
        let stage = hosts::opencode();
        stage.world.spor(&format!("install opencode --scope {scope}"));
        let edit = json!({"filePath": stage.world.cwd.join("notes.txt"), "content": "x"});
        let commit = json!({"command": COMMIT, "description": "Commit"});
        stage.check_session("run --title notes", [("write", edit), ("bash", commit)]);
        stage.check_skill("run --title next --command spor:next");
    }
}
