//! What keeps a large graph quick must not change what it answers.

use std::time::Duration;

use spor_journal::{Journal, Snapshot, Store};
use spor_projections::event::{Fact, NodeWritten, Via};
use spor_projections::{Tables, Views, ViewsWriter, views_path};

use crate::harness::{World, assert_holds, assert_lacks};

/// More than the fold takes in one round.
const MANY: usize = 4_200;

fn store(world: &World) -> Store {
    Store::at(world.home.join("store"))
}

#[test]
fn a_graph_replayed_in_rounds_equals_one_folded_at_once() {
    let world = World::new();
    for number in 0..MANY {
        let kind = ["blocks", "supersedes", "resolves", "mentions"][number % 4];
        let edge = format!("edges:\n  - {{type: {kind}, to: task-{}}}", (number * 31 + 7) % MANY);
        world.write_node(&format!("task-{number}"), "task", &format!("Part {number}"), &edge);
    }
    // A repo of code, so that no drain commits the files.
    let world = world.with("SPOR_HOME", world.cwd.join("graph"));
    std::fs::rename(world.root.join("graph"), &world.home).unwrap();
    world.spor("get task-0");
    world.spor("rebuild");

    let views = Views::open(&store(&world), Duration::ZERO).unwrap().unwrap();
    let log = Snapshot::open(&store(&world), Duration::ZERO).unwrap().unwrap();
    let mut at_once = Tables::in_memory();
    at_once.fold(&log.after(0).unwrap().map(Result::unwrap).collect::<Vec<_>>()).unwrap();
    assert_eq!(views.differences(&at_once).unwrap(), [""; 0]);

    world.write_node("task-4100", "task", "Herd the zebras", "");
    assert_holds(&world.spor("search zebras"), &["task-4100"]);
}

#[test]
fn a_folder_that_was_all_clear_is_still_watched() {
    let world = World::new();
    world.write_node("dec-a", "decision", "Use apples", "");
    world.write_node("dec-b", "decision", "Use pears", "");
    world.write(world.node_path("dec-c"), "no header");
    for _ in 0..2 {
        world.spor("drain");
    }
    assert_holds(&world.run(crate::harness::SPOR, "query --ids", "").stderr, &["dec-c.md"]);

    world.write_node("dec-a", "decision", "Use lemons", "");
    assert_holds(&world.spor("search lemons"), &["dec-a"]);
    world.spor("drain");
    std::fs::remove_file(world.node_path("dec-b")).unwrap();
    assert_lacks(&world.spor("query --ids"), &["dec-b"]);
}

#[test]
fn a_rebuild_takes_in_an_edit_and_leaves_nothing_behind() {
    let world = World::new();
    world.spor("add --id dec-a --type decision Use apples");
    world.write_node("dec-a", "decision", "Use lemons", "");
    world.spor("rebuild");
    assert_eq!(world.events("--node dec-a").len(), 2);
    assert!(!world.home.join("store/rebuilding.redb").exists());
    world.spor("verify");
}

#[test]
fn views_made_aside_do_not_outlive_a_forget() {
    let world = World::new();
    world.spor("add --id dec-leak --type decision The password is swordfish");
    let store = store(&world);
    let mut aside = ViewsWriter::aside(&store.lock(Duration::ZERO).unwrap()).unwrap();
    aside.catch_up(&Snapshot::open(&store, Duration::ZERO).unwrap().unwrap(), |_, _| {}).unwrap();
    aside.commit().unwrap();

    world.spor("forget dec-leak --yes");
    aside.take_over(&store.lock(Duration::ZERO).unwrap()).unwrap();
    assert_lacks(&String::from_utf8_lossy(&std::fs::read(views_path(&store)).unwrap()), &["swordfish"]);
}

#[test]
fn a_hook_does_not_wait_for_a_command_that_is_half_done() {
    let world = World::new();
    world.write_node("dec-a", "decision", "Use apples", "");
    world.spor("drain");

    let lock = store(&world).lock(Duration::ZERO).unwrap();
    let journal = Journal::open(&lock).unwrap();
    let text = std::fs::read_to_string(world.write_node("dec-b", "decision", "Use pears", "")).unwrap();
    let written =
        NodeWritten { id: "dec-b".into(), file: "dec-b.md".into(), text, base: None, via: Via::Command, git: None };
    journal.append(vec![Fact::from(written).draft(0, "", None)], journal.snapshot().unwrap().head().unwrap()).unwrap();

    // A drain would wait for the lock, and the harness for the drain.
    assert_holds(&world.briefing(), &["dec-a"]);
    let files = std::fs::read_dir(world.home.join("store")).unwrap().flatten();
    assert!(!files.into_iter().any(|file| file.file_name().to_string_lossy().starts_with("turn-")));

    // The writer dies, so the next hook starts a drain.
    drop((journal, lock));
    world.briefing();
    assert_holds(&world.briefing(), &["dec-b"]);
}
