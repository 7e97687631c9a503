//! Tool calls on a running server, from the request's first byte to the answer's last.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::bench::{Bench, SPOR, call};
use crate::graph::{self, id, words};

pub fn measure(nodes: usize) {
    println!("{nodes} nodes, over MCP");
    let bench = Bench::new();
    graph::write(&bench.home.join("nodes"), nodes);
    bench.time(&call(SPOR, "drain", ""));

    let mut server = bench.command(SPOR).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut requests, mut answers) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut request = |method: &str, params: Value| {
        let line = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string() + "\n";
        let start = Instant::now();
        requests.write_all(line.as_bytes()).unwrap();
        let (answer, elapsed) = (answers.next().unwrap().unwrap(), start.elapsed());
        let result = serde_json::from_str::<Value>(&answer).unwrap()["result"].take();
        assert!(result.is_object() && result["isError"] != true, "{answer}");
        elapsed.as_secs_f64() * 1000.0
    };
    let client = json!({"name": "bench", "version": "1"});
    request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));

    let decision = |run: usize| run * 7919 % (nodes / 20).max(1) * 20;
    let mut row = |name: &str, nth: &dyn Fn(usize) -> Value| {
        let tool = name.split(',').next();
        bench.row_of(name, |run| request("tools/call", json!({"name": tool, "arguments": nth(run)})));
        bench.time(&call(SPOR, "drain", ""));
    };
    row("get_node", &|run| json!({"id": id(decision(run))}));
    row("query_graph", &|run| json!({"query": words(decision(run), 20)}));
    row("explore_graph", &|run| json!({"root_id": id(decision(run))}));
    row("node_history", &|run| json!({"id": id(decision(run))}));
    row("recent_changes", &|_| json!({}));
    row("schema", &|_| json!({}));
    row("show_queue, unchanged", &|_| json!({}));
    row("show_queue, afresh", &|run| json!({"offset": run}));
    row("analytics, afresh", &|run| json!({"aging": run}));
    row("claim", &|run| json!({"id": id(decision(run) + 9)}));
    row("capture", &|run| json!({"text": words(run, 12), "type": "task"}));
    drop(requests);
    server.wait().unwrap();
}
