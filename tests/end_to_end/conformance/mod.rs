//! The cases recorded from the JavaScript Spor. They are matched by meaning, since our wording is our own.

mod compile;
mod queue;

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::Value;
use spor_projections::node::Node;

use crate::harness::{Outcome, SPOR, World, test_data};

struct Case {
    id: String,
    input: Value,
    nodes: PathBuf,
    expected: String,
}

/// The cases of one kind, of which there must be `count`.
fn cases(kind: &str, count: usize) -> Vec<Case> {
    let root = test_data().join("conformance");
    let read = |path: PathBuf| std::fs::read_to_string(path).unwrap();
    let files = std::fs::read_dir(root.join("cases")).unwrap().map(|entry| entry.unwrap().path()).sorted();
    let all = files.map(|file| serde_json::from_str::<Value>(&read(file)).unwrap()).collect_vec();
    let of_kind = all.iter().filter(|case| case["kind"] == kind).map(|case| Case {
        id: text(&case["id"]),
        input: case["input"].clone(),
        nodes: root.join("corpora").join(text(&case["corpus"])).join("nodes"),
        expected: read(root.join("expected").join(text(&case["expected"]))),
    });
    let of_kind = of_kind.collect_vec();
    assert_eq!((all.len(), of_kind.len()), (35, count));
    of_kind
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Case {
    /// Runs a command on the case's nodes, with a flag for each of these inputs that the case has.
    fn run(&self, world: &World, command: &str, flags: &[(&str, &str)]) -> Outcome {
        let given = flags.iter().filter_map(|(key, flag)| Some([(*flag).to_owned(), text(self.input.get(key)?)]));
        let words = given.flatten().chain(["--nodes".to_owned(), self.nodes.display().to_string()]).collect_vec();
        world.run(SPOR, &format!("{command} {}", shlex::try_join(words.iter().map(String::as_str)).unwrap()), "")
    }

    fn expected_json(&self) -> Value {
        serde_json::from_str(&self.expected).unwrap()
    }
}

/// The kind of each finding, by words that its message has in either implementation.
const FINDINGS: &[(&str, &[&str])] = &[
    ("no frontmatter", &["no frontmatter"]),
    ("no title", &["missing title"]),
    ("no summary", &["missing summary"]),
    ("no date", &["missing date"]),
    ("wrong id", &["!= filename"]),
    ("duplicate", &["duplicate id"]),
    ("no target", &["without target"]),
    ("bad version", &["schema_version"]),
    ("no payload", &["payload"]),
    ("unknown type", &["unknown type"]),
    ("unknown edge", &["unknown edge type"]),
    ("dangling", &["dangling edge"]),
    ("stale override", &["newer seed", "newer built-in"]),
];

fn findings(messages: &Value) -> Vec<(&str, &str)> {
    let messages = messages.as_array().unwrap().iter().map(|message| message.as_str().unwrap());
    let classified = messages.map(|message| {
        let (file, rest) = message.split_once(": ").unwrap();
        let kind = FINDINGS.iter().find(|(_, signs)| signs.iter().any(|sign| rest.contains(sign)));
        (file, kind.map_or(rest, |(kind, _)| kind))
    });
    classified.sorted().collect()
}

#[test]
#[ignore = "needs the conformance data in SPOR_TEST_DATA"]
fn validate_finds_the_recorded_faults() {
    let world = World::new();
    for case in cases("validate", 3) {
        let outcome = case.run(&world, "validate --json", &[]);
        let (ours, expected): (Value, _) = (serde_json::from_str(&outcome.stdout).unwrap(), case.expected_json());
        for severity in ["errors", "warnings"] {
            assert_eq!(findings(&ours[severity]), findings(&expected[severity]), "{}", case.id);
        }
        assert_eq!((&ours["count"], &ours["byType"]), (&expected["count"], &expected["byType"]), "{}", case.id);
        assert_eq!(outcome.code, Some(i32::from(!findings(&expected["errors"]).is_empty())), "{}", case.id);
    }
}

#[test]
#[ignore = "needs the conformance data in SPOR_TEST_DATA"]
fn a_skeleton_has_the_recorded_version_dates_and_edges() {
    for case in cases("skeleton", 1) {
        let world = World::new().with("SPOR_NOW", text(&case.input["compiledAt"]));
        // The version follows from the one before, which the corpus lacks.
        for file in std::fs::read_dir(&case.nodes).unwrap().map(Result::unwrap) {
            world.write(world.home.join("nodes").join(file.file_name()), std::fs::read(file.path()).unwrap());
        }
        let (id, previous) =
            (format!("brief-{}", text(&case.input["rootId"])), case.input["version"].as_u64().unwrap() - 1);
        world.write_node(&id, "briefing", "The version before", &format!("version: {previous}"));
        let case = Case { nodes: world.home.join("nodes"), ..case };
        let ours = case.run(&world, "compile --skeleton", &[("rootId", "--root")]).ok();
        let meaning = |file: &str| {
            let node = Node::parse(file).unwrap();
            let fields = ["id", "type", "version", "date", "compiled_at"].map(|key| node.text(key).map(str::to_owned));
            (fields, node.edges.iter().map(|edge| format!("{} {}", edge.kind, edge.to)).sorted().collect_vec())
        };
        assert_eq!(meaning(&ours), meaning(&case.expected));
    }
}
