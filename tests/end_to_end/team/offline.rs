//! Writing without the server, and what comes of it afterwards.

use serde_json::json;

use super::Server;
use super::link::{Link, Weather};
use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};

/// A member who is online, and one who is cut off with `task-a` in their replica.
fn cut_off() -> (Server, World, World, Link) {
    let server = Server::start(&World::new());
    let online = server.member("online");
    online.spor("add --id task-a Round the basket total");
    let (away, link) = Link::with_member(&server, "away");
    link.set(Weather::Down);
    (server, online, away, link)
}

#[test]
fn a_write_is_queued_shown_at_once_and_sent_later() {
    let (_server, online, away, link) = cut_off();
    let outcome = away.run(SPOR, "add --type decision Refunds go back to the card that paid", "");
    assert_holds(&outcome.stderr, &["queued"]);
    assert_holds(&away.digest("where do refunds go back to, which card"), &["dec-refunds-go-back"]);
    assert_holds(&away.spor("status"), &["OFFLINE", "away@example.com", "1 change queued"]);
    assert_holds(&away.spor("doctor"), &["cannot be reached"]);
    assert_holds(&away.run(SPOR, "get task-a", "").stderr, &["as of the last pull"]);
    assert_holds(&away.refused("claim task-a"), &["cannot be reached"]);
    link.set(Weather::Clear);
    assert_holds(&away.spor("drain"), &["pushed 1 change"]);
    assert_holds(&online.spor("query --type decision --full"), &["Refunds", "away@example.com"]);
    assert_holds(&away.spor("status"), &["OK", "valid", "0 changes queued"]);
}

#[test]
fn different_fields_merge_and_the_same_field_is_a_dead_letter() {
    let (_server, online, away, link) = cut_off();
    online.spor("edit task-a --set owner=online --set tags=[red]");
    away.spor("edit task-a --set size=large --set tags=[blue]");
    away.spor("edit task-a --set owner=away");
    away.spor("priority task-a p1");
    away.spor("add --id task-b Unrelated");
    link.set(Weather::Clear);
    assert_holds(&away.spor("sync"), &["pushed 4 changes", "refused 2"]);
    assert_holds(&away.spor("get task-a"), &["owner: online", "tags: [red, blue]", "size: large"]);
    assert_eq!(away.spor("get task-a"), online.spor("get task-a"));
    online.spor("get task-b");

    assert_holds(&away.spor("doctor"), &["2 dead letters", "owner away", "changed the owner", "builds on"]);
    assert_holds(&away.briefing(), &["refused 2 changes"]);
    assert_eq!(online.json("review")["count"], 0);
    let letters = away.json("review");
    assert_holds(letters["items"][0]["text"].as_str().unwrap(), &["owner: away"]);
    let ids = column(&letters["items"], "id");
    away.spor(&format!("review accept {}", ids[0]));
    away.spor(&format!("review reject {}", ids[1]));
    let settled = online.spor("get task-a");
    assert!(settled.contains("owner: away") && !settled.contains("p1"), "{settled}");
    assert_eq!(away.json("review")["count"], 0);
    away.spor("verify");
}

#[test]
fn a_stale_whole_node_and_a_taken_id_replace_nothing() {
    let (_server, online, away, link) = cut_off();
    let read = away.json("get task-a");
    let rewritten = away.spor("get task-a").replace("basket", "trolley");
    away.run(SPOR, &format!("put-node --if-exists update --revision {}", read["revision"]), rewritten).ok();
    away.spor("add --id task-b Mine");
    online.spor("priority task-a p2");
    online.spor("add --id task-b Theirs");
    link.set(Weather::Clear);
    away.spor("sync");
    let letters = away.json("review");
    assert_holds(&letters.to_string(), &["has changed since it was read", "trolley", "someone else has made", "Mine"]);
    assert_holds(&away.spor(&format!("review accept {}", letters["items"][1]["id"])), &["task-b as task-b-2"]);
    assert_holds(&online.spor("query --type task --full"), &["basket", "Theirs", "Mine"]);
    away.spor(&format!("review accept {}", letters["items"][0]["id"]));
    assert_holds(&online.spor("get task-a"), &["trolley", "priority: p2"]);
}

#[test]
fn online_a_refusal_is_the_commands_own_and_leaves_nothing() {
    let server = Server::start(&World::new());
    let member = server.member("member");
    let me = member.json("whoami")["person"].as_str().unwrap().to_owned();
    assert_holds(&member.refused(&format!("edit {me} --set email=boss@example.com")), &["only an admin"]);
    assert_lacks(&member.spor(&format!("get {me}")), &["boss"]);
    assert_eq!(member.json("review")["count"], 0);
}

#[test]
fn an_answer_that_is_lost_or_a_request_that_comes_twice_changes_the_graph_once() {
    let (server, _online, away, link) = cut_off();
    away.spor("add --id task-b Once");
    link.set(Weather::CutAnswer(90));
    away.refused("sync");
    link.set(Weather::Repeat);
    away.spor("sync");
    assert_eq!(server.world.events("--node task-b").len(), 1);
    assert_eq!(away.json("history task-b")["count"], 1);
}

#[test]
fn a_pause_is_kept_and_a_silent_server_holds_nothing_up() {
    let (_server, _online, away, link) = cut_off();
    link.set(Weather::Clear);
    link.next([Weather::Answer("429 Slow Down\r\nretry-after: 1".into())]);
    let before = link.requests().len();
    away.spor("sync");
    assert_eq!(link.requests().len(), before + 2);

    link.set(Weather::Hanging);
    let impatient = away.with("SPOR_SYNC_TIMEOUT", "50");
    assert_holds(&impatient.run(SPOR, "add --id task-b Meanwhile", "").stderr, &["did not answer in time", "queued"]);
    assert_holds(&impatient.briefing(), &["task-b"]);

    let (_server, _online, away, link) = cut_off();
    link.set(Weather::Answer("429 Slow Down\r\nretry-after: 600".into()));
    assert_holds(&away.refused("sync"), &["pause of 600 s"]);
    let before = link.requests().len();
    assert_holds(&away.run(SPOR, "add Later", "").stderr, &["pause", "queued"]);
    away.spor("drain");
    assert_eq!(link.requests().len(), before);
}

#[test]
fn a_long_pull_goes_on_where_it_was_cut() {
    let server = Server::start(&World::new());
    let admin = server.admin();
    for number in 0..3 {
        admin.run(SPOR, &format!("add --id task-{number} -"), format!("Long {}", "words ".repeat(30_000))).ok();
    }
    let (link, world) = (Link::to(&server), server.machine("new"));
    link.next([Weather::Clear, Weather::Clear, Weather::CutAnswer(50)]);
    world.refused(&format!("join {} {}", link.url, server.admin_token));
    assert_eq!(world.json("sync")["pulled"], 2);
    assert_eq!(world.spor("query --type task --ids"), "task-0\ntask-1\ntask-2\n");
}

#[test]
fn a_hook_starts_a_pull_when_the_replica_is_stale() {
    let (_server, online, away, link) = cut_off();
    link.set(Weather::Clear);
    online.spor("add --type decision --id dec-cents Prices are whole cents");
    let replica =
        away.home.join("remotes").read_dir().unwrap().map(|entry| entry.unwrap().path()).find(|it| it.is_dir());
    let mark = std::fs::File::create(replica.unwrap().join("store/pull-tried")).unwrap();
    mark.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(3600)).unwrap();
    away.hook("prompt-context", json!({"prompt": "hello"}));
    link.set(Weather::Down);
    assert_holds(&away.briefing(), &["dec-cents"]);
}

#[test]
fn undo_takes_back_ones_own_changes_sent_or_not() {
    let (_server, online, away, link) = cut_off();
    away.spor("add --id task-b First");
    away.spor("add --id task-c Second");
    away.spor("undo");
    link.set(Weather::Clear);
    away.spor("sync");
    online.spor("add --id task-d Theirs");
    assert_holds(&away.spor("undo"), &["task-b"]);
    assert_eq!(online.spor("query --type task --ids"), "task-a\ntask-d\n");
    assert_holds(&away.refused("undo"), &["nothing to undo"]);
}

#[test]
fn an_agents_queued_write_stays_the_agents_when_its_owner_sends_it() {
    let server = Server::start(&World::new());
    let (link, admin) = (Link::to(&server), server.machine("admin"));
    admin.spor(&format!("join {} {}", link.url, server.admin_token));
    let other = admin.json("person create Other --email other@example.com")["id"].take();
    let agent = admin.json("agent create helper")["id"].take();
    let token = admin.json(&format!("agent token {agent}"))["token"].take();
    let (agent, stranger) =
        (admin.with("SPOR_TOKEN", token.as_str().unwrap()), admin.with("SPOR_TOKEN", "spor_pat_typo"));
    agent.spor("add --id org-root --type artifact The team");
    link.set(Weather::Down);
    agent.spor("add --id task-a By the agent");
    agent.spor(&format!("edge {other} stewards org-root"));
    stranger.spor("add --id task-b By nobody known");
    link.set(Weather::Clear);
    assert_holds(&admin.spor("sync"), &["refused 2"]);
    assert_holds(&admin.spor("get task-a"), &["authored_by_agent: agent-"]);
    assert_holds(&admin.spor("review"), &["only an admin", "another token"]);
}
