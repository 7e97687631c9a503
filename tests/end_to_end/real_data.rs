//! The whole loop on real graphs and recorded sessions.

use std::io::{BufWriter, Write};

use serde_json::{Value, json};

use crate::harness::{World, assert_holds, assert_lacks, test_data};
use crate::model::DECISION;

fn rows(file: &str) -> Vec<Value> {
    std::fs::read_to_string(test_data().join(file))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
fn assert_briefs_and_rebuilds(world: &World, nodes: u64) {
    let files = world.node_files();
    world.spor("drain");
    assert_eq!(world.json("validate")["count"], nodes);
    let briefing = world.briefing();
    assert!(briefing.len() < 9_500 && briefing.matches("\n- ").count() > 15, "{briefing}");
    let copy = world.with_home("copy");
    world.spor("rebuild --into ../copy");
    assert!(copy.node_files() == files && world.node_files() == files);
    assert_eq!(copy.briefing(), briefing);
    world.spor("verify");
}

#[test]
#[ignore = "needs SPOR_TEST_DATA"]
fn real_decisions_are_briefed_recalled_and_rebuilt() {
    let world = World::new();
    world.spor("link cpython");
    for node in rows("recall/nodes.jsonl") {
        world.write(world.node_path(node["id"].as_str().unwrap()), node["markdown"].as_str().unwrap());
    }
    assert_briefs_and_rebuilds(&world, 665);

    let (mut recalls, mut silences, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
    for query in rows("recall/queries.jsonl") {
        let (digest, gold) = (world.digest(query["q"].as_str().unwrap()), query["gold"].as_array().unwrap());
        let found = gold.iter().filter(|id| digest.contains(&format!("- {} (", id.as_str().unwrap()))).count();
        match gold.len() {
            0 => silences.push(f64::from(digest.is_empty())),
            wanted => recalls.push(found as f64 / wanted.min(5) as f64),
        }
        sizes.push(digest.len() as f64);
    }
    let [recall, silence, size] =
        [recalls, silences, sizes].map(|values| values.iter().sum::<f64>() / values.len() as f64);
    assert!(recall >= 0.78 && silence >= 0.90 && size < 1200.0, "recall {recall}, silence {silence}, {size} bytes");
}

#[test]
#[ignore = "needs SPOR_TEST_DATA"]
fn a_teams_graph_is_briefed_and_rebuilt() {
    let world = World::new();
    world.spor("link p1");
    for file in std::fs::read_dir(test_data().join("conformance/corpora/live-shape/nodes")).unwrap().map(Result::unwrap)
    {
        world.write(world.home.join("nodes").join(file.file_name()), std::fs::read(file.path()).unwrap());
    }
    assert_briefs_and_rebuilds(&world, 343);
}

#[test]
#[ignore = "needs SPOR_TEST_DATA"]
fn each_recorded_transcript_reaches_the_model_without_injections() {
    for (host, file) in
        [("claude", "jsonl"), ("codex", "jsonl"), ("gemini", "jsonl"), ("copilot", "jsonl"), ("opencode", "json")]
    {
        let world = World::new().with_model("NOTHING");
        let transcript = test_data().join(format!("hosts/{host}/transcript.{file}"));
        world.hook(&format!("distill --host {host}"), json!({"session_id": "one", "transcript_path": transcript}));
        world.spor("drain");
        let prompt = world.prompts().concat();
        assert_holds(&prompt, &["BEGIN TRANSCRIPT===\nuser: ", "assistant: "]);
        assert_lacks(&prompt, &["MARK_"]);
    }
}

#[test]
#[ignore = "writes 600 MB, and reads /proc"]
fn a_huge_damaged_transcript_is_distilled_in_little_memory() {
    let world = World::new();
    let path = world.transcript("one", &[DECISION]);
    let mut file = BufWriter::new(std::fs::File::options().append(true).open(&path).unwrap());
    let row = |text: &str| json!({"type": "assistant", "message": {"content": text}}).to_string() + "\n";
    let tool_result =
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": "x".repeat(1 << 20)}]}})
            .to_string()
            + "\n";
    file.write_all(row("LONG").replace("LONG", &"y".repeat(100 << 20)).as_bytes()).unwrap();
    file.write_all(b"{\"type\":\"user\",\"message\":{\"content\":\"caf\xe9 is not UTF-8\"}}\n").unwrap();
    for step in 0..500 {
        write!(file, "{tool_result}{}", row(&format!("Step {step}. {}", "Some work. ".repeat(400)))).unwrap();
    }
    write!(file, "{}{{\"type\":\"user\",\"mess", row("The last word.")).unwrap();
    drop(file);

    // The model's parent is the drain, which has read the whole file by the time that it calls.
    let world = world.with_model_script("grep VmHWM /proc/$(grep PPid /proc/$PPID/status | sed 's/[^0-9]//g')/status /proc/$PPID/status >> ../peak; echo NOTHING");
    world.hook("distill", json!({"session_id": "one", "transcript_path": path}));
    world.spor("drain");
    assert_holds(&world.prompts().concat(), &[DECISION, "is not UTF-8", "The last word."]);
    let peaks = std::fs::read_to_string(world.root.join("peak")).unwrap();
    let peak_kb: u64 = peaks.split_whitespace().filter_map(|word| word.parse().ok()).max().unwrap();
    assert!((5_000..100_000).contains(&peak_kb), "{peaks}");
}
