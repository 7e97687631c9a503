//! Three clones that edit and sync in any order end with the same graph, and lose no edit.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{converge, pair};
use crate::harness::World;

const NODES: [&str; 3] = ["task-a", "task-b", "task-new"];

#[derive(Clone, Debug)]
enum Step {
    Sync,
    /// A node that is not there is made instead.
    Change(usize, Change),
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Field(&'static str),
    Item,
    Edge,
    Line,
    Remove,
}

fn any_step() -> impl Strategy<Value = (usize, Step)> {
    use Change::*;
    let change = prop::sample::select(vec![Field("owner"), Field("owner"), Field("area"), Item, Edge, Line, Remove]);
    let step = prop_oneof![1 => Just(Step::Sync), 2 => (0..NODES.len(), change).prop_map(|(node, change)| Step::Change(node, change))];
    (0..3usize, step)
}

/// Edits the file as a person would, leaving `mark` in it.
fn change(world: &World, id: &str, change: Change, mark: &str) {
    let Ok(text) = std::fs::read_to_string(world.node_path(id)) else {
        world.write_node(id, "task", mark, "");
        return;
    };
    let (header, body) = text.split_once("\n---\n").unwrap();
    let mut lines: Vec<String> = header.lines().map(str::to_owned).collect();
    let mut take = |key: &str| lines.extract_if(.., |line| line.starts_with(key)).next();
    let (line, body) = match change {
        Change::Remove => return std::fs::remove_file(world.node_path(id)).unwrap(),
        Change::Field(key) => ((take(key), format!("{key}: {mark}")).1, body.to_owned()),
        Change::Item => (
            take("paths").map_or(format!("paths: [{mark}]"), |list| list.replace(']', &format!(", {mark}]"))),
            body.to_owned(),
        ),
        Change::Edge => (format!("edges:\n  - {{type: relates-to, to: {mark}}}"), body.to_owned()),
        Change::Line => (String::new(), format!("{body}\n{mark}\n")),
    };
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    world.write(world.node_path(id), format!("{}\n---\n{body}", lines.join("\n")));
}

proptest! {
    #![proptest_config(Config { cases: 4, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn three_clones_converge_and_lose_no_edit(steps in prop::collection::vec(any_step(), 20..32)) {
        let (one, two) = pair();
        let three = one.with_home("three");
        three.spor("sync ../remote.git");
        let people = [&one, &two, &three];
        // A mark may go only if someone who could see it wrote over it or removed its node.
        let mut marks = BTreeMap::new();
        for (number, (who, step)) in steps.into_iter().enumerate() {
            let Step::Change(node, how) = step else {
                people[who].spor("sync");
                continue;
            };
            let (id, mark) = (NODES[node], format!("mark{number:02}"));
            let read = || std::fs::read_to_string(people[who].node_path(id)).unwrap_or_default();
            let before = read();
            change(people[who], id, how, &mark);
            let after = read();
            marks.insert(mark.clone(), after.contains(&mark));
            marks.iter_mut().for_each(|(mark, due)| *due &= after.contains(mark) || !before.contains(mark));
        }
        converge(&people);
        let everything: String = one.node_files().into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect();
        prop_assert!(!everything.contains("<<<<<<<"));
        for (mark, _) in marks.iter().filter(|(_, due)| **due) {
            prop_assert!(everything.contains(mark), "{mark} is lost:\n{everything}");
        }
        prop_assert!(people.iter().all(|person| person.spor("query --ids") == one.spor("query --ids")));
    }
}
