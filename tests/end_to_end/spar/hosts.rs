//! Installing into each host, and answering in its dialect.

use serde_json::{Value, json};

use super::SPAR;
use super::agent::{ANSWERS, Agent};
use crate::harness::{World, assert_holds, assert_lacks, test_data};
use crate::install::tree;

const ALL: &str = "claude codex gemini cursor copilot opencode";

fn read(world: &World, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(world.root.join(file)).unwrap()).unwrap()
}

#[test]
fn spar_comes_and_goes_beside_spor() {
    let world = World::new();
    assert_holds(&world.spar_refused("install"), &["found no agent"]);
    world.spor(&format!("install {ALL}"));
    let user = world.root.join("user");
    let before = tree(&user);
    assert_holds(
        &world.spar("install --dry-run"),
        &["would update", "hook gate --agent claude-code", "Nothing was changed"],
    );
    assert_eq!(tree(&user), before);

    assert_holds(
        &world.spar("install"),
        &["settings.json.spar-backup", "Claude Code, Codex, Gemini CLI, Cursor, Copilot CLI, OpenCode"],
    );
    let installed = tree(&user);
    assert_holds(&world.spar("install"), &["already installed"]);
    assert_holds(&world.spor("install --all"), &["already installed"]);
    assert_eq!(tree(&user), installed);
    // Codex approves a hook by its position.
    assert_holds(
        &read(&world, "user/.codex/hooks.json")["hooks"]["PostToolUse"].to_string(),
        &["spor-hook", "hook skeleton"],
    );

    world.spar("uninstall");
    let mut after = tree(&user);
    after.retain(|file, _| !file.to_string_lossy().contains(".spar-backup"));
    assert_eq!(after, before);
}

#[test]
fn the_older_spars_hooks_are_replaced_and_broken_settings_are_refused() {
    let world = World::new();
    let old =
        json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "spar hook gate"}]}]}}).to_string();
    let file = world.write(world.root.join("user/.claude/settings.json"), &old);
    world.spar("install --agent claude-code");
    assert_eq!(std::fs::read_to_string(&file).unwrap().matches("hook gate").count(), 1);

    world.write(&file, "{\"hooks\": ");
    assert_holds(&world.spar_refused("install"), &["settings.json", "not valid JSON"]);
    world.write(&file, "{\"model\": \"x\"}");
    world.spar("install");
    assert_eq!(std::fs::read_to_string(file.with_added_extension("spar-backup")).unwrap(), old);
}

#[test]
fn cursor_always_gets_an_answer_from_the_gate() {
    let world = World::sparring();
    world.spar("install cursor");
    let hooks = read(&world, "user/.cursor/hooks.json")["hooks"].take();
    let fire = |line: &str, fields: Value| -> Value {
        let mut payload =
            json!({"conversation_id": "c1", "cursor_version": "3.20", "workspace_roots": [world.cwd], "cwd": ""});
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let line = shlex::try_join(["-c", line]).unwrap();
        serde_json::from_str(&world.at("..").run("sh", &line, payload.to_string()).ok()).unwrap()
    };
    let gate = hooks["preToolUse"][0]["command"].as_str().unwrap();
    let write = json!({"tool_name": "Write", "tool_input": {"target_file": "a.js"}});
    assert_holds(&fire(gate, write.clone()).to_string(), &["\"permission\":\"deny\"", "--session c1", "user_message"]);
    // It also runs the hooks that were written for Claude Code.
    assert_eq!(fire(&gate.replace("cursor", "claude-code"), write.clone())["permission"], "deny");
    let allow = json!({"permission": "allow"});
    assert_eq!(fire(gate, json!({"tool_name": "Shell", "tool_input": {"command": "ls"}})), allow);
    assert_eq!(fire(&gate.replace(SPAR, "/gone/spar"), write), allow);

    Agent { world: world.clone(), session: "c1" }.predict_at(3);
    let answer = fire(hooks["stop"][0]["command"].as_str().unwrap(), json!({}));
    assert_holds(answer["followup_message"].as_str().unwrap(), &["left no test"]);
}

#[test]
fn the_plugin_has_the_hooks_that_install_writes() {
    let world = World::new();
    world.spar("install claude cursor copilot");
    world.spar("emit ../plugin");
    for (emitted, installed) in [
        ("hooks/hooks.json", ".claude/settings.json"),
        ("com.anthropic.claude-code/hooks/hooks.json", ".claude/settings.json"),
        ("com.cursor/hooks/hooks.json", ".cursor/hooks.json"),
        ("com.github.copilot/hooks/hooks.json", ".copilot/hooks/spar.json"),
        (".mcp.json", ".claude.json"),
    ] {
        let installed = read(&world, &format!("user/{installed}")).to_string().replace(SPAR, "spar");
        assert_eq!(read(&world, &format!("plugin/{emitted}")).to_string(), installed);
    }
    assert_eq!(read(&world, "plugin/.claude-plugin/marketplace.json")["plugins"][0]["source"], "./");
    assert_lacks(&world.spar("emit ../plugin"), &["created", "updated"]);

    world.write("plugin.json", r#"{"name": "theirs"}"#);
    assert_holds(&world.spar_refused("emit ."), &["another plugin"]);
    assert!(!world.cwd.join("hooks").exists());
}

#[test]
#[ignore = "needs SPOR_TEST_DATA"]
fn recorded_payloads_drive_every_hook_at_each_level() {
    for (host, [start, prompt, write, shell, written, stop]) in [
        (
            "claude",
            [
                "SessionStart.startup",
                "UserPromptSubmit",
                "PreToolUse.Write",
                "PreToolUse.Bash",
                "PostToolUse.Write",
                "Stop",
            ],
        ),
        (
            "codex",
            [
                "SessionStart.startup",
                "UserPromptSubmit",
                "PreToolUse.apply_patch",
                "PreToolUse.Bash",
                "PostToolUse.apply_patch",
                "Stop",
            ],
        ),
        (
            "gemini",
            [
                "SessionStart.startup",
                "BeforeAgent",
                "BeforeTool.write_file",
                "BeforeTool.run_shell_command",
                "AfterTool.write_file",
                "AfterAgent",
            ],
        ),
        (
            "copilot",
            [
                "sessionStart.new",
                "userPromptSubmitted",
                "preToolUse.create",
                "preToolUse.bash",
                "postToolUse.create",
                "agentStop",
            ],
        ),
    ] {
        for level in 0..=3 {
            let world = World::new().with_example();
            let fire = |hook: &str, name: &str| {
                let recorded = std::fs::read_to_string(test_data().join(format!("hosts/{host}/{name}.json"))).unwrap();
                let mut payload: Value =
                    serde_json::from_str(&recorded.replace("/home/user/project", world.cwd.to_str().unwrap())).unwrap();
                payload["session_id"] = "s".into();
                world.run(SPAR, &format!("hook {hook} --agent {host}"), payload.to_string()).ok()
            };
            world.on_day("2027-03-01").spar("log --session old --concept retries --model a --reality b");
            assert_holds(&fire("due", start), &["additionalContext", "retries"]);
            assert_eq!(fire("boundary", prompt), "");
            let denials = || [write, shell].map(|name| fire("gate", name).contains("\"deny\""));
            assert_eq!(denials(), [true; 2], "{host}");
            world.spar(&format!("level --session s {level}"));
            assert_eq!(denials(), [level > 0; 2], "{host} at {level}");
            world.spar(&format!("predict --session s {ANSWERS}"));
            assert_eq!(denials(), [level == 3; 2], "{host} at {level}");
            world.write("notes.txt", "retry twice");
            assert_eq!(fire("skeleton", written).contains("TODO(spar:"), level == 2, "{host} at {level}");
            assert_eq!(fire("handover", stop).contains("left no test"), level >= 2, "{host} at {level}");
        }
    }
}
