//! The web view: over plain HTTP, and in a real browser.

mod browser;
mod chromium;
mod door;
mod mending;
mod pages;
mod past;
mod team;

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr};

use itertools::Itertools;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;

use crate::harness::{SPOR, World};

/// A running `spor ui`.
struct Ui {
    process: Child,
    notes: BufReader<ChildStderr>,
    /// As printed, with its key.
    url: String,
}

/// A browser, as far as HTTP goes.
struct Visitor {
    origin: String,
    cookie: String,
    client: Client,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    headers: HeaderMap,
    html: String,
}

impl Ui {
    fn start(world: &World) -> Self {
        let mut process = world.command(SPOR, "ui --no-open").spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { notes: BufReader::new(process.stderr.take().unwrap()), process, url }
    }

    fn stranger(&self) -> Visitor {
        Visitor::at(self.url.split_once("/?").unwrap().0)
    }

    /// Spends the key.
    fn visitor(&self) -> Visitor {
        let stranger = self.stranger();
        Visitor { cookie: send(stranger.client.get(&self.url)).cookie(), ..stranger }
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn client() -> Client {
    Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(None).build().unwrap()
}

fn send(request: RequestBuilder) -> Reply {
    let response = request.send().unwrap();
    Reply { status: response.status().as_u16(), headers: response.headers().clone(), html: response.text().unwrap() }
}

impl Visitor {
    fn at(origin: &str) -> Self {
        Self { origin: origin.to_owned(), cookie: String::new(), client: client() }
    }

    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.origin)).header("cookie", &self.cookie)
    }

    fn get(&self, path: &str) -> Reply {
        send(self.request("GET", path))
    }

    /// The words of a page that must be there.
    #[track_caller]
    fn text(&self, path: &str) -> String {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "{path}: {}", reply.text());
        reply.text()
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let form = serde_urlencoded::to_string(fields).unwrap();
        send(self.request("POST", path).header("origin", &self.origin).body(form))
    }

    /// Posts a form that must be taken, and gives the words of the page that follows.
    #[track_caller]
    fn submit(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let reply = self.post(path, fields);
        assert_eq!(reply.status, 303, "{}", reply.text());
        send(self.request("GET", reply.header("location")).header("cookie", reply.cookie())).text()
    }
}

impl Reply {
    #[track_caller]
    fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    #[track_caller]
    fn cookie(&self) -> String {
        self.header("set-cookie").split(';').next().unwrap().to_owned()
    }

    /// What stands between the first `start` and the next `end`.
    #[track_caller]
    fn between(&self, start: &str, end: &str) -> &str {
        let (_, rest) = self.html.split_once(start).unwrap_or_else(|| panic!("no {start} in {}", self.html));
        rest.split_once(end).unwrap().0
    }

    fn field(&self, name: &str) -> &str {
        self.between(&format!("name=\"{name}\" value=\""), "\"")
    }

    /// The address of the next page of a list.
    fn next(&self) -> Option<String> {
        let (before, _) = self.html.split_once("\" rel=\"next\"")?;
        Some(without_tags(before.rsplit('"').next()?, ""))
    }

    fn text(&self) -> String {
        without_tags(&self.html, " ").split_whitespace().join(" ")
    }
}

fn without_tags(html: &str, gap: &str) -> String {
    let text = html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).join(gap);
    text.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// A decision, the norm that governs it, and a task that waits for an issue.
fn small_shop() -> World {
    let world = World::new();
    world.write_node("norm-cents", "norm", "Money is integer cents", "");
    let governed = "edges:\n  - {type: governed-by, to: norm-cents}";
    world.write_node("dec-retries", "decision", "Declined cards are retried weekly", governed);
    world.write_node("task-plans", "task", "Launch annual plans", "status: open");
    let blocking = "status: open\npriority: p1\nauthor: Reporter\nedges:\n  - {type: blocks, to: task-plans}";
    world.write_node("issue-rounding", "issue", "Totals are a cent off", blocking);
    world.spor("drain");
    world
}

/// Every page of [`small_shop`] but an event's.
const PAGES: [&str; 11] = [
    "/",
    "/?prompt=declined+cards",
    "/nodes",
    "/nodes?q=cents",
    "/nodes/dec-retries",
    "/nodes/dec-retries/links",
    "/queue",
    "/queue?show=blocked",
    "/review",
    "/timeline",
    "/cost",
];
