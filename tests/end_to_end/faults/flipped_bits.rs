//! Bits flip in each file of the store, and git's files are left empty by a power cut.

use std::fs;

use serde_json::json;
use spor_projections::git::files_under;

use super::{cures, fire_hooks, mirror, sample, stride};
use crate::harness::{SPOR, World, assert_holds};

const READS: &[&str] = &["query --json", "search billing --json", "history task-ship --json", "next --json"];

#[test]
fn each_answer_is_right_or_comes_with_a_warning_and_the_cure_works() {
    let world = World::new().with_model("NOTHING");
    sample(&world);
    world.end_session("s0", &[crate::model::DECISION]);
    world.spor("claim task-ship");
    world.hook("prompt-context", json!({"session_id": "s1", "prompt": "how do billing retries work"}));
    world.write(world.home.join("store/errors.log"), "an old error\n");
    let (start, files) = (world.root.join("start"), world.node_files());
    mirror(&world.home, &start);
    let right: Vec<String> = READS.iter().map(|line| world.spor(line)).collect();

    for original in files_under(&start.join("store")) {
        let (bytes, name) = (fs::read(&original).unwrap(), original.strip_prefix(&start).unwrap());
        let used: Vec<usize> = (0..bytes.len()).filter(|at| ![0, 255].contains(&bytes[*at])).collect();
        let tries = if name.extension().is_some_and(|end| end == "redb") { 120 / stride(40) } else { 1 };
        for at in (0..tries).filter_map(|part| used.get(used.len() * (2 * part + 1) / (2 * tries))) {
            println!("byte {at} of {}", name.display());
            mirror(&start, &world.home);
            let mut damaged = bytes.clone();
            damaged[*at] ^= 1 << (at % 8);
            fs::write(world.home.join(name), damaged).unwrap();

            let answers: Vec<_> = READS.iter().map(|line| world.run(SPOR, line, "")).collect();
            let advice = cures(&world);
            let was_told = !advice.is_empty() || answers.iter().any(|answer| answer.stderr.contains("damaged"));
            for (answer, right) in answers.iter().zip(&right) {
                assert!(matches!(answer.code, Some(0 | 1)) && (answer.stdout == *right || was_told), "{answer:?}");
            }
            fire_hooks(&world);
            if advice.contains("spor rebuild") {
                world.spor("rebuild");
            }
            assert_eq!(world.node_files(), files);
            world.spor("add --id task-later Later");
            world.assert_settles();
        }
    }
}

fn overwrite(world: &World, file: &str, from: &[u8], to: &[u8]) {
    let path = world.home.join("store").join(file);
    let mut bytes = fs::read(&path).unwrap();
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
        bytes[at..at + to.len()].copy_from_slice(to);
    }
    fs::write(path, bytes).unwrap();
}

#[test]
fn an_altered_envelope_is_never_shown_and_rebuild_cures_it() {
    let world = World::new();
    sample(&world);
    overwrite(&world, "events.redb", b"node.changed", b"node.chanted");
    assert_holds(&world.refused("history task-ship"), &["damaged", "spor doctor"]);
    assert_holds(&cures(&world), &["spor rebuild"]);
    world.spor("rebuild");
    world.assert_settles();
    assert_holds(&world.spor("get task-ship"), &["p1"]);
}

#[test]
fn a_journal_whose_events_are_whole_is_mended_without_loss() {
    let world = World::new();
    sample(&world);
    let events = world.events("");
    // The name of one of redb's own tables.
    overwrite(&world, "events.redb", b"allocator_state", b"allocator_stale");
    assert_holds(&cures(&world), &["spor rebuild"]);
    assert_holds(&world.run(SPOR, "rebuild", "").stderr, &["no event was lost"]);
    assert_eq!((world.events(""), cures(&world)), (events, String::new()));
}

#[test]
fn a_drain_checks_every_page_once_a_day() {
    let world = World::new();
    sample(&world);
    // Only the first revision, which no drain reads, has this text.
    overwrite(&world, "events.redb", b"Billing retries follow", b"Billing retries fallow");
    world.spor("drain");
    let last_check = fs::File::options().write(true).open(world.home.join("store/checked")).unwrap();
    last_check.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_holds(&world.run(SPOR, "drain", "").stderr, &["daily check", "damaged", "spor doctor"]);
}

#[test]
fn altered_claims_are_dropped_and_named() {
    let world = World::new();
    sample(&world);
    world.spor("claim task-ship");
    overwrite(&world, "leases.json", b"task-ship", b"task-shiq");
    assert_holds(&world.spor("doctor"), &["leases.json is damaged", "cure: delete it"]);
    world.spor("claim task-ship");
    assert_eq!(cures(&world), "");
}

#[test]
fn a_repository_with_empty_files_is_named_and_can_be_made_again() {
    for part in ["objects", "index"] {
        let world = World::new();
        sample(&world);
        for file in files_under(&world.home.join(".git").join(part)) {
            fs::remove_file(&file).and_then(|()| fs::write(&file, "")).unwrap();
        }
        world.spor("add --id task-later Later");
        assert_holds(&world.spor("doctor"), &[".git is damaged", "cure: move it away"]);
        fs::rename(world.home.join(".git"), world.root.join("old-git")).unwrap();
        world.assert_settles();
        assert_eq!((world.in_home().git("ls-files nodes").lines().count(), cures(&world)), (3, String::new()));
    }
}

#[test]
fn a_branch_whose_file_is_empty_keeps_its_history() {
    let world = World::new();
    sample(&world);
    let head = world.in_home().git("rev-parse HEAD");
    world.in_home().write(".git/refs/heads/main", "");
    world.spor("add --id task-later Later");
    assert_holds(&world.spor("doctor"), &["heads/main is empty", "logs/HEAD"]);
    let reflog = fs::read_to_string(world.home.join(".git/logs/HEAD")).unwrap();
    world.in_home().write(".git/refs/heads/main", reflog.lines().last().unwrap().split(' ').nth(1).unwrap());
    world.assert_settles();
    assert_eq!(world.in_home().git("rev-parse HEAD~"), head);
}
