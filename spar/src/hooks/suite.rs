//! Running a project's tests, to see that they fail.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Red,
    Green,
    /// With the reason, worded to follow the command.
    Unknown(&'static str),
}

pub fn run(command: &str, folder: &Path) -> Verdict {
    run_for(PATIENCE, command, folder)
}

fn run_for(patience: Duration, command: &str, folder: &Path) -> Verdict {
    let mut shell = Command::new("/bin/sh");
    // `CI` keeps test runners out of their watch mode.
    shell.args(["-c", command]).current_dir(folder).env("CI", "true").process_group(0);
    let Ok(mut suite) = shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() else {
        return Verdict::Unknown("could not be started");
    };
    let (group, (sender, ended)) = (Pid::from_child(&suite), mpsc::channel());
    std::thread::spawn(move || sender.send(suite.wait()));
    let status = ended.recv_timeout(patience);
    // Whatever it forked goes too. Mostly there is nothing left.
    let _ = kill_process_group(group, Signal::KILL);
    match status.map(|status| status.ok().and_then(|status| status.code())) {
        Err(_) => Verdict::Unknown("did not finish in time"),
        Ok(None) => Verdict::Unknown("was killed"),
        Ok(Some(126 | 127)) => Verdict::Unknown("could not be started"),
        Ok(Some(0)) => Verdict::Green,
        Ok(Some(_)) => Verdict::Red,
    }
}

#[test]
fn a_suite_that_hangs_is_not_red() {
    assert_eq!(run_for(Duration::ZERO, "sleep 600", Path::new("/")), Verdict::Unknown("did not finish in time"));
}
