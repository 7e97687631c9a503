//! The real hosts, as `.ci/hosts` installs them, against a mock model.

mod model;
mod stage;

use serde_json::json;

use stage::{COMMIT, Stage};

/// Each host is tried with Spor installed for the user, and then with the files that a repo would commit.
const SCOPES: [&str; 2] = ["user", "repo"];

#[test]
#[ignore = "needs SPOR_TEST_HOSTS"]
fn claude_code() {
    for scope in SCOPES {
        let mut stage = Stage::new("claude", "@anthropic-ai/claude-code-{system}/claude");
        stage.set("ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=dummy");
        stage.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1");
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
        let mut stage = Stage::new("codex", ".bin/codex");
        stage.set("MOCK_KEY=dummy");
        let config = r#"
            model = "gpt-5.5"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            model_providers.mock = { name = "mock", base_url = "{url}/v1", wire_api = "responses", env_key = "MOCK_KEY" }
        "#;
        stage.configure(
            ".codex/config.toml",
            &format!("{config}projects.{:?}.trust_level = \"trusted\"\n", stage.world.cwd),
        );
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
        let mut stage = Stage::new("gemini", ".bin/gemini");
        stage.set("GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL={url}");
        let settings = json!({
            "model": {"name": "gemini-2.5-flash"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
        });
        stage.configure(".gemini/settings.json", &format!("// A comment.\n{settings:#}\n"));
        stage.configure(
            ".gemini/trustedFolders.json",
            &json!({stage.world.cwd.to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
        );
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
        let stage = Stage::new("copilot", ".bin/copilot");
        // Copilot hides its provider from hooks, so this stands in for the login that the distiller would use.
        stage.set_at_every_start(
            "COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false COPILOT_MODEL=mock-model \
             COPILOT_PROVIDER_BASE_URL={url}/v1 COPILOT_PROVIDER_API_KEY=dummy",
        );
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
        let mut stage = Stage::new("opencode", "opencode-{system}/bin/opencode");
        stage.set("OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1");
        stage.set("OPENCODE_DISABLE_DEFAULT_PLUGINS=1 npm_config_offline=true");
        let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{url}/v1", "apiKey": "dummy"}, "models": {"m": {}}});
        stage.configure(
            ".config/opencode/opencode.json",
            &json!({"model": "mock/m", "provider": {"mock": provider}}).to_string(),
        );
        stage.world.spor(&format!("install opencode --scope {scope}"));
        let edit = json!({"filePath": stage.world.cwd.join("notes.txt"), "content": "x"});
        let commit = json!({"command": COMMIT, "description": "Commit"});
        stage.check_session("run --title notes", [("write", edit), ("bash", commit)]);
        stage.check_skill("run --title next --command spor:next");
    }
}
