//! `spar mcp`.

use serde_json::{Value, json};

use super::SPAR;
use super::agent::Agent;
use crate::harness::{World, assert_holds, column};

/// The results of one connection's requests, each sent once the last has been answered.
fn converse(world: &World, requests: &[(&str, Value)]) -> Vec<Value> {
    use std::io::{BufRead, BufReader, Write};

    let mut server = world.command(SPAR, "mcp").spawn().unwrap();
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();
    let hello = (
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}),
    );
    let ask = |(method, params): &(&str, Value)| {
        writeln!(
            server.stdin.as_ref().unwrap(),
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        )
        .unwrap();
        serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let mut results: Vec<Value> = [&hello].into_iter().chain(requests).map(ask).collect();
    assert!(server.wait().unwrap().success());
    results.split_off(1)
}

fn call(world: &World, calls: &[(&str, Value)]) -> Vec<String> {
    let requests: Vec<_> =
        calls.iter().map(|(name, arguments)| ("tools/call", json!({"name": name, "arguments": arguments}))).collect();
    let said = |result: &Value| {
        format!(
            "{}{}",
            if result["isError"] == true { "refused: " } else { "" },
            result["content"][0]["text"].as_str().unwrap()
        )
    };
    converse(world, &requests).iter().map(said).collect()
}

#[test]
fn a_client_with_no_hooks_has_the_whole_loop_but_the_gate() {
    let world = World::sparring();
    let tools = converse(&world, &[("tools/list", json!({}))]).remove(0)["tools"].take();
    for name in ["log_gap", "next_due", "review_gap", "suggest_level", "stats", "predict"] {
        assert!(column(&tools, "name").contains(&name), "{name}");
    }
    assert_eq!(tools[6]["inputSchema"]["properties"]["question"]["type"], "integer");

    let prediction = json!({"concepts": ["locks"], "q1": "a", "q2": "b", "q3": "c"});
    let said = call(
        &world,
        &[
            ("suggest_level", json!({"concepts": ["locks"], "session": null})),
            ("predict", prediction.clone()),
            ("log_gap", json!({"concept": "locks", "your_model": "fair", "reality": "unfair", "project": ""})),
            ("predict", prediction),
            ("done", json!({})),
            ("stats", json!({})),
            ("next_due", json!({})),
            ("suggest_level", json!({"concepts": []})),
            ("log_gap", json!({"concept": "locks", "your_model": "a", "reality": "b", "kind": "oops"})),
        ],
    );
    let expected = [
        "level 1",
        "level 1",
        "g-0001",
        "level 2",
        "closing review",
        "1/2",
        "nothing is due",
        "refused: name",
        "refused: bad arguments: kind",
    ];
    said.iter().zip(expected).for_each(|(said, part)| assert_holds(said, &[part]));

    let said = call(
        &world.on_day("2027-03-11"),
        &[("next_due", json!({})), ("review_gap", json!({"gap_id": "g-0001", "correct": true}))],
    );
    assert_holds(&said.concat(), &["\"locks\"", "review_gap", "box 2"]);
}

#[test]
fn with_a_session_the_tools_open_the_gate() {
    let agent = Agent::in_example();
    call(&agent.world, &[("suggest_level", json!({"concepts": ["locks"], "session": "s1"}))]);
    assert!(agent.is_gated());
    call(&agent.world, &[("predict", json!({"q1": "a", "q2": "b", "q3": "c", "session": "s1"}))]);
    assert!(!agent.is_gated());
}
