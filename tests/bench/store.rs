//! Making the store from files and from the journal, and the room that it takes.

use std::path::Path;

use crate::bench::{Bench, spor};
use crate::{graph, report};

/// A home of so many nodes, committed to git and taken in.
pub fn with_graph(nodes: usize) -> Bench {
    let bench = Bench::new();
    graph::write(&bench.home.join("nodes"), nodes);
    bench.commit_all(&bench.home);
    report::heading("The store", graph::column(nodes));
    bench.once("Taking in the files, once", &spor(&format!("get {}", graph::id(0))));
    bench.settle();
    bench
}

pub fn measure(bench: &Bench, _nodes: usize) {
    report_size(bench, "Size");
    bench.once("`rebuild`", &spor("rebuild"));
    report_size(bench, "Size after a rebuild");
    bench.once("`verify`", &spor("verify"));
}

pub fn report_size(bench: &Bench, name: &str) {
    let [store, text] = ["store", "nodes"].map(|folder| bytes_in(&bench.home.join(folder)));
    let ratio = report::rounded(store as f64 / text as f64);
    report::figure(name, format!("{} ({ratio}× its text)", report::megabytes(store)));
}

/// A file that goes while it is being counted counts as nothing.
pub fn bytes_in(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| bytes_in(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}
