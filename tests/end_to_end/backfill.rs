//! `spor backfill`: decision records, reverts, trailers, issues and the model's pass.

use serde_json::{Value, json};

use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};
use crate::model::node_block;

const REASONS: &str =
    "The old queue dropped jobs whenever a worker restarted, so jobs now live in a table of their own.";

impl World {
    fn record(&self, name: &str, title: &str, status: &str) {
        let text = format!(
            "# {title}\n\nDate: 2021-03-04\n\n## Status\n\n{status}\n\n## Context\n\nIt hurt.\n\n## Decision\n\nWe will do it in `src/db.rs`.\n"
        );
        self.write(format!("docs/adr/{name}.md"), text);
    }

    fn commit_text(&self, path: &str, text: &str, message: &str) {
        self.write(path, text);
        self.commit_all(message);
    }

    /// The ids of the nodes that a backfill adds.
    fn backfilled(&self) -> Vec<String> {
        column(&self.json("backfill")["added"], "id").into_iter().map(str::to_owned).collect()
    }

    fn backfill_issues(&self, issues: Value) -> Value {
        serde_json::from_str(&self.run(SPOR, "backfill --json --issues -", issues.to_string()).ok()).unwrap()
    }
}

#[test]
fn records_of_each_format_become_anchored_decisions() {
    let world = World::new();
    world.write("src/db.rs", "");
    world.record("0001-use-mysql", "1. Use MySQL", "Superseded by [2. Use Postgres](0002-use-postgres.md)");
    world.record("0002-use-postgres", "2. Use Postgres", "Accepted");
    world.record("0003-poll", "3. Poll for jobs", "Accepted");
    world.write(
        "docs/adr/0004-listen.md",
        "\u{feff}---\r\nstatus: Accepted\r\ndate: 2022-01-02\r\nsupersedes: ADR-0003\r\n---\r\n# Listen for jobs\r\n\r\n## Decision Outcome\r\n\r\nChosen option: \"LISTEN\", because\r\n\r\n* it is quick\r\n* it is there\r\n",
    );
    world.write(
        "docs/adr/0005-graphql.md",
        "# Serve GraphQL\n\n* Status: rejected\n* Date: 5 May 2022\n\n## Decision Outcome\n\nNo.\n",
    );
    world.record("0006-sqlite", "6. Use SQLite", "Proposed\n\nSupersedes ADR 2");
    world.record("template", "Title", "Accepted");
    world.write("docs/adr/README.md", "# Records\n");
    world.write("docs/adr/notes.md", "# Notes\n\nNothing here.\n");
    world.write("vendor/lib/docs/adr/0001-theirs.md", "# Theirs\n");
    world.write(".adr-dir", "notes/why\r\n");
    world.commit_text("notes/why/0001-tabs.adoc", "= 1. Use tabs\n\n== Status\n\nDeprecated\n", "Decide");

    assert_holds(&world.spor("backfill --dry-run"), &["would add 7 nodes", "dec-use-mysql-", "docs/adr/notes.md"]);
    assert!(!world.home.join("store").exists());
    let report = world.json("backfill");
    let statuses: Vec<_> =
        report["added"].as_array().unwrap().iter().map(|node| node["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["superseded", "active", "superseded", "active", "rejected", "proposed", "superseded"]);
    let ids = column(&report["added"], "id");
    assert_holds(
        &world.node_file(ids[1]),
        &["title: Use Postgres", "date: 2021-03-04", "paths: [docs/adr/0002-use-postgres.md, src/db.rs]", ids[0]],
    );
    assert_holds(&world.node_file(ids[3]), &["because it is quick; it is there", "2022-01-02", "supersedes", ids[2]]);
    let briefing = world.briefing();
    assert_holds(&briefing, &["Use Postgres", "Serve GraphQL"]);
    assert_lacks(&briefing, &["Use SQLite", "Use MySQL", "Poll for jobs", "Theirs", "by Tester"]);
    assert_holds(&world.digest("SQLite"), &["(decision, proposed", "Use SQLite"]);
    assert_eq!(world.json("validate")["warnings"], json!([]));
    world.spor("verify");
}

#[test]
fn nothing_is_added_twice_here_or_on_a_clone() {
    let world = World::new();
    for number in 1..=3 {
        world.record(&format!("000{number}-choice"), &format!("Choice {number}"), "Accepted");
    }
    let ids = world.backfilled();
    world.spor("drain");
    let elsewhere = world.with_home("elsewhere");
    assert_eq!(elsewhere.backfilled(), ids);
    assert_eq!(elsewhere.node_file(&ids[0]), world.node_file(&ids[0]));

    world.spor(&format!("rm {}", ids[0]));
    world.spor(&format!("edit {} --set title=Mine --set status=settled", ids[1]));
    world.spor("drain");
    let clone = world.with_home("clone");
    world.git(&format!("clone -q {} {}", world.home.display(), clone.home.display()));
    for world in [&world, &clone] {
        let report = world.json("backfill");
        assert_eq!(
            json!([report["added"], report["updated"], report["unchanged"], report["removed"]]),
            json!([[], [], 2, 1])
        );
    }

    // Added and removed between two of the clone's pulls.
    world.record("0004-choice", "Choice 4", "Accepted");
    let id = world.backfilled().remove(0);
    world.spor("drain");
    world.spor(&format!("rm {id}"));
    world.spor("drain");
    clone.spor("drain");
    clone.in_home().git("pull -q --no-rebase --no-edit");
    assert_eq!(clone.json("backfill")["removed"], 2);

    world.spor(&format!("forget {} --yes", ids[2]));
    assert_eq!(world.json("backfill")["removed"], 3);
}

#[test]
fn a_later_change_to_a_record_is_followed_without_undoing_edits() {
    let world = World::new();
    world.record("0001-cron", "Use cron", "Accepted");
    world.record("0002-queue", "Use a queue", "Proposed\n\nSupersedes ADR-1");
    let ids = world.backfilled();
    world.spor(&format!("edit {} --set title=Mine", ids[0]));

    std::fs::remove_file(world.cwd.join("docs/adr/0002-queue.md")).unwrap();
    world.record("0002-job-queue", "Use a job queue", "Accepted\n\nSupersedes ADR-1");
    let report = world.json("backfill");
    assert_eq!((&report["added"], column(&report["updated"], "status")), (&json!([]), vec!["superseded", "active"]));
    assert_holds(&world.node_file(&ids[0]), &["title: Mine"]);
    assert_holds(
        &world.node_file(&ids[1]),
        &["title: Use a job queue", "paths: [docs/adr/0002-job-queue.md]", &ids[0]],
    );

    world.spor(&format!("edge --remove {} supersedes {}", ids[1], ids[0]));
    std::fs::rename(world.cwd.join("docs/adr"), world.cwd.join("docs/decisions")).unwrap();
    assert_eq!(world.json("backfill")["added"], json!([]));
    assert_lacks(&world.node_file(&ids[1]), &["type: supersedes", "docs/adr/"]);
    assert_eq!(world.json("backfill")["unchanged"], 2);
}

#[test]
fn only_a_revert_that_stands_is_a_rejected_approach() {
    let world = World::new();
    let try_out = |name: &str, subject: &str| {
        world.commit_text(&format!("{name}.rs"), &format!("start_the_{name}();\n"), subject);
        world.git("revert --no-edit HEAD");
    };
    world.commit_text("main.rs", "", "Begin");
    try_out("pool", "Pool connections");
    world.git("revert --no-edit HEAD");
    try_out("retry", "Retry payments");
    world.commit_text("retry.rs", "another_way();\n", "Retry payments (#12)");
    try_out("shard", "Shard orders");
    world.commit_text("shard.rs", "start_the_shard();\n", "Split the table, take two");
    try_out("debug", "Temporarily log requests");
    try_out("cache", "Cache prices");
    let message = world.git("log -1 --format=%B");
    world.git(&format!("commit -q --amend -m '{message}' -m 'Prices went stale.' -m 'Signed-off-by: Tester'"));

    let report = world.json("backfill");
    assert_eq!(column(&report["added"], "title"), ["Reverted: Cache prices"]);
    assert_eq!(report["skipped"].as_array().unwrap().len(), 4);
    let id = column(&report["added"], "id")[0];
    assert_holds(
        &world.node_file(id),
        &["Prices went stale.\nstatus: rejected", "paths: [cache.rs]", "commits: [shop@"],
    );

    world.git("revert --no-edit HEAD");
    assert_eq!(column(&world.json("backfill")["updated"], "status"), ["superseded"]);
    assert_lacks(&world.briefing(), &["Cache prices"]);
}

#[test]
fn a_reverted_pull_request_goes_by_its_title() {
    let world = World::new();
    world.commit_text("main.rs", "", "Begin");
    world.git("switch -q -c topic");
    world.commit_text("cache.rs", "start_the_cache();\n", "First step");
    world.git("switch -q main");
    world.git("merge -q --no-ff topic -m 'Merge pull request #4 from shop/topic' -m 'Cache prices'");
    world.git("revert --no-edit -m 1 HEAD");
    let report = world.json("backfill");
    assert_eq!(column(&report["added"], "title"), ["Reverted: Cache prices"]);
    assert_holds(&world.node_file(column(&report["added"], "id")[0]), &["The commit gives no reason."]);
}

#[test]
fn trailers_link_the_nodes_that_they_name() {
    let world = World::new();
    world.write_node("dec-known", "decision", "Known", "");
    world.commit_text("a.rs", "", "Do it\n\nSpor: dec-known, dec-unheard-of");
    for line in ["backfill --print", "backfill"] {
        assert_lacks(&world.node_file("dec-known"), &["commits"]);
        let report = world.with("SPOR_ENABLED", "0").json(line);
        assert_eq!(column(&report["skipped"], "source"), ["Spor: dec-unheard-of"]);
        assert_eq!(column(&report["linked"], "id"), ["dec-known"]);
    }
    assert_holds(&world.node_file("dec-known"), &[world.git("rev-parse HEAD").trim()]);
}

#[test]
fn issues_open_close_and_reopen() {
    let world = World::new();
    let list = |state: &str| {
        json!([
            {"number": 1, "title": "Totals are off", "state": state, "body": "## Steps\r\n\r\npassword=hunter2hunter2"},
            {"number": 2, "title": "Export CSV", "state": state, "labels": [{"name": "enhancement"}], "createdAt": "2026-02-03T04:05:06Z"},
            {"number": 3, "title": "Take coupons", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
            {"number": 4, "title": "Old crash", "state": "CLOSED", "stateReason": "COMPLETED"},
        ])
    };
    let report = world.backfill_issues(list("OPEN"));
    assert_eq!(column(&report["added"], "type"), ["issue", "task", "decision"]);
    assert_lacks(&world.node_file(column(&report["added"], "id")[0]), &["hunter2"]);
    assert_holds(&world.spor("next"), &["Totals are off"]);
    for _ in 0..2 {
        assert_eq!(column(&world.backfill_issues(list("CLOSED"))["updated"], "status"), ["resolved", "done"]);
        assert_lacks(&world.spor("next"), &["Totals are off", "Export CSV"]);
        assert_eq!(column(&world.backfill_issues(list("OPEN"))["updated"], "status"), ["open", "open"]);
        assert_holds(&world.spor("next"), &["Export CSV"]);
    }
    world.spor("verify");
}

#[test]
fn gh_runs_only_when_asked_and_bad_input_changes_nothing() {
    let world = World::new();
    world.record("0001-choice", "Choice", "Accepted");
    world.write("list.json", r#"[{"title": "No number"}]"#);
    assert_holds(&world.refused("backfill --issues list.json"), &["missing field `number`", "gh issue list --json"]);
    assert_holds(&world.refused("backfill --issues absent.json"), &["absent.json"]);
    assert_holds(&world.refused("backfill --gh"), &["could not run `gh`"]);
    assert_holds(&world.refused("backfill --model"), &["no model is configured"]);
    assert_holds(&world.at(world.root.join("plain")).refused("backfill"), &["not a code repo"]);
    world.script("gh", "echo 'please log in' >&2; exit 4");
    assert_holds(&world.refused("backfill --gh"), &["please log in"]);
    assert!(!world.home.join("store").exists());

    world.script("gh", r#"echo '[{"number": 9, "title": "From gh"}]'"#);
    assert_eq!(column(&world.json("backfill")["added"], "title"), ["Choice"]);
    assert_eq!(column(&world.json("backfill --gh")["added"], "title"), ["From gh"]);
}

#[test]
fn a_part_of_a_monorepo_takes_only_its_own_records() {
    let world = World::new();
    world.record("0001-whole", "Whole", "Accepted");
    let part = world.at("billing");
    part.write(".spor", "repo: billing\n");
    part.record("0001-part", "Part", "Accepted");
    assert_eq!(column(&part.json("backfill")["added"], "source"), ["billing/docs/adr/0001-part.md"]);
}

#[test]
fn a_node_that_the_graph_refuses_costs_only_itself() {
    let world = World::new();
    for (number, older) in [(1, 3), (2, 1), (3, 2), (4, 9)] {
        world.record(&format!("000{number}-c"), &format!("Choice {number}"), &format!("Supersedes ADR-{older}"));
    }
    let report = world.json("backfill");
    assert_eq!(column(&report["added"], "title"), ["Choice 1", "Choice 2", "Choice 4"]);
    assert_holds(column(&report["skipped"], "reason")[0], &["cycle"]);
}

#[test]
fn the_model_reads_each_passage_once_and_within_the_caps() {
    let edges = "edges:\n  - {type: supersedes, to: dec-today}";
    let world = World::new().with_model(&node_block("dec-jobs", "decision", "Keep jobs in a table", edges));
    world.write_node("dec-today", "decision", "Ship on Fridays", "");
    world.commit_text(
        "DESIGN.md",
        &format!("# Design\n\n{REASONS}\n\npassword=hunter2hunter2\n"),
        &format!("Move jobs\n\n{REASONS}"),
    );
    assert_holds(&world.spor("backfill --model --print"), &["would read 2 passages", "DESIGN.md@", "commits "]);
    world.spor("backfill");
    assert_eq!(world.prompts().len(), 0);

    let first = world.with("SPOR_DAILY_CALLS", "1").json("backfill --model")["model"].take();
    assert_eq!((&first["added"], first["unread"].as_array().unwrap().len()), (&json!(["dec-jobs"]), 1));
    assert!(first["capped"].is_string());
    assert_holds(&world.node_file("dec-jobs"), &["paths: [DESIGN.md]", "authored_via: distill"]);
    assert_lacks(&(world.node_file("dec-jobs") + &world.prompts()[0]), &["to: dec-today", "hunter2"]);

    world.spor("drain");
    let clone = world.with_home("clone");
    world.git(&format!("clone -q {} {}", world.home.display(), clone.home.display()));
    assert_eq!(clone.json("backfill --model --print")["model"]["read"], first["unread"]);

    let failed = world.with_model("Usage limit reached.").run(SPOR, "backfill --model", "");
    assert_eq!(failed.code, Some(1));
    assert_holds(&failed.stderr, &["the model failed", "Usage limit"]);
    let world = world.with_model("NOTHING");
    assert_eq!(world.json("backfill --model")["model"]["read"], first["unread"]);
    world.spor("rebuild");
    assert_eq!(world.json("backfill --model")["model"]["read"], json!([]));
    assert_eq!(world.prompts().len(), 3);
    assert_holds(&world.prompts()[2], &["Move jobs", REASONS]);
    world.spor("verify");
}
