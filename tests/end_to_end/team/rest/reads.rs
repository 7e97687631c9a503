use std::collections::BTreeMap;
use std::io::Read;

use reqwest::Method;
use serde_json::json;

use super::shop;
use crate::harness::{World, assert_holds, column};
use crate::team::api::{Answer, node, text};

#[test]
fn nodes_and_their_past_are_read() {
    let (_server, api) = shop(&World::new());
    let before = api.get("/v1/changes").expect(200);
    api.put(&[node("art-plans", "artifact", "Annual plans are live", "edges:\n  - {type: resolves, to: task-plans}")]);
    api.act("task-plans", "status", json!({"status": "done"})).expect(200);
    let task = api.node("task-plans");
    assert_holds(text(&task, "raw"), &["id: task-plans", "status: done", "The body."]);
    assert_eq!((text(&task["frontmatter"], "authored_via"), text(&task["resolution"], "by")), ("rest", "art-plans"));
    assert_holds(&api.get("/v1/nodes/task-plan").refused(404, "not_found"), &["did you mean 'task-plans'"]);

    let several = api.post("/v1/nodes/batch", json!({"ids": ["task-tax", "task-none"]})).expect(200);
    assert_eq!((column(&several["nodes"], "id"), &several["missing_ids"]), (vec!["task-tax"], &json!(["task-none"])));
    api.post("/v1/nodes/batch", json!({"ids": vec!["task-tax"; 101]})).refused(422, "invalid_node");

    let history = api.get("/v1/nodes/task-plans/history?limit=1").expect(200);
    assert_eq!(column(&history["history"], "actor"), ["Admin <admin@example.com>"]);
    let short = text(&history["history"][0], "short");
    let revision = api.get(&format!("/v1/nodes/task-plans/history/{short}")).expect(200);
    assert_holds(text(&revision, "patch"), &["-status: open", "+status: done"]);
    api.get(&format!("/v1/nodes/task-tax/history/{short}")).refused(404, "not_found");
    api.get("/v1/nodes/task-tax/history/xyz").refused(422, "invalid_node");

    let since = api.get(&format!("/v1/changes?project=shop&since={}", text(&before, "head"))).expect(200);
    assert_eq!(column(&since["changes"], "id"), ["task-plans", "art-plans"]);
    api.get("/v1/changes?since=0123456789abcdef").refused(422, "invalid_node");
    assert!(column(&api.get("/v1/schema").expect(200)["node_types"], "type").contains(&"decision"));
}

#[test]
fn hooks_get_a_briefing_and_a_digest() {
    let (_server, api) = shop(&World::new());
    let replacing = "edges:\n  - {type: supersedes, to: dec-retries}";
    api.put(&[node("dec-daily", "decision", "Declined cards are retried **daily**", replacing)]);
    api.put(&[node("repo-shop", "repo", "The shop", "slugs: [shop]")]);
    let correction = json!({"target": "project:shop", "guidance": "Ask the bank first.", "pin": [], "exclude": []});
    assert_eq!(api.post("/v1/corrections", correction).expect(201)["id"], "corr-project-shop-1");

    let briefing = api.get("/v1/briefing/shop?fp=root:0123abc,junk").expect(200);
    assert_eq!((&briefing["found"], &briefing["graph_status"]["node_count"]), (&json!(true), &json!(7)));
    assert_holds(text(&briefing, "body"), &["Ask the bank first.", "task-plans", "dec-daily"]);
    assert_eq!(api.node("repo-shop")["frontmatter"]["fingerprints"], json!(["root:0123abc"]));
    assert_eq!(api.get("/v1/briefing/blog").expect(200)["found"], false);

    let digest = |asked| api.post("/v1/digest", asked);
    let found = digest(json!({"query": "how often are declined cards retried", "project": "shop"})).expect(200);
    let line =
        "\n- **dec-daily — \"Declined cards are retried * *daily* *\"** (decision, shop, 2027-03-01, by Admin): \"";
    let rest = ["\n- **dec-retries — ", " ⚠ SUPERSEDED by dec-daily\n", "\nStanding corrections:\n> \"Ask the bank"];
    assert_holds(text(&found, "text"), &[&[line][..], &rest].concat());
    assert_holds(text(&digest(json!({"root": "task-tax"})).expect(200), "text"), &["- **task-tax — "]);
    assert_eq!(digest(json!({"query": "sourdough starters in winter"})).expect(200)["found"], false);
    for bad in [json!({"root": "task-none"}), json!({"query": "cards", "project": "My Shop"}), json!({})] {
        digest(bad).refused(422, "invalid_node");
    }
}

#[test]
fn the_whole_graph_is_counted_and_exported() {
    let (_server, api) = shop(&World::new());
    let status = api.request(Method::GET, "/v1/status?titles=1").send().unwrap();
    let again = api.request(Method::GET, "/v1/status?titles=1").header("if-none-match", &status.headers()["etag"]);
    let status: serde_json::Value = status.json().unwrap();
    assert_eq!((&status["node_count"], column(&status["titles"], "title")[0]), (&json!(4), "Collect sales tax"));
    Answer::to(again.try_clone().unwrap()).expect(304);

    let as_yaml = "tags:\n  - billing\nedges:\n  - to: \"task-plans\"\n    type: blocks\n    note: two words";
    let too_long = format!("task-{}", "x".repeat(90));
    api.put(&[node("task-yaml", "task", "Spelled as YAML", as_yaml), node(&too_long, "task", "Long", "")]);
    assert_eq!(Answer::to(again).expect(200)["node_count"], 6);
    for gzip in [false, true] {
        let export = api.request(Method::GET, &format!("/v1/export?gzip={}", u8::from(gzip))).send().unwrap();
        assert_eq!(["x-substrate-node-count", "x-substrate-skipped"].map(|name| &export.headers()[name]), ["5", "1"]);
        let plain: Box<dyn Read> = if gzip { Box::new(flate2::read::GzDecoder::new(export)) } else { Box::new(export) };
        let mut archive = tar::Archive::new(plain);
        let files: BTreeMap<String, String> = (archive.entries().unwrap().map(Result::unwrap))
            .map(|file| (file.path().unwrap().display().to_string(), std::io::read_to_string(file).unwrap()))
            .collect();
        assert_holds(&files["nodes/task-yaml.md"], &["tags: [billing]", "  - {type: blocks, to: task-plans}\n"]);
    }
    api.get("/v1/export?history=1").refused(501, "unimplemented");
}

#[test]
fn every_refusal_has_the_same_form() {
    let (server, api) = shop(&World::new());
    let post = |body: Vec<u8>| Answer::to(api.request(Method::POST, "/v1/nodes").body(body));
    server.api("spor_pat_wrong").get("/v1/status").refused(401, "unauthorized");
    api.get("/v1/lenses").refused(404, "not_found");
    api.get("/elsewhere").refused(404, "not_found");
    api.delete("/v1/queue").refused(405, "method_not_allowed");
    assert_holds(&api.get("/v1/queue?limit=many").refused(422, "invalid_node"), &["limit"]);
    post(b"{\"nodes\": [".to_vec()).refused(422, "invalid_node");
    assert_holds(&post(Vec::new()).refused(422, "invalid_node"), &["nodes"]);
    assert_holds(&post(vec![b' '; (1 << 20) + 1]).refused(413, "too_large"), &["1 MB"]);
    api.post("/v1/nodes", json!({"nodes": vec!["x"; 101]})).refused(413, "too_large");
    post(format!("\u{feff}{}", json!({"nodes": [node("task-bom", "task", "Saved on Windows", "")]})).into())
        .expect(200);
}
