//! Preparing the folder and starting the agent. The prompt is an argument or stdin, and never meets a shell.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use spor_engine::dispatch::Run;
use spor_engine::redact::redact;
use spor_engine::text::one_line;
use spor_hook::Launcher;
use spor_hosts::Host;
use spor_hosts::dispatch::{as_operand, background_id};

use super::plan::Plan;
use crate::context::Context;

/// Long enough to see a host turn down its arguments, and to tell the user at once.
const FIRST_MOMENTS: Duration = Duration::from_millis(300);
const TAIL_BYTES: u64 = 16 << 10;

pub fn start(context: &Context, plan: &Plan, run: &mut Run, log: &File) -> Result<()> {
    if plan.backfill {
        plan.site.workspace.enable()?;
        context.at(&run.dir).engine.init()?;
    }
    if let Some(branch) = &plan.branch {
        prepare_worktree(plan, run, branch, log)?;
    }
    if plan.host.dispatch().list_sessions.is_some() {
        let status = logging_to(log, &mut agent(plan.host, run)?)?.status()?;
        if !status.success() {
            bail!("{} did not start ({status}){}", plan.host.title(), last_words(run));
        }
        run.host_id = background_id(&tail(run)).map(|id| one_line(id, 80));
        run.save()?;
    }
    let mut supervisor = Command::new(Launcher::spor_program()?);
    supervisor.arg("supervise").arg(&run.folder).current_dir(&context.site.workspace.cwd).stdin(Stdio::null());
    let mut supervisor = logging_to(log, &mut supervisor)?.spawn()?;
    let start = Instant::now();
    while start.elapsed() < FIRST_MOMENTS && supervisor.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    *run = Run::load(&run.folder)?;
    match run.end.as_ref().and_then(|end| end.failure.as_ref()) {
        Some(failure) => bail!("{} stopped at once ({failure}){}", plan.host.title(), last_words(run)),
        None => Ok(()),
    }
}

/// The host's command, with the prompt in place.
pub fn agent(host: Host, run: &Run) -> Result<Command> {
    let (program, arguments) = run.command.split_first().context("the run's record names no program")?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&run.dir).env("PWD", &run.dir).env("SPOR_SESSION_ID", run.session());
    if host.dispatch().prompt_on_stdin {
        command.stdin(fs_err::File::open(run.prompt_file())?.into_file());
    } else {
        command.arg(as_operand(&fs_err::read_to_string(run.prompt_file())?)).stdin(Stdio::null());
    }
    Ok(command)
}

fn prepare_worktree(plan: &Plan, run: &Run, branch: &str, log: &File) -> Result<()> {
    let workspace = &plan.site.workspace;
    let is_new = workspace.add_worktree(branch).context("the work tree could not be made")?;
    let Some(setup) = workspace.config.dispatch.worktree_setup.as_ref().filter(|_| is_new) else { return Ok(()) };
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", setup]).current_dir(&run.dir).stdin(Stdio::null());
    shell.env("SPOR_WORKTREE", &run.dir).env("SPOR_MAIN_CHECKOUT", workspace.main_checkout());
    shell.env("SPOR_DISPATCH_SLUG", &plan.slug).env("SPOR_DISPATCH_NODE", run.node.as_deref().unwrap_or_default());
    let status = logging_to(log, &mut shell)?.status()?;
    if !status.success() {
        // Left in place, it would be taken for a prepared one next time.
        workspace.remove_worktree(branch)?;
        bail!("`dispatch.worktreeSetup` failed ({status}){}", last_words(run));
    }
    Ok(())
}

fn logging_to<'c>(log: &File, command: &'c mut Command) -> Result<&'c mut Command> {
    Ok(command.stdout(log.try_clone()?).stderr(log.try_clone()?))
}

fn tail(run: &Run) -> String {
    let mut bytes = Vec::new();
    let _ = File::open(run.log()).and_then(|mut log| {
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        log.take(TAIL_BYTES).read_to_end(&mut bytes)
    });
    String::from_utf8_lossy(&bytes).into_owned()
}

fn last_words(run: &Run) -> String {
    let said = redact(&tail(run)).lines().rfind(|line| !line.trim().is_empty()).map(|line| one_line(line, 300));
    format!("{}; see {}", said.map_or(String::new(), |said| format!(": {said}")), run.log().display())
}
