//! A throwaway machine: a home folder, repositories, and an environment that sees nothing else.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use spor_workspace::{Env, Workspace};

pub struct Scratch {
    folder: tempfile::TempDir,
    pub env: Env,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let env = Env::from_pairs([("GIT_CONFIG_NOSYSTEM", "1")])
            .with("HOME", folder.path().canonicalize().unwrap().join("home"))
            .with("PATH", std::env::var_os("PATH").unwrap());
        let scratch = Self { folder, env };
        let config = "[user]\nname = Ada\nemail = ada@example.test\n[init]\ndefaultBranch = main\n\
                      [protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        scratch.write("home/.gitconfig", config);
        scratch
    }

    pub fn set(&mut self, variable: &str, value: impl Into<std::ffi::OsString>) {
        self.env = self.env.clone().with(variable, value);
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(path)
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), contents).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// Resolves a folder, creating it first.
    pub fn at(&self, folder: &str) -> Workspace {
        fs::create_dir_all(self.path(folder)).unwrap();
        Workspace::resolve(&self.path(folder), &self.env)
    }

    pub fn git(&self, folder: &str, args: &[&str]) -> String {
        fs::create_dir_all(self.path(folder)).unwrap();
        let mut git = Command::new("git");
        git.current_dir(self.path(folder)).env_clear().envs(self.env.iter()).args(args);
        let output = git.output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits everything, and returns the sha.
    pub fn commit(&self, folder: &str, message: &str) -> String {
        self.git(folder, &["add", "--all"]);
        self.git(folder, &["commit", "--allow-empty", "--message", message]);
        self.git(folder, &["rev-parse", "HEAD"])
    }

    /// A repository with a first commit of its own, whose sha is returned.
    pub fn repo(&self, folder: &str) -> String {
        self.git(folder, &["init"]);
        self.commit(folder, &format!("Start {folder}"))
    }
}

/// The one problem that a workspace has, as its line and whether it is fatal.
#[track_caller]
pub fn only_problem(workspace: &Workspace) -> (String, bool) {
    assert_eq!(workspace.problems.len(), 1, "{:?}", workspace.problems);
    (workspace.problems[0].to_string(), workspace.problems[0].fatal)
}
