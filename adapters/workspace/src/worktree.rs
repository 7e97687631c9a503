//! A work tree of its own for a dispatched agent.

use std::path::PathBuf;

use crate::git::Git;
use crate::{Result, Workspace};

impl Workspace {
    /// Where the work tree on `branch` is, or would be.
    pub fn worktree_path(&self, branch: &str) -> PathBuf {
        self.main_checkout().join(".claude/worktrees").join(branch)
    }

    /// Checks `branch` out there, starting it from HEAD if it is new. False if the work tree was already there.
    pub fn add_worktree(&self, branch: &str) -> Result<bool> {
        let path = self.worktree_path(branch);
        if path.join(".git").exists() {
            return Ok(false);
        }
        let (git, shown) = (Git::at(&self.root, &self.env), path.to_string_lossy());
        if git.call(&["rev-parse", "--verify", "--quiet", &format!("refs/heads/{branch}")]).answer()?.is_some() {
            git.call(&["worktree", "add", "--quiet", &shown, branch]).text()?;
        } else {
            git.call(&["worktree", "add", "--quiet", "-b", branch, &shown, "HEAD"]).text()?;
        }
        // Keeps the main checkout's status clean. Failing to is no reason to hold up the work.
        let _ = std::fs::write(path.with_file_name(".gitignore"), "*\n");
        Ok(true)
    }

    pub fn remove_worktree(&self, branch: &str) -> Result<()> {
        let path = self.worktree_path(branch);
        Git::at(&self.root, &self.env)
            .call(&["worktree", "remove", "--force", &path.to_string_lossy()])
            .text()
            .map(drop)
    }
}
