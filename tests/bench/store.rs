//! Making the store from files and from the journal, and the room that it takes.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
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
    report_size(bench, "On disk");
    let length = sum_in(&bench.home.join("store"), Metadata::len);
    report::figure("Length of its sparse files", report::megabytes(length));
    bench.once("`rebuild`", &spor("rebuild"));
    report_size(bench, "On disk after a rebuild");
    bench.once("`verify`", &spor("verify"));
}

pub fn report_size(bench: &Bench, name: &str) {
    let (store, text) = (on_disk(&bench.home.join("store")), sum_in(&bench.home.join("nodes"), Metadata::len));
    let ratio = report::rounded(store as f64 / text as f64);
    report::figure(name, format!("{} ({ratio}× its text)", report::megabytes(store)));
}

/// As `du` counts.
pub fn on_disk(path: &Path) -> u64 {
    sum_in(path, |file| file.blocks() * 512)
}

/// A file that goes while it is being counted counts as nothing.
fn sum_in(path: &Path, size: fn(&Metadata) -> u64) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| sum_in(&entry.path(), size)).sum(),
        Err(_) => path.metadata().map_or(0, |file| size(&file)),
    }
}
