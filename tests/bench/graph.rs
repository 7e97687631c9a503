//! A made-up graph of any size. Its words follow Zipf's law, as real prose does.

use std::path::Path;

const KINDS: [(&str, &str, &str); 10] = [
    ("decision", "dec", "active"),
    ("decision", "dec", "active"),
    ("decision", "dec", "active"),
    ("decision", "dec", "rejected"),
    ("artifact", "art", "merged"),
    ("artifact", "art", "active"),
    ("issue", "issue", "resolved"),
    ("task", "task", "done"),
    ("task", "task", "done"),
    ("task", "task", "open"),
];

pub fn id(number: usize) -> String {
    format!("{}-n{number}", KINDS[number % KINDS.len()].1)
}

/// The heading of the figures for a graph of this size.
pub fn column(nodes: usize) -> String {
    format!("{} nodes", crate::report::grouped(nodes))
}

/// The number of one of `orbit`'s active decisions, far from that of the run before.
pub fn some_decision(run: usize, nodes: usize) -> usize {
    run * 7919 % (nodes / 20).max(1) * 20
}

pub fn some_open_task(run: usize, nodes: usize) -> usize {
    some_decision(run, nodes) + 9
}

/// The file of a task that is not in the graph.
pub fn new_task(id: &str, seed: usize) -> String {
    let (title, summary) = (words(seed, 7), words(seed, 22));
    format!("---\nid: {id}\ntype: task\nrepo: orbit\ntitle: {title}\nsummary: {summary}\ndate: 2026-06-01\n---\n")
}

/// The same `count` words for the same seed.
pub fn words(seed: usize, count: usize) -> String {
    let mut state = (seed as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
    let word = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let rank = 50_000f64.powf((state >> 40) as f64 / (1 << 24) as f64) as usize;
        let syllable = |n: usize| [b"bdfgklmnprstvz"[n % 14] as char, b"aiou"[n / 14 % 4] as char];
        [rank, rank / 56, rank / 3136].into_iter().flat_map(syllable).collect::<String>()
    };
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

/// Half of the nodes belong to `orbit`.
pub fn write(folder: &Path, nodes: usize) {
    std::fs::create_dir_all(folder).unwrap();
    for number in 0..nodes {
        std::fs::write(folder.join(format!("{}.md", id(number))), text(number, nodes)).unwrap();
    }
}

/// The file of one node in a graph of `nodes`.
pub fn text(number: usize, nodes: usize) -> String {
    let (kind, _, status) = KINDS[number % KINDS.len()];
    let repo =
        if (number / KINDS.len()).is_multiple_of(2) { "orbit".to_owned() } else { format!("service-{}", number % 7) };
    let edges = [("relates-to", number * 9 / 10), ("derived-from", number.saturating_sub(37))];
    let edges: String = edges.iter().map(|(kind, to)| format!("  - {{type: {kind}, to: {}}}\n", id(*to))).collect();
    format!(
        "---\nid: {}\ntype: {kind}\nrepo: {repo}\ntitle: {}\nsummary: {}\nstatus: {status}\ndate: 2026-{:02}-{:02}\n\
             paths: [src/part{}.rs]\nedges:\n{edges}---\n\n{}\n",
        id(number),
        words(number, 7),
        words(number + nodes, 22),
        1 + number % 12,
        1 + number % 28,
        number / 4,
        words(number + 2 * nodes, 130)
    )
}
