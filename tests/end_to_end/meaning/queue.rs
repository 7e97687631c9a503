//! The queue's signals, and what it leaves out. Nodes are nine days old, which is worth 0.3.

use serde_json::json;

use super::edges;
use crate::harness::{World, assert_holds};

#[test]
fn each_signal_adds_its_share_and_says_so() {
    let world = World::new();
    world.write_task("task-plain", "");
    world.write_task("task-urgent", "priority: P1");
    world.write_task("task-old", "date: 2026-01-01");
    world.write_task("task-due", "needed_by: 2027-03-21");
    world.write_task("task-late", "needed_by: 2027-01-01");
    world.write_task("task-first", &edges(&["blocks task-second"]));
    world.write_task("task-second", "");
    world.write_task("task-third", &edges(&["blocked-by task-second"]));
    let queue = world.json("next");
    let expected = [
        ("task-first", 6.3, "holds up 2 nodes"),
        ("task-urgent", 6.3, "priority p1"),
        ("task-late", 5.3, "68 days overdue"),
        ("task-old", 3.0, "433 days old"),
        ("task-due", 2.3, "needed by 2027-03-21"),
        ("task-plain", 0.3, "9 days old"),
    ];
    assert_eq!((&queue["count"], &queue["blocked"]), (&json!(6), &json!(2)));
    for (item, (id, score, why)) in queue["items"].as_array().unwrap().iter().zip(expected) {
        assert_eq!((item["id"].as_str(), item["score"].as_f64()), (Some(id), Some(score)));
        assert_holds(item["why"].as_str().unwrap(), &[why]);
    }
    assert_holds(&world.spor("next --limit 1"), &["1. [6.3] task-first", "5 more", "2 items not shown: blocked"]);
}

#[test]
fn your_own_commands_are_your_front_and_files_taken_in_are_not() {
    let world = World::new();
    let front = |world: &World, flags: &str| world.queue_item("task-a", flags)["signals"]["front"].clone();
    for draft in ["one", "two", "three"] {
        world.write_node("task-a", "task", draft, "");
        assert_eq!(front(&world, ""), 0);
    }
    world.spor("edit task-a --title Mine");
    assert_eq!(world.queue_item("task-a", "")["score"], 1.3);
    assert_eq!(front(&world, "--no-front"), 0);
    assert_eq!(front(&world.with("GIT_AUTHOR_EMAIL", "other@example.com"), ""), 0);
    let later = world.with("SPOR_NOW", "2027-03-20T12:00:00Z");
    assert_eq!([front(&later, ""), front(&later, "--days 30")], [0, 1]);
}

#[test]
fn churn_with_an_outcome_and_no_resolution_is_held_for_triage() {
    let world = World::new();
    world.write_task("task-a", "");
    world.write_node("art-a", "artifact", "Notes", &edges(&["decided-in task-a"]));
    for title in ["One", "Two", "Three"] {
        world.spor(&format!("edit task-a --title {title}"));
    }
    let item = world.queue_item("task-a", "");
    assert_eq!(
        [&item["suggest"], &item["readiness"], &item["score"]],
        [&json!("triage"), &json!("human"), &json!(0.3)]
    );
}

#[test]
fn stale_anchors_newer_neighbours_and_findings_are_noted() {
    let world = World::new();
    world.write_node("dec-a", "decision", "Old way", "");
    world.write_node("art-a", "artifact", "Notes", "");
    world.write_task("task-a", &edges(&["derived-from dec-a", "relates-to art-a"]));
    world.write_node("find-a", "finding", "Looks off", &edges(&["relates-to task-a"]));
    assert_eq!(world.queue_item("task-a", "")["suggest"], "do");
    world.with("SPOR_NOW", "2099-01-01T00:00:00Z").spor("supersede dec-a 'New way'");
    let item = world.queue_item("task-a", "");
    assert_eq!((&item["suggest"], &item["findings"]), (&json!("close"), &json!(["find-a"])));
    assert_eq!(item["signals"]["staleness"], 0.5);
    assert!(item["signals"]["cold_neighbors"].as_u64() >= Some(1));
}

#[test]
fn mutes_and_wake_dates_hide_work_until_they_lapse() {
    let world = World::new();
    let mutes = "queue_mute: [task-muted, task-snoozed@2027-04-01, task-typo@soon, blog]";
    world.write_node("person-me", "person", "Me", &format!("email: TESTER@example.com\n{mutes}"));
    ["task-muted", "task-snoozed", "task-typo"].iter().for_each(|id| world.write_task(id, ""));
    world.write_task("task-blog", "repo: blog");
    world.write_task("task-asleep", "wake: 2027-04-01");
    let queue = world.json("next --all");
    assert_eq!([&queue["count"], &queue["muted"], &queue["dormant"]], [1, 3, 1]);
    crate::harness::assert_lacks(&world.briefing(), &["task-muted", "task-snoozed", "task-asleep"]);
    let april = world.with("SPOR_NOW", "2027-04-01T00:00:00Z");
    assert_eq!(april.queued("--all"), ["task-asleep", "task-snoozed", "task-typo"]);
    assert_eq!(april.with("GIT_AUTHOR_EMAIL", "other@example.com").queued("--all").len(), 5);
}

#[test]
fn readiness_sorts_work_for_agents_from_work_for_people() {
    let world = World::new();
    world.write_node("agent-a", "agent", "Bot", "");
    world.write_node("person-a", "person", "Someone", "");
    world.write_node("question-a", "question", "Which", "");
    world.write_task("task-bot", &edges(&["assigned agent-a"]));
    world.write_task("task-marked", "");
    world.write_task("task-manual", "readiness: agent\nrequires: [human]");
    world.write_task("task-theirs", &edges(&["assigned person-a"]));
    world.write_task("task-unclear", &edges(&["relates-to question-a"]));
    world.spor("ready task-marked");
    assert_eq!(world.queued("--readiness agent"), ["task-marked", "task-bot"]);
    assert_eq!(world.queue_item("task-marked", "")["suggest"], "dispatch");
    assert_eq!(world.queued("--readiness human"), ["question-a", "task-manual", "task-theirs", "task-unclear"]);
    world.spor("ready task-marked --needs-input");
    assert_eq!(world.json("next")["counts_by_readiness"], json!({"agent": 1, "human": 4, "untriaged": 1}));
    assert_eq!(world.queued("--type question,issue"), ["question-a"]);
    assert!(world.queued("--type question --exclude-type question").is_empty());
    world.refused("next --readiness robot");
    assert_holds(&world.refused("next --type tsak"), &["'task'"]);
}

#[test]
fn a_steward_sees_blocked_work_below_its_blocker() {
    let world = World::new();
    world.write_node("person-a", "person", "Someone", &edges(&["stewards task-goal"]));
    world.write_task("task-goal", "priority: p1\nneeded_by: 2027-01-01");
    world.write_task("task-step", &edges(&["blocks task-goal", "assigned person-a"]));
    world.write_task("task-unrelated", "");
    assert_eq!(world.queued("--assignee person-a"), ["task-step", "task-goal"]);
    let goal = world.queue_item("task-goal", "--assignee person-a");
    assert_eq!(
        [&goal["score"], &goal["suggest"], &goal["blocked_by"]],
        [&json!(3.29), &json!("blocked"), &json!(["task-step"])]
    );
}

#[test]
fn a_held_run_rises_and_a_finished_one_leaves() {
    let world = World::new();
    world.write_node("run-held", "workflow-run", "Held", "status: held");
    world.write_node("run-over", "workflow-run", "Over", "status: succeeded");
    assert_eq!(world.queued(""), ["run-held"]);
    assert_holds(&world.spor("next"), &["[11] run-held", "run_held 8, run_cold 2.7"]);
}
