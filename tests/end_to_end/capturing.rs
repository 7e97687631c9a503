//! Captures without a type, and the nudge.

use serde_json::json;

use crate::harness::{World, assert_holds, column};
use crate::model::node_block;

#[test]
fn a_capture_is_durable_at_once_and_typed_by_the_drain() {
    let world = World::new();
    world.spor("add --id task-launch Launch");
    let typed = world.with_model(&node_block("issue-vat", "issue", "VAT is rounded twice", ""));
    assert_eq!(
        typed.json("add vat looks off by a cent --blocks task-launch --needed-by 2027-04-01")["type"],
        "capture-pending"
    );
    typed.spor("drain");
    assert_eq!(world.spor("query --ids"), "issue-vat\ntask-launch\n");
    assert_holds(
        &world.node_file("issue-vat"),
        &["authored_via: capture", "needed_by: 2027-04-01", "blocks, to: task-launch", "vat looks off by a cent"],
    );
}

#[test]
fn with_a_type_or_with_no_model_a_capture_makes_no_call() {
    let world = World::new().with_model("NOTHING");
    assert_eq!(world.json("add --type norm Tabs")["type"], "norm");
    assert_eq!(world.with("SPOR_DISTILL", "0").json("add Spaces")["type"], "task");
    world.spor("drain");
    assert!(world.prompts().is_empty());
}

#[test]
fn a_capture_survives_a_model_that_fails_or_has_no_opinion() {
    let world = World::new();
    let failing = world.with_model("Overloaded");
    failing.spor("add Call the bank");
    failing.spor("drain");
    assert_eq!(column(&world.json("next")["items"], "id"), ["cap-call-the-bank"]);
    world.with_model("NOTHING").spor("drain");
    assert_eq!(world.spor("query --ids"), "task-call-the-bank\n");
}

fn write_prose(world: &World, file: &str) -> String {
    let input =
        json!({"file_path": world.cwd.join(file), "content": "We chose Postgres for the sessions. ".repeat(10)});
    world.hook("post-tool", json!({"session_id": "one", "tool_name": "Write", "tool_input": input}))
}

#[test]
fn a_nudge_arrives_once_with_a_later_hook() {
    let world = World::new().with_model("===FACT===\nSessions are in Postgres.\n===END===\n");
    let prompt = |session: &str| world.hook("prompt-context", json!({"session_id": session, "prompt": "carry on"}));
    assert_eq!(write_prose(&world, "docs/design.md"), "");
    world.spor("drain");
    assert_eq!(prompt("other"), "");
    assert_holds(&prompt("one"), &["docs/design.md", "spor add", "Sessions are in Postgres."]);
    assert_eq!([prompt("one"), write_prose(&world, "docs/design.md")], ["", ""]);
    world.spor("drain");
    assert_eq!((world.prompts().len(), world.spor("query --ids")), (1, String::new()));
    assert_holds(
        &world.prompts()[0],
        &["## File just written: docs/design.md", "===BEGIN CONTENT===", "We chose Postgres"],
    );
}

#[test]
fn nudges_keep_to_prose_and_to_their_limits() {
    let world = World::new().with_model("NOTHING");
    for file in ["src/main.rs", "CLAUDE.md", "../outside.md"] {
        write_prose(&world, file);
    }
    write_prose(&world.with("SPOR_NUDGE", "0"), "off.md");
    for file in ["a.md", "b.md", "c.md"] {
        write_prose(&world.with("SPOR_NUDGE_MAX", "2"), file);
    }
    world.spor("drain");
    assert_eq!(world.prompts().len(), 2);
}

#[test]
fn a_background_drain_without_the_model_leaves_a_capture_for_one_that_has_it() {
    let world = World::new();
    let typed = world.with_model(&node_block("issue-vat", "issue", "VAT is rounded twice", ""));
    typed.with("SPOR_DAILY_CALLS", "0").spor("add vat looks off by a cent");
    world.spor("drain --background");
    assert_eq!(column(&world.json("query"), "type"), ["capture-pending"]);
    typed.spor("drain");
    assert_eq!(world.spor("query --ids"), "issue-vat\n");
}
