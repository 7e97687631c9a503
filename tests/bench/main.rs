//! Speed, as ratios to starting `true` within one run: `cargo bench -- [part…] [nodes…]`.
//!
//! Figures show on stderr as they come. At the end stdout gets the tables of `docs/performance.md`.

mod baselines;
mod bench;
mod commands;
mod graph;
mod history;
mod hooks;
mod load;
mod mcp;
mod pages;
mod report;
mod routes;
mod spar;
mod store;
mod team;

use itertools::Itertools;

use crate::bench::Bench;

const SIZES: [usize; 3] = [100, 10_000, 100_000];

type OnAGraph = fn(&Bench, usize);

/// For each size these take turns on one home, which has that many nodes.
const ON_A_GRAPH: &[(&str, OnAGraph)] = &[
    ("store", store::measure),
    ("hooks", hooks::measure),
    ("commands", commands::measure),
    ("mcp", mcp::measure),
    ("pages", pages::measure),
    ("load", load::measure),
    ("baselines", baselines::measure),
    ("team", team::measure),
];

/// These make their own data.
const ALONE: &[(&str, fn())] = &[("history", history::measure), ("spar", spar::measure)];

fn main() {
    let arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let (mut sizes, named): (Vec<usize>, Vec<String>) =
        arguments.map(|argument| argument.parse::<usize>().map_err(|_| argument)).partition_result();
    if sizes.is_empty() {
        sizes = SIZES.into();
    }
    let parts = ON_A_GRAPH.iter().map(|part| part.0).chain(ALONE.iter().map(|part| part.0)).collect_vec();
    if let Some(unknown) = named.iter().find(|name| !parts.contains(&name.as_str())) {
        eprintln!("there is no part called '{unknown}'; the parts are {}", parts.join(", "));
        std::process::exit(1);
    }
    let wanted = |part: &str| named.is_empty() || named.iter().any(|name| name == part);

    let on_a_graph = ON_A_GRAPH.iter().filter(|(part, _)| wanted(part)).collect_vec();
    for nodes in sizes.into_iter().filter(|_| !on_a_graph.is_empty()) {
        let bench = store::with_graph(nodes);
        on_a_graph.iter().for_each(|(_, measure)| measure(&bench, nodes));
    }
    ALONE.iter().filter(|(part, _)| wanted(part)).for_each(|(_, measure)| measure());
    report::print();
}
