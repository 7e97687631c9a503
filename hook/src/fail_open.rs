//! The process round a hook. Nothing that happens in here may cost the user their session.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use signal_hook::consts::{SIGABRT, SIGXFSZ};
use spor_engine::text::one_line;
use spor_workspace::Env;

use crate::invocation::USAGE;
use crate::{Invocation, Launcher, respond};

const DEADLINE: Duration = Duration::from_secs(1);
/// Far above any prompt or tool result that a host passes on.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

/// Runs `spor-hook`. It returns, or ends the process with exit code 0.
pub fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    survive_file_size_limit();
    // Running out of memory or stack aborts, and cannot be caught.
    let _ = signal_hook::flag::register_conditional_shutdown(SIGABRT, 0, Arc::new(true.into()));
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let outcome = std::panic::catch_unwind(|| match arguments.split_first() {
        None => Err(format!("name an event\n\n{USAGE}")),
        Some((first, rest)) => match first.as_str() {
            "help" | "-h" | "--help" => print(USAGE),
            "version" | "-v" | "--version" => print(env!("CARGO_PKG_VERSION")),
            "doctor" => hand_over(&arguments, io::stdout()),
            // A host may be reading stdout as an answer.
            "agents-md" => hand_over(&[&arguments[..], &["--as-hook".to_owned()]].concat(), io::stderr()),
            event => run(Invocation::parse(event, rest)?),
        },
    });
    if let Ok(Err(message)) = outcome {
        let _ = writeln!(io::stderr(), "spor-hook: {message}");
    }
}

/// Makes a write past `ulimit -f` fail like one to a full disk. By default it kills the process.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

fn run(invocation: Invocation) -> Result<(), String> {
    let watchdog = std::thread::Builder::new().stack_size(64 << 10).spawn(|| {
        std::thread::sleep(DEADLINE);
        std::process::exit(0);
    });
    watchdog.map_err(|error| error.to_string())?;
    let mut payload = Vec::new();
    io::stdin().take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut payload).map_err(|error| error.to_string())?;
    if payload.len() as u64 > MAX_PAYLOAD_BYTES {
        return Err(format!("the payload is over {} MiB", MAX_PAYLOAD_BYTES >> 20));
    }
    let answer = respond(invocation, &payload, &Env::from_process(), Launcher::Background);
    answer.map_err(|error| one_line(&error.to_string(), 300))?.map_or(Ok(()), |line| print(&line))
}

/// What is run by hand lives in `spor`, so that this program stays small and quick to start.
fn hand_over(arguments: &[String], report_to: impl Into<Stdio>) -> Result<(), String> {
    let status =
        Launcher::spor_program().and_then(|spor| Command::new(spor).args(arguments).stdout(report_to).status());
    status.map(drop).map_err(|error| format!("cannot run spor: {error}"))
}

fn print(line: &str) -> Result<(), String> {
    io::stdout().write_all(format!("{line}\n").as_bytes()).map_err(|error| error.to_string())
}
