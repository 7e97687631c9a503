//! Every command that works on a local graph and then ends.

use crate::bench::{Bench, SPOR, call, spor};
use crate::graph::{self, id, words};
use crate::report;

const ABOUT_THE_SETUP: &[&str] = &[
    "version",
    "completions bash",
    "status",
    "config list",
    "enable",
    "trust",
    "repos list",
    "person list",
    "install claude --print",
    "agents-md --print",
    "backfill --print",
    "doctor",
];

const READING: &[&str] = &[
    "get DECISION",
    "history DECISION",
    "why DECISION",
    "show EVENT",
    "log --limit 20",
    "changes",
    "cost",
    "review",
    "schema",
    "search WORDS",
    "brief",
    "brief DECISION",
    "compile --query 'WORDS'",
    "query --type issue --ids",
    "next",
    "program TASK",
    "analytics",
    "blame HEAD",
    "check",
    "dispatch --node TASK --host claude --print",
    "validate",
    "export",
    "forget DECISION --dry-run",
    "drain",
];

/// Each with the command that makes it possible, which is not timed.
const WRITING: &[(&str, &str)] = &[
    ("claim TASK", ""),
    ("renew TASK", "claim TASK"),
    ("extend TASK 2h", "claim TASK"),
    ("release TASK", "claim TASK"),
    ("add --type task WORDS", ""),
    ("ask WORDS", ""),
    ("put-node", ""),
    ("edit DECISION --summary 'WORDS'", ""),
    ("edge NEW mentions DECISION", ADD_NEW),
    ("set-status NEW active", ADD_NEW),
    ("priority NEW p1", ADD_NEW),
    ("ready NEW", ADD_NEW),
    ("correct NEW WORDS", ADD_NEW),
    ("supersede NEW WORDS", ADD_NEW),
    ("resolve NEW WORDS", ADD_NEW),
    ("rm NEW", ADD_NEW),
    ("undo", ADD_NEW),
];
const ADD_NEW: &str = "add --id NEW WORDS";

pub fn measure(bench: &Bench, nodes: usize) {
    let last_event = bench.output(&spor("log --limit 1 --json"));
    let last_event: serde_json::Value = serde_json::from_str(&last_event).unwrap();
    // A word in capitals stands for something that differs from run to run.
    let filled = |line: &str, row: usize, run: usize| {
        let (decision, new) = (graph::some_decision(run, nodes), format!("task-new-{row}-{run}"));
        let line = line
            .replace("DECISION", &id(decision))
            .replace("TASK", &id(graph::some_open_task(run, nodes)))
            .replace("NEW", &new)
            .replace("WORDS", &words(decision + row * nodes, 12))
            .replace("EVENT", last_event["id"].as_str().unwrap());
        call(SPOR, &line, graph::new_task(&new, run))
    };

    for (table, lines) in [("Commands about the setup", ABOUT_THE_SETUP), ("Commands that read", READING)] {
        report::heading(table, graph::column(nodes));
        lines.iter().for_each(|line| bench.row(&format!("`{line}`"), |run| filled(line, 0, run)));
    }
    report::heading("Commands that write", graph::column(nodes));
    for (row, (line, first)) in WRITING.iter().enumerate() {
        bench.row_of(&format!("`{line}`"), |run| {
            if !first.is_empty() {
                bench.time(&filled(first, row, run));
            }
            bench.time(&filled(line, row, run))
        });
    }
    bench.settle();
}
