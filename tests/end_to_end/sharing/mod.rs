//! Several people, one graph, and a bare git repository between them.

mod conflicts;
mod convergence;
mod plain_git;
mod transfer;

use crate::harness::World;

/// A machine with an empty remote at `../remote.git`.
fn machine() -> World {
    let world = World::new();
    world.git("init -q --bare ../remote.git");
    world
}

/// Two homes that share `task-a`, `task-b` and `task-c`.
fn pair() -> (World, World) {
    let one = machine();
    one.write_node("task-a", "task", "Ship billing", "owner:   'as  typed'\npaths: [src, docs]");
    one.write_node("task-b", "task", "Write the manual", "");
    one.write_node("task-c", "task", "Tidy the logs", "");
    one.spor("push ../remote.git");
    let two = one.with_home("two");
    two.spor("sync ../remote.git");
    one.spor("sync");
    (one, two)
}

/// Syncs until each has what all have, and checks that they then agree.
#[track_caller]
fn converge(people: &[&World]) {
    for person in people.iter().chain(&people[..people.len() - 1]) {
        person.spor("sync");
    }
    for person in people {
        assert_eq!(person.node_files(), people[0].node_files());
        assert_eq!(person.in_home().git("status --porcelain"), "");
        person.spor("verify");
    }
}

fn retitle(world: &World, id: &str, title: &str) {
    world.spor(&format!("edit {id} --title '{title}'"));
}

/// The id of the one conflict that waits.
#[track_caller]
fn only_conflict(world: &World) -> String {
    let review = world.json("review");
    assert_eq!((&review["count"], &review["items"][0]["kind"]), (&1.into(), &"conflict".into()), "{review}");
    review["items"][0]["id"].as_str().unwrap().to_owned()
}
