//! Backends that are programs: the user's script, or a host run headless.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use spor_hosts::Host;
use spor_hosts::headless::Outcome;
use tempfile::TempDir;

use crate::group::SHELL;
use crate::process::{self, Finished};
use crate::{Failure, Reply};

/// How a shell says that a program is not executable, or not there.
const CANNOT_RUN: [i32; 2] = [126, 127];

pub(crate) fn ask_script(script: &str, prompt: &str, cwd: &Path, timeout: Duration) -> Result<Reply, Failure> {
    // A session's worktree is often removed before the session is distilled.
    let stand_in = (!cwd.is_dir()).then(empty_folder).transpose()?;
    let mut command = Command::new(SHELL);
    command.args(["-c", script]).current_dir(stand_in.as_ref().map_or(cwd, TempDir::path));
    let finished = process::run(command, prompt, timeout)?;
    let reply = Reply { text: String::from_utf8_lossy(&finished.stdout).into_owned(), ..Reply::default() };
    if finished.status.success() {
        return Ok(reply);
    }
    let printed = reply.text.clone();
    Err(exit_failure("the command", &finished, &printed, reply))
}

pub(crate) fn locate(host: Host, program: Option<&Path>) -> Result<PathBuf, Failure> {
    let program = program.unwrap_or(Path::new(host.headless().program));
    which::which(program)
        .map_err(|_| Failure::permanent(format!("cannot find `{}` to run {}", program.display(), host.title())))
}

pub(crate) fn ask_host(
    host: Host,
    program: Option<&Path>,
    model: Option<&str>,
    prompt: &str,
    timeout: Duration,
) -> Result<Reply, Failure> {
    let recipe = host.headless();
    let folder = empty_folder()?;
    let mut command = Command::new(locate(host, program)?);
    command.args(recipe.args(model)).envs(recipe.env.iter().copied());
    // Some hosts believe `PWD` rather than ask the system.
    command.current_dir(folder.path()).env("PWD", folder.path());
    let finished = process::run(command, prompt, timeout)?;

    let figures = recipe.usage_file.and_then(|name| std::fs::read(folder.path().join(name)).ok());
    let Outcome { text, error, model, usage, cost_usd } = recipe.parse(&finished.stdout, figures.as_deref());
    let reply = Reply { text, model, usage, cost_usd };
    match (finished.status.success(), error) {
        (true, None) => Ok(reply),
        (true, Some(error)) => Err(reply.rejected(error)),
        (false, error) => {
            let printed = error.unwrap_or_else(|| reply.text.clone());
            Err(exit_failure(recipe.program, &finished, &printed, reply))
        }
    }
}

fn exit_failure(subject: &str, finished: &Finished, printed: &str, reply: Reply) -> Failure {
    let stderr = String::from_utf8_lossy(&finished.stderr);
    let mut message = format!("{subject} failed ({})", finished.status);
    for detail in [printed.trim(), stderr.trim()].into_iter().filter(|detail| !detail.is_empty()) {
        message.extend([": ", detail]);
    }
    let permanent = finished.status.code().is_some_and(|code| CANNOT_RUN.contains(&code));
    Failure { permanent, ..reply.rejected(message) }
}

fn empty_folder() -> Result<TempDir, Failure> {
    TempDir::with_prefix("spor-model-")
        .map_err(|error| Failure::transient(format!("cannot make a temporary folder: {error}")))
}
