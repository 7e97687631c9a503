//! The `spor` command: arguments, wiring and output. The rules live in the engine.

mod arguments;
mod checkout;
mod commands;
mod context;
mod help;
mod input;
mod models;
mod output;
mod wiring;

use std::io::ErrorKind;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use spor_hook::Launcher;
use spor_workspace::Env;

use crate::context::Context;

/// Taking in or replaying a large graph is mostly small allocations. The hook makes too few to repay its start-up.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A command has printed its findings, and only the exit code is left to give.
#[derive(Debug)]
pub struct Failed;

impl std::fmt::Display for Failed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("failed")
    }
}

impl std::error::Error for Failed {}

fn main() -> ExitCode {
    // redb panics on some damaged pages. The engine catches that and rebuilds, so it is no news to the user.
    static PANIC_REPORTED: AtomicBool = AtomicBool::new(false);
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.location().is_none_or(|location| !location.file().contains("redb")) {
            PANIC_REPORTED.store(true, Ordering::Relaxed);
            report_panic(panic);
        }
    }));
    spor_hook::survive_file_size_limit();
    let outcome = match spor_journal::database::guarded(|| Ok::<_, spor_engine::Error>(run())) {
        Err(_) if PANIC_REPORTED.load(Ordering::Relaxed) => return ExitCode::from(101),
        outcome => outcome.unwrap_or_else(|damage| Err(damage.into())),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if !error.is::<Failed>() {
        output::note(&format!("error: {}", spor_engine::text::one_line(&format!("{error:#}"), 1000)));
    }
    ExitCode::FAILURE
}

fn run() -> anyhow::Result<()> {
    let Some(command) = arguments::parse(std::env::args_os())? else { return Ok(()) };
    let cwd = anyhow::Context::context(std::env::current_dir(), "the current folder cannot be read")?;
    command.run_in(&Context::new(&cwd, Env::from_process(), Launcher::Background))
}
