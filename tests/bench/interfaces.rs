//! Every hook, and the everyday commands.

use serde_json::{Value, json};

use crate::bench::{Bench, HOOK, SPOR, call};
use crate::graph::{self, id, words};

pub fn measure(nodes: usize) {
    println!("{nodes} nodes");
    let bench = Bench::new();
    graph::write(&bench.home.join("nodes"), nodes);
    let spor = |line: &str| call(SPOR, line, "");
    bench.once("take in the files", &spor("query --id-prefix none"));
    bench.time(&spor("drain"));
    bench.once("replay the journal", &spor("rebuild"));

    let some_decision = |run: usize| run * 7919 % (nodes / 20).max(1) * 20;
    let hook = |line: &str, run: usize, mut payload: Value| {
        payload["session_id"] = json!(format!("{line} {run}"));
        payload["cwd"] = json!(bench.repo);
        call(HOOK, line, payload)
    };
    let row = |name: &str, nth: &dyn Fn(usize) -> crate::bench::Call| {
        bench.row(name, nth);
        bench.time(&spor("drain"));
    };
    row("session-start", &|run| hook("session-start", run, json!({"source": "startup"})));
    row("prompt-context", &|run| {
        hook("prompt-context", run, json!({"prompt": format!("Look into {}", words(some_decision(run), 20))}))
    });
    row("post-tool", &|run| {
        hook("post-tool", run, json!({"tool_name": "Edit", "tool_input": {"file_path": format!("src/part{run}.rs")}}))
    });
    // Once a drain waits for a session to go quiet, further ends start none.
    let end = |run| hook("distill --debounce 600", run, json!({"transcript_path": "missing.jsonl"}));
    bench.time(&end(0));
    while !spor_engine::Home::at(&bench.home).has_waiting_drain() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    row("distill --debounce", &end);
    row("get", &|run| spor(&format!("get {}", id(some_decision(run)))));
    row("search", &|run| spor(&format!("search {}", words(some_decision(run), 5))));
    row("brief <id>", &|run| spor(&format!("brief {}", id(some_decision(run)))));
    row("next", &|_| spor("next"));
    row("add", &|run| spor(&format!("add --type task {}", words(run, 12))));
}
