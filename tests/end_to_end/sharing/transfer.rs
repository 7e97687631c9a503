//! What is sent, what is refused, and what a failure half way leaves.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use super::{converge, machine, only_conflict, pair, retitle};
use crate::harness::{SPOR, World, assert_holds, assert_lacks};

fn hook(world: &World, path: &str, body: &str) {
    let path = world.write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn only_nodes_and_briefing_history_are_sent() {
    let world = machine();
    world.spor("add --id task-a Ship billing");
    world.spor("brief --save");
    world.spor("brief --save");
    for private in ["auth/credentials.json", "config.json", "journal/prompts.jsonl", "notes.txt"] {
        world.in_home().write(private, "{}");
    }
    assert_holds(&world.spor("migrate ../remote.git"), &["pushed 2 nodes (main) to", "remote.git"]);
    let sent = world.git("-C ../remote.git ls-tree -r --name-only main");
    assert_eq!(sent, ".gitignore\nhistory/brief-shop.v1.md\nnodes/brief-shop.md\nnodes/task-a.md\n");
    assert_holds(&world.spor("push"), &["up to date"]);
}

#[test]
fn a_missing_or_wrong_remote_is_refused_and_changes_nothing() {
    let world = machine();
    assert_holds(&world.refused("push ../remote.git"), &["no graph"]);
    assert_holds(&world.refused("sync"), &["no remote", "spor sync git@"]);
    assert_holds(&world.refused("sync ../nowhere.git"), &["could not read"]);
    assert!(!world.home.exists());
    world.spor("add Ship billing");
    world.spor("push ../remote.git");
    world.refused("push ../nowhere.git");
    world.refused("push ''");
    assert_holds(&world.in_home().git("remote get-url origin"), &["remote.git"]);
}

#[test]
fn a_history_that_ever_held_config_is_not_pushed() {
    let world = machine();
    world.write_node("task-a", "task", "Ship billing", "");
    let home = world.in_home();
    home.write("auth/credentials.json", "{}");
    for line in ["init -q", "add -A", "commit -q -m Snapshot", "rm -q -r --cached auth", "commit -q -m Untrack"] {
        home.git(line);
    }
    for verb in ["push", "sync"] {
        assert_holds(&world.refused(&format!("{verb} ../remote.git")), &["holds auth", "move", ".git away"]);
    }
    assert_eq!(home.git("remote") + &world.git("-C ../remote.git for-each-ref"), "");
    std::fs::rename(world.home.join(".git"), world.root.join("old.git")).unwrap();
    world.spor("push ../remote.git");
    assert_lacks(&world.git("-C ../remote.git rev-list --objects --all"), &["auth"]);
}

#[test]
fn a_secret_typed_into_a_file_is_not_pushed_unasked() {
    let (one, _) = pair();
    let key = ["ghp", "q8Zr4LmT0vXy7KbN2wHs5DfG9jAc3EuP6oRi"].join("_");
    one.write_node("task-key", "task", &format!("Use {key}"), "");
    let refusal = one.refused("sync");
    assert_holds(&refusal, &["nodes/task-key.md", "spor forget", "--allow-secrets"]);
    assert_lacks(&refusal, &[&key]);
    assert_eq!(one.json("sync --allow-secrets")["pushed"], true);
}

#[test]
fn a_remote_cannot_replace_our_config_or_an_unfinished_edit() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship invoices");
    one.spor("sync");
    let good = two.node_file("task-a");
    two.write(two.node_path("task-a"), "half an edit");
    assert_holds(&two.run(SPOR, "sync", "").stderr, &["error: the remote changed nodes/task-a.md", "mend"]);
    assert_eq!(two.node_file("task-a"), "half an edit");
    two.write(two.node_path("task-a"), good);

    one.in_home().write("config.json", "{}");
    for line in ["add -f config.json", "commit -q -m Config", "push -q"] {
        one.in_home().git(line);
    }
    assert_holds(&two.refused("sync"), &["the remote holds config.json"]);
    assert!(!two.home.join("config.json").exists());
}

#[test]
fn unrelated_graphs_are_joined_by_sync_and_not_by_push() {
    let (one, _) = pair();
    let other = one.with_home("other");
    other.spor("add --id task-z Count the stock");
    assert_holds(&other.refused("push ../remote.git"), &["changes that this graph lacks", "spor sync"]);
    assert_eq!(other.json("sync")["pulled"], 3);
    converge(&[&one, &other]);
    assert_eq!(one.node_files().len(), 4);
}

#[test]
fn a_rejected_push_is_finished_by_the_next_sync() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship aardvarks");
    one.spor("sync");
    retitle(&two, "task-a", "Ship zebras");
    hook(&two, "../remote.git/hooks/pre-receive", "echo closed for the night; exit 1");
    assert_holds(&two.refused("sync"), &["closed for the night", "spor sync"]);
    std::fs::remove_file(two.root.join("remote.git/hooks/pre-receive")).unwrap();
    converge(&[&two, &one]);
    only_conflict(&one);
}

#[test]
fn a_push_that_loses_a_race_merges_and_goes_again() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship invoices");
    one.spor("drain");
    retitle(&two, "task-b", "Write the guide");
    hook(&two, "../two/.git/hooks/pre-push", &format!("rm \"$0\"; git -C '{}' push -q", one.home.display()));
    assert_eq!(two.json("sync")["pulled"], 1);
    converge(&[&one, &two]);
    assert_holds(&one.node_file("task-b"), &["Write the guide"]);
}

#[test]
fn a_sync_killed_between_the_files_and_the_commit_is_finished() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship aardvarks");
    retitle(&one, "task-b", "Write the guide");
    one.spor("sync");
    retitle(&two, "task-a", "Ship zebras");
    two.spor("drain");
    let before = two.in_home().git("rev-parse HEAD");
    hook(&two, "../two/.git/hooks/pre-push", "rm \"$0\"; exit 1");
    two.refused("sync");
    // What such a crash leaves: merged files, the old HEAD, and locks.
    two.in_home().git(&format!("reset -q {}", before.trim()));
    for left in ["store/syncing", "store/committing", ".git/index.lock", ".git/refs/remotes/origin/main.lock"] {
        two.in_home().write(left, "");
    }
    converge(&[&two, &one]);
    assert_holds(&one.node_file(&only_conflict(&one)), &["Ship zebras"]);
    assert_holds(&two.node_file("task-b"), &["Write the guide"]);
}

#[test]
fn killing_syncs_at_any_moment_loses_nothing() {
    let (one, two) = pair();
    // The delay homes in on the length of a sync, so that kills land all through one on any machine.
    let mut delay = Duration::from_millis(40);
    for round in 0..12u32 {
        one.spor(&format!("edit task-a --set one{round}=x"));
        one.spor("sync");
        two.spor(&format!("edit task-a --set two{round}=x"));
        let mut sync = two.command(SPOR, "sync").spawn().unwrap();
        std::thread::sleep(delay * (round * 7 % 10 + 1) / 7);
        sync.kill().unwrap();
        delay = if sync.wait().unwrap().success() { delay * 2 / 3 } else { delay * 3 / 2 };
    }
    converge(&[&two, &one]);
    assert_eq!(one.node_file("task-a").matches(": x\n").count(), 24);
    assert_eq!(one.json("review")["count"], 0);
}
