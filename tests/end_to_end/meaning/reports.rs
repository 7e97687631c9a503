//! `program` and `analytics`.

use serde_json::json;

use super::edges;
use crate::harness::{World, assert_holds, column};

#[test]
fn a_program_counts_each_blocker_once() {
    let world = World::new();
    world.write_task("task-goal", "");
    world.write_task("task-a", &edges(&["blocks task-goal"]));
    world.write_task("task-b", &edges(&["blocks task-goal"]));
    world.write_task("task-c", &format!("status: active\n{}", edges(&["blocks task-a", "blocks task-b"])));
    world.write_task("task-d", &edges(&["blocks task-goal"]));
    world.write_node("art-d", "artifact", "Landed", &edges(&["resolves task-d"]));
    let program = world.json("program task-goal");
    assert_eq!(column(&program["tree"], "id"), ["task-a", "task-c", "task-b", "task-c", "task-d"]);
    assert_eq!(column(&program["tree"], "bucket"), ["blocked", "active", "blocked", "active", "done"]);
    assert_holds(
        &world.spor("program task-goal"),
        &["[#####---------------] 25% (1/4 done, 1 active, 2 blocked, 0 open)"],
    );
    for (flag, count) in [("--max-depth 1", 3), ("--max-nodes 2", 2)] {
        let cut = world.json(&format!("program task-goal {flag}"));
        assert_eq!((&cut["count"], &cut["truncated"]), (&json!(count), &json!(true)));
    }
    assert_holds(&world.spor("program task-c"), &["nothing blocks it"]);
    world.refused("program task-none");

    world.write_task("task-goal", &edges(&["blocks task-c"]));
    assert_eq!(world.json("program task-goal")["count"], 4, "a cycle ends");
}

#[test]
fn analytics_dates_a_completion_by_its_change_of_status() {
    let world = World::new();
    let on = |day: &str| world.with("SPOR_NOW", format!("2027-{day}T23:30:00Z"));
    on("01-05").spor("add Slow");
    on("02-22").spor("add Quick");
    on("02-22").spor("add --type decision 'Not work'");
    on("02-28").spor("resolve task-quick Landed");
    on("03-09").spor("edit task-quick --title 'Touched later'");
    let report = world.json("analytics --weeks 3");
    let week = json!({"week": "2027-W08", "from": "2027-02-22", "to": "2027-02-28", "created": 1, "completed": 1, "net": 0, "backlog": 1});
    assert_eq!(report["weekly"][0], week);
    assert_eq!(report["cycleTimeDays"]["median"], 6.0);
    assert_eq!(report["wip"], json!({"open": 1, "aging": 1, "agingDays": 30, "byType": {"task": 1}}));
    assert_holds(&world.spor("analytics"), &["2027-W10 (UTC)", "2 created, 1 completed", "63d  task-slow"]);
    // Late on Sunday in UTC is Monday further east.
    assert_eq!(world.with("TZ", "JST-9").json("analytics --weeks 3")["weekly"][1]["completed"], 1);
    assert_eq!(world.json("analytics --type decision")["wip"]["open"], 1);
    assert_eq!(world.json("analytics --project blog")["coverage"]["nodesConsidered"], 0);
    world.refused("analytics --weeks 0");
}

#[test]
fn files_without_a_history_go_by_their_dates() {
    let world = World::new();
    assert_eq!(world.json("analytics")["totals"]["created"], 0);
    world.write_task("task-done", "status: done");
    for flags in [String::new(), format!("--nodes '{}/nodes'", world.home.display())] {
        let report = world.json(&format!("analytics --weeks 2 {flags}"));
        assert_eq!([&report["weekly"][0]["completed"], &report["weekly"][1]["created"]], [1, 0], "{flags}");
    }
}
