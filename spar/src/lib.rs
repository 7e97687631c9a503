//! A loop that has you predict before the agent writes, and keeps what you got wrong.
//!
//! [`main`] is all of the `spar` program. What it knows is of two kinds:
//!
//! - What has happened. Each prediction, gap, review and override is a `fact::Fact` in spar's own
//!   journal. `record::Record` is their fold, and `stats::Stats` what is reported of it.
//! - What is under way. A `task::Task` is a small state machine, kept in one file per session or in the
//!   project's plan. The gate reads only that and the config, so its cost does not grow with the journal.
//!
//! Commands, hooks and MCP tools are doors onto the use cases in `work`.

mod card;
mod commands;
mod config;
mod dashboard;
mod desk;
mod error;
mod fact;
mod guide;
mod held;
mod hooks;
mod import;
mod level;
mod logbook;
mod machine;
mod mcp;
mod page;
mod plan;
mod proposals;
mod record;
mod reply;
mod shell;
mod stats;
mod task;
mod test_files;
mod text;
mod work;

use std::process::ExitCode;

pub use commands::Arguments;
use error::{Error, Result, refuse};
use machine::Machine;
pub use machine::Shared;
use reply::Reply;

/// Runs `spar` with this process's arguments.
pub fn main(shared: Shared) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    // A hook runs before every write, so it does not wait for the parser to be built.
    match &words[..] {
        [program, verb, flag] if verb == "hook" && (flag == "--help" || flag == "-h") => {
            commands::main(vec![program.clone(), flag.clone()], shared)
        }
        [_, verb, rest @ ..] if verb == "hook" => {
            hooks::main(rest, shared);
            ExitCode::SUCCESS
        }
        _ => commands::main(words, shared),
    }
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 128, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}
