//! `spor cost`, the files of `journal/llm-calls/`, prices and the daily caps.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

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
    let elsewhere = world.with_home("other");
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

fn with_script(world: &World) -> World {
    world.with("SPOR_DISTILL_CMD", world.script("model", "cat >/dev/null; echo NOTHING"))
}

/// An OpenAI-compatible server on loopback. Each call takes 100,000 tokens and gives 10,000.
fn with_server(world: &World, model: &'static str) -> World {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let headers = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let length = headers
                .filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse::<usize>().ok())
                .sum();
            stream.read_exact(&mut vec![0; length]).unwrap();
            let usage = json!({"prompt_tokens": 100_000, "completion_tokens": 10_000});
            let body =
                json!({"model": model, "usage": usage, "choices": [{"message": {"content": "NOTHING"}}]}).to_string();
            write!(
                stream.get_mut(),
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    world.with("SPOR_MODEL_API", "openai").with("SPOR_MODEL_URL", url).with("SPOR_MODEL_NAME", model)
}

/// Asks for one model call, and gives what the drain says.
fn capture(world: &World, text: &str) -> String {
    world.spor(&format!("add '{text}'"));
    world.spor("drain")
}

#[test]
fn our_calls_are_filed_without_their_text_and_outlive_the_store() {
    let world = with_script(&World::new()).with("TZ", "NZDT-13");
    capture(&world, "Feed the walrus");
    // A file is written again in order of time, so the two must not share an instant.
    capture(&world.with("SPOR_NOW", "2027-03-10T12:05:00Z"), "Wash the walrus tank");
    let path = world.home.join("journal/llm-calls/2027-03-11.jsonl");
    let filed = std::fs::read_to_string(&path).unwrap();
    assert_lacks(&filed, &["walrus", "NOTHING"]);
    let report = world.json("cost --by project");
    assert_eq!((filed.lines().count(), &report["byProject"]["shop"]["cost_unknown"]), (2, &json!(2)));
    assert_eq!(world.events("--kind calls.imported").len(), 0);
    world.spor("verify");

    let unchanged = || {
        assert_eq!(world.json("cost --by project"), report);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), filed);
    };
    world.spor("rebuild");
    unchanged();
    std::fs::remove_file(&path).unwrap();
    unchanged();
    std::fs::rename(world.home.join("store"), world.root.join("lost")).unwrap();
    unchanged();
}

#[test]
fn a_failed_call_counts() {
    let world = World::new().with("SPOR_DISTILL_CMD", "exit 3").with("SPOR_DAILY_CALLS", "1");
    world.spor("add 'Feed the walrus'");
    world.run(SPOR, "drain", "");
    let total = &world.json("cost")["total"];
    assert_eq!(json!([total["calls"], total["errors"], total["cost_unknown"]]), json!([1, 1, 1]));
}

#[test]
fn a_call_is_priced_from_the_tables_of_its_day() {
    for (model, expected) in [("gpt-4.1-2025-04-14", json!([1.28, 0])), ("homegrown", json!([1.0, 1]))] {
        let world = with_server(&World::new(), model);
        capture(&world, "Feed the walrus");
        let price = json!({"input": 10, "output": 0});
        world.write(
            world.home.join("config.json"),
            json!({"prices": {"gpt-4.1": price, "homegrown": price}}).to_string(),
        );
        capture(&world, "Mend the fence");
        world.spor("rebuild");
        let row = &world.json("cost --by model")["byModel"][model];
        assert_eq!(json!([row["cost_usd"], row["cost_unknown"]]), expected);
    }
}

#[test]
fn capped_work_waits_for_the_next_local_day_and_briefings_go_on() {
    let world = with_server(&World::new(), "gpt-4.1").with("SPOR_DAILY_USD", "0.5").with("TZ", "IST-5:30");
    capture(&world, "Feed the walrus");
    capture(&world, "Count the penguins");
    assert_holds(&capture(&world, "Mend the fence"), &["waiting", "$0.5", "budget.dailyUsd"]);
    assert_holds(&world.briefing(), &["walrus"]);

    for (now, calls) in [("2027-03-10T18:29:00Z", 2), ("2027-03-10T18:30:00Z", 3)] {
        world.with("SPOR_NOW", now).spor("drain");
        assert_eq!(world.json("cost")["matched"], calls);
    }
}

#[test]
fn a_cap_of_zero_stops_every_call() {
    for cap in ["SPOR_DAILY_CALLS", "SPOR_DAILY_USD"] {
        let world = with_script(&World::new()).with(cap, "0");
        assert_holds(&capture(&world, "Feed the walrus"), &["waiting", "daily cap"]);
        assert_eq!(world.json("cost")["matched"], 0);
    }
}

#[test]
fn a_burst_over_several_graphs_stops_at_the_cap() {
    let personal = with_script(&World::new()).with("SPOR_DAILY_CALLS", "4");
    write_calls(&personal, "2027-03-10", &record("2027-03-10T01:00:00Z", json!({})));
    let mut worlds = vec![personal.clone()];
    for name in ["blog", "wiki"] {
        let repo = personal.repo(name);
        repo.write(".spor", format!("repo: {name}\ngraph: ../{name}-graph\n"));
        worlds.push(repo);
    }
    let texts = ["Feed the walrus", "Count the penguins", "Mend the fence"];
    let adds = worlds
        .iter()
        .flat_map(|world| texts.map(|text| world.command(SPOR, &format!("add '{text}'")).spawn().unwrap()));
    for add in adds.collect::<Vec<_>>() {
        assert!(add.wait_with_output().unwrap().status.success());
    }
    worlds.iter().for_each(|world| drop(world.spor("drain")));
    assert!(personal.root.join("wiki-graph/store").is_dir());
    assert_eq!(worlds.iter().map(|world| world.json("cost")["matched"].as_u64().unwrap()).sum::<u64>(), 4);
}
