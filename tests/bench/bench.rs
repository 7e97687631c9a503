//! Timing whole processes on a scratch machine.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::report;

pub const SPOR: &str = env!("CARGO_BIN_EXE_spor");
pub const HOOK: &str = env!("CARGO_BIN_EXE_spor-hook");
const RUNS: usize = 41;
/// A slow row gets fewer runs, so that the whole benchmark takes minutes.
const TIME_FOR_A_ROW: Duration = Duration::from_millis(700);

pub struct Bench {
    scratch: tempfile::TempDir,
    pub home: PathBuf,
    pub repo: PathBuf,
}

/// A program, its arguments and its stdin.
pub type Call = (String, Vec<String>, String);

pub fn call(program: &str, line: &str, stdin: impl ToString) -> Call {
    (program.to_owned(), shlex::split(line).expect("balanced quotes"), stdin.to_string())
}

pub fn spor(line: &str) -> Call {
    call(SPOR, line, "")
}

impl Bench {
    /// An empty home, and a repo called `orbit` that has opted in.
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let bench = Self { home: scratch.path().join("graph"), repo: scratch.path().join("orbit"), scratch };
        for folder in [&bench.repo, &bench.path("bin")] {
            std::fs::create_dir(folder).unwrap();
        }
        // Git alone, so that no agent on this machine can be taken for a model.
        std::os::unix::fs::symlink(which::which("git").unwrap(), bench.path("bin/git")).unwrap();
        std::fs::write(bench.path(".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n").unwrap();
        std::fs::write(bench.repo.join(".spor.json"), r#"{"enabled": true}"#).unwrap();
        bench.commit_all(&bench.repo);
        bench
    }

    /// A place in the scratch folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Makes `folder` a git repo of one commit, whose files go straight into a pack.
    pub fn commit_all(&self, folder: &Path) {
        for line in ["init -q", "-c core.bigFileThreshold=1 add .", "-c gc.auto=0 commit -q -m Start"] {
            assert!(self.command("git").current_dir(folder).args(line.split(' ')).status().unwrap().success());
        }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(which::which(program).unwrap());
        command.current_dir(&self.repo).env_clear().env("HOME", self.scratch.path()).env("SPOR_HOME", &self.home);
        command.env("PATH", self.path("bin")).env("SPOR_SESSION_ID", "bench").stderr(Stdio::null());
        command
    }

    fn prepare(&self, (program, arguments, stdin): &Call) -> Command {
        let mut input = tempfile::tempfile_in(self.scratch.path()).unwrap();
        input.write_all(stdin.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let mut command = self.command(program);
        command.args(arguments).stdin(input).stdout(Stdio::null());
        command
    }

    /// What the call prints.
    pub fn output(&self, call: &Call) -> String {
        let output = self.prepare(call).stdout(Stdio::piped()).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success(), "{call:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Milliseconds from start to exit.
    pub fn time(&self, call: &Call) -> f64 {
        let mut command = self.prepare(call);
        let start = Instant::now();
        let status = command.status().unwrap();
        let elapsed = start.elapsed();
        assert!(status.success(), "{call:?} failed");
        elapsed.as_secs_f64() * 1000.0
    }

    /// Milliseconds from start to exit, and the most bytes of memory held on the way, where `/proc` tells it.
    pub fn time_and_memory(&self, call: &Call) -> (f64, Option<u64>) {
        let mut command = self.prepare(call);
        let (start, mut peak) = (Instant::now(), None);
        let mut child = command.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let kilobytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
            peak = peak.max(kilobytes.and_then(|figure| figure.parse::<u64>().ok()));
            std::thread::sleep(start.elapsed() / 200);
        }
        assert!(child.wait().unwrap().success(), "{call:?} failed");
        (start.elapsed().as_secs_f64() * 1000.0, peak.map(|kilobytes| kilobytes << 10))
    }

    /// The median time of `true`.
    pub fn floor(&self) -> f64 {
        median((0..RUNS).map(|_| self.time(&call("true", "", ""))).collect())
    }

    /// Reports the median of many runs, and its ratio to that of `true`, which is run before each.
    pub fn row(&self, name: &str, nth: impl Fn(usize) -> Call) {
        self.row_of(name, |run| self.time(&nth(run)));
    }

    /// The same for anything that can time itself, in milliseconds.
    pub fn row_of(&self, name: &str, mut time: impl FnMut(usize) -> f64) {
        let (start, floor) = (Instant::now(), || self.time(&call("true", "", "")));
        let runs = (0..RUNS).take_while(|run| *run == 0 || start.elapsed() < TIME_FOR_A_ROW);
        let (mut floors, times): (Vec<f64>, Vec<f64>) = runs.map(|run| (floor(), time(run))).unzip();
        floors.resize_with(RUNS, floor);
        report::figure(name, report::timing(median(times), median(floors)));
    }

    /// Reports the time and the memory of one long run.
    pub fn once(&self, name: &str, call: &Call) -> f64 {
        let (time, memory) = self.time_and_memory(call);
        let memory = memory.map_or(String::new(), |bytes| format!(", {}", report::megabytes(bytes)));
        report::figure(name, report::duration(time) + &memory);
        time
    }

    /// Does the work that writes have left, so that it slows nothing that is timed later.
    pub fn settle(&self) {
        self.time(&spor("drain"));
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2]
}
