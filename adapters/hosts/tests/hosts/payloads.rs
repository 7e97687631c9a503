use proptest::prelude::*;
use serde_json::{Value, json};
use spor_hosts::{FileEdit, Host, Payload, StartSource, ToolUse};

const PATCH: &str = "*** Begin Patch\n*** Add File: a.md\n+alpha\n*** End Patch\n";

fn parse(host: Host, payload: Value) -> Payload {
    Payload::parse(host, payload.to_string().as_bytes()).unwrap()
}

fn tool(name: &str, input: Value) -> ToolUse {
    parse(Host::Codex, json!({"cwd": "/repo", "tool_name": name, "tool_input": input})).tool.unwrap()
}

fn edits(files: &[(&str, &str)]) -> ToolUse {
    let edit = |&(path, text): &(&str, &str)| FileEdit { path: path.into(), new_text: text.into() };
    ToolUse::Edit(files.iter().map(edit).collect())
}

#[test]
fn every_spelling_gives_the_same_payload() {
    let expected = Payload {
        session: Some("s1".into()),
        cwd: Some("/repo".into()),
        transcript: Some("/t.jsonl".into()),
        source: StartSource::Resume,
        ..Payload::default()
    };
    for mut payload in [
        json!({"session_id": "s1", "cwd": "/repo", "transcript_path": "/t.jsonl"}),
        json!({"sessionId": "s1", "cwd": "/repo", "transcriptPath": "/t.jsonl"}),
        json!({"conversation_id": "s1", "cwd": "", "workspace_roots": ["/repo", "/other"],
               "transcript_path": "/t.jsonl"}),
    ] {
        payload["source"] = json!("resume");
        assert_eq!(parse(Host::ClaudeCode, payload), expected);
    }
}

#[test]
fn odd_fields_read_as_absent() {
    let odd = json!({"session_id": null, "cwd": 7, "prompt": {}, "source": [], "tool_name": null});
    assert_eq!(parse(Host::Codex, odd), Payload::default());
}

#[test]
fn anything_but_an_object_is_refused() {
    for input in ["", "[]", "null", "{\"cwd\":", "{} {}"] {
        assert!(Payload::parse(Host::Codex, input.as_bytes()).is_err(), "{input}");
    }
}

#[test]
fn damaged_text_is_repaired() {
    let input = b"\xef\xbb\xbf{\"prompt\":\"\\ud83d \\ud83d\\ude00 \\udc00 \\\\ud83d \xff\"}";
    let prompt = Payload::parse(Host::ClaudeCode, input).unwrap().prompt;
    assert_eq!(prompt, "\u{fffd} 😀 \u{fffd} \\ud83d \u{fffd}");
}

#[test]
fn the_prompt_is_only_what_was_typed() {
    let prompt = "<hook_context>x</hook_context>\n\nIs a < b?<system-reminder>y</system-reminder>\n";
    assert_eq!(parse(Host::Gemini, json!({"prompt": prompt})).prompt, "Is a < b?");
}

#[test]
fn every_way_to_write_a_file_is_an_edit() {
    let text = "alpha\n";
    for (name, input) in [
        ("Write", json!({"file_path": "/repo/a.md", "content": text})),
        ("Write", json!({"path": "a.md", "file_text": text})),
        ("Edit", json!({"file_path": "./docs/../a.md", "old_string": "x", "new_string": text})),
        ("MultiEdit", json!({"file_path": "a.md", "edits": [{"new_string": text}]})),
        ("NotebookEdit", json!({"notebook_path": "a.md", "new_source": text})),
        ("write_file", json!({"file_path": "a.md", "content": text})),
        ("replace", json!({"file_path": "a.md", "new_string": text})),
        ("edit", json!({"filePath": "a.md", "newString": text})),
        ("edit", json!(json!({"path": "a.md", "new_str": text}).to_string())),
        ("apply_patch", json!({"command": PATCH})),
        ("apply_patch", json!({"patchText": PATCH})),
        ("apply_patch", json!({"path": "a.md", "content": text})),
        ("apply_patch", json!(PATCH)),
        ("Bash", json!({"command": format!("apply_patch <<'EOF'\n{PATCH}EOF")})),
        ("shell", json!({"command": ["apply_patch", PATCH]})),
    ] {
        assert_eq!(tool(name, input.clone()), edits(&[("/repo/a.md", text)]), "{name} {input}");
    }
}

#[test]
fn a_patch_names_each_file_it_touches() {
    let patch = "*** Begin Patch\r\n*** Delete File: gone\r\n*** Update File: old\r\n\
                 *** Move to: new\r\n@@\r\n same\r\n-less\r\n+more\r\n*** End Patch";
    let expected = [("/repo/gone", ""), ("/repo/old", ""), ("/repo/new", "more\n")];
    assert_eq!(tool("apply_patch", json!(patch)), edits(&expected));
}

#[test]
fn a_patch_in_a_script_follows_cd_and_does_not_hide_a_commit() {
    let script = format!("cd 'my docs' && apply_patch <<EOF\n{PATCH}EOF\n");
    let expected = edits(&[("/repo/my docs/a.md", "alpha\n")]);
    assert_eq!(tool("Bash", json!({"command": script})), expected);
    let command = script + "git commit -am done";
    assert_eq!(tool("Bash", json!({"command": command})), ToolUse::Shell { command, folder: None });
}

#[test]
fn shell_commands_and_other_tools_are_told_apart() {
    let listing = ToolUse::Shell { command: "ls".into(), folder: None };
    assert_eq!(tool("run_shell_command", json!({"command": "ls"})), listing);
    assert_eq!(tool("shell", json!({"command": ["bash", "-lc", "ls"]})), listing);
    assert_eq!(tool("Read", json!({"file_path": "a.md"})), ToolUse::Other);
    assert_eq!(tool("Write", json!(null)), ToolUse::Other);
}

#[test]
fn cursor_reports_an_edit_without_a_tool_name() {
    let payload = json!({"hook_event_name": "afterFileEdit", "workspace_roots": ["/repo"],
                         "file_path": "a.md", "edits": [{"new_string": "x"}, {"new_string": "y"}]});
    assert_eq!(parse(Host::Cursor, payload).tool, Some(edits(&[("/repo/a.md", "x\ny")])));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn escapes_decode_as_lossy_utf16(
        units in prop::collection::vec(prop_oneof![0xD7FE..0xE002u16, Just(0x5C), Just(0x75)], 1..9),
    ) {
        let escapes: String = units.iter().map(|unit| format!("\\u{unit:04X}")).collect();
        let input = format!("{{\"prompt\":\"{escapes}\"}}");
        let payload = Payload::parse(Host::Codex, input.as_bytes()).unwrap();
        prop_assert_eq!(payload.prompt, String::from_utf16_lossy(&units));
    }

    #[test]
    fn one_changed_byte_spoils_only_its_own_field(at in 0..200usize, byte: u8) {
        let field = json!({"command": format!("cd a && apply_patch <<E\n{PATCH}E é\\")}).to_string();
        let mut field = field.into_bytes();
        let at = at % field.len();
        field[at] = byte;
        let input = [br#"{"cwd":"/repo","tool_name":"Bash","tool_input":"#, &field[..], b"}"];
        if let Ok(payload) = Payload::parse(Host::Codex, &input.concat()) {
            prop_assert_eq!(payload.cwd, Some("/repo".into()));
            prop_assert!(payload.tool.is_some());
        }
    }

    #[test]
    fn added_lines_come_back_as_written(
        lines in prop::collection::vec("(\\*\\*\\* Add File: x|\\*\\*\\* End Patch|\\PC{0,9})", 0..6),
    ) {
        let added: String = lines.iter().map(|line| format!("+{line}\n")).collect();
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let command = format!("apply_patch <<E\n*** Begin Patch\n*** Add File: a\n{added}*** End Patch\nE");
        prop_assert_eq!(tool("Bash", json!({"command": command})), edits(&[("/repo/a", &text)]));
    }
}
