//! `strace` kills a command at each call that changes the disk, or fails that call as a full disk would.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::json;

use super::{cures, mirror, sample, stride};
use crate::forgetting::{SECRET, holders};
use crate::harness::{SPOR, World, assert_holds};
use crate::model::{DECISION, node_block};

/// Each call, and how many of it are passed over between two tries in a usual run.
const CALLS: &[(&str, usize)] = &[
    ("rename,renameat,renameat2", 2),
    ("unlink,unlinkat", 3),
    ("mkdir,mkdirat", 7),
    ("fsync", 3),
    ("fdatasync", 13),
    ("ftruncate", 11),
    ("write", 7),
    ("pwrite64", 97),
];
const FAULTS: [&str; 2] = ["signal=KILL", "error=ENOSPC"];

/// Runs `line` once for each fault at each step, from the same start. `check` hears whether it claimed success.
fn fail_each_step(world: &World, line: &str, check: impl Fn(bool)) {
    let strace = which::which("strace").expect("install strace");
    let places = [world.home.clone(), world.root.join("remote.git")];
    places.iter().for_each(|place| mirror(place, &place.with_extension("start")));
    let (trace, mut tried, mut failed) = (world.root.join("trace"), 0, Vec::new());
    for (calls, usual) in CALLS {
        // A full disk does not refuse to delete a file.
        for (first, fault) in FAULTS.iter().enumerate().take(if calls.starts_with("unlink") { 1 } else { 2 }) {
            // The power cuts of the journal's own tests reach every one of redb's writes.
            let stride = stride(*usual).max(if *calls == "pwrite64" { 11 } else { 1 });
            for step in (1 + first % stride..).step_by(stride) {
                places.iter().for_each(|place| mirror(&place.with_extension("start"), place));
                let inject = format!("-e trace={calls} -e inject={calls}:{fault}:when={step}");
                let outcome = world.run(
                    strace.to_str().unwrap(),
                    &format!("-o '{}' {inject} '{SPOR}' {line}", trace.display()),
                    "",
                );
                let traced = std::fs::read_to_string(&trace).unwrap();
                if !traced.contains("(INJECTED)") && !traced.contains("killed by SIGKILL") {
                    outcome.ok();
                    break;
                }
                tried += 1;
                let holds = catch_unwind(AssertUnwindSafe(|| {
                    assert!(matches!(outcome.code, None | Some(0 | 1)) && !outcome.stderr.contains("damaged"));
                    world.briefing();
                    check(outcome.code == Some(0));
                    assert_eq!(cures(world), "");
                }));
                if holds.is_err() {
                    let call = traced.lines().rfind(|call| call.ends_with("(INJECTED)") || call.ends_with("= ?"));
                    failed.push(format!("{fault} at {step}: {call:?} {outcome:?}"));
                    eprintln!("after {}", failed[failed.len() - 1]);
                }
            }
        }
    }
    println!("{tried} faults in `spor {line}`");
    assert!(tried > 10 && failed.is_empty(), "of {tried} faults:\n{}", failed.join("\n"));
}

#[test]
#[ignore = "needs strace"]
fn a_first_write_is_whole_or_absent() {
    let world = World::new();
    fail_each_step(&world, "add --id task-a First", |acknowledged| {
        world.spor("add --id task-b Second");
        let ids = world.spor("query --ids");
        assert!(ids == "task-a\ntask-b\n" || (!acknowledged && ids == "task-b\n"), "{ids}");
        world.assert_settles();
    });
}

#[test]
#[ignore = "needs strace"]
fn a_change_to_two_nodes_is_whole_or_absent() {
    let world = World::new();
    sample(&world);
    let before = world.node_files();
    fail_each_step(&world, "resolve task-ship 'Shipped on Friday'", |acknowledged| {
        world.assert_settles();
        let files = world.node_files();
        let is_whole = files.len() == 3 && !world.spor("next").contains("task-ship");
        assert!(is_whole || (!acknowledged && files == before), "{:?}", files.keys());
    });
}

#[test]
#[ignore = "needs strace"]
fn a_drain_takes_in_distils_and_commits_once() {
    let world = World::new();
    sample(&world);
    // With no model to call, the session stays pending.
    let transcript = world.transcript("s1", &[DECISION]);
    world.hook("distill", json!({"session_id": "s1", "transcript_path": transcript}));
    world.hook("prompt-context", json!({"session_id": "s2", "prompt": "how do billing retries work"}));
    world.write_node("dec-by-hand", "decision", "Written by hand", "");
    let world = world.with_model(&node_block("dec-postgres", "decision", "Sessions stay in Postgres", ""));
    fail_each_step(&world, "drain", |_| {
        world.assert_settles();
        let committed = world.in_home().git("ls-tree --name-only HEAD:nodes");
        assert_eq!(committed, "dec-by-hand.md\ndec-postgres.md\ndec-retries.md\ntask-ship.md\n");
        assert_holds(&world.in_home().git("show HEAD:.gitignore"), &["/store/"]);
        assert_eq!(world.events("--kind node.written").len(), 4);
    });
}

#[test]
#[ignore = "needs strace"]
fn a_forget_is_finished_or_was_never_begun_and_costs_nothing_else() {
    let world = World::new();
    sample(&world);
    world.spor(&format!("add --type decision --id dec-door 'The staging door opens with {SECRET}'"));
    world.spor("brief --save");
    world.spor("claim task-ship");
    world.spor("drain");
    let home = world.in_home();
    home.git("tag before");
    home.write("notes.txt", "put aside");
    home.git("stash -q -u");
    fail_each_step(&world, "forget dec-door --yes", |acknowledged| {
        if !acknowledged && world.spor("query --ids").contains("dec-door") {
            world.spor("forget dec-door --yes");
        }
        world.assert_settles();
        assert_eq!(holders(&world, SECRET), Vec::<String>::new());
        assert_eq!((world.node_files().len(), home.git("stash list").lines().count()), (3, 1));
        assert_holds(&world.spor("history task-ship"), &["p1"]);
    });
}

#[test]
#[ignore = "needs strace"]
fn a_sync_is_finished_by_the_next() {
    let world = World::new();
    sample(&world);
    world.git("init -q --bare ../remote.git");
    world.spor("push ../remote.git");
    let other = world.with_home("other");
    for line in
        ["sync ../remote.git", "edit task-ship --title Theirs", "add --id task-theirs Theirs", "rm dec-retries", "sync"]
    {
        other.spor(line);
    }
    world.spor("priority task-ship p2");
    world.write_node("task-ours", "task", "Ours", "");
    fail_each_step(&world, "sync", |_| {
        assert_eq!(world.json("sync")["conflicts"], json!([]));
        world.assert_settles();
        let pushed = |line: &str| world.git(&format!("-C ../remote.git {line}"));
        assert_eq!(pushed("ls-tree --name-only main:nodes"), "task-ours.md\ntask-ship.md\ntask-theirs.md\n");
        let merged = pushed("show main:nodes/task-ship.md");
        assert!(merged.contains("title: Theirs") && merged.contains("p2") && merged == world.node_file("task-ship"));
    });
}

#[test]
#[ignore = "needs strace"]
fn an_import_is_finished_by_the_next() {
    let source = World::new();
    sample(&source);
    source.spor("log --export ../early");
    source.spor("edit task-ship --title Renamed");
    source.spor("log --export ../late");
    let world = source.with_home("copy");
    world.spor("log --import ../early");
    fail_each_step(&world, "log --import ../late", |_| {
        world.spor("log --import ../late");
        world.assert_settles();
        assert_eq!(world.node_files(), source.node_files());
    });
}
