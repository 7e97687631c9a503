//! No acknowledged write is lost: not to other writers, not to `kill -9`, not with the views or the store.

use std::fs;
use std::time::Duration;

use crate::harness::{SPOR, World, assert_holds};

fn sample() -> World {
    let world = World::new();
    world.spor("add --id dec-a --type decision Billing retries follow a schedule");
    world.spor("add --id task-a Ship billing");
    world.spor("priority task-a p1");
    world.write(world.node_path("dec-b"), "---\r\nid: dec-b\r\ntype: decision\r\ntitle: By hand\r\nsummary: s\r\n---");
    world.spor("drain");
    world
}

#[track_caller]
fn assert_whole(world: &World, acknowledged: &[String]) {
    world.assert_settles();
    let ids = world.spor("query --ids");
    for id in acknowledged {
        assert!(ids.lines().any(|listed| listed == id) && world.node_path(id).exists(), "{id} is lost");
    }
}

#[test]
fn sixteen_writers_at_once_lose_nothing() {
    let world = World::new();
    let mut acknowledged = Vec::new();
    for _ in 0..2 {
        let writers: Vec<_> =
            (0..16).map(|_| world.command(SPOR, "add The very same words --json").spawn().unwrap()).collect();
        for writer in writers {
            let output = writer.wait_with_output().unwrap();
            assert!(output.status.success(), "{output:?}");
            let added: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            acknowledged.push(added["id"].as_str().unwrap().to_owned());
        }
    }
    assert_whole(&world, &acknowledged);
    assert_eq!(world.node_files().len(), 32);
}

#[test]
fn killing_writers_and_drains_at_any_moment_loses_nothing() {
    let world = World::new();
    let mut acknowledged = Vec::new();
    // The delay homes in on the length of a write, so that kills land all through one on any machine.
    let mut delay = Duration::from_millis(1);
    for round in 0..60u32 {
        let id = format!("task-{round}");
        let mut writer = world.command(SPOR, &format!("add --id {id} Round {round}")).spawn().unwrap();
        let mut drain = world.command(SPOR, "drain").spawn().unwrap();
        std::thread::sleep(delay * (round * 7 % 10 + 1) / 7);
        writer.kill().unwrap();
        drain.kill().unwrap();
        drain.wait().unwrap();
        let survived = writer.wait().unwrap().success();
        acknowledged.extend(survived.then_some(id));
        delay = if survived { delay * 2 / 3 } else { delay * 5 / 4 };
    }
    assert!((1..60).contains(&acknowledged.len()), "{} of 60 writes outran the kill", acknowledged.len());
    assert_whole(&world, &acknowledged);
}

#[test]
fn missing_or_damaged_views_are_rebuilt_by_themselves() {
    let world = sample();
    let views = world.home.join("store/views.redb");
    let answers = || ["query --json", "next --json", "search billing --json", "brief"].map(|line| world.spor(line));
    let before = answers();
    let damages: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| bytes.iter().enumerate().map(|(at, byte)| if at < 4096 { *byte } else { 0xAB }).collect(),
        |mut bytes| {
            while let Some(at) = bytes.windows(7).position(|window| window == b"Billing") {
                bytes[at] = b'K';
            }
            bytes
        },
    ];
    for damage in damages {
        world.spor("drain");
        fs::write(&views, damage(fs::read(&views).unwrap())).unwrap();
        assert_eq!(answers(), before);
    }
    fs::remove_file(&views).unwrap();
    assert_eq!(answers(), before);
    world.spor("verify");
}

#[test]
fn a_deleted_store_comes_back_from_the_files() {
    let world = sample();
    let before = world.spor("query --json");
    fs::remove_dir_all(world.home.join("store")).unwrap();
    assert_eq!(world.spor("query --json"), before);
    world.spor("verify");
}

#[test]
fn views_of_another_journal_are_not_trusted() {
    let (world, other) = (sample(), World::new());
    other.spor("add --id task-z Elsewhere");
    other.spor("drain");
    let before = world.spor("query --ids");
    fs::copy(other.home.join("store/views.redb"), world.home.join("store/views.redb")).unwrap();
    assert_eq!(world.spor("query --ids"), before);
}

#[test]
fn a_damaged_journal_fails_verify_and_is_then_set_aside() {
    let world = sample();
    let (events, files) = (world.home.join("store/events.redb"), world.node_files());
    let mut bytes = fs::read(&events).unwrap();
    while let Some(at) = bytes.windows(12).position(|window| window == b"Ship billing") {
        bytes[at] = b'X';
    }
    fs::write(&events, bytes).unwrap();
    let verified = world.run(SPOR, "verify", "");
    assert_eq!(verified.code, Some(1));
    assert_holds(&verified.stdout, &["FAULT", "does not match its hash"]);

    assert_holds(&world.run(SPOR, "rebuild", "").stderr, &["is kept as", "Not restored"]);
    assert_eq!(world.node_files(), files);
    assert_whole(&world, &["dec-a".into(), "dec-b".into(), "task-a".into()]);
}

#[test]
fn rebuilding_into_a_new_home_gives_the_same_bytes() {
    let world = sample();
    let copy = world.with_home("copy");
    world.spor("rebuild --into ../copy");
    assert_eq!(copy.node_files(), world.node_files());
    assert_eq!(copy.events("--stream graph"), world.events("--stream graph"));
    assert_whole(&copy, &[]);
    assert_holds(&world.refused("rebuild --into ../copy"), &["not empty"]);
}

#[test]
fn background_drains_do_not_pile_up_behind_a_slow_writer() {
    let world = sample();
    world.write_node("dec-new", "decision", "Not taken in yet", "");
    let held = spor_journal::Store::at(world.home.join("store")).lock(Duration::from_secs(60)).unwrap();
    let start = |_| std::cell::RefCell::new(world.command(SPOR, "drain --background").spawn().unwrap());
    let drains: Vec<_> = (0..8).map(start).collect();
    let running = || drains.iter().filter(|drain| drain.borrow_mut().try_wait().unwrap().is_none()).count();
    world.eventually("all but two drains leaving", || running() <= 2);
    drop(held);
    world.eventually("the last drain's end", || running() == 0);
    assert_whole(&world, &["dec-new".into()]);
}
