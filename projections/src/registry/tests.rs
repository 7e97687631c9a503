use proptest::prelude::*;
use serde_json::json;

use super::{Definition, Registry, Schema, Version, exports};
use crate::node::Node;
use crate::testing::seeded;

fn schema_node(id: &str, kind: &str, version: &str, body: &str) -> Node {
    let mut node = Node { body: body.to_owned(), ..Node::default() };
    for (key, value) in [("id", id), ("type", "schema"), ("kind", kind), ("schema_version", version)] {
        node.set(key, value);
    }
    node
}

fn versions() -> impl Strategy<Value = String> {
    (2025..2027u32, 1..13u32, 1..29u32, 1..12u32)
        .prop_map(|(year, month, day, n)| format!("{year}.{month:02}.{day:02}.{n}"))
}

#[test]
fn exports_are_found_in_each_form() {
    for code in ["export function gate(a) {}", "export const gate=()=>1", "const gate = 1;\nexport { other, gate };"] {
        assert!(exports(code, "gate"), "{code}");
    }
    for code in ["function gate() {}", "export function gateway() {}", "export function other(gate) {}"] {
        assert!(!exports(code, "gate"), "{code}");
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_body_gives_a_schema_or_a_reason(
        kind in "node-schema|edge-schema|register|policy|queue-policy|\\PC{0,4}",
        version in prop_oneof![versions(), "[0-9.+-]{0,14}"],
        body in r#"(```json\n|```js\n|\n```\n|\{|\}|\[|\]|"node_type":|"upgrades":|"x"|1e999|export |\PC){0,16}"#,
    ) {
        match Schema::read(&schema_node("schema-x", &kind, &version, &body)) {
            Ok(schema) => prop_assert_eq!(Some(schema.version), Version::parse(&version)),
            Err(reasons) => prop_assert!(!reasons.is_empty() && reasons.iter().all(|reason| !reason.is_empty())),
        }
    }

    #[test]
    fn a_node_schema_reads_back_as_written(
        name in "x[a-z-]{0,8}",
        version in versions(),
        queueable: bool,
        prose in "[a-z #]{0,20}",
        code in prop::collection::vec("[a-z();]{1,9}", 0..3),
    ) {
        let payload = json!({"node_type": name, "prefix": "x-", "queueable": queueable, "fields": {"any": 1}});
        let blocks: String = code.iter().map(|code| format!("```js\n{code}\n```\n{prose}\n")).collect();
        let body = format!("{prose}\n```json\n{payload:#}\n```\n{blocks}```json\n{{}}\n```");
        let schema = Schema::read(&schema_node("schema-x", "node-schema", &version, &body)).unwrap();
        let Definition::Node(kind) = &schema.definition else { panic!("{schema:?}") };
        prop_assert_eq!((&kind.name, kind.queueable, kind.traversable), (&name, queueable, true));
        prop_assert_eq!((schema.version.to_string(), schema.code), (version, code.join("\n")));
    }

    #[test]
    fn the_highest_version_wins_and_then_the_first(micros in prop::collection::vec(8..12u32, 1..6)) {
        let read = |(place, micro): (usize, &u32)| {
            let body = "```json\n{\"node_type\": \"task\"}\n```";
            Schema::read(&schema_node(&place.to_string(), "node-schema", &format!("2020.01.01.{micro}"), body)).unwrap()
        };
        let registry = Registry::with(&micros.iter().enumerate().map(read).collect::<Vec<_>>());
        let winner = micros.iter().position(|micro| Some(micro) == micros.iter().max()).unwrap();
        let task = registry.node_type("task").unwrap();
        prop_assert_eq!(&task.attached.as_ref().unwrap().schema, &winner.to_string());
        prop_assert!(!task.queueable, "nothing of the built-in type is left");
    }
}
