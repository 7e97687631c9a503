//! Chromium, driven through chromedriver by the WebDriver protocol.

use std::io::{BufRead, BufReader};
use std::process::Child;

use reqwest::blocking::Client;
use serde_json::{Value, json};

use crate::harness::World;

pub const ENTER: &str = "\u{e007}";
pub const TAB: &str = "\u{e004}";

const FLAGS: [&str; 13] = [
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
    // Whatever it tried, it could reach nothing else. Its log still has the attempt.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Chromium {
    driver: Child,
    client: Client,
    session: String,
    world: World,
}

impl Chromium {
    pub fn start(world: &World) -> Self {
        let [driver, binary] = ["chromedriver", "chromium"].map(|name| which::which(name).expect(name));
        // Debian's `chromium` is a script that needs the usual tools.
        let mut command = world.with("PATH", "/usr/bin:/bin").command(driver.to_str().unwrap(), "--port=0");
        let mut driver = command.stderr(std::process::Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();
        std::thread::spawn(move || lines.count());

        let session = format!("http://127.0.0.1:{port}/session");
        let mut browser = Self { driver, client: super::client(), session, world: world.clone() };
        let profile = format!("--user-data-dir={}", world.root.join("chromium").display());
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let flags: Vec<&str> = FLAGS.into_iter().chain([profile.as_str()]).chain(as_root).collect();
        let wanted = json!({
            "goog:chromeOptions": {"binary": binary, "args": flags},
            "goog:loggingPrefs": {"performance": "ALL", "browser": "ALL"},
            "timeouts": {"implicit": 120_000, "script": 120_000},
        });
        let started = browser.command("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser.resize(1200);
        // What it loaded as it started is none of ours.
        browser.open("about:blank");
        browser.requests();
        browser.complaints();
        browser
    }

    fn attempt(&self, path: &str, body: Value) -> Result<Value, Value> {
        let response = self.client.post(format!("{}{path}", self.session)).json(&body).send().unwrap();
        let (is_done, value) = (response.status().is_success(), response.json::<Value>().unwrap()["value"].take());
        if is_done { Ok(value) } else { Err(value) }
    }

    #[track_caller]
    fn command(&self, path: &str, body: Value) -> Value {
        self.attempt(path, body.clone()).unwrap_or_else(|error| panic!("{path} {body}: {}", error["message"]))
    }

    pub fn open(&self, url: &str) {
        self.command("/url", json!({"url": url}));
    }

    fn devtools(&self, name: &str, parameters: Value) {
        self.command("/goog/cdp/execute", json!({"cmd": name, "params": parameters}));
    }

    pub fn resize(&self, width: u32) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
    }

    pub fn prefer(&self, scheme: &str) {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.devtools("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    /// The value of a JavaScript expression. The driver runs it, so the page's policy does not apply.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        self.command("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.value(&format!("document.querySelector({}).innerText", json!(selector))).as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.command("/element", json!({"using": "css selector", "value": selector}));
        format!("/element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.command(&(self.element(selector) + "/click"), json!({}));
    }

    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.command(&(self.element(selector) + "/value"), json!({"text": text}));
    }

    /// Presses keys wherever the focus is.
    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.command(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": strokes.collect::<Value>()}]}),
        );
    }

    /// Does something that leads to another page, and waits until that has loaded.
    #[track_caller]
    pub fn leaving(&self, act: impl FnOnce(&Self)) {
        self.value("window.wasHere = true");
        act(self);
        let script = json!({"script": "return !window.wasHere && document.readyState == 'complete'", "args": []});
        self.world.eventually("the next page", || self.attempt("/execute/sync", script.clone()) == Ok(json!(true)));
    }

    #[track_caller]
    pub fn follow(&self, selector: &str) {
        self.leaving(|browser| browser.click(selector));
    }

    fn log(&self, name: &str) -> Vec<String> {
        let entries = self.command("/se/log", json!({"type": name}));
        entries.as_array().unwrap().iter().map(|entry| entry["message"].as_str().unwrap().to_owned()).collect()
    }

    /// Every address that a page has asked for since the last call, whether or not the policy let it.
    pub fn requests(&self) -> Vec<String> {
        let events = self.log("performance").into_iter().map(|entry| serde_json::from_str::<Value>(&entry).unwrap());
        let sent = events.filter(|event| event["message"]["method"] == "Network.requestWillBeSent");
        sent.map(|event| event["message"]["params"]["request"]["url"].as_str().unwrap().to_owned()).collect()
    }

    /// What the console has said since the last call, as it does of anything that the policy stopped.
    pub fn complaints(&self) -> Vec<String> {
        self.log("browser")
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = self.client.delete(&self.session).send();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
