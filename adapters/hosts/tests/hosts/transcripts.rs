use std::io::{ErrorKind, Write};

use proptest::prelude::*;
use serde_json::{Value, json};
use spor_hosts::Host;
use spor_hosts::transcript::{self, MAX_ROW_BYTES, Role, Turn};

#[derive(Debug, PartialEq)]
struct Reading {
    turns: Vec<Turn>,
    skipped: u64,
    repaired: u64,
}

fn read(host: Host, bytes: impl AsRef<[u8]>) -> Reading {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let mut transcript = transcript::read(host, file.path()).unwrap();
    let turns = transcript.by_ref().collect();
    assert!(transcript.take_error().is_none());
    Reading { turns, skipped: transcript.skipped(), repaired: transcript.repaired() }
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// Turns that alternate, starting with the user.
fn dialogue(texts: &[impl AsRef<str>]) -> Vec<Turn> {
    let roles = [Role::User, Role::Assistant].into_iter().cycle();
    roles.zip(texts).map(|(role, text)| Turn { role, text: text.as_ref().into() }).collect()
}

fn row(host: Host, index: usize, Turn { role, text }: &Turn) -> Value {
    let pick = |user, assistant| if *role == Role::User { user } else { assistant };
    let role = pick("user", "assistant");
    let blocks = json!([{"type": "text", "text": text}]);
    match host {
        Host::ClaudeCode => json!({"type": role, "message": {"content": blocks}}),
        Host::Codex => json!({"type": "event_msg", "payload": {"type": "item_completed",
            "item": {"type": pick("UserMessage", "AgentMessage"), "content": blocks}}}),
        Host::Gemini => {
            json!({"id": index.to_string(), "type": pick("user", "gemini"), "content": text})
        }
        Host::Cursor => json!({"role": role, "message": {"content": blocks}}),
        Host::Copilot => json!({"type": format!("{role}.message"), "data": {"content": text}}),
        Host::OpenCode => json!({"info": {"role": role}, "parts": blocks}),
    }
}

fn render(host: Host, turns: &[Turn]) -> String {
    let rows: Vec<_> = turns.iter().enumerate().map(|(at, turn)| row(host, at, turn)).collect();
    match host {
        Host::OpenCode => json!({"info": {"rules": [{"a": 1}]}, "messages": rows}).to_string(),
        _ => lines(&rows),
    }
}

#[test]
fn only_conversation_is_kept() {
    let noise = "noise";
    let rows = [
        json!({"type": "user", "isMeta": true, "message": {"content": noise}}),
        json!({"type": "user", "isCompactSummary": true, "message": {"content": noise}}),
        json!({"type": "assistant", "isSidechain": true, "message": {"content": noise}}),
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": noise}]}}),
        json!({"type": "user", "message": {"content": "<spor-context>noise</spor-context>"}}),
        json!({"type": "api-request-blob", "message": {"role": "user", "content": noise}}),
        json!({"type": "response_item", "payload": {"role": "user", "content": [{"text": noise}]}}),
        json!({"type": "system.message", "data": {"content": noise}}),
        json!({"id": "1", "type": "gemini", "content": [{"text": noise, "thought": true}]}),
        json!({"info": {"role": "user"}, "parts": [{"text": noise, "synthetic": true}]}),
        json!({"info": {"role": "assistant", "summary": true}, "parts": [{"text": noise}]}),
        json!({"role": "system", "content": noise}),
        json!({"role": "user", "message": {"content": "<user_query>\nWhy?\n</user_query>"}}),
        json!({"type": "assistant", "message": {"content": [
            {"type": "text", "text": "One."}, {"type": "reasoning", "text": noise},
            {"type": "text", "text": "Two."}]}}),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Thanks."}}),
    ];
    let turns = dialogue(&["Why?", "One.\nTwo.", "Thanks."]);
    assert_eq!(read(Host::ClaudeCode, lines(&rows)), Reading { turns, skipped: 0, repaired: 0 });
}

#[test]
fn a_rewritten_gemini_message_keeps_its_place_and_takes_its_last_text() {
    let rows = [
        json!({"id": "a", "type": "user", "content": [{"text": "Why?"}]}),
        json!({"id": "b", "type": "gemini", "content": ""}),
        json!({"id": "b", "type": "gemini", "content": "Because"}),
        json!({"id": "c", "type": "user", "content": "Go on."}),
        json!({"$rewindTo": "c"}),
        json!({"id": "b", "type": "gemini", "content": "Because of locks."}),
    ];
    let turns = read(Host::Gemini, lines(&rows)).turns;
    assert_eq!(turns, dialogue(&["Why?", "Because of locks.", "Go on."]));
}

#[test]
fn a_gemini_history_written_twice_is_read_once() {
    let turns = dialogue(&(0..200).map(|number| number.to_string()).collect::<Vec<_>>());
    assert_eq!(read(Host::Gemini, render(Host::Gemini, &turns).repeat(2)).turns, turns);
}

#[test]
fn damage_costs_only_its_own_row() {
    let huge = "x".repeat(MAX_ROW_BYTES);
    for host in [Host::ClaudeCode, Host::OpenCode] {
        let text = render(host, &dialogue(&["first", &huge, "a ~ b ^", "last", "cut off"]));
        let text = format!("\u{feff}{}", text[..text.len() - 12].replace('^', r"\ud83d"));
        let bytes: Vec<u8> = text.bytes().map(|b| if b == b'~' { 0xff } else { b }).collect();
        let mut turns = dialogue(&["first", "", "a \u{fffd} b \u{fffd}", "last"]);
        turns.remove(1);
        assert_eq!(read(host, bytes), Reading { turns, skipped: 2, repaired: 1 }, "{host}");
    }
}

#[test]
fn an_export_is_read_however_it_is_laid_out() {
    let turns = dialogue(&["Why?", "Locks."]);
    let export: Value = serde_json::from_str(&render(Host::OpenCode, &turns)).unwrap();
    let messages = &export["messages"];
    let reordered = json!({"id": "s1", "messages": messages});
    for text in [format!("{export:#}"), messages.to_string(), reordered.to_string()] {
        assert_eq!(read(Host::OpenCode, text).turns, turns);
    }
}

#[test]
fn only_regular_files_are_opened() {
    let folder = tempfile::tempdir().unwrap();
    let kind = |path| transcript::read(Host::Codex, path).err().map(|error| error.kind());
    assert_eq!(kind(folder.path().to_owned()), Some(ErrorKind::InvalidInput));
    assert_eq!(kind(folder.path().join("absent")), Some(ErrorKind::NotFound));
}

fn any_host() -> impl Strategy<Value = Host> {
    prop::sample::select(&Host::ALL[..])
}

fn any_dialogue() -> impl Strategy<Value = Vec<Turn>> {
    prop::collection::vec("a[\\]\\[{}\"\\\\\n é😀u]{0,12}z", 1..6).prop_map(|texts| dialogue(&texts))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_format_is_read_under_any_name(
        writer in any_host(), declared in any_host(), turns in any_dialogue(),
    ) {
        let reading = read(declared, render(writer, &turns));
        prop_assert_eq!(reading, Reading { turns, skipped: 0, repaired: 0 });
    }

    #[test]
    fn a_growing_file_never_renumbers_its_turns(
        host in any_host(), turns in any_dialogue(), cut: prop::sample::Index,
    ) {
        let bytes = render(host, &turns).into_bytes();
        let early = read(host, &bytes[..cut.index(bytes.len())]);
        prop_assert!(turns.starts_with(&early.turns));
        prop_assert!(early.skipped <= 1);
    }

    #[test]
    fn a_garbage_line_loses_no_turn(turns in any_dialogue(), garbage: Vec<u8>) {
        let half = render(Host::Copilot, &turns).into_bytes();
        let reading = read(Host::Copilot, [&half[..], &garbage, b"\n", &half].concat());
        prop_assert_eq!(reading.turns, [turns.clone(), turns].concat());
    }
}
