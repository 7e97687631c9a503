//! spar as its users meet it. Its home is `.spar` in the scratch user's folder.

mod cards;
mod dashboard;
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
