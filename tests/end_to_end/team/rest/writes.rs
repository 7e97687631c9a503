use reqwest::Method;
use serde_json::{Value, json};

use super::shop;
use crate::harness::{World, assert_holds, assert_lacks, column};
use crate::team::api::{Answer, node, text};

#[test]
fn each_node_of_a_request_gets_its_own_verdict() {
    let (server, api) = shop(&World::new());
    let (old, tax) = (api.node("task-tax"), node("task-tax", "task", "Collect VAT", "status: open"));
    let update = json!({"node": tax, "if_exists": "update", "revision": old["revision"]});
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let nodes = json!([
        tax, {"node": tax, "if_exists": "skip"}, update, update, "no header",
        node("dec-wrong", "task", "Wrongly named", ""), node("task-done", "task", "Done at birth", "status: done"),
        node("task-key", "task", &format!("Rotate {secret}"), ""),
    ]);
    let results = api.post("/v1/nodes", json!({"nodes": nodes})).expect(207)["results"].take();
    let verdict = |result: &Value| text(result, if result["ok"] == true { "status" } else { "code" }).to_owned();
    assert_eq!(
        results.as_array().unwrap().iter().map(verdict).collect::<Vec<_>>().join(" "),
        "conflict skipped updated conflict invalid_node invalid_node transition_denied created"
    );
    assert_eq!([&results[2]["revision"], &results[3]["revision"]], [&api.node("task-tax")["revision"]; 2]);
    assert_lacks(text(&api.node("task-key"), "raw"), &[&secret]);
    assert_holds(&server.admin().spor("get task-tax"), &["Collect VAT"]);
}

#[test]
fn one_field_or_edge_is_changed() {
    let (_server, api) = shop(&World::new());
    let edge = json!({"type": "blocked-by", "to": "task-tax"});
    let added = api.act("task-plans", "edges", edge.clone()).expect(200);
    assert_eq!((text(&added, "status"), text(&added, "id")), ("updated", "task-tax"));
    assert_eq!(api.act("task-plans", "edges", edge.clone()).expect(200)["status"], "skipped");
    api.act("task-plans", "edges", json!({"type": "blocks", "to": "task-none"})).refused(404, "not_found");
    api.act("task-plans", "edges", json!({"type": "adores", "to": "task-tax"})).refused(422, "invalid_node");
    for status in ["updated", "skipped"] {
        let removal = api.request(Method::DELETE, "/v1/nodes/task-plans/edges").json(&edge);
        assert_eq!(Answer::to(removal).expect(200)["status"], status);
    }

    api.act("task-tax", "priority", json!({"priority": "p2"})).expect(200);
    api.act("task-tax", "readiness", json!({"readiness": "agent"})).expect(200);
    let signed = ["priority: p2", "priority_by: Admin", "priority_via: rest", "readiness: agent"];
    assert_holds(text(&api.node("task-tax"), "raw"), &signed);
    api.act("task-tax", "priority", json!({"priority": ""})).expect(200);
    assert_lacks(text(&api.node("task-tax"), "raw"), &["priority"]);
    api.act("task-tax", "readiness", json!({"readiness": "human"})).refused(422, "invalid_node");
    api.act("task-tax", "status", json!({"status": "done"})).refused(409, "transition_denied");
    api.post("/v1/corrections", json!({"target": "task-none", "guidance": "No."})).refused(422, "invalid_node");

    let link = |sha: &str| api.act("task-tax", "commits", json!({"repo": "shop", "sha": sha}));
    let linked = ["0123456789abcdef", "0123456"].map(|sha| link(sha).expect(200)["status"].take());
    assert_eq!(linked, ["updated", "skipped"]);
    link("HEAD").refused(422, "invalid_node");
    assert_eq!(column(&api.get("/v1/commits/01234567?repo=shop").expect(200)["matches"], "id"), ["task-tax"]);
    assert_eq!(api.get("/v1/commits/fedcba9").expect(200)["matches"], json!([]));
}
