//! Runs a command within limits of time and output.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::group::Group;
use crate::{Failure, MAX_REPLY_BYTES, RECURSION_GUARD};

const KEPT_STDERR_BYTES: usize = 64 << 10;
/// More than a pipe holds, so one turn empties it, yet an endless writer cannot keep us reading.
const BYTES_PER_TURN: u64 = 2 << 20;
/// How often to look for an exit. The end of output does not show it: a forked child can hold the
/// pipes for longer, and a command can close them sooner.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };

pub(crate) struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// Only the start of it.
    pub stderr: Vec<u8>,
}

pub(crate) fn run(command: Command, input: &str, timeout: Duration) -> Result<Finished, Failure> {
    let started = Instant::now();
    let broken = |error| Failure::transient(format!("cannot run the command: {error}"));
    let (mut group, mut stdout, mut stderr) = start(command, input).map_err(broken)?;
    loop {
        // Asked before reading, so that all it wrote before its exit is read.
        let exit = group.leader.try_wait().map_err(broken)?;
        stdout.read_available().and_then(|()| stderr.read_available()).map_err(broken)?;
        stderr.bytes.truncate(KEPT_STDERR_BYTES);
        if stdout.bytes.len() > MAX_REPLY_BYTES {
            return Err(Failure::too_long());
        }
        if let Some(status) = exit {
            return Ok(Finished { status, stdout: stdout.bytes, stderr: stderr.bytes });
        }
        if started.elapsed() >= timeout {
            return Err(Failure::timed_out(timeout));
        }
        wait_for_output([&stdout, &stderr]).map_err(broken)?;
    }
}

/// Consumes `command`, which holds our copies of the pipes' writing ends.
fn start(mut command: Command, input: &str) -> io::Result<(Group, Capture, Capture)> {
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = io::pipe()?;
    // A server's model has no business with its database's password.
    command.env(RECURSION_GUARD, "1").env_remove("SPOR_DATABASE");
    command.stdin(nameless_file(input)?).stdout(stdout_writer).stderr(stderr_writer);
    Ok((Group::spawn(&mut command)?, Capture::new(stdout)?, Capture::new(stderr)?))
}

/// Unlike a pipe, a file cannot block us or raise SIGPIPE when the command does not read it.
fn nameless_file(content: &str) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(content.as_bytes())?;
    file.rewind()?;
    Ok(file)
}

struct Capture {
    /// `None` once every writer has closed it.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Capture {
    fn new(pipe: PipeReader) -> io::Result<Capture> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Capture { pipe: Some(pipe), bytes: Vec::new() })
    }

    fn read_available(&mut self) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        match pipe.take(BYTES_PER_TURN).read_to_end(&mut self.bytes) {
            Ok(0) => self.pipe = None,
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => {}
        }
        Ok(())
    }
}

fn wait_for_output(captures: [&Capture; 2]) -> io::Result<()> {
    let open = captures.into_iter().filter_map(|capture| capture.pipe.as_ref());
    let mut pipes: Vec<_> = open.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    match poll(&mut pipes, Some(&TICK)) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
