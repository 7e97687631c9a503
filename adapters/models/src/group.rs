//! A process group that cannot outlive its owner.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

pub(crate) const SHELL: &str = "/bin/sh";

/// Reads a group's id, then waits for the end of its input. Only we hold that pipe, so the kernel
/// closes it however we die, even by a signal that runs no destructor.
const WATCHDOG: &str = r#"read group || exit; read _; kill -s KILL -- "-$group""#;

/// A command and all it forks. Dropping this kills them.
pub(crate) struct Group {
    pub leader: Child,
    watchdog: Child,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Group> {
        // In a group of its own, the watchdog survives a signal sent to ours or to the command's.
        let mut watchdog = Command::new(SHELL)
            .args(["-c", WATCHDOG])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let leader = command.process_group(0).spawn().inspect_err(|_| end(&mut watchdog))?;
        let mut group = Group { leader, watchdog };
        if let Some(pipe) = &mut group.watchdog.stdin {
            pipe.write_all(format!("{}\n", group.leader.id()).as_bytes())?;
        }
        Ok(group)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This fails when the group is already empty, which is the usual case.
        kill_process_group(Pid::from_child(&self.leader), Signal::KILL).ok();
        end(&mut self.watchdog);
        end(&mut self.leader);
    }
}

fn end(child: &mut Child) {
    if child.kill().is_ok() {
        child.wait().ok();
    }
}
