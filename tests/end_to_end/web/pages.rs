//! What each page shows.

use serde_json::json;

use super::{PAGES, Ui, small_shop, without_tags};
use crate::harness::{World, assert_holds, assert_lacks};
use crate::model::{DECISION, node_block};

#[test]
fn the_briefing_and_the_digest_are_the_hooks_own() {
    let world = small_shop();
    world.spor("correct project:shop 'Compare with <b>care</b> & \"tact\"'");
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let page = visitor.get("/?prompt=are+declined+cards+retried");
    for (id, told) in [("briefing", world.briefing()), ("digest", world.digest("are declined cards retried"))] {
        let shown = without_tags(page.between(&format!("id=\"{id}\">"), "</pre>"), "");
        let told = told.trim_start_matches("<spor-context>").trim_end_matches("</spor-context>");
        assert_eq!(shown.trim(), told.trim());
    }
    assert_holds(&page.text(), &["Why", "against a bar of", "Declined cards", "in the digest", "terms"]);
    assert_holds(&visitor.text("/?prompt=knit+a+scarf"), &["Silence", "No node shares a word"]);
    assert_holds(&visitor.text("/?prompt=/review+declined+cards"), &["Silence", "slash command"]);
}

#[test]
fn nodes_are_found_by_words_and_by_any_mix_of_filters() {
    let world = small_shop();
    (0..35).for_each(|n| drop(world.write_node(&format!("art-{n}"), "artifact", &format!("Ledger page {n}"), "")));
    world.spor("add --project blog --type task 'Count every cent of the ads'");
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let listed = |query: &str| {
        let (mut ids, mut next) = (Vec::new(), Some(format!("/nodes?{query}")));
        while let Some(page) = next.map(|path| visitor.get(&path)) {
            let links = page.html.split("class=\"title\" href=\"/nodes/").skip(1);
            ids.extend(links.map(|link| link.split('"').next().unwrap().to_owned()));
            next = page.next();
        }
        ids
    };
    let mut all = listed("");
    assert_eq!(all[0], "task-count-every-cent-of-the-ads");
    all.sort();
    assert_eq!(all, world.spor("query --ids").lines().collect::<Vec<_>>());
    assert_eq!(listed("type=Task&project=shop"), ["task-plans"]);
    assert_eq!(listed("status=open&author=Reporter"), ["issue-rounding"]);
    assert_eq!(listed("q=cent&type=norm"), ["norm-cents"]);
    assert_eq!(listed("q=ledger").len(), 35);
    assert_holds(&visitor.text("/nodes?project=shop"), &["39 nodes", "artifact 35", "shop 39 blog 1"]);

    world.write(world.node_path("task-plans"), world.node_file("task-plans").replace("open", "active"));
    assert_eq!(listed("status=active"), ["task-plans"]);
    world.spor("edge task-count-every-cent-of-the-ads supersedes art-7");
    assert_eq!(listed("status=superseded"), ["art-7"]);
    world.spor("verify");
}

#[test]
fn a_node_shows_its_origin_its_changes_its_commits_and_its_doubts() {
    let world = small_shop().with_model(&node_block("dec-sessions", "decision", "Sessions live in Postgres", ""));
    world.write("src/session.rs", "fn keep() {}\n");
    world.git("add -A");
    world.git("commit -qm Keep");
    let sha = world.git("rev-parse HEAD");
    world.end_session("monday", &["Where do sessions go?", DECISION]);
    world.spor(&format!("edit dec-sessions --title 'Sessions last' --set paths=src/session.rs --set commits={sha}"));
    world.spor("drain");
    world.git("rm -q src/session.rs");
    world.spor("drain");

    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let page = visitor.get("/nodes/dec-sessions");
    let shown = ["May be outdated. src/session.rs is gone", "The body.", "Distilled by a model", "monday", &sha[..7]];
    assert_holds(&page.text(), &shown);
    assert_holds(&page.html, &["<del>title: Sessions live in Postgres</del>", "<ins>title: Sessions last</ins>"]);
    let event = format!("/events/{}", page.between("href=\"/events/", "\""));
    assert_holds(&visitor.text(&event), &["node.changed", "Tester", "What changed in dec-sessions"]);
    assert_holds(&visitor.text("/timeline"), &["change dec-sessions", "add dec-sessions", "take in"]);
    assert_lacks(&visitor.text("/timeline?stream=ledger"), &["dec-sessions"]);

    let edit = world.events("--kind node.changed").remove(0);
    let before_the_loss = visitor.text(&format!("/nodes/dec-sessions?at={}", edit["id"].as_str().unwrap()));
    assert_lacks(&before_the_loss, &["outdated"]);
    world.spor("rm dec-sessions");
    assert_holds(&visitor.text("/nodes/dec-sessions"), &["Removed", "remove dec-sessions"]);
}

#[test]
fn the_queue_gives_reasons_and_blockers() {
    let world = small_shop();
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    assert_holds(&visitor.text("/queue"), &["1 item", "1 blocked", "Totals are a cent off", "priority p1; holds up 1"]);
    assert_holds(&visitor.text("/queue?show=blocked"), &["Launch annual plans", "Waits for Totals are a cent off"]);
    world.spor("resolve issue-rounding 'Rounded once, at the end'");
    assert_holds(&visitor.text("/queue"), &["Launch annual plans"]);
    assert_holds(&visitor.text("/queue?show=blocked&project=*"), &["Nothing is blocked"]);
}

#[test]
fn costs_are_summed_every_way_and_set_against_the_caps() {
    let world = World::new().with("SPOR_DAILY_USD", "1");
    let call = |day: u8, project: &str, cost: Option<f64>| {
        let (ts, model) = (format!("2027-03-{day:02}T10:00:00Z"), format!("for-{project}"));
        json!({"id": model, "ts": ts, "source": "nudge", "project": project, "model": model, "cost_usd": cost})
            .to_string()
            + "\n"
    };
    let calls = [call(1, "shop", Some(0.25)), call(10, "shop", Some(1.5)), call(10, "blog", None)];
    world.write(world.home.join("journal/llm-calls/2027-03-10.jsonl"), calls.concat());
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let page = visitor.text("/cost");
    assert_holds(
        &page,
        &["$1.75 Spent, plus 1 unpriced call", "$1.50 Today, of $1.00: the cap is reached", "1 Mar: $0.25"],
    );
    assert_holds(&page, &["daily cap $1.00", "nudge 3 calls", "for-shop 2 calls $1.75", "blog 1 call unpriced"]);
    assert_holds(&visitor.text("/cost?days=7&project=shop"), &["$1.50 Spent 1 Calls"]);
    assert_holds(&visitor.text("/cost?at=2027-03-05"), &["$0.25 Spent"]);
}

#[test]
fn an_empty_home_says_what_to_do_and_stays_empty() {
    let world = World::new();
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    for path in PAGES.into_iter().filter(|path| !path.contains("dec-retries")) {
        assert_holds(&visitor.text(path), &["Spor"]);
        assert!(visitor.get(path).html.contains("class=\"empty\"") || path == "/", "{path}");
    }
    assert_holds(&visitor.text("/nodes?at=yesterday"), &["As of", "The memory is empty", "spor add"]);
    assert!(!world.home.join("nodes").exists() && world.events("").is_empty());
}

#[test]
fn an_unknown_node_or_a_bad_parameter_gets_a_plain_error() {
    let world = small_shop();
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let cases = [
        ("/nodes/dec-none", 404, "no node dec-none"),
        ("/nodes/..%2F%FF%3Cb%3E/links", 404, "No such node"),
        ("/events/zz", 404, "No such event"),
        ("/nodes/dec-retries/more", 404, "No such page"),
        ("/nodes?type=tsak", 400, "did you mean 'task'?"),
        ("/nodes?from=here", 400, "no place in the list"),
        ("/nodes?q=a&from=-1", 400, "whole number"),
        ("/queue?from=99999999999999999999", 400, "whole number"),
        ("/timeline?stream=river", 400, "use one of"),
        ("/cost?days=0", 400, "use one of"),
        ("/?at=someday", 400, "someday"),
    ];
    for (path, status, words) in cases {
        let reply = visitor.get(path);
        assert_eq!(reply.status, status, "{path}");
        assert_holds(&reply.text(), &[words]);
        assert_lacks(&reply.html, &["<b>"]);
    }
    for path in ["/timeline?from=0", "/queue?from=4294967295", "/cost?days=365&at=0001-01-01", "/?at=9999-12-30"] {
        assert!([200, 400].contains(&visitor.get(path).status), "{path}");
    }
}
