//! spar as its users meet it. Its home is `.spar` in the scratch user's folder.

mod agent;
mod cards;
mod commands;
mod dashboard;
mod failing_open;
mod hosts;
mod levels;
mod mcp;
mod moving_over;
mod tasks;
mod weeks;

use std::path::PathBuf;

use serde_json::Value;

use crate::harness::World;

pub const SPAR: &str = env!("CARGO_BIN_EXE_spar");

impl World {
    /// In `shop`, which spar tracks.
    pub fn sparring() -> Self {
        let world = World::new();
        world.spar("setup --project . --stack TypeScript");
        world
    }

    /// Puts a copy of the example project in this folder, and has spar track it.
    pub fn with_example(self) -> Self {
        let example = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../spar/example"));
        for file in
            ["package.json", ".gitignore", "src/orders.js", "src/payments.js", "src/store.js", "test/orders.test.js"]
        {
            self.write(file, std::fs::read(example.join(file)).unwrap());
        }
        self.spar("setup --project . --stack JavaScript");
        self
    }

    pub fn spar_home(&self) -> PathBuf {
        self.root.join("user/.spar")
    }

    #[track_caller]
    pub fn spar(&self, line: &str) -> String {
        self.run(SPAR, line, "").ok()
    }

    #[track_caller]
    pub fn spar_json(&self, line: &str) -> Value {
        serde_json::from_str(&self.spar(&format!("{line} --json"))).unwrap()
    }

    /// Expects exit code 1 and a single line on stderr, and gives that line.
    #[track_caller]
    pub fn spar_refused(&self, line: &str) -> String {
        self.run(SPAR, line, "").refusal()
    }

    /// The same machine at noon, UTC, on another day.
    pub fn on_day(&self, day: &str) -> Self {
        self.with("SPOR_NOW", format!("{day}T12:00:00Z"))
    }
}
