//! The server's HTTP routes, from the request to the last byte of the answer.

use std::time::Instant;

use serde_json::{Value, json};

use crate::bench::Bench;
use crate::graph::{self, id, new_task, words};
use crate::report;
use crate::team::Server;

pub fn measure(bench: &Bench, server: &Server, nodes: usize) {
    report::heading("HTTP routes", graph::column(nodes));
    let call = |route: &str, node: &str, body: Value| {
        let (method, path) = route.split_once(' ').unwrap();
        let url = format!("{}{}", server.url, path.replace("{id}", node));
        let request = server.http.request(method.parse().unwrap(), url).bearer_auth(&server.token);
        let start = Instant::now();
        let response = if body.is_null() { request } else { request.json(&body) }.send().unwrap();
        let (status, text) = (response.status(), response.bytes().unwrap());
        assert!(status.is_success(), "{route}: {status} {text:?}");
        start.elapsed().as_secs_f64() * 1000.0
    };
    let task = |run| id(graph::some_open_task(run, nodes));
    let row = |route: &str, body: &dyn Fn(usize) -> Value| {
        bench.row_of(&format!("`{route}`"), |run| call(route, &task(run), body(run)));
    };
    let reads = [
        "/healthz",
        "/metrics",
        "/v1/me",
        "/v1/status",
        "/v1/nodes/{id}",
        "/v1/nodes/{id}/history",
        "/v1/briefing/orbit",
        "/v1/queue?project=orbit",
        "/v1/changes",
        "/v1/commits/abcdef0",
        "/v1/schema",
        "/v1/export?gzip=1",
        "/v1/me/tokens",
        "/v1/admin/tokens",
        "/v1/agents",
    ];
    reads.iter().for_each(|path| row(&format!("GET {path}"), &|_| Value::Null));
    row("POST /v1/digest", &|run| json!({"query": words(graph::some_decision(run, nodes), 20), "project": "orbit"}));
    row("POST /v1/nodes/batch", &|run| json!({"ids": (run..run + 20).map(id).collect::<Vec<_>>()}));
    row("POST /v1/nodes", &|run| json!({"nodes": [new_task(&format!("task-by-rest-{run}"), run)]}));
    let edge = |run| json!({"type": "mentions", "to": id(graph::some_decision(run, nodes))});
    row("POST /v1/nodes/{id}/edges", &edge);
    row("DELETE /v1/nodes/{id}/edges", &edge);
    row("POST /v1/nodes/{id}/priority", &|run| json!({"priority": format!("p{}", 1 + run % 3)}));
    row("POST /v1/nodes/{id}/readiness", &|_| json!({"readiness": "agent"}));
    row("POST /v1/nodes/{id}/commits", &|run| json!({"repo": "orbit", "sha": format!("{:07x}{run:033x}", run + 1)}));
    row("POST /v1/nodes/{id}/claim", &|_| json!({}));
    for verb in ["renew", "extend", "reserve", "release"] {
        let route = format!("POST /v1/nodes/{{id}}/{verb}");
        bench.row_of(&format!("`{route}`"), |run| {
            call("POST /v1/nodes/{id}/claim", &task(run), json!({}));
            call(&route, &task(run), json!({"ms": 3_600_000}))
        });
    }
    row("POST /v1/nodes/{id}/status", &|_| json!({"status": "active"}));
    row("POST /v1/corrections", &|run| json!({"target": task(run), "guidance": words(run, 12)}));
    row("POST /v1/questions", &|run| json!({"text": words(run, 12)}));
    row("POST /v1/capture", &|run| json!({"text": words(run, 20), "context": {"project": "orbit"}}));
    row("POST /v1/me/tokens", &|_| json!({}));
    row("POST /v1/agents", &|run| json!({"label": format!("helper {run}")}));
}
