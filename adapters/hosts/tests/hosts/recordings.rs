//! Checks against recordings of the real hosts, in `$SPOR_TEST_DATA/hosts/<host>/`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use spor_hosts::transcript::{self, Role};
use spor_hosts::{Host, Payload, ToolUse};

const RECORDED: [&str; 5] = ["claude", "codex", "gemini", "copilot", "opencode"];

/// The recordings of one host whose lower-cased names contain `part`.
fn recordings(host: &str, part: &str) -> Vec<PathBuf> {
    let data = std::env::var_os("SPOR_TEST_DATA").expect("SPOR_TEST_DATA names the data folder");
    let entries = fs::read_dir(PathBuf::from(data).join("hosts").join(host)).unwrap();
    let paths: Vec<_> = entries
        .map(Result::unwrap)
        .filter(|entry| entry.file_name().to_string_lossy().to_lowercase().contains(part))
        .map(|entry| entry.path())
        .collect();
    assert!(!paths.is_empty(), "no {part} recording for {host}");
    paths
}

fn assert_understood(tool: Option<ToolUse>, path: &PathBuf) {
    match tool {
        Some(ToolUse::Edit(files)) => {
            assert!(files.iter().all(|file| file.path.is_absolute() && !file.new_text.is_empty()), "{path:?}")
        }
        Some(ToolUse::Shell { command, .. }) => assert!(!command.is_empty(), "{path:?}"),
        other => panic!("{path:?} read as {other:?}"),
    }
}

#[test]
#[ignore = "needs SPOR_TEST_DATA"]
fn recorded_payloads_are_understood() {
    for name in &RECORDED[..4] {
        for path in recordings(name, ".json") {
            let file = path.file_name().unwrap().to_string_lossy().into_owned();
            if file.starts_with("oneshot") || file.starts_with("transcript") {
                continue;
            }
            let payload = Payload::parse(name.parse().unwrap(), &fs::read(&path).unwrap()).unwrap();
            assert!(payload.session.is_some() && payload.cwd.is_some(), "{path:?}");
            if file.contains("Tool") {
                assert_understood(payload.tool, &path);
            } else if file.contains("Prompt") || file.contains("BeforeAgent") {
                assert!(!payload.prompt.is_empty() && !payload.prompt.contains("MARK"), "{path:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs SPOR_TEST_DATA"]
fn recorded_opencode_tools_are_understood() {
    for path in recordings("opencode", "tool.execute.after") {
        let call: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let input = &call["input"];
        let sent = json!({"cwd": "/repo", "tool_name": input["tool"], "tool_input": input["args"]});
        let payload = Payload::parse(Host::OpenCode, sent.to_string().as_bytes()).unwrap();
        assert_understood(payload.tool, &path);
    }
}

#[test]
#[ignore = "needs SPOR_TEST_DATA"]
fn recorded_transcripts_and_replies_tell_one_story() {
    let mut stories = Vec::new();
    for name in RECORDED {
        let host: Host = name.parse().unwrap();
        let mut transcript = transcript::read(host, &recordings(name, "transcript")[0]).unwrap();
        let turns: Vec<_> = transcript.by_ref().collect();
        let roles: Vec<_> = turns.iter().map(|turn| turn.role).collect();
        assert_eq!(roles, [Role::User, Role::Assistant], "{name}");
        assert_eq!((transcript.skipped(), transcript.repaired()), (0, 0), "{name}");

        let recorded = fs::read(&recordings(name, "oneshot")[0]).unwrap();
        let outcome = match host {
            Host::Copilot => host.headless().parse(turns[1].text.as_bytes(), Some(&recorded)),
            _ => host.headless().parse(&recorded, None),
        };
        assert_eq!((&outcome.text, outcome.error), (&turns[1].text, None), "{name}");
        assert!(outcome.usage.is_some_and(|usage| usage.input > usage.output), "{name}");
        stories.push(turns);
    }
    stories.dedup();
    assert_eq!(stories.len(), 1, "{stories:?}");
}
