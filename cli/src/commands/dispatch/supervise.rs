//! The process that stays with a dispatched agent, to record how it ended and to free its claim.
//!
//! Its output is the run's log, whose lock it inherits: while it or the agent lives, the run is in flight.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};
use spor_engine::dispatch::Run;
use spor_hosts::Host;
use spor_hosts::dispatch::is_at_work;

use super::launch;
use crate::context::Context;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How many unreadable listings in a row it takes to give a session up.
const TRIES: u32 = 4;

#[derive(clap::Args)]
pub struct Supervise {
    folder: PathBuf,
}

impl Supervise {
    pub fn run(self, context: &Context) -> Result<()> {
        // Closing the terminal must not end the agent.
        rustix::process::setsid()?;
        let run = Run::load(&self.folder)?;
        let failure = see_through(&run).err().map(|error| format!("{error:#}"));
        Ok(context.engine.end_run(&run, failure)?)
    }
}

fn see_through(run: &Run) -> Result<()> {
    let host: Host = run.host.parse()?;
    if let (Some(arguments), Some(program)) = (host.dispatch().list_sessions, run.command.first()) {
        return watch(run, Command::new(program).args(arguments).stdin(Stdio::null()));
    }
    let status = launch::agent(host, run)?.status()?;
    if !status.success() {
        bail!("{status}");
    }
    Ok(())
}

/// The agent is the host's child and not ours, so only the host can say when it is done.
fn watch(run: &Run, list: &mut Command) -> Result<()> {
    let (mut pause, mut unreadable) = (FIRST_PAUSE, 0);
    while unreadable < TRIES {
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
        match list.output().ok().and_then(|listed| is_at_work(&listed.stdout, run.host_id.as_deref(), &run.name)) {
            Some(true) => unreadable = 0,
            Some(false) => return Ok(()),
            None => unreadable += 1,
        }
    }
    bail!("the host would not list its sessions, so this one may still be running")
}
