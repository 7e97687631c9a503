//! `claim`, `renew`, `extend` and `release` on a local graph.

use std::collections::BTreeSet;
use std::process::Output;

use crate::harness::{SPOR, World, assert_holds, column};

fn with_tasks(count: usize) -> World {
    let world = World::new();
    for number in 1..=count {
        world.write_node(&format!("task-{number}"), "task", &format!("Chore {number}"), "status: open");
    }
    world.spor("drain");
    world
}

/// Starts the same command many times before waiting for any.
pub fn race(world: &World, line: &str, times: usize) -> Vec<Output> {
    let children: Vec<_> = (0..times).map(|_| world.command(SPOR, line).spawn().unwrap()).collect();
    children
        .into_iter()
        .map(|child| child.wait_with_output().unwrap())
        .filter(|output| output.status.success())
        .collect()
}

#[test]
fn one_person_s_agents_have_one_winner() {
    let world = with_tasks(1);
    assert_eq!(race(&world, "claim task-1", 8).len(), 1);
}

#[test]
fn agents_that_choose_together_get_different_work() {
    let world = with_tasks(4);
    let won = race(&world, "claim --from-queue", 6);
    assert_eq!((won.len(), won.iter().map(|output| &output.stdout).collect::<BTreeSet<_>>().len()), (4, 4));
    assert_holds(&world.refused("claim --next"), &["no free work"]);
}

#[test]
fn a_claim_shows_for_its_session_and_hides_the_work_from_others() {
    let world = with_tasks(2);
    let (one, other) = (world.with("SPOR_SESSION_ID", "one"), world.with("SPOR_SESSION_ID", "other"));
    let (events, files) = (world.events("--stream graph").len(), world.node_files());
    assert_eq!(one.json("claim task-1")["lease"]["expires_at"], "2027-03-10T12:45:00.000Z");
    assert_eq!(one.json("claim task-1")["status"], "claimed");
    assert_eq!(one.json("next")["items"][0]["lease_state"], "in_progress");
    assert_eq!(column(&other.json("next")["items"], "id"), ["task-2"]);
    assert_holds(&other.spor("next"), &["1 item not shown: claimed by others"]);
    for line in ["claim task-1", "renew task-1", "extend task-1 2h", "release task-1"] {
        assert_holds(&other.refused(line), &["claimed by Tester (session one) until 2027-03-10 12:45"]);
    }
    assert_eq!(other.spor("release task-1 --force"), "released task-1\n");
    assert_eq!(one.spor("release task-1"), "task-1 was not claimed\n");
    assert_eq!((world.events("--stream graph").len(), world.node_files()), (events, files));
}

#[test]
fn a_claim_lapses_unless_it_is_kept() {
    let world = with_tasks(1);
    let at = |time: &str| world.with("SPOR_NOW", format!("2027-03-10T{time}:00Z"));
    world.spor("claim task-1");
    assert_eq!(at("12:30").spor("renew task-1"), "renewed task-1 until 2027-03-10 13:15\n");
    assert_eq!(at("12:30").spor("extend task-1 30s"), "extended task-1 until 2027-03-10 13:15\n");
    assert_holds(&at("13:15").refused("renew task-1"), &["lapsed"]);
    at("13:15").spor("claim task-1 --session later");
    let extended = at("13:15").json("extend task-1 1d --session later");
    assert_eq!(extended["lease"]["expires_at"], "2027-03-10T21:15:00.000Z");
    assert_eq!(extended["capped_to_max"], true);
}

#[test]
fn only_open_work_can_be_claimed() {
    let empty = World::new();
    empty.refused("claim --next");
    empty.refused("claim task-1");
    assert!(!empty.home.join("store").exists());

    let world = with_tasks(1);
    world.spor("claim task-1");
    assert_holds(&world.refused("extend task-1 soon"), &["not a duration"]);
    world.spor("resolve task-1 'Swept up'");
    assert_holds(&world.refused("claim task-1 --force"), &["is resolved by"]);
}
