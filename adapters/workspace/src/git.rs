//! Running the `git` program in one repository, whatever the caller's environment points at.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::{Env, Error, Result};

/// Git exports these to its hooks. Inherited, they would aim us at another repository or change
/// the meaning of our arguments.
const REDIRECTING_VARIABLES: [&str; 16] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub root: PathBuf,
    env: Env,
}

impl Git {
    pub fn at(root: &Path, env: &Env) -> Self {
        Self { root: root.to_owned(), env: env.clone() }
    }

    pub fn call<'a>(&self, args: &[&'a str]) -> Call<'a> {
        let mut command = Command::new("git");
        command.env_clear().envs(self.env.iter());
        for name in REDIRECTING_VARIABLES {
            command.env_remove(name);
        }
        command.arg("-C").arg(&self.root).args(["--no-optional-locks", "--literal-pathspecs"]);
        command.args(["-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]);
        command.args(["-c", "log.follow=false"]).args(args);
        Call { command, name: args.first().copied().unwrap_or_default(), input: &[] }
    }

    /// A call that reads the index. During `git commit -a` or `git commit <path>`, what is about
    /// to be committed is in a temporary index, which the hook's environment names.
    pub fn call_on_index<'a>(&self, args: &[&'a str]) -> Call<'a> {
        let mut call = self.call(args);
        if let Some(index) = self.env.raw("GIT_INDEX_FILE") {
            call.command.env("GIT_INDEX_FILE", index);
        }
        call
    }
}

/// Runs git in `dir` and gives its output. A failure gives all that git and the remote said, without git's advice.
pub fn run_git(dir: &Path, env: &Env, args: &[&str]) -> Result<String, String> {
    let output = Git::at(dir, env).call(args).run().map_err(|error| error.to_string())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let first_paragraph = stderr.trim_start().lines().map(str::trim).take_while(|line| !line.is_empty());
    let is_filler = |line: &str| ["hint:", "To ", "error: failed to push"].iter().any(|start| line.starts_with(start));
    let said: Vec<&str> = first_paragraph
        .filter(|line| !is_filler(line))
        .map(|line| line.trim_start_matches("fatal: "))
        .take(4)
        .collect();
    Err(if said.is_empty() { output.status.to_string() } else { said.join("; ") })
}

/// One run of git, not yet started.
pub(crate) struct Call<'a> {
    command: Command,
    name: &'a str,
    input: &'a [u8],
}

impl<'a> Call<'a> {
    pub fn fed(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    /// The output of a command that must succeed.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.run()?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// The trimmed output of a command that says "no" or "none" by exiting with 1.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.run()?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    fn run(&mut self) -> Result<Output> {
        if self.input.is_empty() {
            return self.command.stdin(Stdio::null()).output().map_err(Error::GitMissing);
        }
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(Error::GitMissing)?;
        let (stdin, input) = (child.stdin.take(), self.input);
        // Fed from a second thread, or both sides could wait on a full pipe.
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(Error::GitMissing)
        })
    }

    fn failure(&self, output: &Output) -> Error {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let cause = match stderr.lines().next() {
            Some(line) => line.trim_start_matches("fatal: ").to_owned(),
            None => output.status.to_string(),
        };
        Error::Git { command: self.name.to_owned(), cause }
    }
}
