//! The graph's git remote, reached through the `git` program, which has the user's credentials and transports.

use std::path::Path;

use itertools::Itertools;

use crate::ports::Git;
use crate::redact::redact;
use crate::text::one_line;
use crate::{Error, Result, refuse};

const ORIGIN: &str = "origin";
const TRUNKS: [&str; 2] = ["main", "master"];

pub(super) struct Remote<'a> {
    git: &'a dyn Git,
    dir: &'a Path,
    pub name: String,
}

/// Asks a remote that may not be set up yet, from a home that may not exist yet.
pub(super) fn require_reachable(git: &dyn Git, home: &Path, url: &str) -> Result<()> {
    if url.trim().is_empty() || url.starts_with('-') {
        refuse!("'{}' is not a git URL; give one such as git@example.com:team/graph.git", one_line(url, 80));
    }
    let dir = home.ancestors().find(|dir| dir.is_dir()).unwrap_or(home);
    git.run(dir, &["ls-remote", "--", url, "HEAD"]).map(drop).map_err(|cause| unreachable(url, &cause))
}

fn unreachable(url: &str, cause: &str) -> Error {
    refusal(&format!("could not read {url} ({cause}); check that it exists and that git can sign in to it"))
}

/// Git repeats URLs, and they may hold a password.
fn refusal(message: &str) -> Error {
    Error::Refused(redact(message).into_owned())
}

impl<'a> Remote<'a> {
    /// `origin`, unless the only remote has another name.
    pub fn of(git: &'a dyn Git, dir: &'a Path) -> Result<Self> {
        let mut remote = Self { git, dir, name: ORIGIN.to_owned() };
        if let Ok(only) = remote.run(&["remote"])?.lines().exactly_one() {
            only.clone_into(&mut remote.name);
        }
        Ok(remote)
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let output =
            self.git.run(self.dir, args).map_err(|cause| refusal(&format!("git {} failed: {cause}", args[0])))?;
        Ok(output.trim().to_owned())
    }

    pub fn url(&self) -> Option<String> {
        self.run(&["config", "--get", &format!("remote.{}.url", self.name)]).ok()
    }

    pub fn set_url(&self, url: Option<&str>) -> Result<()> {
        match url {
            Some(url) => {
                self.run(&["remote", if self.url().is_some() { "set-url" } else { "add" }, "--", &self.name, url])
            }
            None => self.run(&["remote", "remove", &self.name]),
        }
        .map(drop)
    }

    pub fn fetch(&self) -> Result<()> {
        let every_branch = format!("+refs/heads/*:refs/remotes/{}/*", self.name);
        let fetched =
            self.git.run(self.dir, &["fetch", "--quiet", "--prune", "--no-tags", "--", &self.name, &every_branch]);
        fetched.map(drop).map_err(|cause| unreachable(&self.url().unwrap_or_default(), &cause))
    }

    /// The commit that a branch was at when last fetched.
    pub fn tip(&self, branch: &str) -> Option<String> {
        self.run(&["rev-parse", "--verify", "--quiet", &format!("refs/remotes/{}/{branch}", self.name)]).ok()
    }

    /// The branch that `local` is shared as: its namesake, but people's machines name the main branch differently.
    pub fn branch_for(&self, local: &str) -> Result<String> {
        if !TRUNKS.contains(&local) || self.tip(local).is_some() {
            return Ok(local.to_owned());
        }
        let head = self.run(&["ls-remote", "--symref", "--", &self.name, "HEAD"])?;
        let default = head.strip_prefix("ref: refs/heads/").and_then(|rest| rest.split('\t').next());
        Ok(default.into_iter().chain(TRUNKS).find(|branch| self.tip(branch).is_some()).unwrap_or(local).to_owned())
    }

    /// The id and path of each file and folder that pushing `commit` would send.
    pub fn unsent(&self, commit: &str) -> Result<Vec<(String, String)>> {
        let listed =
            self.run(&["rev-list", "--objects", commit, "--not", &format!("--remotes={}", self.name), "--"])?;
        let named = listed.lines().filter_map(|line| line.split_once(' ')).filter(|(_, path)| !path.is_empty());
        Ok(named.map(|(object, path)| (object.to_owned(), path.to_owned())).collect())
    }

    pub fn push(&self, commit: &str, branch: &str) -> Result<()> {
        let refspec = format!("{commit}:refs/heads/{branch}");
        let pushed = self.git.run(self.dir, &["push", "--quiet", "--no-follow-tags", "--", &self.name, &refspec]);
        pushed.map(drop).map_err(|cause| {
            refusal(&format!(
                "the remote did not take the push ({cause}); your changes are kept, so run `spor sync` again, or on \
                 another branch if {branch} is protected"
            ))
        })
    }

    /// Lets a plain `git pull` work, unless the branch already follows another.
    pub fn follow(&self, local: &str, branch: &str) -> Result<()> {
        if self.run(&["config", "--get", &format!("branch.{local}.merge")]).is_err() {
            self.run(&["config", &format!("branch.{local}.remote"), &self.name])?;
            self.run(&["config", &format!("branch.{local}.merge"), &format!("refs/heads/{branch}")])?;
        }
        Ok(())
    }
}
