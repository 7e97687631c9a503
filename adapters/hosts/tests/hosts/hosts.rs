use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};
use spor_hosts::{HookEvent, Host, Payload, strip_injections};

fn answer(host: Host, event: HookEvent, payload: &Payload, text: &str) -> Value {
    serde_json::from_str(&host.inject(event, payload, text)).unwrap()
}

fn context(text: &str) -> String {
    let answer = answer(Host::Copilot, HookEvent::Prompt, &Payload::default(), text);
    answer["additionalContext"].as_str().unwrap().to_owned()
}

#[test]
fn names_parse_back() {
    for host in Host::ALL {
        assert_eq!(host.name().parse(), Ok(host));
    }
    assert_eq!("claude".parse(), Ok(Host::ClaudeCode));
    assert!("vim".parse::<Host>().unwrap_err().to_string().contains("claude-code, codex"));
}

#[test]
fn each_host_is_answered_in_its_own_dialect() {
    let text = "<spor-context>\nhi\n</spor-context>";
    let nested = |name| json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}});
    for (host, event, expected) in [
        (Host::ClaudeCode, HookEvent::Prompt, nested("UserPromptSubmit")),
        (Host::Codex, HookEvent::SessionStart, nested("SessionStart")),
        (Host::Gemini, HookEvent::PostTool, nested("AfterTool")),
        (Host::OpenCode, HookEvent::PostTool, nested("PostToolUse")),
        (Host::Copilot, HookEvent::Prompt, json!({"additionalContext": text})),
        (Host::Cursor, HookEvent::PostTool, json!({"additional_context": text})),
        (Host::Cursor, HookEvent::Prompt, json!({"continue": true, "additional_context": text})),
    ] {
        assert_eq!(answer(host, event, &Payload::default(), "hi"), expected, "{host}");
    }
    let failure = Payload { event_name: Some("PostToolUseFailure".into()), ..Payload::default() };
    let echoed = answer(Host::ClaudeCode, HookEvent::PostTool, &failure, "hi");
    assert_eq!(echoed, nested("PostToolUseFailure"));
}

#[test]
fn text_is_wrapped_once() {
    assert_eq!(context("hi"), "<spor-context>\nhi\n</spor-context>");
    assert_eq!(context(&context("hi")), context("hi"));
}

#[test]
fn hosts_that_borrow_claude_hooks_are_found_out() {
    let in_copilot = |name: &str| (name == "COPILOT_CLI").then(|| "1".to_owned());
    let bare = Payload::default();
    let cursor = Payload { cursor_version: Some("3.20".into()), ..Payload::default() };
    let claude = Payload { transcript: Some("/t/s1.jsonl".into()), ..Payload::default() };
    assert_eq!(Host::real_caller(Host::ClaudeCode, &bare, |_| None), Host::ClaudeCode);
    assert_eq!(Host::real_caller(Host::ClaudeCode, &cursor, |_| None), Host::Cursor);
    assert_eq!(Host::real_caller(Host::ClaudeCode, &bare, in_copilot), Host::Copilot);
    assert_eq!(Host::real_caller(Host::ClaudeCode, &claude, in_copilot), Host::ClaudeCode);
    assert_eq!(Host::real_caller(Host::Codex, &bare, in_copilot), Host::Codex);
}

#[test]
fn copilot_transcripts_are_found_by_session_id() {
    let home = Path::new("/home/ada");
    let usual = Host::Copilot.transcript_path("s1", home, |_| None);
    assert_eq!(usual, Some(home.join(".copilot/session-state/s1/events.jsonl")));
    let moved = Host::Copilot.transcript_path("s1", home, |_| Some("/data".into()));
    assert_eq!(moved, Some("/data/session-state/s1/events.jsonl".into()));
    for id in ["", ".", "..", "../s1", "/s1"] {
        assert_eq!(Host::Copilot.transcript_path(id, home, |_| None), None, "{id}");
    }
    assert_eq!(Host::Codex.transcript_path("s1", home, |_| None), None);
}

#[test]
fn a_tag_that_is_only_mentioned_stays() {
    let text = format!("Why <spor-context> tags? {}", context("noise"));
    assert_eq!(strip_injections(text), "Why <spor-context> tags?");
    let nested = "a<hook_context>b<hook_context>c</hook_context>d</hook_context>e";
    assert_eq!(strip_injections(nested.into()), "ae");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_is_injected_is_stripped_again(
        text in "(</?spor-context>|&lt;/?spor-context&gt;|</hook_context>|\n|\\PC){0,12}",
    ) {
        let plain = context(&text);
        let escaped = plain.replace('<', "&lt;").replace('>', "&gt;");
        for injected in [plain, escaped] {
            prop_assert_eq!(strip_injections(format!("one {injected}two")), "one two");
        }
    }
}
