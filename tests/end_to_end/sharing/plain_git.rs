//! People also use git itself in the graph's repository.

use super::{converge, only_conflict, pair, retitle};
use crate::harness::{assert_holds, assert_lacks};

#[test]
fn a_plain_clone_and_a_plain_pull_work() {
    let (one, two) = pair();
    one.git("clone -q ../remote.git ../three");
    let three = one.with_home("three");
    retitle(&three, "task-a", "Ship invoices");
    three.spor("push");
    for person in [&one, &two] {
        person.spor("drain");
        person.in_home().git("pull -q --no-rebase");
        assert_holds(&person.spor("get task-a"), &["Ship invoices"]);
    }
    converge(&[&one, &two, &three]);
}

#[test]
fn a_branch_is_shared_as_itself_and_merged_like_a_pull_request() {
    let (one, two) = pair();
    one.in_home().git("switch -q -c proposal");
    one.spor("add --id dec-new --type decision Invoices go out monthly");
    assert_eq!(one.json("sync")["branch"], "proposal");
    retitle(&two, "task-b", "Write the guide");
    two.spor("sync");
    assert!(!two.node_path("dec-new").exists());

    one.in_home().git("switch -q main");
    assert_lacks(&one.spor("query --ids"), &["dec-new"]);
    one.git("clone -q ../remote.git ../forge");
    let forge = one.at("../forge");
    forge.git("merge -q --squash origin/proposal");
    forge.git("commit -q -m Proposal");
    forge.git("push -q origin main :proposal");
    converge(&[&one, &two]);
    assert_holds(&one.spor("query --ids"), &["dec-new"]);
    assert_eq!(one.json("review")["count"], 0);
}

#[test]
fn markers_from_a_plain_pull_reach_no_briefing_and_no_other_clone() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship aardvarks");
    one.spor("sync");
    retitle(&two, "task-a", "Ship zebras");
    two.spor("drain");
    assert_eq!(two.in_home().run("git", "pull --no-rebase", "").code, Some(1));
    assert_holds(&two.refused("sync"), &["a git merge is in progress"]);
    assert_lacks(&two.briefing(), &["<<<<<<<"]);

    two.in_home().git("commit -q -a -m 'Markers and all'");
    two.in_home().git("push -q");
    one.spor("sync");
    assert_lacks(&one.node_file("task-a"), &["<<<<<<<"]);
    converge(&[&one, &two]);
    assert_holds(&two.node_file(&only_conflict(&two)), &["Ship zebras"]);
}

#[test]
fn markers_that_were_committed_here_are_not_pushed() {
    let (one, two) = pair();
    two.rewrite_node("task-a", "title: Ship billing\n", "<<<<<<< HEAD\ntitle: A\n=======\ntitle: B\n>>>>>>> x\n");
    two.in_home().git("commit -q -a -m 'Markers and all'");
    two.spor("sync");
    assert_lacks(&two.git("-C ../remote.git show main:nodes/task-a.md"), &["<<<<<<<"]);
    converge(&[&one, &two]);
    assert_holds(&two.node_file(&only_conflict(&two)), &["title: B"]);
}

#[test]
fn a_remote_with_other_files_and_another_main_branch_is_joined() {
    let one = super::machine();
    let forge = one.repo("forge");
    forge.write("README.md", "Our graph\n");
    forge.write(".gitignore", "*.swp\n");
    forge.git("add .");
    forge.git("commit -q -m Start");
    forge.git("push -q ../remote.git HEAD:trunk");
    forge.git("-C ../remote.git symbolic-ref HEAD refs/heads/trunk");
    one.spor("add --id task-a Ship billing");
    assert_eq!(one.json("sync ../remote.git")["branch"], "trunk");
    assert_eq!(one.git("-C ../remote.git ls-tree -r --name-only trunk"), ".gitignore\nREADME.md\nnodes/task-a.md\n");
    assert_holds(&one.git("-C ../remote.git show trunk:.gitignore"), &["*.swp", "/config.json"]);
    converge(&[&one]);
}
