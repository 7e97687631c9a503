//! How far files have moved on since something was written about them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Base, CodeRepo, PLAIN_DIFF, fields, git_time, repo_path};
use crate::Result;

/// What became of a file or folder. `rewritten` is the share of its lines, from 0 to 1, that have
/// since been changed or removed; lines that were only added do not count.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Drift {
    Present { rewritten: f64 },
    Renamed { to: String, rewritten: f64 },
    Gone,
}

/// One file's row of `git diff --numstat`.
#[derive(Debug, PartialEq)]
struct LineCounts {
    from: String,
    to: String,
    added: u64,
    removed: u64,
}

impl CodeRepo {
    /// Compares each path at `base` with the work tree, by the paths as given. One that `base`
    /// lacks is measured from the commit that added it, since a session often ends before its
    /// new files are committed. A path outside the repository is left out.
    pub fn drift(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
        base: Base,
    ) -> Result<BTreeMap<String, Drift>> {
        let head = self.head()?;
        let base = match (base, &head) {
            (Base::Commit(revision), _) => Some(self.resolve(revision)?),
            (Base::Time(time), Some(head)) => self.last_commit_by(time, head)?,
            (Base::Time(_), None) => None,
        };
        let empty_tree = self.git.call(&["hash-object", "-t", "tree", "--stdin"]).text()?;
        let mut survey =
            Survey { repo: self, head, base, empty_tree: empty_tree.trim(), renames_by_start: BTreeMap::new() };
        let mut drifts = BTreeMap::new();
        for given in paths {
            if let Ok(path) = repo_path(given.as_ref()) {
                drifts.insert(given.as_ref().to_owned(), survey.drift_of(&path)?);
            }
        }
        Ok(drifts)
    }

    fn last_commit_by(&self, time: jiff::Timestamp, head: &str) -> Result<Option<String>> {
        let until = format!("--until={}", git_time(time));
        let sha = self.git.call(&["rev-list", "-1", "--first-parent", &until, head, "--"]).text()?;
        Ok(sha.lines().next().map(str::to_owned))
    }

    fn line_counts(&self, selection: &[&str]) -> Result<Vec<LineCounts>> {
        let args = [&["diff", "-z", "--numstat"], &PLAIN_DIFF[..], selection].concat();
        Ok(parse_numstat(&self.git.call(&args).text()?))
    }
}

/// What the paths of one [`CodeRepo::drift`] call share.
struct Survey<'a> {
    repo: &'a CodeRepo,
    head: Option<String>,
    base: Option<String>,
    empty_tree: &'a str,
    /// Kept because finding renames takes a diff of the whole tree.
    renames_by_start: BTreeMap<String, Vec<LineCounts>>,
}

impl Survey<'_> {
    fn drift_of(&mut self, path: &str) -> Result<Drift> {
        let exists = self.repo.git.root.join(path).symlink_metadata().is_ok();
        let Some(start) = self.first_version(path)? else {
            return Ok(if exists { Drift::Present { rewritten: 0.0 } } else { Drift::Gone });
        };
        let at_start = self.repo.line_counts(&[self.empty_tree, &start, "--", path])?;
        let lines: u64 = at_start.iter().map(|file| file.added).sum();
        let share = |removed: u64| (removed as f64 / lines.max(1) as f64).min(1.0);
        if exists {
            let changes = self.repo.line_counts(&["--find-renames", &start, "--", path])?;
            return Ok(Drift::Present { rewritten: share(changes.iter().map(|f| f.removed).sum()) });
        }
        let moved = self.renames_since(&start)?.iter().find(|file| file.from == path);
        Ok(moved.map_or(Drift::Gone, |file| Drift::Renamed { to: file.to.clone(), rewritten: share(file.removed) }))
    }

    /// The base if it has the path, else the earliest later commit that does.
    fn first_version(&self, path: &str) -> Result<Option<String>> {
        if let Some(base) = &self.base
            && self.repo.object(&format!("{base}:{path}"))?.is_some()
        {
            return Ok(Some(base.clone()));
        }
        let Some(head) = &self.head else { return Ok(None) };
        let range = self.base.as_ref().map_or(head.clone(), |base| format!("{base}..{head}"));
        let touching = self.repo.git.call(&["rev-list", "--topo-order", &range, "--", path]).text()?;
        Ok(touching.lines().last().map(str::to_owned))
    }

    fn renames_since(&mut self, start: &str) -> Result<&[LineCounts]> {
        if !self.renames_by_start.contains_key(start) {
            let renames = self.repo.line_counts(&["--find-renames", "--diff-filter=R", start, "--"])?;
            self.renames_by_start.insert(start.to_owned(), renames);
        }
        Ok(&self.renames_by_start[start])
    }
}

fn parse_numstat(output: &str) -> Vec<LineCounts> {
    let mut fields = fields(output);
    let next_file = || {
        let mut columns = fields.next()?.splitn(3, '\t');
        // A binary file shows `-`. It counts as one line, so any change rewrites it.
        let mut count = || Some(columns.next()?.parse().unwrap_or(1));
        let (added, removed) = (count()?, count()?);
        let (from, to) = match columns.next()? {
            "" => (fields.next()?, fields.next()?),
            path => (path, path),
        };
        Some(LineCounts { from: from.to_owned(), to: to.to_owned(), added, removed })
    };
    std::iter::from_fn(next_file).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn line_counts_survive_any_file_name(
            rows in prop::collection::vec(("[a\t\n1]{1,2}", "[a\t\n1]{1,2}", 0..99u64, 0..99u64), 0..5),
        ) {
            let output: String = rows.iter().map(|(from, to, added, removed)| {
                let names = if from == to { from.clone() } else { format!("\0{from}\0{to}") };
                format!("{added}\t{removed}\t{names}\0")
            }).collect();
            let rows = rows.into_iter().map(|(from, to, added, removed)| LineCounts { from, to, added, removed });
            prop_assert_eq!(parse_numstat(&output), rows.collect::<Vec<_>>());
        }
    }
}
