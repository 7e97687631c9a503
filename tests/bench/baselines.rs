//! The same prompts put to other programs: the `sqlite3` shell if it is installed, and the reference if it is named.

use itertools::Itertools;

use crate::bench::{Bench, call};
use crate::graph::{self, id, words};
use crate::{hooks, report};

/// The command that runs the reference's `spor`, such as `node /opt/spor/bin/spor.js`.
const REFERENCE: &str = "SPOR_BENCH_REFERENCE";

pub fn measure(bench: &Bench, nodes: usize) {
    report::heading("Baselines", graph::column(nodes));
    report::figure("`true`", format!("{:.2} ms", bench.floor()));
    if which::which("sqlite3").is_ok() {
        keyword_search(bench, nodes);
    }
    if let Ok(command) = std::env::var(REFERENCE) {
        reference(bench, nodes, &command);
    }
}

fn keyword_search(bench: &Bench, nodes: usize) {
    let index = format!(
        "create virtual table node using fts5(file unindexed, text, tokenize='porter unicode61');
         insert into node select name, cast(data as text) from fsdir('{}') where name like '%.md';
         insert into node(node) values ('optimize');",
        bench.home.join("nodes").display()
    );
    bench.time(&call("sqlite3", "../keywords.db", index));
    bench.row("`sqlite3`, a bare FTS5 search", |run| {
        let any = words(graph::some_decision(run, nodes), 20).split(' ').unique().join(" OR ");
        let query = format!("select file, text from node where node match '{any}' order by rank limit 5;");
        call("sqlite3", "-readonly ../keywords.db", query)
    });
}

fn reference(bench: &Bench, nodes: usize, command: &str) {
    // Its hook is the program beside it.
    let (before, after) = command.rsplit_once("spor").unwrap_or_else(|| panic!("{REFERENCE} must name its `spor`"));
    let started = |command: &str, line: &str, stdin: String| {
        let (_, words, stdin) = call("", &format!("{command} {line}"), stdin);
        (words[0].clone(), words[1..].to_vec(), stdin)
    };
    for line in ["session-start", "prompt-context"] {
        let payload = |run| hooks::payload(bench, line, run, nodes).to_string();
        let hook = |run| started(&format!("{before}spor-hook{after}"), line, payload(run));
        bench.row(&format!("The reference's `{line}`"), hook);
    }
    let get = |run| started(command, &format!("get {}", id(graph::some_decision(run, nodes))), String::new());
    bench.row("The reference's `get`", get);
}
