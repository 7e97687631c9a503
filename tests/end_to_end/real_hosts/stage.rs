//! A scratch machine with one real host on its PATH, a small graph and a mock model.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use super::model::Model;
use crate::harness::{HOOK, SPOR, World, assert_holds, assert_lacks};

const PROMPT: &str = "Why does the ledger export write parquet files nightly? Put the answer in notes.txt";
pub const COMMIT: &str = "git commit --allow-empty -m 'Note the reason' -m 'Spor: dec-fixed-retries'";
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(300);
/// What the hosts expect of a system, where the machine has it.
const TOOLS: &[&str] = &["node", "bash", "env", "uname", "ls", "ps", "which", "dirname", "mkdir", "tr", "rg"];

/// Hosts are heavy, and a hook that is starved for a second gives up.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub struct Stage {
    pub world: World,
    pub model: Model,
    program: &'static str,
    _turn: MutexGuard<'static, ()>,
}

impl Stage {
    /// `path` is the program's place under `node_modules`. `{system}` in it stands for a name such as `linux-x64`.
    pub fn new(program: &'static str, path: &str) -> Self {
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let installed = std::env::var_os("SPOR_TEST_HOSTS").expect("set SPOR_TEST_HOSTS and run .ci/hosts");
        let system = format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH);
        let system = system.replace("macos", "darwin").replace("x86_64", "x64").replace("aarch64", "arm64");
        let host = PathBuf::from(installed).join("node_modules").join(path.replace("{system}", &system));
        let host = host.canonicalize().unwrap_or_else(|_| panic!("{} is missing; run .ci/hosts", host.display()));

        let (world, model) = (World::new(), Model::start());
        let tools = TOOLS.iter().filter_map(|tool| Some((*tool, which::which(tool).ok()?)));
        for (name, target) in tools.chain([(program, host), ("spor", SPOR.into()), ("spor-hook", HOOK.into())]) {
            symlink(target, world.root.join("bin").join(name)).unwrap();
        }
        let world = world.with("TMPDIR", world.at(world.root.join("tmp")).cwd).with("SPOR_NUDGE", "0");
        // Briefings list decisions and not artifacts, so only the digest can bring the second.
        world.write_node("dec-fixed-retries", "decision", "Retries follow a fixed schedule", "status: active");
        world.write_node("art-ledger-export", "artifact", "The ledger export writes parquet files nightly", "");
        world.spor("drain");

        let mut stage = Self { world, model, program, _turn };
        // Whatever a host would fetch from elsewhere goes to the mock, which refuses it.
        stage.set("HTTP_PROXY={url} HTTPS_PROXY={url} NO_PROXY=127.0.0.1 http_proxy={url} https_proxy={url} no_proxy=127.0.0.1");
        stage.set("SPOR_DISTILL_TIMEOUT=300000");
        stage
    }

    /// Sets variables, written as `A=1 B=2`. `{url}` stands for the model's address.
    pub fn set(&mut self, variables: &str) {
        for (name, value) in variables.split_whitespace().filter_map(|variable| variable.split_once('=')) {
            self.world = self.world.with(name, value.replace("{url}", &self.model.url));
        }
    }

    /// Has the program set these variables itself, whoever starts it.
    pub fn set_at_every_start(&self, variables: &str) {
        let link = self.world.root.join("bin").join(self.program);
        let host = link.read_link().unwrap();
        std::fs::remove_file(link).unwrap();
        let variables = variables.replace("{url}", &self.model.url);
        self.world.script(self.program, &format!("{variables} exec '{}' \"$@\"", host.display()));
    }

    /// Writes a file in the user's home. `{url}` stands for the model's address.
    pub fn configure(&self, file: &str, contents: &str) {
        self.world.write(self.world.root.join("user").join(file), contents.replace("{url}", &self.model.url));
    }

    /// Runs the host to its end, and gives all that it printed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let log = self.world.root.join("host.log");
        let (file, mut command) = (File::create(&log).unwrap(), self.world.command(self.program, arguments));
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).process_group(0);
        let mut host = command.spawn().unwrap();
        if !eventually(|| host.try_wait().unwrap().is_some()) {
            kill_process_group(Pid::from_child(&host), Signal::KILL).unwrap();
        }
        let (status, printed) = (host.wait().unwrap(), std::fs::read_to_string(log).unwrap());
        assert!(status.success(), "{} {arguments}: {status}\n{printed}", self.program);
        printed
    }

    /// Runs a session whose model writes `notes.txt` and then runs [`COMMIT`], and checks the whole loop.
    #[track_caller]
    pub fn check_session(&self, flags: &str, calls: [(&'static str, Value); 2]) {
        let world = &self.world;
        calls.into_iter().for_each(|(tool, arguments)| self.model.will_call(tool, arguments));
        let printed = self.run(&format!("{flags} '{PROMPT}'"));
        assert!(world.cwd.join("notes.txt").exists(), "the edit was not made:\n{printed}");

        let last_request = self.model.requests().0.pop().unwrap();
        // One of the tools of `spor mcp`.
        assert_holds(&last_request, &["query_graph"]);
        assert_eq!(last_request.matches("Spor briefing for shop").count(), 1, "briefings in the request:\n{printed}");
        assert_holds(&last_request, &["Retries follow a fixed schedule"]);
        assert_holds(&last_request, &["The ledger export writes parquet files nightly"]);

        // Nothing but the host's own hooks may start the distiller.
        let (node, errors) = (world.node_path("dec-keep-csv"), world.home.join("store/errors.log"));
        eventually(|| node.exists() || errors.exists());
        assert!(node.exists(), "no node was distilled:\n{printed}\n{}", world.spor("log"));
        world.spor("drain");
        assert!(
            world
                .events("")
                .iter()
                .any(|event| event["kind"] == "files.touched" && event.to_string().contains("notes.txt"))
        );
        assert_holds(&world.spor("log"), &["commit.noticed"]);
        assert_holds(&world.spor("blame HEAD"), &["dec-fixed-retries"]);
        let [distilling] = &self.model.requests().1[..] else { panic!("the session was not distilled exactly once") };
        assert_holds(distilling, &[PROMPT, "invoices stay in CSV"]);
        assert_lacks(distilling, &["Spor briefing"]);
        assert_lacks(&world.spor("status"), &["STALE"]);
    }

    /// Checks that the host finds a skill, given the arguments that make it run `next`.
    #[track_caller]
    pub fn check_skill(&self, arguments: &str) {
        // Off, so that no hook adds to the prompt or distils this session.
        self.world.spor("disable");
        self.run(arguments);
        assert_holds(&self.model.requests().0.pop().unwrap(), &["spor next --limit 5"]);
    }
}

fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    true
}
