//! Replaying a long journal, and reading one node out of its past.

use std::time::Duration;

use spor_engine::ports::iso;
use spor_journal::{Journal, Store};
use spor_projections::event::{ContextServed, Fact, FilesLost, FilesWritten, NodeChanged, NodeWritten, Via};
use spor_projections::node::Edit;

use crate::bench::{Bench, spor};
use crate::graph::{id, text, words};
use crate::{hooks, report};

const EVENTS_PER_NODE: usize = 10;
const NODES_PER_COMMIT: usize = 2000;

pub fn measure() {
    [100_000, 1_000_000].into_iter().for_each(measure_with);
}

fn measure_with(events: usize) {
    report::heading("A long journal", format!("{} events", report::grouped(events)));
    let (mut bench, nodes) = (Bench::new(), events / EVENTS_PER_NODE);
    // Nothing is committed inside a code repo, so no drain competes with what is timed.
    bench.home = bench.repo.join("graph");
    write_journal(&Store::at(bench.home.join("store")), nodes);
    bench.once("Replay, and write every file", &spor("rebuild"));
    bench.settle();

    bench.row("`prompt-context`", |run| hooks::nth(&bench, "prompt-context", run, nodes));
    bench.row("`log --limit 20`", |_| spor("log --limit 20"));
    bench.row("`history`", |run| spor(&format!("history {}", id(run * 7919 % nodes))));
    let get = |run: usize, flags: &str| {
        let number = run * 7919 % nodes;
        spor(&format!("get {} --at {} {flags}", id(number), iso(time_of(number.midpoint(nodes)))))
    };
    bench.row("`get --at`", |run| get(run, ""));
    bench.row("`get --at --json`", |run| get(run, "--json"));
    bench.row("`add`", |run| spor(&format!("add --type task {}", words(run, 12))));
    bench.settle();
}

fn time_of(number: usize) -> i64 {
    1_600_000_000_000 + number as i64 * 600_000
}

fn write_journal(store: &Store, nodes: usize) {
    let lock = store.lock(Duration::ZERO).unwrap();
    let journal = Journal::open(&lock).unwrap();
    for first in (0..nodes).step_by(NODES_PER_COMMIT) {
        let facts =
            (first..first + NODES_PER_COMMIT).flat_map(|number| facts(number, nodes).map(|fact| (number, fact)));
        let drafts = facts.map(|(number, fact)| fact.draft(time_of(number), "Bench <bench@example.com>", None));
        journal.append(drafts.collect(), journal.snapshot().unwrap().head().unwrap()).unwrap();
    }
    // The marks say that the files are written, and they are not yet.
    let lost = Fact::from(FilesLost {}).draft(time_of(nodes), "", None);
    journal.append(vec![lost], journal.snapshot().unwrap().head().unwrap()).unwrap();
}

/// A new node, three changes to earlier ones, and what goes with them.
fn facts(number: usize, nodes: usize) -> [Fact; EVENTS_PER_NODE] {
    // Most changes are to recent nodes, but they reach back to the first.
    let earlier = |salt: usize| {
        let share = ((number * 3 + salt) as f64 * 0.618_033_988_75).fract();
        id(number + 1 - ((number + 1) as f64).powf(share) as usize)
    };
    let change =
        |salt, edit| NodeChanged { id: earlier(salt), edits: vec![edit], base: None, via: Via::Command }.into();
    let mark = || FilesWritten { except: Vec::new() }.into();
    let served = || ContextServed { session: None, nodes: (0..3).map(earlier).collect() }.into();
    let (file, text) = (format!("{}.md", id(number)), text(number, nodes));
    [
        NodeWritten { id: id(number), file, text, base: None, via: Via::Command, git: None }.into(),
        mark(),
        served(),
        change(0, Edit::set("priority", format!("p{}", 1 + number % 3))),
        mark(),
        change(1, Edit::set("summary", words(number + 3 * nodes, 22))),
        mark(),
        change(2, Edit::set("status", "active")),
        mark(),
        served(),
    ]
}
