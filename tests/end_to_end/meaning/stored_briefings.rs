//! `brief --save`, and what a session is served afterwards.

use serde_json::json;

use super::edges;
use crate::harness::{World, assert_holds, assert_lacks};

fn world() -> World {
    let world = World::new();
    world.write_node("dec-cents", "decision", "Prices in cents", "");
    world.write_node("dec-queue", "decision", "Mail goes by queue", "");
    world.write_task("task-tax", "");
    world
}

#[test]
fn each_save_is_a_new_version_and_the_old_one_goes_to_history() {
    let world = world();
    world.spor("correct project:shop 'Round half up'");
    assert_eq!(world.json("brief --save"), json!({"id": "brief-shop", "version": 1, "sources": 4}));
    let first = world.node_file("brief-shop");
    assert_holds(&first, &["type: briefing", "shaped-by, to: corr-project-shop-1", "derived-from, to: dec-cents"]);
    assert_eq!(world.json("brief --save")["version"], 2);
    assert_eq!(std::fs::read_to_string(world.home.join("history/brief-shop.v1.md")).unwrap(), first);
    assert_lacks(&world.node_file("brief-shop"), &["Stored briefing"]);
    world.spor("drain");
    assert_holds(&world.in_home().git("ls-files"), &["history/brief-shop.v1.md"]);
    world.spor("verify");
}

#[test]
fn only_a_repo_or_a_node_with_something_to_say_is_saved() {
    assert_holds(&World::new().refused("brief --save"), &["nothing to brief on"]);
    assert_holds(&world().refused("brief prices in cents --save"), &["node id"]);
}

#[test]
fn a_session_gets_the_stored_briefing_and_nothing_twice() {
    let world = world();
    world.spor("correct project:shop 'Round half up'");
    world.spor("brief --save");
    let start = world.briefing();
    assert_holds(&start, &["Stored briefing brief-shop", "version 1"]);
    assert_lacks(&start, &["Out of date"]);
    assert_eq!(["Prices in cents", "Round half up"].map(|text| start.matches(text).count()), [1, 1]);
    world.spor("correct project:shop 'Forget the mail' --exclude dec-queue");
    assert_lacks(&world.briefing(), &["Mail goes by queue"]);
}

#[test]
fn it_says_which_sources_changed_and_drops_their_old_lines() {
    let world = world();
    world.write_node("dec-gone", "decision", "Soon removed", "");
    world.write_node("dec-same", "decision", "Never touched", "");
    world.spor("brief --save");
    world.spor("supersede dec-cents 'Prices as decimals'");
    world.spor("resolve task-tax 'Tax is in'");
    world.write_node("dec-queue", "decision", "Mail goes directly", "");
    world.spor("rm dec-gone");
    let start = world.briefing();
    assert_holds(&start, &["Out of date: 4 sources"]);
    for news in
        ["dec-cents (superseded)", "task-tax (resolved)", "dec-queue (edited)", "dec-gone (removed)", "Never touched"]
    {
        assert_holds(&start, &[news]);
    }
    assert_lacks(&start, &["Prices in cents", "Mail goes by queue", "Soon removed"]);
    world.spor("brief --save");
    assert_lacks(&world.briefing(), &["Out of date"]);
}

#[test]
fn a_briefing_written_by_hand_is_current_in_a_fresh_clone_and_after_its_correction_is_applied() {
    let world = world();
    world.write_node("dec-newer", "decision", "Prices as decimals", &edges(&["supersedes dec-cents"]));
    world.write_node("corr-a", "correction", "Mind the tax", "target: task-tax");
    let sources = edges(&["derived-from dec-cents", "derived-from dec-newer", "shaped-by corr-a"]);
    world.write_node("brief-shop", "briefing", "In an agent's own words", &format!("version: 4\n{sources}"));
    world.spor("set-status corr-a applied");
    let start = world.briefing();
    assert_holds(&start, &["version 4", "> In an agent's own words"]);
    assert_lacks(&start, &["Out of date"]);
}
