//! The engine's ports, filled with the real adapters.

use std::cell::RefCell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use spor_engine::ports::{Clock, Reporter, Scripts};
use spor_engine::{Engine, Home};
use spor_sync::Client;
use spor_workspace::{Credential, Workspace};

use crate::output;

/// Work that ends sooner than this shows no progress.
const QUIET_FOR: Duration = Duration::from_millis(250);

pub fn engine(home: Home, clock: Clock) -> Engine {
    Engine::new(home, clock, Box::new(QuickJs::default()), Box::new(Terminal::default()))
}

/// For a server, which has a log and no terminal.
pub fn quiet_engine(home: Home, clock: Clock) -> Engine {
    Engine::new(home, clock, Box::new(QuickJs::default()), Box::new(spor_sync::server::Log))
}

pub fn client(team: &Credential, workspace: &Workspace) -> spor_engine::Result<Client> {
    let token = team.token.as_ref().map_or("", |token| token.expose());
    Client::new(&team.server, token, Duration::from_millis(workspace.config.sync.timeout_ms))
}

#[derive(Default)]
struct QuickJs(spor_gates::Sandbox);

impl Scripts for QuickJs {
    fn call(&self, code: &str, export: &str, arguments: &[Value]) -> Result<Option<Value>, String> {
        self.0.call(code, export, arguments).map_err(|error| error.to_string())
    }
}

#[derive(Default)]
struct Terminal {
    running: RefCell<Option<Running>>,
}

struct Running {
    since: Instant,
    bar: Option<ProgressBar>,
}

impl Reporter for Terminal {
    fn progress(&self, task: &str, done: u64, total: u64) {
        let mut running = self.running.borrow_mut();
        let running = running.get_or_insert_with(|| Running { since: Instant::now(), bar: None });
        if running.since.elapsed() < QUIET_FOR {
            return;
        }
        let bar = running.bar.get_or_insert_with(|| {
            let style =
                ProgressStyle::with_template("{spinner} {msg} {pos}/{len} {wide_bar}").expect("the template is valid");
            let bar = ProgressBar::no_length().with_style(style);
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        if bar.message() != task {
            bar.set_message(task.to_owned());
            if !std::io::stderr().is_terminal() {
                output::note(&format!("{task}…"));
            }
        }
        bar.set_length(total.max(done));
        bar.set_position(done);
    }

    fn progress_ended(&self) {
        if let Some(bar) = self.running.take().and_then(|running| running.bar) {
            bar.finish_and_clear();
        }
    }

    fn warn(&self, message: &str) {
        self.progress_ended();
        output::note(&format!("warning: {message}"));
    }
}
