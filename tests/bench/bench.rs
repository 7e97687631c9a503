//! Timing whole processes on a scratch machine.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

pub const SPOR: &str = env!("CARGO_BIN_EXE_spor");
pub const HOOK: &str = env!("CARGO_BIN_EXE_spor-hook");
const RUNS: usize = 41;

pub struct Bench {
    scratch: tempfile::TempDir,
    pub home: PathBuf,
    pub repo: PathBuf,
}

/// A program, its arguments and its stdin.
pub type Call = (&'static str, Vec<String>, String);

pub fn call(program: &'static str, line: &str, stdin: impl ToString) -> Call {
    (program, shlex::split(line).expect("balanced quotes"), stdin.to_string())
}

impl Bench {
    /// An empty home, and a repo called `orbit` that has opted in.
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let bench = Self { home: scratch.path().join("graph"), repo: scratch.path().join("orbit"), scratch };
        std::fs::create_dir(&bench.repo).unwrap();
        std::fs::write(bench.repo.join(".spor.json"), "{}").unwrap();
        bench.time(&call("git", "init -q", ""));
        bench
    }

    pub fn command(&self, program: &str) -> Command {
        // Git's folder alone, so that no agent on this machine can be taken for a model.
        let tools = self.scratch.path().join("bin");
        if std::fs::create_dir(&tools).is_ok() {
            std::os::unix::fs::symlink(which::which("git").unwrap(), tools.join("git")).unwrap();
        }
        let mut command = Command::new(which::which(program).unwrap());
        command.current_dir(&self.repo).env_clear().env("HOME", self.scratch.path()).env("SPOR_HOME", &self.home);
        command.env("PATH", tools).stderr(Stdio::null());
        command
    }

    /// Milliseconds from start to exit.
    pub fn time(&self, (program, arguments, stdin): &Call) -> f64 {
        let input = self.scratch.path().join("stdin");
        std::fs::write(&input, stdin).unwrap();
        let mut command = self.command(program);
        command.args(arguments).stdin(File::open(input).unwrap()).stdout(Stdio::null());
        let start = Instant::now();
        let status = command.status().unwrap();
        let elapsed = start.elapsed();
        assert!(status.success(), "{program} {arguments:?} failed");
        elapsed.as_secs_f64() * 1000.0
    }

    /// Milliseconds from start to exit, and the most memory held on the way, in MB, where `/proc` tells it.
    pub fn time_and_memory(&self, (program, arguments, _): &Call) -> (f64, Option<u64>) {
        let (start, mut peak) = (Instant::now(), None);
        let mut child = self.command(program).args(arguments).stdout(Stdio::null()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let kilobytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
            peak = peak.max(kilobytes.and_then(|figure| figure.parse::<u64>().ok()));
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert!(child.wait().unwrap().success(), "{program} {arguments:?} failed");
        (start.elapsed().as_secs_f64() * 1000.0, peak.map(|kilobytes| kilobytes >> 10))
    }

    /// Prints the median of many runs, each made right after a run of `true`, and its ratio to theirs.
    pub fn row(&self, name: &str, nth: impl Fn(usize) -> Call) {
        self.row_of(name, |run| self.time(&nth(run)));
    }

    /// The same for anything that can time itself, in milliseconds.
    pub fn row_of(&self, name: &str, mut time: impl FnMut(usize) -> f64) {
        let (floors, times): (Vec<f64>, Vec<f64>) =
            (0..RUNS).map(|run| (self.time(&call("true", "", "")), time(run))).unzip();
        let [floor, time] = [floors, times].map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[RUNS / 2]
        });
        println!("  {name:24}{time:9.2} ms {:7.1} × true", time / floor);
    }

    pub fn once(&self, name: &str, call: &Call) -> f64 {
        let time = self.time(call);
        println!("  {name:24}{time:9.0} ms");
        time
    }
}
