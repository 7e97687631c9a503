//! The compile cases: which nodes are chosen, which corrections fire, and what is marked as retired.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;
use spor_projections::node::Node;

use super::{Case, cases, text};
use crate::harness::World;

const FLAGS: &[(&str, &str)] =
    &[("rootId", "--root"), ("query", "--query"), ("project", "--project"), ("minSim", "--min-sim")];

/// Where we choose other nodes than were recorded. Every other case matches exactly.
struct Difference {
    case: &'static str,
    only_recorded: &'static [&'static str],
    only_ours: &'static [&'static str],
}

const DIFFERENCES: &[Difference] = &[
    // More nodes tie at 0.90 than the digest has room for. We break the tie by id and not by the order of
    // the walk, and our shorter lines leave room for all that were recorded and this one too.
    Difference { case: "live-shape-root-digest", only_recorded: &[], only_ours: &["art-n010"] },
    // The walk is the same. Our ranker chooses three other alike nodes of the four,
    // and three other norms of the eight.
    Difference {
        case: "live-shape-root-full",
        only_recorded: &["find-n011", "find-n014", "issue-n029", "norm-n012", "norm-n018", "norm-n019"],
        only_ours: &["dec-n004", "dec-n065", "dec-n105", "norm-n003", "norm-n014", "norm-n015"],
    },
    // The third seed is schema-edge-measures and not task-keyset-pagination, which the walk then reaches a
    // hop later, too weakly to go on to its assignee. The rest are the ranker's four alike nodes.
    Difference {
        case: "meridian-query-digest",
        only_recorded: &["kr-support-tickets", "person-marco", "team-shipments"],
        only_ours: &["feat-scheduled-exports", "feat-webhook-notify", "schema-workspace"],
    },
    // The root has no edges, so all four are chosen by text. We take a key result and another objective
    // where the recording has two schema nodes that only define the words.
    Difference {
        case: "meridian-root-full",
        only_recorded: &["schema-key-result", "schema-objective"],
        only_ours: &["kr-api-latency", "obj-q3-self-serve"],
    },
];

#[test]
#[ignore = "needs the conformance data in SPOR_TEST_DATA"]
fn compile_chooses_the_recorded_nodes() {
    let world = World::new();
    for case in cases("compile", 13) {
        let digest = case.input["digest"] == true;
        let outcome = case.run(&world, if digest { "compile --json --digest" } else { "compile --json" }, FLAGS);
        if case.expected.trim() == "UNKNOWN ROOT" {
            assert!(outcome.refusal().contains(&text(&case.input["rootId"])));
            continue;
        }
        let answer: Value = serde_json::from_str(&outcome.ok()).unwrap();
        let briefing = text(&answer["text"]);
        assert_eq!(briefing.is_empty(), case.expected.is_empty(), "{}", case.id);

        let mut ours: BTreeSet<String> = answer["nodes"].as_array().unwrap().iter().map(text).collect();
        let mut recorded: BTreeSet<String> = entries(&case.expected).map(|(id, _)| id.to_owned()).collect();
        recorded.extend(case.input.get("rootId").map(text));
        recorded.extend(quoted_corrections(&case));
        if case.id.starts_with("norm-scope") {
            [&mut ours, &mut recorded].into_iter().for_each(|ids| ids.retain(|id| id.starts_with("norm-")));
        }
        let known = DIFFERENCES.iter().find(|difference| difference.case == case.id);
        let (only_recorded, only_ours) = known.map(|known| (known.only_recorded, known.only_ours)).unwrap_or_default();
        assert_eq!(recorded.difference(&ours).collect_vec(), only_recorded, "only recorded in {}", case.id);
        assert_eq!(ours.difference(&recorded).collect_vec(), only_ours, "only ours in {}", case.id);

        // The root is left out: we mark it too when it is superseded, where the recording presents it as current.
        let shared = entries(&case.expected).filter(|(id, _)| ours.contains(*id) && case.input["rootId"] != *id);
        for (id, entry) in shared {
            let heading =
                briefing.lines().find(|line| !line.starts_with('>') && line.contains(&format!(" {id} ("))).unwrap();
            assert_eq!(marks(heading), marks(entry), "{id} in {}", case.id);
        }
    }
}

/// Each node of a recorded briefing, with the text up to the next one.
fn entries(recorded: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = recorded.split("\n### ").flat_map(|part| part.split("\n- **")).skip(1);
    parts.filter_map(|entry| entry.split_once(" — ")).filter(|(id, _)| !id.contains(char::is_whitespace))
}

/// A recorded digest quotes a correction's guidance without its id.
fn quoted_corrections(case: &Case) -> Vec<String> {
    let files = std::fs::read_dir(&case.nodes).unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()));
    let corrections = files.map(|file| Node::parse(&file.unwrap()).unwrap()).filter(|node| node.kind() == "correction");
    let quoted = corrections.filter(|node| node.body.lines().all(|line| case.expected.contains(line)));
    quoted.map(|node| node.id().to_owned()).collect()
}

/// The successor and the resolver that a text names.
fn marks(text: &str) -> [Option<&str>; 2] {
    ["SUPERSEDED by ", "RESOLVED by "].map(|mark| text.split_once(mark)?.1.split(['.', ',', ' ', ')']).next())
}
