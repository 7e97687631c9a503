use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

const CLEAN: &str = "---\nid: dec-a\ntype: decision\ntitle: Fix: #12 isn't \"done\" yet\nsummary: one two\nstatus: active\ndate: 2026-06-09\ntags: [x, y]\nedges:\n  - {type: blocks, to: task-b}\n---\n\nBody\n---\nmore\n";

fn field(line: &str) -> Value {
    Node::parse(&format!("---\n{line}\n---\n")).unwrap().header.fields.remove(0).1
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let swap = |from: &str, to: &str| CLEAN.replacen(from, to, 1);
    let edge = "edges:\n  - {type: blocks, to: task-b}";
    for variant in [
        format!("\u{feff}{CLEAN}"),
        format!("\n \n{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        swap("---\n", "--- \n# a comment\n"),
        swap("}\n---", "}\n..."),
        swap("type: decision", "Type :  Decision "),
        swap("status: active", "status: \"ACTIVE\" # for now"),
        swap("status: active", "status:\n  active\nas agreed on Friday"),
        swap("one two", ">-\n  one\n  two"),
        swap("one two", "\n  one\n  two"),
        swap("one two", "\"o\\\n  ne\n  \\x74wo\""),
        swap("Fix: #12 isn't \"done\" yet", "'Fix: #12 isn''t \"done\" yet'"),
        swap("Fix: #12 isn't \"done\" yet", "\"Fix: #12 isn't \\\"done\\\" yet\""),
        swap("Fix: #12 isn't \"done\" yet", "\"Fix: #12 isn't \"done\" yet\""),
        swap("2026-06-09", "9 June 2026"),
        swap("2026-06-09", "2026/6/9"),
        swap("2026-06-09", "2026-06-09T00:00:00.000Z"),
        swap("[x, y]", "\n- x\n- 'y'"),
        swap("[x, y]", "[\"x\",\n  y,\n]"),
        swap("[x, y]", "x, y"),
        swap(edge, "edges:\n- to: task-b\n  type: Blocks"),
        swap(edge, "edges:\n  - { to: \"task-b\" , type: blocks }\n#  - {type: blocks, to: task-c}"),
        swap(edge, "edges: [{\"type\": \"blocks\", \"to\": \"task-b\"}]"),
        swap(edge, "  - {type:blocks,to:task-b}"),
    ] {
        assert_eq!(Node::parse(&variant), Node::parse(CLEAN), "{variant}");
    }
}

#[test]
fn unquoted_text_is_literal() {
    for text in [
        "@a",
        "`b`",
        "[WIP] x",
        "[WIP]",
        "{a} b",
        "- c",
        "1.10",
        "no",
        "null",
        "the users'",
        "\"a\" or \"b\"",
        "C:\\new",
    ] {
        assert_eq!(field(&format!("title: {text}")), text.into());
    }
    assert_eq!(field("repo: \"shop #2\" # the new one"), "shop #2".into());
    assert_eq!(field("title: \"C:\\work\""), "C:\\work".into());
    assert_eq!(field("title: \"\\ud83d\\ude00\""), "😀".into());
    assert_eq!(field("summary: |\n  a\n    b"), "a\n  b".into());
    let globs = ["**/x", "src/{a,b}.rs", "src/[id].ts"].map(String::from).to_vec();
    assert_eq!(field("couples_when: [**/x, src/{a,b}.rs, src/[id].ts]"), Value::List(globs));
}

#[test]
fn what_is_not_a_node_is_refused_with_its_cause() {
    let conflict = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n";
    assert_eq!(Node::parse("# Notes\n"), Err(ParseError::NoFrontmatter));
    assert_eq!(Node::parse("---\nid: a\n"), Err(ParseError::UnclosedFrontmatter));
    assert_eq!(Node::parse(&format!("{CLEAN}{conflict}")), Err(ParseError::ConflictMarkers));
    assert!(Node::parse(&format!("{CLEAN}```\n{conflict}```\n")).is_ok());
    assert_eq!(Node::unreadable_edges("---\nedges:\n  - {type: blocks}\n---\n"), ["{type: blocks}"]);
}

#[test]
fn dates_are_read_unless_ambiguous() {
    for text in ["June 13th, 2026", "13/06/2026", "6/13/2026", "13.6.2026", "20260613", "13-JUN-2026"] {
        assert_eq!(parse_date(text).unwrap().to_string(), "2026-06-13", "{text}");
    }
    assert!(matches!(parse_date("06/09/2026"), Err(DateError::Ambiguous(_))));
    assert!(matches!(parse_date("2026-02-30"), Err(DateError::Invalid(_))));
    assert_eq!(parse_instant("1970-01-01T02:00:01+02:00"), Ok(1000));
}

#[test]
fn an_edit_leaves_the_other_lines_alone() {
    let before = "\u{feff}---\r\nid: a\r\n# why\r\nStatus:  Open\r\nx-own: {a: 1}\r\nedges:\r\n- type: blocks\r\n  to: b\r\n- {type: mentions, to: c}\r\n---\r\nBody";
    let edits = [
        Edit::set("status", "done"),
        Edit::set("priority", "p1"),
        Edit::RemoveEdge { kind: "blocks".into(), to: "b".into() },
        Edit::AddEdge(Edge::new("resolves", "d")),
    ];
    let after = "\u{feff}---\r\nid: a\r\n# why\r\nstatus: done\r\nx-own: {a: 1}\r\npriority: p1\r\nedges:\r\n- {type: mentions, to: c}\r\n- {type: resolves, to: d}\r\n---\r\nBody";
    assert_eq!(apply(before, &edits).unwrap(), after);
}

#[test]
fn an_edit_that_would_change_how_other_lines_are_read_is_refused() {
    let unlink = Edit::RemoveEdge { kind: "blocks".into(), to: "b".into() };
    for (text, edit) in [
        ("---\n ---\n", Edit::set("status", "done")),
        ("  ---\n  title: a\n to: b\n  ...\n", Edit::unset("title")),
        ("---\nown:\n  - {type: blocks, to: b}\n  - x\n---\n", unlink),
    ] {
        assert_eq!(apply_exactly(text, &[edit]), Err(ParseError::Ragged), "{text}");
    }
}

#[test]
fn a_key_in_quotes_is_written_in_quotes() {
    let node =
        Node::parse("---\nid: a\n'due by': soon\nedges:\n  - {type: blocks, to: b, \"said by\": me}\n---\n").unwrap();
    assert_eq!((node.fields.len(), node.edges[0].attributes.len()), (2, 1));
    assert_eq!(Node::parse(&node.render()), Ok(node));
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = prop::sample::select(vec![
        "a",
        "word",
        " ",
        ": ",
        " #",
        "\"",
        "'",
        "\\",
        "\n",
        "\t",
        "[",
        "]",
        "{",
        "}",
        ",",
        "- ",
        "---",
        "no",
        "1.10",
        "2026-01-01",
        "~",
        "é",
        "日本",
        "\u{1b}",
        "\u{2028}",
        ">",
        "|",
        "*",
        "&",
        "?",
        ":",
    ]);
    prop::collection::vec(pieces, 1..6).prop_map(|pieces| pieces.concat())
}

fn any_edge() -> impl Strategy<Value = Edge> {
    ("(blocks|mentions)", "task-[ab]", prop::option::of(awkward_text())).prop_map(|(kind, to, note)| Edge {
        attributes: note.map(|note| ("note".into(), note)).into_iter().collect(),
        ..Edge::new(kind, to)
    })
}

fn any_node() -> impl Strategy<Value = Node> {
    let items = || prop::collection::vec(awkward_text(), 0..3).prop_map(Value::List);
    (awkward_text(), awkward_text(), items(), items(), prop::collection::vec(any_edge(), 0..3), awkward_text())
        .prop_map(|(title, own, tags, labels, edges, body)| {
            let fields = [("title", title.into()), ("own", own.into()), ("tags", tags), ("labels", labels)];
            let fields = fields.map(|(key, value)| (key.to_owned(), value)).to_vec();
            Node { header: Header { fields, edges }, body: body.trim().to_owned() }
        })
}

fn any_edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        ("(title|own|extra)", awkward_text()).prop_map(|(key, text)| Edit::set(&key, text)),
        "(title|tags)".prop_map(|key| Edit::unset(&key)),
        any_edge().prop_map(Edit::AddEdge),
        any_edge().prop_map(|edge| Edit::RemoveEdge { kind: edge.kind, to: edge.to }),
        awkward_text().prop_map(Edit::Body),
    ]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn nodes_round_trip(node in any_node()) {
        prop_assert_eq!(Node::parse(&node.render()), Ok(node));
    }

    #[test]
    fn a_yaml_parser_reads_what_we_write(mut node in any_node()) {
        node.edges.clear();
        node.body.clear();
        let text = node.render();
        let header = text.strip_suffix("---\n").unwrap();
        prop_assert_eq!(serde_saphyr::from_str::<serde_json::Value>(header).unwrap(), serde_json::Value::Object(node.header.to_json()));
    }

    #[test]
    fn editing_the_text_equals_editing_the_node(
        mut node in any_node(),
        edits in prop::collection::vec(any_edit(), 1..5),
        newline in "(\n|\r\n)",
    ) {
        let edited = apply(&node.render().replace('\n', &newline), &edits).unwrap();
        for edit in edits {
            match edit {
                Edit::Set { key, value } => node.set(&key, value),
                Edit::Unset { key } => node.unset(&key),
                Edit::AddEdge(edge) => node.edges.push(edge),
                Edit::RemoveEdge { kind, to } => node.edges.retain(|edge| (&edge.kind, &edge.to) != (&kind, &to)),
                Edit::Body(body) => node.body = body.trim().to_owned(),
            }
        }
        prop_assert_eq!(Node::parse(&edited), Ok(node));
    }

    #[test]
    fn any_header_is_read_and_can_be_edited(
        lines in prop::collection::vec(("(|  |title:|tags:|edges:|  - |date:)", awkward_text()), 0..6),
    ) {
        let header: String = lines.iter().map(|(start, text)| format!("{start}{text}\n")).collect();
        let edited = apply(&format!("---\nid: a\n{header}---\n"), &[Edit::set("status", "open")]).unwrap();
        let node = Node::parse(&edited).unwrap();
        prop_assert_eq!(node.status(), Some("open"));
    }
}
