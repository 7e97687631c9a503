//! What whoever runs a server relies on: limits, health, metrics, the log, the sweep and a clean stop.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::Server;
use super::api::{Api, node};
use crate::harness::{World, assert_holds, assert_lacks, column};

/// Sends a request's head, and leaves its body to the caller.
fn begin_post(server: &Server, length: usize, more: &str) -> BufReader<TcpStream> {
    let mut stream = TcpStream::connect(server.url.strip_prefix("http://").unwrap()).unwrap();
    let token = &server.admin_token;
    let head =
        format!("POST /v1/nodes HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token}\r\ncontent-length: {length}");
    stream.write_all(format!("{head}\r\n{more}\r\n").as_bytes()).unwrap();
    BufReader::new(stream)
}

fn next_line(stream: &mut BufReader<TcpStream>) -> String {
    stream.lines().next().unwrap().unwrap()
}

/// Asks until the server says to wait, and gives the seconds.
fn pause_asked_of(api: &Api) -> u64 {
    let mut answers = (0..100).map(|_| api.request(Method::GET, "/v1/me").send().unwrap());
    let refusal = answers.find(|answer| answer.status() == 429).unwrap();
    refusal.headers()["retry-after"].to_str().unwrap().parse().unwrap()
}

#[test]
fn too_many_too_large_and_too_slow_are_refused() {
    let server = Server::start_with(&World::new(), "--rate-limit 5 --bad-token-limit 2");
    let busy = server.api(&server.invite("busy"));
    assert!((1..=13).contains(&pause_asked_of(&busy)));
    assert!((1..=31).contains(&pause_asked_of(&server.api("spor_pat_wrong"))));
    server.api(&server.admin_token).get("/v1/me").expect(200);
    assert_holds(&next_line(&mut begin_post(&server, 1 << 30, "")), &["413"]);

    let impatient = Server::start_with(&World::new(), "--body-timeout 1");
    assert_holds(&next_line(&mut begin_post(&impatient, 10, "")), &["408"]);
}

#[test]
fn the_log_and_the_metrics_name_routes_and_nothing_that_was_sent() {
    let server = Server::start(&World::new());
    let (api, stranger) = (server.api(&server.admin_token), server.api("spor_pat_wrong"));
    api.put(&[node("task-merger", "task", "Prepare the merger", "")]);
    api.node("task-merger");
    api.get("/v1/merger?token=merger").expect(404);
    api.mcp("tools/call", json!({"name": "merger"}));
    stranger.get("/v1/nodes/task-merger").expect(401);
    assert_eq!(stranger.get("/healthz").expect(200), json!({"status": "ok"}));

    let metrics = stranger.get("/metrics").expect(200);
    let counted = r#"spor_http_requests_total{route="/v1/nodes/{id}",method="GET",status="401"} 1"#;
    assert_holds(metrics.as_str().unwrap(), &[counted, "spor_http_request_duration_seconds_bucket", "spor_nodes 2"]);
    let lines = server.log().lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).collect::<Vec<_>>();
    let requests: Value = lines.into_iter().filter(|line| line["message"] == "request").collect();
    let routes = ["/v1/nodes", "/v1/nodes/{id}", "unknown", "/mcp", "/v1/nodes/{id}", "/healthz", "/metrics"];
    assert_eq!(column(&requests, "route"), routes);
    assert_eq!((&requests[1]["status"], &requests[1]["person"]), (&json!(200), &api.get("/v1/me").body["person"]));
    assert_lacks(&format!("{metrics}{}", server.log()), &["merger", "spor_pat_"]);
}

#[test]
fn a_stopping_server_finishes_the_request_in_hand() {
    let mut server = Server::start(&World::new());
    let body = json!({"nodes": [node("task-last", "task", "The last write", "")]}).to_string();
    let mut request = begin_post(&server, body.len(), "expect: 100-continue\r\n");
    assert_holds(&next_line(&mut request), &["100"]);
    kill_process(Pid::from_child(server.process.as_ref().unwrap()), Signal::TERM).unwrap();
    server.world.eventually("the stop", || server.log().contains("stopping"));

    request.get_mut().write_all(body.as_bytes()).unwrap();
    let mut answer = String::new();
    request.read_to_string(&mut answer).unwrap();
    assert_holds(&answer, &["200 OK", "created"]);
    assert!(server.process.take().unwrap().wait().unwrap().success());
    assert_holds(&server.world.in_home().git("show HEAD:nodes/task-last.md"), &["The last write"]);
}

#[test]
fn what_has_long_expired_is_swept() {
    let mut server = Server::start(&World::new());
    let api = server.api(&server.admin_token);
    api.put(&[node("task-tax", "task", "Collect sales tax", "")]);
    api.act("task-tax", "claim", json!({})).expect(200);
    api.post("/v1/me/tokens", json!({"expires": "1d"})).expect(201);
    api.post("/v1/capture", json!({"text": "A thought", "idempotency_key": "k1"})).expect(200);
    server.world = server.world.with("SPOR_NOW", "2027-06-01T12:00:00Z");
    server.restart();
    server.world.eventually("the sweep", || server.log().contains(r#""records":3"#));
    let tokens = server.api(&server.admin_token).get("/v1/me/tokens").expect(200);
    assert_eq!(column(&tokens["tokens"], "label"), ["serve init"]);
}
