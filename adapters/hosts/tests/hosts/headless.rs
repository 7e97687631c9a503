use proptest::prelude::*;
use serde_json::{Value, json};
use spor_hosts::Host;
use spor_hosts::headless::{Outcome, Usage};

const USAGE: Usage = Usage { input: 70, output: 9, cache_read: 20, cache_creation: 10 };

fn parse(host: Host, events: &[Value]) -> Outcome {
    let stdout: String = events.iter().map(|event| format!("{event}\n")).collect();
    host.headless().parse(format!("A newer version exists.\n{stdout}").as_bytes(), None)
}

fn success(host: Host, text: &str) -> Vec<Value> {
    match host {
        Host::Codex => vec![
            json!({"type": "error", "message": "Reconnecting"}),
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": "Hm."}}),
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}}),
            json!({"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 9,
                "cached_input_tokens": 20, "cache_write_input_tokens": 10}}),
        ],
        Host::Gemini => vec![json!({"response": text, "stats": {"models": {
            "router": {"tokens": {"input": 10, "candidates": 1}},
            "writer": {"tokens": {"input": 60, "candidates": 5, "thoughts": 3, "cached": 20}}}}})],
        Host::OpenCode => vec![
            json!({"type": "text", "part": {"text": text}}),
            json!({"type": "step_finish", "part": {"cost": 0, "tokens": {"input": 70, "output": 4,
                "reasoning": 5, "cache": {"read": 20, "write": 10}}}}),
        ],
        _ => vec![json!({"result": text, "is_error": false, "total_cost_usd": 0.25,
            "modelUsage": {"writer": {"outputTokens": 9}},
            "usage": {"input_tokens": 70, "output_tokens": 9, "cache_read_input_tokens": 20,
                "cache_creation_input_tokens": 10}})],
    }
}

#[test]
fn the_model_goes_before_the_operands() {
    let args = |host: Host, model| host.headless().args(model).join(" ");
    assert!(args(Host::Codex, Some("small")).ends_with("--model small -"));
    assert!(!args(Host::Codex, None).contains("--model"));
    assert!(args(Host::ClaudeCode, None).ends_with("--model haiku"));
}

#[test]
fn figures_mean_the_same_on_every_host() {
    for (host, model, usage, cost_usd) in [
        (Host::ClaudeCode, Some("writer"), USAGE, Some(0.25)),
        (Host::Codex, None, USAGE, None),
        (Host::Gemini, Some("writer"), Usage { cache_creation: 0, ..USAGE }, None),
        (Host::OpenCode, None, USAGE, None),
    ] {
        let model = model.map(str::to_owned);
        let expected = Outcome { text: "ok".into(), error: None, model, usage: Some(usage), cost_usd };
        assert_eq!(parse(host, &success(host, "ok")), expected, "{host}");
    }
}

#[test]
fn copilot_leaves_its_figures_in_a_file() {
    let file = json!({"modelMetrics": {"writer": {"usage": {"inputTokens": 100, "outputTokens": 9,
        "cacheReadTokens": 20, "cacheWriteTokens": 10}}}});
    let outcome = Host::Copilot.headless().parse(b"ok\n", Some(file.to_string().as_bytes()));
    assert_eq!((outcome.text.as_str(), outcome.usage), ("ok", Some(USAGE)));
    assert_eq!(Host::Copilot.headless().parse(b"ok\n", None).usage, None);
}

#[test]
fn a_reported_error_is_not_a_reply() {
    for (host, event) in [
        (Host::ClaudeCode, json!({"is_error": true, "result": "quota"})),
        (Host::Codex, json!({"type": "turn.failed", "error": {"message": "quota"}})),
        (Host::Gemini, json!({"error": {"message": "quota"}})),
        (Host::OpenCode, json!({"type": "error", "error": {"data": {"message": "quota"}}})),
    ] {
        let expected = Outcome { error: Some("quota".into()), ..Outcome::default() };
        assert_eq!(parse(host, &[event]), expected, "{host}");
        assert!(parse(host, &[]).error.unwrap().contains("A newer version"), "{host}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_reply_comes_back_unchanged(text in "(\\PC|\n|\\{|\"){0,30}") {
        for host in Host::ALL.into_iter().filter(|host| *host != Host::Copilot) {
            prop_assert_eq!(&parse(host, &success(host, &text)).text, &text);
        }
    }

    #[test]
    fn arbitrary_output_has_no_figures(stdout: Vec<u8>) {
        for host in Host::ALL {
            let outcome = host.headless().parse(&stdout, Some(&stdout));
            prop_assert_eq!((outcome.usage, outcome.cost_usd), (None, None));
        }
    }
}
