//! `--at`, `history` and `why`.

use serde_json::json;

use crate::harness::{World, assert_holds, assert_lacks, column};
use crate::model::{DECISION, node_block};

fn on(world: &World, time: &str) -> World {
    world.with("SPOR_NOW", format!("2027-03-{time}:00Z"))
}

/// Redis on Tuesday the 2nd, and Postgres from Friday the 5th.
fn a_change_of_mind() -> World {
    let world = World::new();
    on(&world, "02T09:00").spor("add --type decision --id dec-redis 'Sessions live in Redis'");
    on(&world, "02T23:30").spor("add --type task --id task-tune 'Tune the eviction of sessions'");
    on(&world, "05T10:00").spor("supersede dec-redis --id dec-postgres 'Sessions live in Postgres'");
    on(&world, "05T11:00").spor("rm task-tune");
    world
}

#[test]
fn every_read_can_be_of_an_earlier_day() {
    let world = a_change_of_mind();
    assert_lacks(&world.spor("get dec-redis --at 2027-03-02"), &["superseded"]);
    assert_eq!(world.json("get dec-redis --at 2027-03-04")["edges"]["inbound"], json!([]));
    assert_eq!(column(&world.json("get dec-redis --at friday")["edges"]["inbound"], "from"), ["dec-postgres"]);
    assert_eq!(world.spor("query --ids --at 2027-03-02"), "dec-redis\ntask-tune\n");
    assert_eq!(world.spor("query --ids --at 2027-03-01"), "");
    assert_eq!(column(&world.json("search redis --at '7 days ago'")["results"], "id"), ["dec-redis"]);
    assert_eq!(column(&world.json("next --at 2027-03-05T10:59")["items"], "id"), ["task-tune"]);
    let briefing = world.spor("brief --at 'last Thursday'");
    assert_holds(&briefing, &["Sessions live in Redis"]);
    assert_lacks(&briefing, &["Postgres"]);
    assert_eq!(world.spor("brief --at today"), world.spor("brief"));
}

#[test]
fn a_date_ends_with_the_local_day() {
    let world = a_change_of_mind().with("TZ", "EET-2");
    assert_eq!(world.spor("query --ids --at 2027-03-02"), "dec-redis\n");
    assert_holds(&world.refused("get task-tune --at 2027-03-02"), &["did not exist yet at 2027-03-02 23:59"]);
    assert_holds(&world.refused("get task-tune --at today"), &["had been removed"]);
    assert_holds(&world.refused("query --at soonish"), &["soonish", "name an event"]);
}

#[test]
fn a_pulled_change_is_not_known_before_what_came_ahead_of_it() {
    let world = a_change_of_mind();
    world.spor("drain");
    world.write_node("dec-pulled", "decision", "From a colleague", "");
    world.in_home().git("add nodes");
    world.in_home().git("commit -q -m Pulled --date 2027-03-01T08:00:00Z");
    assert_eq!(world.spor("query --ids --at 2027-03-04"), "dec-redis\ntask-tune\n");
    assert_holds(&world.spor("query --ids --at today"), &["dec-pulled"]);
}

#[test]
fn an_earlier_graph_can_be_made_a_home_of_its_own() {
    let world = a_change_of_mind();
    let event = world.events("--node task-tune")[0]["id"].as_str().unwrap()[..12].to_owned();
    assert_holds(&world.refused("rebuild --at yesterday"), &["--into"]);
    world.refused("rebuild --into ../then --at soonish");
    world.spor(&format!("rebuild --into ../then --at {event}"));
    let then = world.with_home("then");
    assert!(then.node_files().keys().eq(["dec-redis.md", "task-tune.md"]));
    assert_eq!(then.node_file("dec-redis"), world.spor(&format!("get dec-redis --at {event}")));
    then.spor("add --type task 'Go on from here'");
    then.spor("verify");
}

#[test]
fn history_and_why_trace_a_distilled_node() {
    let world = World::new().with_model(&node_block("dec-sessions", "decision", "Sessions live in Postgres", ""));
    world.end_session("one", &["Where do sessions go?", DECISION]);
    world.spor("edit dec-sessions --title 'Sessions stay in Postgres' --set commits=shop@1234567890abcdef");
    world.spor("correct dec-sessions 'Only for the storefront'");
    world.briefing();
    world.spor("drain");

    assert_holds(
        &world.spor("history dec-sessions"),
        &[
            "Tester",
            "-title: Sessions live",
            "+title: Sessions stay",
            "(distillation)",
            "cause:",
            "session one",
            "+id:",
        ],
    );
    assert_lacks(&world.spor("history dec-sessions --no-diff"), &["title:"]);
    assert_holds(
        &world.spor("why dec-sessions"),
        &["session one ended", "add dec-sessions", "one.jsonl", "unpriced", "storefront", "shop@1234567", "1 time"],
    );
    let why = world.json("why dec-sessions");
    assert_eq!(
        column(&why["origin"], "kind"),
        ["session.ended", "call.started", "call.finished", "session.distilled", "node.written"]
    );
    assert_eq!((why["calls"].as_array().unwrap().len(), &why["served"]), (1, &json!(1)));
    assert_holds(&world.refused("why dec-session"), &["did you mean 'dec-sessions'?"]);
}

#[test]
fn why_gives_the_words_of_a_capture() {
    let world = World::new().with_model(&node_block("task-carts", "task", "Expire carts", ""));
    world.spor("add 'old carts should go away'");
    world.spor("drain");
    assert_eq!(world.json("why task-carts")["capture"]["text"], "old carts should go away");
}
