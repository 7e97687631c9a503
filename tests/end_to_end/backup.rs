//! Exporting the journal, importing it, and losing it.

use std::fs;

use crate::harness::{SPOR, World, assert_holds};

const CALLS: &str = "journal/llm-calls/2027-03-09.jsonl";

/// A graph with some history and a model call in its ledger.
fn sample() -> World {
    let world = World::new();
    world.spor("add --id task-a Ship billing");
    world.spor("add --id task-b Write the manual");
    world.spor("add --id task-c Tidy the logs");
    world.spor("priority task-a p1");
    world.spor("rm task-c");
    let call = r#"{"id":"c1","ts":"2027-03-09T10:00:00Z","source":"distill","model":"m","cost_usd":0.25}"#;
    world.in_home().write(CALLS, format!("{call}\n"));
    world.spor("drain");
    world
}

fn elsewhere(world: &World) -> World {
    world.with_home("copy")
}

/// A copy in which no drain runs in the background, as one would be the first to notice damage.
fn at_rest(world: &World) -> World {
    world.spor("rebuild --into ../copy");
    let copy = elsewhere(world);
    copy.in_home().write(CALLS, fs::read(world.home.join(CALLS)).unwrap());
    copy.spor("drain");
    copy
}

#[track_caller]
fn assert_same(copy: &World, world: &World) {
    assert_eq!(copy.node_files(), world.node_files());
    for stream in ["--stream graph", "--stream ledger"] {
        let ids = |world: &World| world.events(stream).iter().map(|event| event["id"].clone()).collect::<Vec<_>>();
        assert_eq!(ids(copy), ids(world));
    }
    // The first line names the home.
    assert!(copy.spor("cost").lines().skip(1).eq(world.spor("cost").lines().skip(1)));
    copy.spor("verify");
    assert_eq!(copy.in_home().git("status --porcelain"), "");
}

#[test]
fn an_import_restores_graph_history_and_ledger_and_a_second_changes_nothing() {
    let world = sample();
    let copy = elsewhere(&world);
    let exported = world.json("log --export backup");
    assert_eq!(copy.json("log --import backup")["imported"], exported["events"]);
    assert_same(&copy, &world);
    assert_holds(&copy.spor("cost"), &["0.25"]);

    for home in [&copy, &world] {
        let before = home.events("");
        assert_holds(&home.spor("log --import backup"), &["nothing to import"]);
        assert_eq!(home.events(""), before);
    }
}

#[test]
fn a_later_backup_brings_a_copy_up_to_date() {
    let world = sample();
    let copy = elsewhere(&world);
    copy.spor("init");
    world.spor("log --export backup");
    assert_holds(&copy.spor("log --import backup"), &["imported", "left out"]);
    world.spor("rm task-b");
    world.spor("priority task-a p2");
    world.write_node("task-d", "task", "By hand", "");
    world.spor("log --export backup");
    copy.run(SPOR, "log --import -", fs::read(world.cwd.join("backup")).unwrap()).ok();
    assert_same(&copy, &world);
}

#[test]
fn a_home_with_changes_of_its_own_refuses() {
    let world = sample();
    let other = elsewhere(&world);
    other.spor("add --id task-z Count the stock");
    other.spor("drain");
    world.spor("log --export backup");
    let before = other.events("");
    assert_holds(&other.refused("log --import backup"), &["graph events of its own", "empty home", "spor sync"]);
    assert_eq!(other.events(""), before);
}

#[test]
fn files_that_are_newer_than_the_backup_are_taken_in_on_top_of_it() {
    let world = sample();
    world.spor("log --export backup");
    let history = world.events("--stream graph");
    world.spor("priority task-a p3");
    let world = at_rest(&world);
    let files = world.node_files();
    fs::write(world.home.join("store/events.redb"), "garbage").unwrap();
    assert_holds(&world.run(SPOR, "log --import backup", "").stderr, &["is kept as"]);
    assert_eq!(world.node_files(), files);
    assert!(world.events("--stream graph").starts_with(&history));
    world.spor("verify");
}

#[test]
fn a_bad_backup_or_a_bad_place_for_one_is_refused() {
    let world = sample();
    let copy = elsewhere(&world);
    world.spor("log --export backup");
    let good = fs::read(world.cwd.join("backup")).unwrap();
    let mut changed = good.clone();
    changed[good.len() / 2] ^= 1;
    let cases = [
        (&good[..good.len() - 1], "cut short"),
        (&changed, "damaged"),
        (&[&good[..], b"x"].concat(), "checksum"),
        (b"", "not a journal backup"),
        (b"spor-journal 2\n", "newer release"),
    ];
    for (bytes, fault) in cases {
        world.write("bad", bytes);
        assert_holds(&copy.refused("log --import bad"), &[fault]);
    }
    assert_holds(&copy.refused("log --import missing"), &["missing"]);
    assert_holds(&copy.refused("log --export backup"), &["no graph"]);
    assert!(!copy.home.exists());
    assert_eq!(fs::read(world.cwd.join("backup")).unwrap(), good);
    assert_holds(&world.refused("log --export .spor.json"), &["is not a journal backup"]);
    assert_holds(&world.refused("log --export nowhere/backup"), &["no folder"]);
}

#[test]
fn a_damaged_journal_is_kept_and_what_was_lost_is_stated() {
    type Damage = fn(&[u8]) -> Vec<u8>;
    let damages: [Damage; 4] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| vec![0xAB; bytes.len()],
        |bytes| [&bytes[..4096], &vec![0xAB; bytes.len() - 4096]].concat(),
    ];
    for damage in damages {
        let world = at_rest(&sample());
        let (files, cost, events) = (world.node_files(), world.spor("cost"), world.events("").len());
        let store = world.home.join("store");
        let damaged = damage(&fs::read(store.join("events.redb")).unwrap());
        fs::write(store.join("events.redb"), &damaged).unwrap();

        let outcome = world.run(SPOR, "query --ids", "");
        let held = format!("It held {events} events, and no work was pending");
        assert_holds(&outcome.stderr, &["is kept as", "from git", "Not restored", "between commits", &held]);
        assert_eq!(outcome.ok(), "task-a\ntask-b\n");
        let mut kept = fs::read_dir(&store).unwrap().map(|entry| entry.unwrap().path());
        let kept = kept.find(|path| path.to_string_lossy().contains("events.damaged-")).unwrap();
        assert_eq!(fs::read(kept).unwrap().len(), damaged.len());
        assert_eq!((world.node_files(), world.spor("cost")), (files, cost));
        world.spor("verify");
    }
}

#[test]
fn pending_work_that_went_with_the_journal_is_counted() {
    let world = sample();
    let transcript = world.transcript("s1", &["Retry billing daily", "Done"]);
    world.hook("distill", serde_json::json!({"session_id": "s1", "transcript_path": transcript}));
    world.spor("rebuild");
    fs::write(world.home.join("store/events.redb"), "").unwrap();
    // The drain that the hook started may be the first to notice.
    world.spor("query");
    let log = fs::read_to_string(world.home.join("store/errors.log")).unwrap();
    assert_holds(&log, &["which is lost: 1 pending model job"]);
}

#[test]
fn an_erased_body_and_its_tombstone_survive_a_backup() {
    let world = sample();
    let (copy, file) = (elsewhere(&world), world.node_file("task-b"));
    world.spor("forget task-b --yes");
    world.spor("log --export backup");
    assert!(!String::from_utf8_lossy(&fs::read(world.cwd.join("backup")).unwrap()).contains("Write the manual"));
    copy.spor("log --import backup");
    assert_same(&copy, &world);
    copy.write(copy.node_path("task-b"), file);
    assert_eq!(copy.spor("query --ids"), "task-a\n");
}
