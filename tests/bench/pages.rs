//! Pages of a running `spor ui`, from the request to the last byte of the answer.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;

use reqwest::blocking::Client;
use serde_json::{Value, json};
use spor_engine::ports::{iso, wall_clock};

use crate::bench::{Bench, SPOR};
use crate::graph::{self, id, words};
use crate::report;

const HUB_NEIGHBOURS: usize = 5_000;
const RECENT_CHANGES: usize = 100;
const CALLS: i64 = 10_000;

pub fn measure(bench: &Bench, nodes: usize) {
    report::heading("Pages", graph::column(nodes));
    add_hub_and_calls(bench, nodes);
    bench.settle();
    let event = |filter: &str| {
        let log = bench.command(SPOR).args(["log", "--json", "-n", "1"]).args(filter.split(' ')).output().unwrap();
        serde_json::from_slice::<Value>(&log.stdout).unwrap()["id"].as_str().unwrap().to_owned()
    };
    // Files are taken in by name, and about half of them come before the issues.
    let (halfway, lately) = (event(&format!("--node {}", id(6))), event("--stream graph"));
    for number in 0..RECENT_CHANGES.min(nodes) {
        let text = graph::text(number, nodes).replace("title: ", "title: changed ");
        std::fs::write(bench.home.join(format!("nodes/{}.md", id(number))), text).unwrap();
    }
    bench.settle();

    let mut server = bench.command(SPOR).args(["ui", "--no-open"]).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let client =
        Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(None).build().unwrap();
    let welcome = client.get(&url).send().unwrap();
    let cookie = welcome.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let time = |path: &str| {
        let start = Instant::now();
        let response =
            client.get(url.split("/?").next().unwrap().to_owned() + path).header("cookie", cookie).send().unwrap();
        assert!(response.status().is_success() || path.ends_with("-none"), "{path}");
        response.bytes().unwrap();
        start.elapsed().as_secs_f64() * 1000.0
    };
    let row = |name: &str, nth: &dyn Fn(usize) -> String| bench.row_of(name, |run| time(&nth(run)));
    let once = |name: &str, path: &str| report::figure(name, report::duration(time(path)));
    let some = |run: usize| run * 7919 % nodes;
    once("the first page", "/");
    row("project", &|_| "/".into());
    row("project, with a prompt", &|run| format!("/?prompt={}", words(some(run), 20)));
    row("search", &|run| format!("/nodes?q={}", words(some(run), 5)));
    row("browse", &|_| "/nodes".into());
    row("browse, filtered", &|run| format!("/nodes?type=task&status=open&project=service-{}", run % 7));
    row("node", &|run| format!("/nodes/{}", id(some(run))));
    row("node, a hub", &|_| "/nodes/art-hub".into());
    row("links of the hub", &|run| format!("/nodes/art-hub/links?from={run}"));
    row("unknown node", &|_| "/nodes/dec-none".into());
    row("queue, unchanged", &|_| "/queue".into());
    row("queue, afresh", &|run| format!("/queue?from={run}"));
    row("queue of all, afresh", &|run| format!("/queue?project=*&from={run}"));
    row("queue, blocked", &|_| "/queue?show=blocked".into());
    row("review", &|_| "/review".into());
    row("timeline", &|run| format!("/timeline?from={}", some(run)));
    row("timeline, a quiet stream", &|run| format!("/timeline?stream=ledger&from={}", some(run)));
    row("event", &|_| format!("/events/{halfway}"));
    row("cost, a year", &|_| "/cost?days=365".into());
    for (name, at) in [("100 changes back", &lately), ("halfway back", &halfway)] {
        once(name, &format!("/?at={at}"));
        row(&format!("{name}, further pages"), &|run| format!("/nodes?q={}&at={at}", words(some(run), 5)));
    }
    server.kill().and_then(|()| server.wait()).unwrap();
}

/// One node with very many neighbours, and a year of model calls.
fn add_hub_and_calls(bench: &Bench, nodes: usize) {
    let edges: String =
        (0..HUB_NEIGHBOURS.min(nodes)).map(|to| format!("  - {{type: mentions, to: {}}}\n", id(to))).collect();
    let hub = format!("---\nid: art-hub\ntype: artifact\ntitle: Hub\nsummary: Hub\nedges:\n{edges}---\n");
    std::fs::write(bench.home.join("nodes/art-hub.md"), hub).unwrap();

    let record = |number: i64| {
        let ts = iso(wall_clock() - (number + 1000) * 3_000_000);
        let (project, model) = (format!("service-{}", number % 7), format!("model-{}", number % 3));
        json!({"id": number.to_string(), "ts": ts, "source": "nudge", "project": project, "model": model, "cost_usd": 0.01})
    };
    let folder = bench.home.join("journal/llm-calls");
    std::fs::create_dir_all(&folder).unwrap();
    let lines: String = (0..CALLS).map(|number| record(number).to_string() + "\n").collect();
    std::fs::write(folder.join("2020-01-01.jsonl"), lines).unwrap();
}
