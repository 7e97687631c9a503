//! A thousand writes, with the drains that they start and a rebuild: what hooks feel of it, and what it leaves on disk.

use crate::bench::{Bench, spor};
use crate::graph::{self, words};
use crate::store::{on_disk, report_size};
use crate::{hooks, report};

const WRITERS: usize = 2;
const WRITES: usize = 1000;
const HOOK_RUNS: usize = 1000;

pub fn measure(bench: &Bench, nodes: usize) {
    report::heading("Under load", graph::column(nodes));
    let git = bench.home.join(".git");
    let (floor, git_before) = (bench.floor(), on_disk(&git));
    let write_from = |first: usize| {
        let add = |run| bench.time(&spor(&format!("add --type task {}", words(run + 5 * nodes, 12))));
        (first..WRITES).step_by(WRITERS).map(add).collect::<Vec<_>>()
    };
    let hook = |run: usize| bench.time(&hooks::nth(bench, hooks::ANSWERING[run % 3], 1000 + run, nodes));

    let (hooks, writes) = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS).map(|first| scope.spawn(move || write_from(first))).collect();
        let rebuild = scope.spawn(|| bench.time(&spor("rebuild")));
        // Past the end of the rebuild, so that the change to its new views is among the moments timed.
        let runs = (0..).take_while(|run| *run < HOOK_RUNS || !rebuild.is_finished());
        let hooks: Vec<f64> = runs.map(hook).collect();
        (hooks, writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect())
    });
    for (name, mut times) in [("Hook", hooks), ("`add`", writes)] {
        times.sort_by(f64::total_cmp);
        report::figure(&format!("{name}, median"), report::timing(times[times.len() / 2], floor));
        report::figure(&format!("{name}, slowest"), report::timing(times[times.len() - 1], floor));
    }

    bench.settle();
    report::figure("Growth of the git repo", report::megabytes(on_disk(&git).saturating_sub(git_before)));
    report_size(bench, "The store on disk");
}
