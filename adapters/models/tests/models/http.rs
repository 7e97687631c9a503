use std::io::{ErrorKind, Read};
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use spor_models::{Backend, Failure, MAX_REPLY_BYTES, Reply, Usage};

use crate::ask;
use crate::server::{response, serve};

const KEY: &str = "not-a-real-key";
const USAGE: Usage = Usage { input: 70, output: 9, cache_read: 30, cache_creation: 0 };

fn anthropic(url: String) -> Backend {
    Backend::Anthropic { url, key: KEY.into(), model: "small".into() }
}

fn openai(url: String) -> Backend {
    Backend::OpenAi { url, key: Some(KEY.into()), model: "small".into() }
}

fn message(text: &str, stop_reason: &str) -> Value {
    json!({"model": "small-1", "stop_reason": stop_reason,
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
        "usage": {"input_tokens": 70, "output_tokens": 9, "cache_read_input_tokens": 30}})
}

fn completion(text: &str, finish_reason: &str) -> Value {
    json!({"model": "small-1",
        "choices": [{"finish_reason": finish_reason, "message": {"content": text}}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 9,
            "prompt_tokens_details": {"cached_tokens": 30}}})
}

fn ok(body: &Value) -> String {
    response(200, "", &body.to_string())
}

fn exchange(backend: fn(String) -> Backend, response: String) -> Result<Reply, Failure> {
    ask(&backend(serve(response).0))
}

#[test]
fn anthropic_is_asked_in_its_own_terms() {
    let (url, server) = serve(ok(&message("Locks.", "end_turn")));
    let reply = ask(&anthropic(url)).unwrap();
    assert_eq!((reply.model.as_deref(), reply.usage), (Some("small-1"), Some(USAGE)));
    let request = server.join().unwrap();
    for line in ["post /v1/messages ", "x-api-key: not-a-real-key", "anthropic-version: 2023-06-01"] {
        assert!(request.head.contains(line), "{}", request.head);
    }
    let messages = json!([{"role": "user", "content": "Why?"}]);
    assert_eq!(request.body, json!({"model": "small", "max_tokens": 8192, "messages": messages}));
}

#[test]
fn openai_is_found_from_any_form_of_its_url() {
    for (suffix, path) in [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/team/chat/completions?v=2", "/team/chat/completions?v=2"),
        ("/gateway", "/gateway/v1/chat/completions"),
        ("/v1beta/openai", "/v1beta/openai/chat/completions"),
    ] {
        let (url, server) = serve(ok(&completion("Locks.", "stop")));
        assert_eq!(ask(&openai(url + suffix)).unwrap().usage, Some(USAGE));
        let head = server.join().unwrap().head;
        assert!(head.starts_with(&format!("post {path} ")), "{head}");
        assert!(head.contains("authorization: bearer not-a-real-key"));
    }
}

#[test]
fn a_local_server_needs_no_key_and_may_give_no_figures() {
    let (url, server) = serve(ok(&json!({"choices": [{"message": {"content": "Locks."}}]})));
    let reply = ask(&Backend::OpenAi { url, key: None, model: "small".into() }).unwrap();
    assert_eq!((reply.model.as_deref(), reply.usage), (Some("small"), None));
    assert!(!server.join().unwrap().head.contains("authorization"));
}

#[test]
fn an_unusable_reply_fails_but_is_accounted_for() {
    let mut refusal = completion("", "stop");
    refusal["choices"][0]["message"]["refusal"] = json!("No.");
    for (backend, body, reason) in [
        (anthropic as fn(_) -> _, message("Lo", "max_tokens"), "cut off"),
        (anthropic, message("Lo", "model_context_window_exceeded"), "cut off"),
        (anthropic, message("", "refusal"), "refused"),
        (anthropic, message(" ", "end_turn"), "empty"),
        (openai, completion("Lo", "length"), "cut off"),
        (openai, completion("", "content_filter"), "refused"),
        (openai, refusal, "refused: No."),
    ] {
        let failure = exchange(backend, ok(&body)).unwrap_err();
        assert!(failure.message.contains(reason), "{failure}");
        assert_eq!((failure.usage, failure.permanent), (Some(USAGE), false), "{failure}");
        assert_eq!(failure.model.as_deref(), Some("small-1"));
    }
}

#[test]
fn errors_that_waiting_cannot_cure_are_permanent() {
    let spent = json!({"error_code": "enforced_spend_limit_reached"});
    for (status, error, permanent) in [
        (400, json!({"message": "why"}), true),
        (401, json!({"message": "why"}), true),
        (404, json!("why"), true),
        (429, json!({"message": "why", "type": "rate_limit_error"}), false),
        (429, json!({"message": "why", "code": "credit_balance_exhausted"}), true),
        (429, json!({"message": "why", "details": spent}), true),
        (503, json!({"message": "why", "code": 503}), false),
        (529, json!({"message": "why", "type": "overloaded_error"}), false),
        (200, json!({"message": "why"}), false),
    ] {
        let body = json!({"error": error}).to_string();
        let failure = exchange(anthropic, response(status, "", &body)).unwrap_err();
        assert_eq!(failure.message, format!("HTTP {status}: why"));
        assert_eq!(failure.permanent, permanent, "{body}");
    }
}

#[test]
fn the_wait_that_a_server_asks_for_is_passed_on() {
    for (headers, milliseconds) in [
        ("retry-after: 7\r\n", Some(7000)),
        ("retry-after: 2\r\nretry-after-ms: 1500\r\n", Some(1500)),
        ("retry-after: Sat, 01 Jan 2000 00:00:00 GMT\r\n", Some(0)),
        ("retry-after: 999999999\r\n", Some(86_400_000)),
        ("retry-after: -1\r\n", None),
        ("", None),
    ] {
        let failure = exchange(openai, response(429, headers, "busy")).unwrap_err();
        assert_eq!(failure.retry_after, milliseconds.map(Duration::from_millis), "{headers}");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let location = format!("location: http://{}/\r\n", elsewhere.local_addr().unwrap());
    assert!(exchange(anthropic, response(307, &location, "")).unwrap_err().permanent);
    assert_eq!(elsewhere.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn an_https_url_starts_a_handshake() {
    const TLS_HANDSHAKE: u8 = 22;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/?token=hidden", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut first = [0];
        listener.accept().unwrap().0.read_exact(&mut first).unwrap();
        first
    });
    let failure = ask(&anthropic(url)).unwrap_err();
    assert!(!failure.permanent && !failure.message.contains("hidden"), "{failure}");
    assert_eq!(server.join().unwrap(), [TLS_HANDSHAKE]);
}

#[test]
fn the_key_is_never_shown() {
    let (url, _server) = serve(response(401, "", &format!("{KEY} is wrong")));
    let backend = anthropic(url);
    assert_eq!(format!("{backend:?}"), "anthropic:small");
    assert_eq!(ask(&backend).unwrap_err().message, "HTTP 401: [key] is wrong");
}

#[test]
fn a_bad_url_is_permanent() {
    let backend = openai("not a url".into());
    assert!(!backend.is_available());
    assert!(ask(&backend).unwrap_err().permanent);
}

#[test]
fn an_oversized_or_foreign_reply_fails() {
    let oversized = response(200, "", &" ".repeat(MAX_REPLY_BYTES + 1));
    assert!(exchange(openai, oversized).unwrap_err().message.contains("longer than"));
    let page = response(200, "", "<html>Sign in</html>");
    assert!(exchange(openai, page).unwrap_err().message.contains("not JSON"));
}

#[test]
fn a_server_that_stalls_times_out() {
    for sent in ["", "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{"] {
        let backend = openai(serve(sent.into()).0);
        let failure = backend.complete("", Path::new("."), Duration::from_millis(200)).unwrap_err();
        assert_eq!((failure.message.as_str(), failure.permanent), ("timed out after 200ms", false));
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 32, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn any_text_comes_back_unchanged(text in "a(\\PC|\n|\"){0,40}") {
        prop_assert_eq!(&exchange(anthropic, ok(&message(&text, "end_turn"))).unwrap().text, &text);
        prop_assert_eq!(&exchange(openai, ok(&completion(&text, "stop"))).unwrap().text, &text);
    }

    #[test]
    fn any_error_page_gives_a_short_message(status in 400..600u16, page in "\\PC{0,1500}") {
        let message = exchange(openai, response(status, "", &page)).unwrap_err().message;
        let prefix = format!("HTTP {status}:");
        prop_assert!(message.starts_with(&prefix) && message.len() < 2100);
    }
}
