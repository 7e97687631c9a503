//! `spor cost`, the files of `journal/llm-calls/`, prices and the daily caps.

use serde_json::{Value, json};

use crate::harness::{SPOR, World, assert_holds, assert_lacks};

/// A line as other Spor clients write it, with `more` laid over it.
fn record(ts: &str, more: Value) -> String {
    let mut record = json!({
        "id": format!("llm-{ts}"), "ts": ts, "source": "nudge", "backend": "cmd:ask", "session": "s1", "project": "shop",
        "model": "small", "usage": {"input_tokens": 1200, "output_tokens": 30}, "cost_usd": 0.25, "latency_ms": 900,
        "prompt": "the walrus prompt", "vars": {"text": "walrus"}, "response": "the walrus reply", "error": null,
    });
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    format!("{record}\n")
}

fn write_calls(world: &World, day: &str, lines: &str) {
    world.write(world.home.join(format!("journal/llm-calls/{day}.jsonl")), lines);
}

fn calls_by(report: &Value, key: &str) -> Value {
    report[key].as_object().unwrap().iter().map(|(name, bucket)| (name, bucket["calls"].clone())).collect()
}

fn with_three_calls() -> World {
    let world = World::new();
    let failed =
        json!({"source": "distill-local", "usage": null, "cost_usd": null, "model": null, "error": "timed out"});
    let lines = [
        record("2027-03-01T10:00:00.000Z", json!({})),
        record("2027-03-01T11:00:00.000Z", failed),
        record("2027-03-02T10:00:00.000Z", json!({"project": "blog", "session": "s2", "cost_usd": 1})),
    ];
    write_calls(&world, "2027-03-01", &lines.concat());
    world
}

#[test]
fn an_empty_home_has_no_calls_and_stays_empty() {
    let world = World::new();
    assert_holds(&world.spor("cost"), &["0 calls", "no recorded calls"]);
    assert_eq!(world.json("cost --by day")["matched"], 0);
    assert!(!world.home.exists());
}

#[test]
fn records_are_summed_filtered_and_grouped() {
    let world = with_three_calls();
    let report = world.json("cost");
    let total = json!({
        "calls": 3, "errors": 1, "input_tokens": 2400, "output_tokens": 60, "cache_read_input_tokens": 0,
        "cache_creation_input_tokens": 0, "cost_usd": 1.25, "cost_known": 2, "cost_unknown": 1,
    });
    assert_eq!((&report["total"], &report["sources"]), (&total, &json!(["distill-local", "nudge"])));
    assert_eq!(calls_by(&world.json("cost --by model"), "byModel"), json!({"small": 2, "unknown": 1}));
    assert_eq!(calls_by(&world.json("cost --by project --since 2027-03-02"), "byProject"), json!({"blog": 1}));
    assert_eq!(calls_by(&world.json("cost --by day --project Shop"), "byDay"), json!({"2027-03-01": 2}));
    let top = world.json("cost --by session --limit 1");
    assert_eq!((calls_by(&top, "bySession"), &top["others"]["calls"]), (json!({"s2": 1}), &json!(2)));

    let table = world.spor("cost");
    assert_holds(&table, &["nudge", "2,400", "$1.2500", "████", "distill-local", "unpriced", "total", "$1.2500 (2/3)"]);
    assert_lacks(&table, &["$0.0000"]);
    let elsewhere = world.with("SPOR_HOME", world.root.join("other"));
    assert_eq!(elsewhere.json(&format!("cost --home {}", world.home.display())), report);
}

#[test]
fn days_are_local_across_clock_changes_and_in_half_hour_zones() {
    let world = World::new();
    let times = ["03-14T04:59:59.999", "03-14T05:00:00", "03-14T18:29:59", "03-14T18:30:00", "03-15T04:00:00"];
    write_calls(&world, "2027-03-14", &times.map(|time| record(&format!("2027-{time}Z"), json!({}))).concat());

    // Clocks go forward here on the 14th, which lasts 23 hours.
    let new_york = world.with("TZ", "EST5EDT,M3.2.0,M11.1.0");
    let days = json!({"2027-03-13": 1, "2027-03-14": 3, "2027-03-15": 1});
    assert_eq!(calls_by(&new_york.json("cost --by day"), "byDay"), days);
    assert_eq!(new_york.json("cost --since 2027-03-14 --until 2027-03-14")["matched"], 3);

    let india = world.with("TZ", "IST-5:30");
    let report = india.json("cost --by day");
    assert_eq!(calls_by(&report, "byDay"), json!({"2027-03-14": 3, "2027-03-15": 2}));
    assert_eq!(report["timeZone"], "IST +05:30");
    assert_holds(&india.spor("cost --by day"), &["IST +05:30", "2027-03-14", "$0.7500", "2027-03-15", "$0.5000"]);
}

#[test]
fn records_are_taken_in_once_as_their_file_grows_and_bad_lines_are_counted() {
    let world = World::new();
    let [first, second] = ["10", "11"].map(|hour| record(&format!("2027-03-01T{hour}:00:00Z"), json!({})));
    let start = format!("\u{feff}{}\r\n\nnot json\n[1]\n", first.trim());
    let counts = || {
        let report = world.json("cost");
        json!([report["matched"], report["total"]["cost_usd"], report["skippedLines"]])
    };
    write_calls(&world, "2027-03-01", &format!("{start}{}", &second[..40]));
    assert_eq!(counts(), json!([1, 0.25, 3]));
    assert_holds(&world.run(SPOR, "cost", "").stderr, &["skipped 3 unreadable lines"]);

    let corrected = record("2027-03-01T10:00:00Z", json!({"cost_usd": 0.5}));
    write_calls(&world, "2027-03-01", &format!("{start}{second}{corrected}"));
    write_calls(&world, "copy", &second);
    assert_eq!(counts(), json!([2, 0.75, 2]));

    let events = world.events("").len();
    world.spor("rebuild");
    assert_eq!((counts(), world.events("").len()), (json!([2, 0.75, 2]), events));
    std::fs::remove_dir_all(world.home.join("journal")).unwrap();
    assert_eq!(counts(), json!([2, 0.75, 0]));
    world.spor("verify");
}

#[test]
fn prompts_and_secrets_in_records_stay_out_of_the_store() {
    let world = World::new();
    let error = json!({"error": "cannot reach https://me:narwhal99@example.com/v1"});
    write_calls(&world, "2027-03-01", &record("2027-03-01T10:00:00Z", error));
    assert_eq!(world.json("cost")["total"]["errors"], 1);
    for file in ["events.redb", "views.redb"] {
        let bytes = std::fs::read(world.home.join("store").join(file)).unwrap();
        let stored = String::from_utf8_lossy(&bytes);
        assert!(
            stored.contains("cannot reach") && !stored.contains("walrus") && !stored.contains("narwhal99"),
            "{file}"
        );
    }
}

#[test]
fn bad_arguments_are_refused() {
    let world = with_three_calls();
    assert_holds(&world.refused("cost --since soon"), &["soon"]);
    assert_holds(&world.refused("cost --until 2027-02-30"), &["2027-02-30"]);
    assert_holds(&world.refused("cost --since 2027-03-02 --until 2027-03-01"), &["later than"]);
    assert_holds(&world.refused("cost --by colour"), &["colour", "session"]);
    assert_holds(&world.refused("cost --home nowhere"), &["nowhere"]);
    assert!(!world.home.join("store").exists());
}
