//! A scratch machine: its own home, PATH, clock and code repo, and the real binaries.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use serde_json::{Value, json};

pub const SPOR: &str = env!("CARGO_BIN_EXE_spor");
pub const HOOK: &str = env!("CARGO_BIN_EXE_spor-hook");
pub const NOW: &str = "2027-03-10T12:00:00Z";

/// All that is on the scratch PATH, so that no test can start an agent that the machine has.
const PROGRAMS: &[&str] = &["git", "sh", "cat", "sleep", "sed", "grep", "rm"];

struct Scratch(tempfile::TempDir);

/// A view of the machine from one folder with one environment. Clones share the machine.
#[derive(Clone)]
pub struct World {
    _scratch: Rc<Scratch>,
    pub root: PathBuf,
    /// The graph home. It does not exist until something is written.
    pub home: PathBuf,
    pub cwd: PathBuf,
    env: BTreeMap<String, String>,
    /// Whether [`Self::run`] also waits for what the program started in the background.
    patient: bool,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    /// In `shop`, a git repo that has opted in.
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("spor-test-").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("bin")).unwrap();
        for program in PROGRAMS {
            std::os::unix::fs::symlink(which::which(program).unwrap(), root.join("bin").join(program)).unwrap();
        }
        let path = |name: &str| root.join(name).display().to_string();
        let env = [
            ("HOME", path("user")),
            ("SPOR_HOME", path("graph")),
            ("PATH", path("bin")),
            ("SPOR_NOW", NOW.into()),
            ("TZ", "UTC0".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let (home, cwd) = (root.join("graph"), root.clone());
        let world = Self { _scratch: Rc::new(Scratch(scratch)), home, cwd, root, env, patient: true };
        world.write(
            "user/.gitconfig",
            "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n",
        );
        let shop = world.repo("shop");
        shop.write(".spor.json", r#"{"enabled": true}"#);
        shop
    }

    /// A new git repo with one commit, under the root. It has not opted in.
    pub fn repo(&self, path: &str) -> Self {
        let repo = self.at(self.root.join(path));
        repo.git("init -q");
        repo.git(&format!("commit -q --allow-empty -m 'Start {path}'"));
        repo
    }

    /// The same machine from another folder, which is made if need be.
    pub fn at(&self, folder: impl AsRef<Path>) -> Self {
        let cwd = self.cwd.join(folder);
        std::fs::create_dir_all(&cwd).unwrap();
        Self { cwd, ..self.clone() }
    }

    pub fn in_home(&self) -> Self {
        self.at(&self.home)
    }

    /// With one more variable. An empty value counts as unset.
    pub fn with(&self, name: &str, value: impl AsRef<Path>) -> Self {
        let mut world = self.clone();
        world.env.insert(name.to_owned(), value.as_ref().display().to_string());
        if name == "SPOR_HOME" {
            world.home = value.as_ref().to_owned();
        }
        world
    }

    /// With another graph home, under the root.
    pub fn with_home(&self, name: &str) -> Self {
        self.with("SPOR_HOME", self.root.join(name))
    }

    /// Returns from each program at once, though a drain or an agent that it started may still be at work.
    pub fn hasty(&self) -> Self {
        Self { patient: false, ..self.clone() }
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.cwd.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// Puts a shell script on the PATH.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.write(self.root.join("bin").join(name), format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn node_path(&self, id: &str) -> PathBuf {
        self.home.join("nodes").join(format!("{id}.md"))
    }

    pub fn node_file(&self, id: &str) -> String {
        std::fs::read_to_string(self.node_path(id)).unwrap()
    }

    /// Writes a node of `shop` by hand, as a person or an agent would. `more` is further header lines.
    pub fn write_node(&self, id: &str, kind: &str, title: &str, more: &str) -> PathBuf {
        let more = if more.is_empty() { String::new() } else { format!("{more}\n") };
        let text = format!(
            "---\nid: {id}\ntype: {kind}\nrepo: shop\ntitle: {title}\nsummary: {title}.\ndate: 2027-03-01\n{more}---\n\n{title}.\n"
        );
        self.write(self.node_path(id), text)
    }

    /// Changes a node's file by hand.
    #[track_caller]
    pub fn rewrite_node(&self, id: &str, from: &str, to: &str) {
        let text = self.node_file(id);
        assert!(text.contains(from), "{from:?} is not in:\n{text}");
        self.write(self.node_path(id), text.replace(from, to));
    }

    /// Every node file's name and bytes.
    pub fn node_files(&self) -> BTreeMap<String, Vec<u8>> {
        let entries = std::fs::read_dir(self.home.join("nodes")).into_iter().flatten().map(Result::unwrap);
        entries.map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap())).collect()
    }

    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(&self.cwd).env_clear().envs(&self.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, program: &str, line: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        // Every descendant inherits descriptor 9, so stderr stays open until the last of them has ended.
        let holding_stderr = format!(r#"-c 'exec "$0" "$@" 9>&2' {} {line}"#, shlex::try_quote(program).unwrap());
        let mut command =
            if self.patient { self.command("/bin/sh", &holding_stderr) } else { self.command(program, line) };
        let mut child = command.spawn().unwrap();
        // A program may well exit without reading.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs `spor` with words split as a shell would, expects success, and gives stdout.
    #[track_caller]
    pub fn spor(&self, line: &str) -> String {
        self.run(SPOR, line, "").ok()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.spor(&format!("{line} --json"))).unwrap()
    }

    /// Expects exit code 1 and a single line on stderr, and gives that line.
    #[track_caller]
    pub fn refused(&self, line: &str) -> String {
        self.run(SPOR, line, "").refusal()
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.run("git", line, "").ok()
    }

    /// Commits the whole work tree, and gives the sha.
    pub fn commit_all(&self, message: &str) -> String {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m {}", shlex::try_quote(message).unwrap()));
        self.git("rev-parse HEAD").trim().to_owned()
    }

    /// One drain leaves the journal, the views, the files and git in agreement.
    #[track_caller]
    pub fn assert_settles(&self) {
        self.spor("drain");
        self.spor("verify");
        self.in_home().git("fsck --strict");
        assert_eq!(self.in_home().git("status --porcelain"), "");
    }

    /// The journal, oldest first. `filters` are flags of `spor log`.
    pub fn events(&self, filters: &str) -> Vec<Value> {
        self.spor(&format!("log --json {filters}")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Waits for what a drain in the background is to bring about.
    #[track_caller]
    pub fn eventually(&self, what: &str, holds: impl Fn() -> bool) {
        for _ in 0..1200 {
            if holds() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        panic!("{what} never happened; the journal:\n{}", self.spor("log"));
    }

    /// Calls a hook as Claude Code does, and gives the context that it injects: empty for silence.
    #[track_caller]
    pub fn hook(&self, line: &str, mut payload: Value) -> String {
        payload["cwd"] = json!(self.cwd);
        let stdout = self.run(HOOK, line, payload.to_string()).ok();
        let answer = if stdout.is_empty() { Value::Null } else { serde_json::from_str(&stdout).unwrap() };
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    /// The briefing of a session that has been told nothing.
    #[track_caller]
    pub fn briefing(&self) -> String {
        self.hook("session-start", json!({"source": "startup"}))
    }

    /// The digest for a session that has been told nothing.
    #[track_caller]
    pub fn digest(&self, prompt: &str) -> String {
        self.hook("prompt-context", json!({"prompt": prompt}))
    }
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    #[track_caller]
    pub fn refusal(self) -> String {
        // On a busy machine even a small graph takes long enough to show its progress.
        let lines = self.stderr.lines().filter(|line| line.starts_with("error") || !line.ends_with('…'));
        assert_eq!((self.code, self.stdout.as_str(), lines.count()), (Some(1), "", 1), "{self:#?}");
        self.stderr
    }
}

impl Drop for Scratch {
    /// A drain in the background may still be making files.
    fn drop(&mut self) {
        for _ in 0..50 {
            if std::fs::remove_dir_all(self.0.path()).is_ok() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
}

/// Makes `to` a copy of `from`, or removes it if there is no `from`.
pub fn mirror(from: &Path, to: &Path) {
    let _ = std::fs::remove_dir_all(to);
    assert!(!from.exists() || Command::new("cp").arg("-pR").arg(from).arg(to).status().unwrap().success());
}

/// The folder of outside data that the ignored tests read.
pub fn test_data() -> PathBuf {
    std::env::var_os("SPOR_TEST_DATA").expect("set SPOR_TEST_DATA to the folder of test data").into()
}

/// One field of each object in a JSON list.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}

/// Asserts that `text` holds each of `parts`, in this order.
#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing or out of order in:\n{text}")).1;
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}
