use reqwest::Method;
use serde_json::json;

use super::shop;
use crate::harness::{World, assert_holds};
use crate::model::node_block;
use crate::team::api::{Answer, text};

#[test]
fn without_a_model_a_capture_is_kept_once_for_each_key() {
    let (server, api) = shop(&World::new());
    let context = json!({"project": "shop", "during": "task-tax", "blocks": "task-plans", "needed_by": "2027-04-01"});
    let asked = json!({"text": "Prices need a currency", "context": context, "idempotency_key": "k1"});
    let first = api.post("/v1/capture", asked.clone()).expect(200);
    assert_eq!(first["status"], "pending");
    let kept = api.node(text(&first["nodes"][0], "id"));
    assert_holds(text(&kept, "raw"), &["capture-pending", "needed_by: 2027-04-01", "blocks", "derived-from"]);

    let in_header = api.request(Method::POST, "/v1/capture").header("idempotency-key", "k1");
    assert_eq!(Answer::to(in_header.json(&json!({"text": "Other words"}))).expect(200), first);
    assert_ne!(server.api(&server.invite("dev")).post("/v1/capture", asked).expect(200)["ids"], first["ids"]);
    let with = |context| api.post("/v1/capture", json!({"text": "More", "context": context}));
    with(json!({"blocks": "task-none"})).refused(404, "not_found");
    with(json!({"needed_by": "soonish"})).refused(422, "invalid_node");
    assert_eq!(api.get("/v1/status").expect(200)["node_count"], 7);
    let report = json!({"project": "shop", "session": "s1", "facts": 2, "captured": 2, "spooled": 0, "rejected": 0});
    assert_eq!(api.post("/v1/distill/report", report).expect(200)["status"], "reported");
}

#[test]
fn the_servers_model_types_a_capture_as_its_authors() {
    let world = World::new().with_model(&node_block("dec-cents", "decision", "Prices are whole cents", ""));
    let (server, _) = shop(&world);
    let dev = server.api(&server.invite("dev"));
    let asked = json!({"text": "we keep prices in cents", "context": {"project": "shop"}, "idempotency_key": "k1"});
    // A machine slower than the server's patience answers `pending` first.
    world.eventually("the typing", || dev.post("/v1/capture", asked.clone()).expect(200)["status"] == "captured");
    assert_eq!(dev.post("/v1/capture", asked).expect(200)["ids"], json!(["dec-cents"]));
    let header = dev.node("dec-cents")["frontmatter"].take();
    assert_eq!(["author", "authored_via"].map(|key| text(&header, key)), ["dev <dev@example.com>", "capture"]);
    assert_eq!(world.prompts().len(), 1);

    world.with_model_script("exit 1");
    let kept = dev.post("/v1/capture", json!({"text": "the model is away"})).expect(200);
    assert_eq!((text(&kept, "status"), text(&kept["nodes"][0], "type")), ("pending", "capture-pending"));
}
