use serde_json::json;

use super::shop;
use crate::harness::{World, assert_holds, assert_lacks, column};
use crate::team::api::text;

#[test]
fn the_queue_is_paged_and_a_claim_is_one_persons() {
    let (server, api) = shop(&World::new());
    let other = server.api(&server.invite("dev"));
    let first = api.get("/v1/queue?project=shop&limit=1").expect(200);
    assert_eq!((column(&first["items"], "id"), &first["next_offset"]), (vec!["task-plans"], &json!(1)));
    let last = api.get("/v1/queue?limit=1&offset=1&type=task,issue").expect(200);
    assert_eq!((column(&last["items"], "id"), &last["next_offset"]), (vec!["task-tax"], &json!(null)));
    assert_eq!(api.get("/v1/queue?exclude_type=task").expect(200)["count"], 0);

    let claimed = api.act("task-plans", "claim", json!({"dispatch": "one"})).expect(200);
    assert_eq!((text(&claimed, "edge"), text(&claimed["lease"], "by_name")), ("added", "Admin"));
    api.act("task-plans", "claim", json!({"dispatch": "two"})).refused(409, "already_claimed");
    assert_holds(&other.act("task-plans", "claim", json!({})).refused(409, "already_claimed"), &["Admin", "12:45"]);
    assert_eq!(column(&other.get("/v1/queue").expect(200)["items"], "id"), ["task-tax"]);
    let state = || api.get("/v1/queue?assignee=me").expect(200)["items"][0]["lease_state"].take();
    assert_eq!(state(), "in_progress");
    assert_eq!(api.act("task-plans", "renew", json!({"session": "s1"})).expect(200)["lease"]["session"], "s1");
    assert_eq!(api.act("task-plans", "extend", json!({"ms": 1_i64 << 40})).expect(200)["capped_to_max"], true);
    api.act("task-plans", "extend", json!({})).refused(422, "invalid_node");
    api.act("task-plans", "reserve", json!({"session": "s1"})).expect(200);
    assert_eq!(state(), "reserved");
    for edge in ["removed", "skipped"] {
        assert_eq!(api.act("task-plans", "release", json!({})).expect(200)["edge"], edge);
    }
    api.act("task-plans", "renew", json!({})).refused(409, "lease_lost");

    let begun = other.act("task-tax", "status", json!({"status": "active"})).expect(200);
    assert_eq!(
        (text(&begun["lease"], "by"), &begun["revision"]),
        ("dev@example.com", &api.node("task-tax")["revision"])
    );
    let lost = api.act("task-tax", "status", json!({"status": "active"})).expect(200)["lease"].take();
    assert_eq!((text(&lost, "error"), text(&lost["holder"], "by")), ("already_claimed", "dev@example.com"));
}

#[test]
fn a_question_goes_to_its_steward_or_to_everyone() {
    let (server, api) = shop(&World::new());
    let token = server.invite("dev");
    let (dev, steward, asker) = (server.api(&token), server.joined("dev", &token), server.admin());
    api.act("person-dev", "edges", json!({"type": "stewards", "to": "dec-retries"})).expect(200);
    let routed = api.post("/v1/questions", json!({"text": "Why weekly?", "mentions": ["dec-retries"]})).expect(201);
    assert_eq!(["routed_to", "via", "project"].map(|key| text(&routed, key)), ["person-dev", "dec-retries", "shop"]);
    let open = api.post("/v1/questions", json!({"text": "Who owns DNS?", "project": "shop"})).expect(201);
    let (routed, open) = (text(&routed, "id"), text(&open, "id"));
    api.post("/v1/questions", json!({"text": "<question>"})).refused(422, "invalid_node");
    api.post("/v1/questions", json!({"text": "Where?", "project": "My Shop"})).expect(400);

    let (theirs, ours) = (dev.get("/v1/queue").expect(200), api.get("/v1/queue").expect(200));
    assert_eq!([&theirs["questions"], &ours["asked"]].map(|list| column(list, "id")), [[open, routed]; 2]);
    assert_eq!((column(&ours["questions"], "id"), &theirs["asked"]), (vec![open], &json!([])));
    assert_holds(&steward.spor("next"), &[routed]);
    assert_holds(&steward.briefing(), &[routed]);
    for shown in [asker.spor("next"), asker.briefing()] {
        assert_holds(&shown, &[open]);
        assert_lacks(&shown, &[routed]);
    }
}
