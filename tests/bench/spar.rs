//! spar's hooks and commands, with a long gap log.

use serde_json::{Value, json};

use crate::bench::{Bench, call};
use crate::graph::words;
use crate::report;

const SPAR: &str = env!("CARGO_BIN_EXE_spar");

pub fn measure() {
    [100, 10_000].into_iter().for_each(measure_with);
}

fn measure_with(gaps: usize) {
    report::heading("spar", format!("{} gaps", report::grouped(gaps)));
    let bench = Bench::new();
    let spar = |line: &str| call(SPAR, line, "");
    bench.time(&spar("setup --project ."));
    let gap = |n: usize| {
        let (concept, ts) = (format!("concept {}", n % 300), format!("2026-{:02}-10T12:00:00Z", 1 + n % 12));
        json!({"ts": ts, "concept": concept, "your_model": words(n, 15), "reality": words(n + 1, 25), "box": 1 + n % 5})
            .to_string()
            + "\n"
    };
    std::fs::write(bench.path(".spar/gaps.jsonl"), (0..gaps).map(gap).collect::<String>()).unwrap();
    bench.once("Taking in `gaps.jsonl`, once", &spar("stats"));
    let stats = bench.output(&spar("stats --json"));
    assert_eq!(serde_json::from_str::<Value>(&stats).unwrap()["totals"]["gaps"], gaps);

    let hook = |name: &str, session: &str, mut payload: Value| {
        (payload["session_id"], payload["cwd"]) = (json!(session), json!(bench.repo));
        call(SPAR, &format!("hook {name}"), payload)
    };
    let write = |run: usize| json!({"tool_name": "Write", "tool_input": {"file_path": bench.repo.join(format!("src/{run}.rs")), "content": words(run, 300)}});
    let shell = |command: String| json!({"tool_name": "Bash", "tool_input": {"command": command}});
    bench.time(&spar("predict --session open --q1 a --q2 b --q3 c"));
    bench.row("`gate`, denying", |run| hook("gate", &format!("new-{run}"), write(run)));
    bench.row("`gate`, allowing", |run| hook("gate", "open", write(run)));
    bench.row("`gate`, a shell read", |run| hook("gate", "open", shell(format!("cargo test t{run} 2>&1 | tail -20"))));
    bench.row("`gate`, a shell write", |run| {
        hook("gate", "open", shell(format!("cd src && cat > \"{run}.rs\" <<'EOF'\n{}\nEOF", words(run, 300))))
    });
    bench.row("`skeleton`", |run| hook("skeleton", "open", write(run)));
    bench.row("`boundary`", |run| hook("boundary", "open", json!({"prompt": words(run, 20)})));
    bench.row("`handover`", |_| hook("handover", "open", json!({})));
    bench.row("`due`", |run| hook("due", &format!("new-{run}"), json!({"source": "startup"})));
    bench.row("`suggest-level`", |run| spar(&format!("suggest-level --session new-{run} --concept 'concept {run}'")));
    bench.row("`stats`", |_| spar("stats"));
}
