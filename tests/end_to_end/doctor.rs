//! `doctor` names each problem with its cure.

use crate::harness::{HOOK, World, assert_holds};
use crate::model::DECISION;

#[test]
fn a_healthy_home_has_no_problems_even_where_spor_is_off() {
    let world = World::new().with_model("NOTHING");
    world.spor("add --type norm Tabs");
    world.end_session("one", &[DECISION]);
    let elsewhere = world.repo("other");
    let report = world.run(HOOK, &format!("doctor --cwd {}", elsewhere.cwd.display()), "").ok();
    assert_holds(
        &report,
        &[
            "local",
            "spor enable",
            "chain holds",
            "current",
            "1 node",
            "100% of 1 call",
            "nudge:",
            "idle",
            "1 of 200 calls",
            "No problems",
        ],
    );
}

#[test]
fn each_problem_comes_with_its_cure() {
    let world = World::new().with_model("Usage limit reached");
    world.end_session("one", &[DECISION]);
    world.write(world.node_path("notes"), "no header");
    world.write(".spor.json", r#"{"enabeld": true}"#);
    let report = world.with("SPOR_DAILY_CALLS", "1").spor("doctor");
    assert_holds(
        &report,
        &[
            "recent error",
            "enabeld",
            "notes.md",
            "cure: mend",
            "session one failed",
            "Usage limit",
            "cure:",
            "every distill call",
            "cap",
        ],
    );
}

#[test]
fn events_from_a_later_release_are_kept_and_counted() {
    let world = World::new();
    world.spor("add First");
    let draft = spor_journal::Draft {
        stream: "graph".into(),
        time: 0,
        actor: String::new(),
        kind: "node.merged".into(),
        version: 1,
        cause: None,
        body: vec![1],
    };
    spor_journal::Store::at(world.home.join("store")).inbox().post(&[draft]).unwrap();
    assert_holds(&world.spor("doctor"), &["1 event from a later release", "upgrade"]);
    assert_eq!(world.events("--kind node.merged").len(), 1);
    world.spor("verify");
}
