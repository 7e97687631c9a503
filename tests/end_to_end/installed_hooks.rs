//! The hook commands that `install` writes, run through a shell as a host runs them.

use serde_json::{Value, json};

use crate::harness::{HOOK, World, assert_holds, assert_lacks};
use crate::install::{programs_in, tree};

/// Runs the first command that a hook file has for `event`, and gives what it prints.
#[track_caller]
fn fire(world: &World, file: &str, event: &str, payload: &Value) -> String {
    let settings: Value = serde_json::from_slice(&std::fs::read(world.root.join(file)).unwrap()).unwrap();
    let entry = &settings["hooks"][event][0];
    let line = entry["command"].as_str().or(entry["hooks"][0]["command"].as_str()).unwrap();
    let outcome = world.run("sh", &shlex::try_join(["-c", line]).unwrap(), payload.to_string());
    assert_eq!(outcome.stderr, "");
    outcome.ok()
}

fn shop_with_memory() -> World {
    let world = World::new();
    world.write_node("dec-fixed-retries", "decision", "Retries follow a fixed schedule", "status: active");
    world.write_node("art-ledger-export", "artifact", "The ledger export writes parquet files nightly", "");
    world.spor("drain");
    world
}

#[test]
fn commands_run_from_any_path_and_pass_once_the_program_is_gone() {
    let world = shop_with_memory();
    let folder = "it's a \"$HOME\" `x` (é)";
    let spor = programs_in(&world, folder);
    world.run(&spor, "install gemini", "").ok();
    assert_holds(&world.run(&spor, "install gemini", "").ok(), &["already installed"]);
    let (file, start) = ("user/.gemini/settings.json", json!({"cwd": world.cwd}));
    assert_lacks(&std::fs::read_to_string(world.root.join(file)).unwrap(), &["$HOME"]);
    assert_holds(&fire(&world, file, "SessionStart", &start), &["dec-fixed-retries"]);

    std::fs::remove_dir_all(world.root.join(folder)).unwrap();
    assert_eq!(fire(&world, file, "AfterTool", &start), "");
    world.spor("uninstall");
    assert!(!world.root.join(file).exists());
}

#[test]
fn cursor_is_served_from_its_documented_payloads() {
    let world = shop_with_memory();
    world.spor("install cursor");
    let node = "===NODE x===\n---\nid: dec-keep-csv\ntype: decision\ntitle: Invoices stay in CSV\nsummary: Customers use spreadsheets.\n---\n\nThey asked.\n===END===";
    let world = world.with("SPOR_DISTILL_CMD", world.script("model", &format!("cat >/dev/null; echo '{node}'")));
    let said = "Invoices stay in CSV, because every customer that we asked opens them in a spreadsheet first.";
    let row = json!({"role": "user", "message": {"content": [{"type": "text", "text": said}]}});
    let transcript = world.write(world.root.join("chat.jsonl"), format!("{row}\n"));
    let before = tree(&world.cwd);
    // User hooks start in Cursor's own folder.
    let cursor = world.at(world.root.join("user/.cursor"));
    let send = |event: &str, mut payload: Value| {
        let common = json!({"conversation_id": "c1", "hook_event_name": event, "cursor_version": "3.20",
            "workspace_roots": [world.cwd], "cwd": "", "user_email": "someone@example.com", "transcript_path": transcript});
        payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        fire(&cursor, "user/.cursor/hooks.json", event, &payload)
    };

    assert_holds(&send("sessionStart", json!({})), &["{\"additional_context\"", "dec-fixed-retries"]);
    let prompt = json!({"prompt": "Why does the ledger export write parquet files?"});
    let digest = send("beforeSubmitPrompt", prompt.clone());
    assert_holds(&digest, &["{\"continue\":true", "art-ledger-export"]);
    assert_lacks(&digest, &["Spor briefing"]);
    send(
        "postToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": "export.rs", "content": "fn main() {}"}}),
    );

    assert_eq!(send("preCompact", json!({"trigger": "auto"})), "");
    assert_holds(
        &send("beforeSubmitPrompt", prompt.clone()),
        &["Spor briefing", "dec-fixed-retries", "art-ledger-export"],
    );
    assert_lacks(&send("beforeSubmitPrompt", prompt), &["Spor briefing"]);

    send("sessionEnd", json!({"reason": "completed"}));
    world.spor("drain");
    assert_holds(&world.node_file("dec-keep-csv"), &["Invoices stay in CSV"]);
    let journal = Value::from(world.events("")).to_string();
    assert_holds(&journal, &["export.rs"]);
    assert_lacks(&journal, &["someone@example.com"]);
    assert_eq!(tree(&world.cwd), before);
}

#[test]
fn a_host_that_is_wired_twice_is_answered_once() {
    let world = shop_with_memory();
    std::os::unix::fs::symlink(HOOK, world.root.join("bin/spor-hook")).unwrap();
    let (claude, cursor) = (json!({"cwd": world.cwd}), json!({"cwd": world.cwd, "cursor_version": "3.20"}));
    let answers = |file: &str, payload: &Value| !fire(&world, file, "SessionStart", payload).is_empty();
    let (in_repo, for_user) = ("shop/.claude/settings.json", "user/.claude/settings.json");

    world.spor("install claude --scope repo");
    assert!(answers(in_repo, &claude) && answers(in_repo, &cursor));
    world.spor("install claude");
    assert!(!answers(in_repo, &claude) && answers(for_user, &claude) && answers(for_user, &cursor));
    let copilot = world.with("COPILOT_CLI", "1");
    assert_holds(&fire(&copilot, in_repo, "SessionStart", &claude), &["{\"additionalContext\""]);
    world.spor("install cursor copilot");
    assert!(answers(for_user, &claude) && !answers(for_user, &cursor));
    assert_eq!(fire(&copilot, in_repo, "SessionStart", &claude), "");
}
