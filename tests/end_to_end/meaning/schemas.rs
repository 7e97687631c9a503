//! Schema nodes, and the JavaScript attached to them.

use serde_json::json;

use super::edges;
use crate::harness::{World, assert_holds, assert_lacks, column};

const RISK: &str =
    r#"{"node_type": "risk", "prefix": "risk-", "queueable": true, "status": {"terminal": ["accepted"]}}"#;

fn schema(kind: &str, payload: &str, code: &str) -> String {
    let header = format!("id: schema-{kind}\ntype: schema\nkind: {kind}\nschema_version: 2027.03.01.1");
    format!(
        "---\n{header}\ntitle: Ours\nsummary: Ours\ndate: 2027-03-01\n---\n```json\n{payload}\n```\n```js\n{code}\n```\n"
    )
}

impl World {
    fn put_schema(&self, kind: &str, payload: &str, code: &str) {
        self.write("schema.md", schema(kind, payload, code));
        self.spor("put-node schema.md");
    }
}

#[test]
fn a_node_schema_adds_a_type_with_its_own_rules_and_signals() {
    let world = World::new();
    world.refused("add --type risk Flood");
    let code = "
        export const validate = node => node.title.length > 3 ? [] : ['name the risk'];
        export const transitions = (now, next, view) =>
            ({allow: next.status !== 'accepted' || view.resolvers.length > 0, reason: `${view.actor.name} needs a plan`});
        export const queueSignals = node => ({exposure: Number(node.exposure), front: 99});
        export const get = (node, context) => ({neighbours: context.neighbors.length});";
    world.put_schema("node-schema", RISK, code);
    assert_holds(&world.refused("add --type risk Eh"), &["schema-node-schema refuses risk-eh: name the risk"]);
    world.spor("add --type risk Flood");
    world.spor("edit risk-flood --set exposure=7");
    assert_eq!(world.queue_item("risk-flood", "--no-front")["score"], 7);
    assert_eq!(world.json("get risk-flood")["neighbours"], 0);
    assert_holds(&world.refused("set-status risk-flood accepted"), &["Tester needs a plan"]);
    world.write_node("dec-plan", "decision", "Sandbags", &edges(&["resolves risk-flood"]));
    world.spor("next");
    world.spor("set-status risk-flood accepted");
    world.spor("verify");
}

#[test]
fn a_proposed_schema_is_queued_and_takes_effect_once_active() {
    let world = World::new();
    let proposal = schema("node-schema", RISK, "").replace("title:", "status: proposed\ntitle:");
    world.write(world.node_path("schema-node-schema"), proposal);
    world.write_node("risk-a", "risk", "Flood", "");
    assert_eq!(world.queued("--all"), ["schema-node-schema"]);
    assert_eq!(world.queue_item("schema-node-schema", "--all")["suggest"], "approve");
    world.spor("set-status schema-node-schema active");
    assert_eq!(world.queued("--all"), ["risk-a"]);
}

#[test]
fn an_edge_schema_and_a_register_extend_the_vocabulary() {
    let world = World::new();
    world.write_task("task-a", "status: parked");
    world.write_task("task-b", "");
    world.put_schema("edge-schema", r#"{"edge_type": "funds", "weight": 0.8, "inverse_label": "funded-by"}"#, "");
    world.spor("edge task-b funded-by task-a");
    assert_holds(&world.spor("brief task-a"), &["task-a funds this; score 0.80"]);
    let parked = r#"{"register": "terminal-status", "classes": [{"id": "parked", "description": "On ice"}]}"#;
    world.put_schema("register", parked, "");
    world.write_task("task-c", "status: done");
    assert_eq!(world.queued(""), ["task-b"]);
    let registers = &world.json("schema --source graph")["registers"];
    assert_eq!(registers[0]["classes"][0], json!({"id": "parked", "description": "On ice"}));
}

#[test]
fn a_policy_gates_updates_to_what_it_governs_but_never_a_file() {
    let world = World::new();
    world.write_task("task-a", "");
    world.write_task("task-elsewhere", "repo: blog");
    world.write_node("person-lead", "person", "Lead", "email: lead@example.com\nroles: [lead]");
    let code = "export function gate(now, next, view) {
        return {allow: next.priority !== 'p1' || view.approvals.some(by => by.roles.includes('lead')), reason: 'ask a lead'};
    }";
    world.put_schema("policy", r#"{"governs": {"types": ["task"], "projects": ["shop"]}}"#, code);
    assert_holds(&world.refused("priority task-a p1"), &["schema-policy refuses task-a: ask a lead"]);
    world.spor("priority task-elsewhere p1");
    world.spor("edge task-a approved-by person-lead");
    world.spor("priority task-a p1");
    world.write_task("task-by-hand", "priority: p1");
    assert_eq!(world.queue_item("task-by-hand", "")["priority"], "p1");
}

#[test]
fn a_gate_that_throws_or_runs_away_refuses_the_write_and_can_be_retired() {
    let failures = [
        ("export function gate() { throw new Error('not today'); }", "not today"),
        ("export function gate() { for (;;); }", "time limit"),
        ("export function gate() { return gate() + 1; }", "stack limit"),
        ("export function gate() { return {allow: Date.now() > 0}; }", "Date"),
        ("export function gate() {}", "no reason"),
        ("// export function gate() {}", "exports no `gate`"),
    ];
    for (code, reason) in failures {
        let world = World::new();
        world.write_task("task-a", "");
        world.put_schema("policy", "{}", code);
        let before = world.node_files();
        assert_holds(&world.refused("priority task-a p1"), &["schema-policy", reason]);
        assert_eq!(world.node_files(), before);
        world.spor("set-status schema-policy retired");
        world.spor("priority task-a p1");
    }
}

#[test]
fn a_broken_schema_is_refused_when_written_and_reported_when_found() {
    let world = World::new();
    let broken = schema("node-schema", RISK, "export function validate( {");
    let faults = [
        (broken.clone(), "syntax error"),
        (schema("node-schema", "{", ""), "not JSON"),
        (schema("node-schema", r#"{"node_type": ""}"#, ""), "one word"),
        (schema("edge-schema", r#"{"edge_type": "x", "weight": 2}"#, ""), "weight"),
        (schema("queue-policy", "{}", ""), "`rank`"),
    ];
    for (text, reason) in faults {
        world.write("schema.md", text);
        assert_holds(&world.refused("put-node schema.md"), &[reason]);
    }
    world.write(world.node_path("schema-node-schema"), broken);
    assert_holds(
        &world.run(crate::harness::SPOR, "validate", "").stdout,
        &["ERROR schema-node-schema.md", "syntax error"],
    );
    world.spor("set-status schema-node-schema retired");
    assert_holds(&world.refused("set-status schema-node-schema active"), &["syntax error"]);
}

#[test]
fn a_queue_policy_reorders_the_queue_but_no_hook_runs_it() {
    let world = World::new();
    world.write_task("task-high", "priority: p1");
    world.write_task("task-low", "");
    world.put_schema(
        "queue-policy",
        "{}",
        "export const rank = items => items.map(({id, score}) => ({id, score: -score}));",
    );
    assert_eq!(world.queued(""), ["task-low", "task-high"]);
    assert_holds(&world.spor("next"), &["schema-queue-policy moved it from 0.3"]);
    assert_holds(&world.briefing(), &["task-high", "task-low"]);

    let runaway = schema("queue-policy", "{}", "export function rank() { for (;;); }");
    world.write(world.node_path("schema-queue-policy"), runaway);
    let queue = world.json("next");
    assert_eq!(
        (column(&queue["items"], "id"), &queue["policy"]["applied"]),
        (vec!["task-high", "task-low"], &json!(false))
    );
}

#[test]
fn the_schema_command_shows_what_is_in_force_and_where_it_came_from() {
    let world = World::new();
    world.put_schema("node-schema", RISK, "export const validate = () => [];");
    assert_holds(
        &world.spor("schema"),
        &["decision", "risk-", "schema-node-schema (validate)", "blocked-by", "requires"],
    );
    assert_lacks(&world.spor("schema --edges"), &["decision"]);
    assert_eq!(column(&world.json("schema --source graph")["node_types"], "type"), ["risk"]);
    let risk = world.json("schema Risk");
    assert_eq!([&risk["inert"], &risk["hooks"]], [&json!(["accepted"]), &json!(["validate"])]);
    assert_holds(&world.spor("schema risk"), &["accepted", "export const validate"]);
    assert_eq!(world.json("schema blocked-by")["weight"], 0.7);
    assert_holds(&world.refused("schema tsak"), &["did you mean 'task'"]);
}
