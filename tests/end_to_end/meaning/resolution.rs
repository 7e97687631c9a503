//! When work counts as settled, and the gate on saying so.

use super::edges;
use crate::harness::{World, assert_holds};

#[test]
fn work_is_done_only_once_a_decision_or_an_artifact_resolves_it() {
    let world = World::new();
    world.write_task("task-a", "");
    world.write_node("issue-a", "issue", "Leak", "");
    world.write_task("task-helper", &edges(&["resolves task-a"]));
    world.write_node("art-draft", "artifact", "Draft", &format!("status: in-review\n{}", edges(&["resolves issue-a"])));
    let before = world.node_files();
    assert_holds(&world.refused("set-status task-a done"), &["task-a cannot be done", "spor resolve task-a"]);
    assert_holds(&world.refused("edit issue-a --set status=Resolved"), &["cannot be resolved"]);
    assert_eq!(world.node_files(), before);

    world.spor("set-status art-draft merged");
    world.spor("set-status issue-a resolved");
    world.spor("set-status task-helper abandoned");
    world.spor("resolve task-a 'Shipped in the spring release'");
    assert_holds(&world.node_file("task-a"), &["status: done"]);
    assert!(world.queued("").is_empty());
}

#[test]
fn a_file_is_taken_in_though_the_same_write_would_be_refused() {
    let world = World::new();
    let done = "---\nid: task-a\ntype: task\ntitle: A\nsummary: A\nstatus: done\n---\n";
    world.write("task-a.md", done);
    assert_holds(&world.refused("put-node task-a.md"), &["cannot be done"]);
    world.write(world.node_path("task-a"), done);
    world.write_task("task-odd", "status: pondering");
    assert_eq!(world.queued("--all"), ["task-odd"]);
    // What was already so is not held against a later change.
    world.spor("priority task-a p1");
    world.spor("edit task-odd --title Renamed");
}

#[test]
fn a_resolver_counts_only_while_it_stands() {
    let world = World::new();
    world.write_task("task-a", "status: open");
    world.write_task("task-b", "");
    world.write_node("question-a", "question", "Which", "");
    world.write_node("dec-a", "decision", "This", &edges(&["resolves task-a", "answers question-a", "answers task-b"]));
    assert_eq!(world.queued(""), ["task-b"]);
    assert_holds(&world.spor("brief dec-a"), &["task-a (task, RESOLVED by dec-a"]);
    world.spor("set-status dec-a rejected");
    assert_eq!(world.queued(""), ["question-a", "task-a", "task-b"]);
    world.spor("set-status dec-a settled");
    assert_eq!(world.queued(""), ["task-b"]);
    world.spor("supersede dec-a 'Something else after all'");
    assert_eq!(world.queued(""), ["question-a", "task-a", "task-b"]);
    world.spor("verify");
}
