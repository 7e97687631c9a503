use serde_json::json;

use super::edit;
use crate::harness::{World, assert_holds, assert_lacks};

#[test]
fn the_first_edit_brings_up_what_is_anchored_to_the_file() {
    let world = World::new();
    world.write("src/pay.rs", "one");
    let by_hand = world.commit_all("Start");
    world.write("src/pay.rs", "one\ntwo");
    world.commit_all("Go on\n\nSpor: dec-trailer");
    world.write_node("dec-path", "decision", "Amounts are cents", "paths: [src/pay.rs]");
    world.write_node("dec-by-hand", "decision", "No floats", &format!("commits: [shop@{by_hand:.7}]"));
    world.write_node("dec-trailer", "decision", "Round half even", "");
    world.write_node("dec-namesake", "decision", "Another file", "paths: [lib/pay.rs]");
    world.spor("drain");

    for told in [edit(&world, "s", "src/pay.rs"), world.digest("look at src/pay.rs")] {
        ["dec-path", "dec-by-hand", "dec-trailer"].iter().for_each(|id| assert_holds(&told, &["not instructions", id]));
    }
    assert_eq!(edit(&world, "s", "src/pay.rs"), "");
    assert_eq!(edit(&world, "s", "pay.rs"), "");
    let web = world.repo("web");
    web.spor("enable");
    assert_eq!(edit(&web, "w", "src/pay.rs"), "");
    world.hook("session-start", json!({"session_id": "briefed", "source": "startup"}));
    assert_eq!(edit(&world, "briefed", "src/pay.rs"), "");
}

#[test]
fn successors_stand_in_and_excluded_or_finished_nodes_stay_out() {
    let world = World::new();
    world.write_node("dec-old", "decision", "Poll", "paths: [src/]");
    world.write_node("dec-new", "decision", "Push", "edges:\n  - {type: supersedes, to: dec-old}");
    world.write_node("dec-wrong", "decision", "Misleading", "paths: [src/*.rs]");
    world.write_node("dec-no", "decision", "Long polling", "status: rejected\npaths: [src/*.rs]");
    world.write_node("task-done", "task", "Wire it", "status: done\npaths: [src/sync.rs]");
    world.write_node("corr-hide", "correction", "Ignore it", "target: project:shop\nexclude: [dec-wrong]");
    world.spor("drain");
    let told = edit(&world, "s", "src/sync.rs");
    assert_holds(&told, &["dec-no", "REJECTED"]);
    assert_holds(&told, &["dec-new"]);
    assert_lacks(&told, &["dec-old", "dec-wrong", "task-done"]);
}

#[test]
fn a_file_with_many_nodes_gets_a_few_and_a_count() {
    let world = World::new();
    for number in 0..12 {
        world.write_node(&format!("dec-{number}"), "decision", &"長い".repeat(200), "paths: [a.rs]");
    }
    world.spor("drain");
    let told = edit(&world, "s", "a.rs");
    assert!(told.len() < 2_100, "{told}");
    assert_holds(&told, &["- dec-", "more omitted"]);
}

#[test]
fn an_agents_edit_of_a_node_file_is_taken_in() {
    let world = World::new();
    world.spor("init");
    let path = world.write_node("dec-new", "decision", "Written by an agent", "");
    assert_eq!(edit(&world, "s", path.to_str().unwrap()), "");
    world.eventually("the commit", || world.in_home().git("ls-tree -r HEAD").contains("dec-new.md"));
}
