//! A team's server on loopback: a new member's pull, a member's hooks and commands, and many writers at once.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use reqwest::blocking::Client;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::bench::{Bench, HOOK, SPOR, call, spor};
use crate::graph::{self, id, new_task, words};
use crate::{hooks, report};

const WRITERS: usize = 32;
const TIME_FOR_WRITING: Duration = Duration::from_secs(4);

pub struct Server {
    process: Child,
    pub url: String,
    pub token: String,
    pub http: Client,
}

/// It makes the home a server's, so it comes last.
pub fn measure(bench: &Bench, nodes: usize) {
    report::heading("A team", graph::column(nodes));
    let rebuild = bench.time(&spor("rebuild"));
    time_hooks(bench, "alone", nodes);
    let server = Server::start(bench, "127.0.0.1:0");
    let mut member = Bench::new();
    member.repo.clone_from(&bench.repo);
    let pull = member.time(&spor(&format!("join {} {}", server.url, server.token)));
    report::figure("A new member's pull", format!("{} ({:.2}× a rebuild)", report::duration(pull), pull / rebuild));

    // The same calls as were timed alone, on the same graph and repo, whose first scan is done here too.
    member.settle();
    for (state, signal) in [("up", Signal::CONT), ("hanging", Signal::STOP), ("down", Signal::KILL)] {
        kill_process(Pid::from_child(&server.process), signal).unwrap();
        time_hooks(&member, &format!("server {state}"), nodes);
    }
    let address = server.url.trim_start_matches("http://").to_owned();
    drop(server);
    let server = Server::start(bench, &address);

    member.row("`get`", |run| spor(&format!("get {}", id(graph::some_decision(run, nodes)))));
    member.row("`add`, with the server's verdict", |run| spor(&format!("add --type task {}", words(run, 20))));
    let [one, many] = [1, WRITERS].map(|writers| server.writes_a_second(writers));
    report::figure("Writes a second, 1 writer", report::rounded(one));
    report::figure(
        &format!("Writes a second, {WRITERS} writers"),
        format!("{} ({:.1}×)", report::rounded(many), many / one),
    );
    member.settle();
    crate::routes::measure(bench, &server, nodes);
}

fn time_hooks(bench: &Bench, state: &str, nodes: usize) {
    for line in hooks::ANSWERING {
        bench.row(&format!("`{line}`, {state}"), |run| {
            let mut payload = hooks::payload(bench, line, run, nodes);
            payload["session_id"] = json!(format!("{state} {line} {run}"));
            call(HOOK, line, payload)
        });
    }
}

impl Server {
    fn start(bench: &Bench, address: &str) -> Self {
        let token = bench.output(&spor("serve init")).trim().to_owned();
        let arguments = ["serve", "--listen", address, "--rate-limit", "0"];
        let mut process = bench.command(SPOR).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url, token, http: Client::builder().no_proxy().timeout(None).build().unwrap() }
    }

    /// Each writer stores a new node, and waits for the answer before the next.
    fn writes_a_second(&self, writers: usize) -> f64 {
        let (start, written) = (Instant::now(), AtomicUsize::new(0));
        let write = || {
            while start.elapsed() < TIME_FOR_WRITING {
                let number = written.fetch_add(1, Ordering::Relaxed);
                let nodes = json!({"nodes": [new_task(&format!("task-of-{writers}-{number}"), number)]});
                let request = self.http.post(format!("{}/v1/nodes", self.url)).bearer_auth(&self.token).json(&nodes);
                assert_eq!(request.send().unwrap().status(), 200);
            }
        };
        std::thread::scope(|scope| (0..writers).for_each(|_| drop(scope.spawn(write))));
        written.into_inner() as f64 / start.elapsed().as_secs_f64()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}
