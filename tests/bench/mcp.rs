//! Tool calls on a running server, from the request's first byte to the answer's last.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::bench::{Bench, SPOR};
use crate::graph::{self, id, words};
use crate::report;

pub fn measure(bench: &Bench, nodes: usize) {
    report::heading("MCP tools", graph::column(nodes));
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

    let decision = |run| id(graph::some_decision(run, nodes));
    let task = |run| json!({"id": id(graph::some_open_task(run, nodes))});
    let new_id = |run: usize| format!("task-over-mcp-{run}");
    let edge = |run| json!({"id": new_id(0), "type": "mentions", "to": decision(run)});
    // `first` is a tool that is called with the same id before each run, and not timed.
    let mut row = |name: &str, first: Option<&str>, nth: &dyn Fn(usize) -> Value| {
        let (tool, remark) = name.split_at(name.find(',').unwrap_or(name.len()));
        bench.row_of(&format!("`{tool}`{remark}"), |run| {
            if let Some(first) = first {
                let mut arguments = nth(run);
                arguments.as_object_mut().unwrap().retain(|name, _| name != "ms");
                request("tools/call", json!({"name": first, "arguments": arguments}));
            }
            request("tools/call", json!({"name": tool, "arguments": nth(run)}))
        });
    };
    row("get_node", None, &|run| json!({"id": decision(run)}));
    row("get_nodes", None, &|run| json!({"ids": (run..run + 10).map(decision).collect::<Value>()}));
    row("query_graph", None, &|run| json!({"query": words(graph::some_decision(run, nodes), 20)}));
    row("explore_graph", None, &|run| json!({"root_id": decision(run)}));
    row("node_history", None, &|run| json!({"id": decision(run)}));
    row("recent_changes", None, &|_| json!({}));
    row("schema", None, &|_| json!({}));
    row("render_program", None, &task);
    row("show_queue, unchanged", None, &|_| json!({}));
    row("show_queue, afresh", None, &|run| json!({"offset": run + 1}));
    row("analytics, afresh", None, &|run| json!({"aging": run}));
    row("claim", None, &task);
    row("renew", Some("claim"), &task);
    row("extend", Some("claim"), &|run| json!({"id": task(run)["id"], "ms": 7_200_000}));
    row("reserve", Some("claim"), &task);
    row("release", Some("claim"), &task);
    row("capture", None, &|run| json!({"text": words(run, 12), "type": "task"}));
    row("ask_question", None, &|run| json!({"text": words(run, 12)}));
    row("put_node", None, &|run| json!({"node": graph::new_task(&new_id(run), run)}));
    row("propose_correction", None, &|run| json!({"target": new_id(0), "guidance": words(run, 12)}));
    row("add_edge", None, &edge);
    row("remove_edge", Some("add_edge"), &edge);
    row("set_status", None, &|run| json!({"id": new_id(0), "status": (["active", "open"][run % 2])}));
    row("set_priority", None, &|run| json!({"id": new_id(0), "priority": (["p1", "p2"][run % 2])}));
    row("set_readiness", None, &|run| json!({"id": new_id(0), "readiness": (["agent", "none"][run % 2])}));
    drop(requests);
    server.wait().unwrap();
    bench.settle();
}
