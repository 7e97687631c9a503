//! Whether the branch that a node was distilled on has merged.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use spor_projections::code::is_sha;
use spor_projections::event::Freshness;
use spor_projections::graph::Head;

use super::{Code, Trunk};
use crate::Result;
use crate::redact::redact;

pub(super) struct Branches<'a> {
    code: &'a dyn Code,
    trunk: &'a Trunk,
    tips: HashMap<String, String>,
    in_trunk: HashSet<String>,
    /// In full, each `branch_commit` that this repo has.
    commits: Vec<String>,
    starts: HashMap<String, Option<String>>,
    searched: HashMap<String, bool>,
}

impl<'a> Branches<'a> {
    pub fn of<'h>(code: &'a dyn Code, trunk: &'a Trunk, nodes: impl Iterator<Item = &'h Head>) -> Result<Self> {
        let shas = nodes.filter_map(|node| node.text("branch_commit")).filter(|sha| is_sha(sha)).unique().collect_vec();
        Ok(Self {
            code,
            trunk,
            tips: code.branches()?.into_iter().rev().collect(),
            in_trunk: code.ancestry(&trunk.tips, &[])?.into_iter().map(|(sha, _)| sha).collect(),
            commits: code.commits(&shas)?.into_iter().map(|commit| commit.sha).sorted().collect(),
            starts: HashMap::new(),
            searched: HashMap::new(),
        })
    }

    pub fn assess(&mut self, node: &Head, freshness: &mut Freshness) -> Result<()> {
        let stated = node.text("branch_commit").map(str::to_lowercase);
        let off_trunk = |branch: &&str| self.trunk.name.as_ref().is_some_and(|trunk| trunk != branch);
        let landed = stated.is_some() && freshness.landed == stated;
        let Some(branch) = node.text("branch").filter(off_trunk).filter(|_| !landed) else {
            freshness.unmerged = None;
            return Ok(());
        };
        let tip = self.tips.get(branch).cloned();
        let mut commit = stated.as_deref().and_then(|digits| self.in_full(digits));
        // A session on a new branch may end before the first commit, and the commit it began at proves nothing.
        if tip.is_some()
            && commit.as_ref().is_some_and(|commit| self.in_trunk.contains(commit))
            && commit == self.start(branch)?
        {
            commit = None;
        }
        let signs = commit.into_iter().chain(tip).dedup().collect_vec();
        // With neither the commit nor the branch here, the last verdict is the best that we have.
        if signs.is_empty() {
            return Ok(());
        }
        let mut merged = signs.iter().any(|sha| self.in_trunk.contains(sha));
        for sha in signs {
            if !merged && self.was_replayed(sha)? {
                merged = true;
                freshness.landed.clone_from(&stated);
            }
        }
        freshness.unmerged = (!merged).then(|| redact(branch).into_owned());
        Ok(())
    }

    fn in_full(&self, digits: &str) -> Option<String> {
        let found = self.commits.get(self.commits.partition_point(|sha| sha.as_str() < digits))?;
        found.starts_with(digits).then(|| found.clone())
    }

    fn start(&mut self, branch: &str) -> Result<Option<String>> {
        if !self.starts.contains_key(branch) {
            self.starts.insert(branch.to_owned(), self.code.branch_start(branch)?);
        }
        Ok(self.starts[branch].clone())
    }

    fn was_replayed(&mut self, sha: String) -> Result<bool> {
        if !self.searched.contains_key(&sha) {
            self.searched.insert(sha.clone(), self.code.is_merged(&sha)?);
        }
        Ok(self.searched[&sha])
    }
}
