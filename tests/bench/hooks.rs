//! Every hook, each call in a session of its own.

use std::time::Duration;

use serde_json::{Value, json};

use crate::bench::{Bench, Call, HOOK, call};
use crate::graph::{self, words};
use crate::report;

/// The hooks that an agent waits for.
pub const ANSWERING: [&str; 3] = ["session-start", "prompt-context", "post-tool"];

pub fn measure(bench: &Bench, nodes: usize) {
    report::heading("Hooks", graph::column(nodes));
    let hook = |line: &str, run| nth(bench, line, run, nodes);
    for line in ANSWERING.into_iter().chain(["pre-compact"]) {
        bench.row(&format!("`{line}`"), |run| hook(line, run));
    }
    // Once a drain waits for a session to go quiet, further ends start none.
    let end = |run| hook("distill --debounce 3600", run);
    bench.settle();
    bench.time(&end(0));
    while !spor_engine::Home::at(&bench.home).has_waiting_drain() {
        std::thread::sleep(Duration::from_millis(50));
    }
    bench.row("`distill --debounce`", end);

    let peaks = (100..130).filter_map(|run| bench.time_and_memory(&hook(ANSWERING[run % 3], run)).1);
    if let Some(peak) = peaks.max() {
        report::figure("Most memory held", report::megabytes(peak));
    }
    bench.settle();
}

pub fn nth(bench: &Bench, line: &str, run: usize, nodes: usize) -> Call {
    call(HOOK, line, payload(bench, line, run, nodes))
}

pub fn payload(bench: &Bench, line: &str, run: usize, nodes: usize) -> Value {
    let mut payload = match line {
        "session-start" => json!({"source": "startup"}),
        "prompt-context" => json!({"prompt": format!("Look into {}", words(graph::some_decision(run, nodes), 20))}),
        "post-tool" => json!({"tool_name": "Edit", "tool_input": {"file_path": format!("src/part{run}.rs")}}),
        _ => json!({"transcript_path": "missing.jsonl"}),
    };
    payload["session_id"] = json!(format!("{line} {run}"));
    payload["cwd"] = json!(bench.repo);
    payload
}
