//! The default branch, and whether work has reached it.

use super::{CodeRepo, PLAIN_DIFF};
use crate::Result;

const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];
/// Bounds on the search for a squash merge.
const MOST_COMMITS_COMPARED: &str = "--max-count=300";
const MOST_BRANCHES_TRIED: &str = "--count=5";

impl CodeRepo {
    /// What `origin` calls its default; else a usual name that exists; else the only branch.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let origin = self.git.call(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).answer()?;
        let origin = origin.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
        let configured = self.git.call(&["config", "init.defaultBranch"]).answer()?;
        for name in origin.into_iter().chain(configured.as_deref()).chain(USUAL_DEFAULTS) {
            if !self.tips_of(name)?.is_empty() {
                return Ok(Some(name.to_owned()));
            }
        }
        let names = ["for-each-ref", "--count=2", "--format=%(refname:lstrip=2)", "refs/heads"];
        let branches = self.git.call(&names).text()?;
        Ok((branches.lines().count() == 1).then(|| branches.trim().to_owned()))
    }

    /// Whether a commit or branch is in the default branch, here or on `origin`: as an ancestor,
    /// or as the same changes after a rebase or a squash. False when there is no default branch.
    pub fn is_merged(&self, revision: &str) -> Result<bool> {
        let commit = self.resolve(revision)?;
        let Some(default) = self.default_branch()? else { return Ok(false) };
        for target in self.tips_of(&default)? {
            let Some(fork) = self.merge_base(&commit, &target)? else { continue };
            if fork == commit || self.was_replayed(&commit, &fork, &target)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.git.call(&["merge-base", "--end-of-options", one, other]).answer()
    }

    /// The name and tip of each branch, `origin`'s after the local ones.
    pub fn branches(&self) -> Result<Vec<(String, String)>> {
        let namespaces = ["refs/heads/", "refs/remotes/origin/"];
        let list = [&["for-each-ref", "--format=%(refname) %(objectname)"][..], &namespaces].concat();
        let branch = |line: &str| {
            let (name, tip) = namespaces.iter().find_map(|namespace| line.strip_prefix(namespace))?.split_once(' ')?;
            Some((name.to_owned(), tip.to_owned()))
        };
        Ok(self.git.call(&list).text()?.lines().filter_map(branch).collect())
    }

    /// The commit that a local branch was made at, while its reflog remembers.
    pub fn branch_start(&self, name: &str) -> Result<Option<String>> {
        let branch = format!("refs/heads/{name}");
        let moves = self.git.call(&["rev-list", "--walk-reflogs", "--ignore-missing", &branch, "--"]).text()?;
        Ok(moves.lines().last().map(str::to_owned))
    }

    /// Here, and on `origin` if that differs.
    pub fn tips_of(&self, branch: &str) -> Result<Vec<String>> {
        let mut tips = Vec::new();
        for namespace in ["refs/heads", "refs/remotes/origin"] {
            tips.extend(self.object(&format!("{namespace}/{branch}"))?);
        }
        tips.dedup();
        Ok(tips)
    }

    fn was_replayed(&self, commit: &str, fork: &str, target: &str) -> Result<bool> {
        let landed = self.patch_ids("log", &[MOST_COMMITS_COMPARED, &format!("{fork}..{target}")])?;
        if landed.is_empty() {
            return Ok(false);
        }
        let has_landed = |ids: Vec<String>| !ids.is_empty() && ids.iter().all(|id| landed.contains(id));
        if has_landed(self.patch_ids("log", &[MOST_COMMITS_COMPARED, &format!("{fork}..{commit}")])?) {
            return Ok(true);
        }
        // A squash holds a whole branch, and the commit may lie in the middle of it.
        let list = ["for-each-ref", MOST_BRANCHES_TRIED, "--format=%(objectname)", "--contains"];
        let tips = self.git.call(&[&list[..], &[commit, "refs/heads", "refs/remotes"]].concat()).text()?;
        for tip in [commit].into_iter().chain(tips.lines().filter(|tip| *tip != commit)) {
            if has_landed(self.patch_ids("diff", &[&format!("{target}...{tip}")])?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Hashes of the patches that `log` or `diff` prints. With no context lines, so that
    /// neighbouring edits on the default branch do not hide a match.
    fn patch_ids(&self, command: &str, selection: &[&str]) -> Result<Vec<String>> {
        let patch = [command, "--patch", "--unified=0", "--no-renames", "--format=commit %H"];
        let patches = self.git.call(&[&patch[..], &PLAIN_DIFF, selection, &["--"]].concat()).bytes()?;
        let ids = self.git.call(&["patch-id", "--stable"]).fed(&patches).text()?;
        Ok(ids.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect())
    }
}
