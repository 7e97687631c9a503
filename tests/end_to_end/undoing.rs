//! `undo`.

use crate::harness::{World, assert_holds, assert_lacks};
use crate::model::{DECISION, node_block};

fn last_change(world: &World) -> String {
    world.events("--kind node").pop().unwrap()["id"].as_str().unwrap()[..12].to_owned()
}

#[test]
fn each_undo_takes_back_one_whole_command_and_can_itself_be_undone() {
    let world = World::new();
    assert_holds(&world.refused("undo"), &["nothing to undo"]);
    assert!(!world.home.exists());
    world.spor("add --type decision --id dec-redis 'Sessions live in Redis'");
    let first = world.node_files();
    world.spor("supersede dec-redis --id dec-postgres 'Sessions live in Postgres'");
    let (second, superseding) = (world.node_files(), last_change(&world));
    world.spor("drain");

    assert_holds(&world.spor("undo"), &["undid", "removed dec-postgres", "reverted dec-redis"]);
    assert_eq!(world.node_files(), first);
    assert_holds(&world.refused(&format!("undo {superseding}")), &["undone already"]);
    world.spor(&format!("undo {}", last_change(&world)));
    assert_eq!(world.node_files(), second);
    world.spor("undo");
    world.spor("undo");
    assert!(world.node_files().is_empty());
    assert_holds(&world.refused("undo"), &["nothing to undo"]);
    world.spor("verify");
}

#[test]
fn later_changes_are_kept_unless_they_depend_on_it() {
    let world = World::new();
    world.spor("add --type task --id task-a 'Ship it'");
    let adding = last_change(&world);
    world.spor("edit task-a --title 'Ship it soon'");
    let retitling = last_change(&world);
    world.spor("priority task-a p1");
    let raising = last_change(&world);
    world.spor("priority task-a p3");
    let lowering = last_change(&world);

    assert_holds(&world.refused(&format!("undo {raising}")), &["the priority of task-a has changed", &lowering]);
    assert_holds(&world.refused(&format!("undo {adding}")), &["task-a has changed since"]);
    world.spor(&format!("undo {retitling}"));
    assert_holds(&world.node_file("task-a"), &["title: Ship it\n", "priority: p3"]);

    world.spor("add --type task --id task-b 'Announce it'");
    let adding = last_change(&world);
    world.spor("edge task-a blocks task-b");
    let blocking = last_change(&world);
    assert_holds(&world.refused(&format!("undo {adding}")), &["task-a has a `blocks` edge with task-b", &blocking]);
    world.spor("edge task-a blocks task-b --remove");
    let unblocking = last_change(&world);
    world.spor("edge task-b blocks task-a");
    assert_holds(&world.refused(&format!("undo {unblocking}")), &["cycle"]);
}

#[test]
fn a_distillation_goes_as_a_whole_and_so_does_a_capture_with_its_typing() {
    let reply = node_block("dec-sessions", "decision", "Sessions live in Postgres", "")
        + &node_block("task-migrate", "task", "Move the old carts", "");
    let world = World::new().with_model(&reply);
    world.end_session("one", &["Where do sessions go?", DECISION]);
    let ended = world.events("--kind session.ended").remove(0);
    assert_eq!(world.json(&format!("undo {}", ended["id"]))["nodes"].as_object().unwrap().len(), 2);
    world.spor("add 'old carts should go away'");
    world.spor("drain");
    assert_eq!(world.node_files().len(), 2);
    world.spor("undo");
    world.spor("drain");
    assert_eq!((world.node_files().len(), world.prompts().len()), (0, 2));
}

#[test]
fn an_accepted_draft_waits_again() {
    let world = World::new().with_model(&node_block("dec-sessions", "decision", "Sessions live in Postgres", ""));
    world.spor("config set distill.review true");
    world.end_session("one", &["Where do sessions go?", DECISION]);
    world.spor("review accept --all");
    world.spor("undo");
    assert_eq!((world.node_files().len(), world.json("review")["count"].as_u64()), (0, Some(1)));
    world.spor("undo");
    assert_eq!(world.json("review")["count"], 0);
}

#[test]
fn a_deleted_file_returns_and_a_pull_is_passed_over() {
    let world = World::new();
    world.write_node("dec-kept", "decision", "Keep", "");
    let path = world.write_node("dec-odd", "no-such-type", "Breaks our rules", "");
    let text = world.node_file("dec-odd");
    assert_holds(&world.refused("undo"), &["nothing to undo"]);
    std::fs::remove_file(path).unwrap();
    world.spor("drain");
    world.write_node("dec-pulled", "decision", "From a colleague", "");
    world.in_home().git("add nodes");
    world.in_home().git("commit -q -m Pulled");

    assert_lacks(&world.spor("undo"), &["dec-pulled"]);
    assert_eq!((world.node_file("dec-odd"), world.node_files().len()), (text, 3));
}
