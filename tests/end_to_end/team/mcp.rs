//! The tools at a server's `/mcp`.

use serde_json::json;

use super::Server;
use super::api::text;
use crate::harness::{World, assert_holds, column};

#[test]
fn the_tools_work_over_http_as_the_tokens_holder() {
    let server = Server::start(&World::new());
    let dev = server.api(&server.invite("dev"));
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    server.api("spor_pat_wrong").mcp("initialize", hello.clone()).refused(401, "unauthorized");
    assert_eq!(dev.mcp("initialize", hello).expect(200)["result"]["serverInfo"]["name"], "spor");
    assert!(column(&dev.mcp("tools/list", json!({})).expect(200)["result"]["tools"], "name").contains(&"query_graph"));

    let captured = dev.tool("capture", json!({"text": "Collect sales tax", "project": "Shop"})).unwrap();
    let id = text(&captured["nodes"][0], "id");
    let node = dev.tool("get_node", json!({"id": id})).unwrap();
    let header = ["author", "authored_via", "project"].map(|key| text(&node["frontmatter"], key));
    assert_eq!(header, ["dev <dev@example.com>", "mcp", "shop"]);
    assert_eq!(dev.tool("query_graph", json!({"query": "sales tax"})).unwrap()["node_ids"][0], id);

    assert_eq!(dev.tool("claim", json!({})).unwrap()["id"], id);
    assert_eq!(dev.tool("show_queue", json!({})).unwrap()["items"][0]["lease_state"], "in_progress");
    assert_eq!(server.api(&server.admin_token).tool("show_queue", json!({})).unwrap()["leased"], 1);
    assert_eq!(dev.tool("release", json!({"id": id})).unwrap()["status"], "released");
    assert_holds(&dev.tool("get_node", json!({"id": "task-none"})).unwrap_err(), &["no node"]);
}
