//! The queue cases. Everything binds but the wording of `why` and `readiness_reasons`.

use std::collections::HashMap;

use serde_json::{Value, json};
use spor_engine::read_folder;
use spor_projections::event::{Fact, NodeChanged, Via};
use spor_projections::markdown::Folder;
use spor_projections::node::{Edit, parse_instant};
use spor_projections::queue::{self, Lease, Request, Viewer};
use spor_projections::{Graph, Scripts};

use super::{Case, cases, text};
use crate::harness::World;

const FLAGS: &[(&str, &str)] =
    &[("project", "--project"), ("limit", "--limit"), ("assignee", "--assignee"), ("readiness", "--readiness")];

#[test]
#[ignore = "needs the conformance data in SPOR_TEST_DATA"]
fn the_queue_has_the_recorded_order_scores_and_signals() {
    let world = World::new();
    for case in cases("queue", 18) {
        let has_a_flag = |key: &String| key == "now" || FLAGS.iter().any(|(flagged, _)| flagged == key);
        let ours = if case.input.as_object().unwrap().keys().all(has_a_flag) {
            let world = world.with("SPOR_NOW", text(&case.input["now"]));
            serde_json::from_str(&case.run(&world, "next --json", FLAGS).ok()).unwrap()
        } else {
            through_the_library(&case)
        };
        assert_eq!(without_wording(ours), without_wording(case.expected_json()), "{}", case.id);
    }
}

fn without_wording(mut queue: Value) -> Value {
    for item in queue["items"].as_array_mut().unwrap().iter_mut().map(|item| item.as_object_mut().unwrap()) {
        assert_ne!(item.remove("why").unwrap(), "");
        // The command adds this to what the ranking gives, in both implementations.
        item.remove("in_flight");
        if let Some(reasons) = item.get_mut("readiness_reasons") {
            *reasons = reasons.as_array().unwrap().len().into();
        }
    }
    queue
}

struct NoScripts;

impl Scripts for NoScripts {
    fn call(&self, _: &str, export: &str, _: &[Value]) -> Result<Option<Value>, String> {
        Err(format!("this case should not need `{export}`"))
    }
}

/// For inputs that the command takes from the journal, git or a server.
fn through_the_library(Case { input, nodes, .. }: &Case) -> Value {
    let entries = |key: &str| input[key].as_object().cloned().unwrap_or_default().into_iter();
    let counts = |key: &str| entries(key).map(|(id, count)| (id, count.as_u64().unwrap())).collect::<HashMap<_, _>>();
    let instant = |value: &Value| parse_instant(&text(value)).unwrap();
    let mut tables = read_folder(&Folder::at(nodes.clone())).unwrap();
    for (id, times) in entries("timestamps") {
        let edits = vec![Edit::set("touched", "yes")];
        let change = Fact::from(NodeChanged { id, edits, base: None, via: Via::File });
        tables.suppose([change], instant(&times["updated_at"]), "").unwrap();
    }
    let graph = Graph::of(&tables).unwrap();
    let lease = |lease: Value| Lease {
        by: text(&lease["by"]),
        expires: instant(&lease["expires_iso"]),
        reserved: lease["reserved"] == true,
    };
    let request = Request {
        now: instant(&input["now"]),
        viewer: Viewer { person: input["viewer"].as_str().and_then(|id| graph.head(id).unwrap()), ..Viewer::default() },
        assignee: input.get("assignee").map(text),
        front: Some(counts("front")),
        activity: counts("activity"),
        leases: entries("leases").map(|(id, terms)| (id, lease(terms))).collect(),
        ..Request::default()
    };
    json!(queue::rank(&graph, &request, &NoScripts).unwrap())
}
