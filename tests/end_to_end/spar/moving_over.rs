//! The files of the JavaScript spar.

use serde_json::{Value, json};

use crate::harness::{World, assert_holds, column};

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\r\n")).collect()
}

#[test]
fn older_files_are_taken_in_once_and_left_in_place() {
    let world = World::new();
    let home = world.at(world.spar_home());
    home.write(
        "config.json",
        json!({"projects": [{"path": world.cwd, "stack": ".NET"}], "language": "en"}).to_string(),
    );
    let gap = |id: &str, ts: &str, concept: &str, kind: &str, box_number: u8| {
        json!({"id": id, "ts": ts, "project": "shop", "task": "", "agent": "cli", "session": "a", "level": 1, "kind": kind,
            "your_model": "(no idea)", "reality": "so", "concept": concept, "box": box_number, "due": "2027-03-08", "hits": 2, "misses": 0})
    };
    let gaps = lines(&[
        gap("g-0001", "2027-03-01T11:30:00Z", "Locks", "misconception", 3),
        gap("g-0001", "2027-03-02T09:00:00.000Z", "locks ", "typo-bug", 4),
        gap("g-1803978000", "2027-03-02T09:00:00Z", "queues", "typo-bug", 1),
        gap("g-0007", "2027-03-02T09:00:00Z", "naming", "improvement", 1),
    ]);
    let gaps = format!("\u{feff}{gaps}{{\"id\": \"g-00");
    let event = |time: &str, kind: &str| json!({"ts": format!("2027-03-01T{time}:00Z"), "type": kind, "session": "a", "level": 1, "blanks": 1, "gap": "g-0001", "correct": true});
    home.write("gaps.jsonl", &gaps);
    home.write(
        "events.jsonl",
        lines(&[
            event("10:00", "predict"),
            event("11:00", "predict"),
            event("12:00", "predict"),
            event("13:00", "review"),
        ]),
    );
    home.write("focus.json", r#"[{"concept": "locks", "until": "2027-03-12"}]"#);

    let first = world.run(super::SPAR, "stats --json", "");
    assert_holds(&first.stderr, &["gaps.jsonl", "1 unreadable line"]);
    let stats = world.spar_json("stats");
    assert_eq!(serde_json::from_str::<Value>(&first.ok()).unwrap(), stats);
    // The misconception spoils the prediction of 11:00, and not the whole session.
    assert_eq!((&stats["calibration"][0]["clean"], &stats["calibration"][0]["judged"]), (&json!(2), &json!(3)));
    assert_eq!(column(&stats["concepts"], "concept"), ["Locks", "queues"]);
    assert_eq!(column(&stats["concepts"][0]["incidents"], "id"), ["g-0008", "g-0001"]);
    assert_eq!(stats["concepts"][0]["meanBox"], 3.5, "the review is not counted twice");

    assert_holds(&world.spar("suggest-level --session s --concept queues"), &["level 3", "no idea"]);
    assert_holds(&world.spar("suggest-level --session s --concept locks"), &["level 2", "no open gaps", "in focus"]);
    assert_eq!(world.spar_json("review g-0001 --ok")["hits"], 3);
    assert_eq!(world.spar_json("log --session s --concept a --model b --reality c")["id"], "g-0009");
    assert_eq!(std::fs::read_to_string(home.cwd.join("gaps.jsonl")).unwrap(), gaps);
}
