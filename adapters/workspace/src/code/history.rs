//! The shape of history, and what many commits held, each with one run of git.

use jiff::Timestamp;

use super::{CodeRepo, PLAIN_DIFF, fields, lines_of, repo_path};
use crate::Result;

pub(super) const MOST_COMMITS: &str = "--max-count=100000";
const NAMES_AND_RENAMES: [&str; 3] = ["-z", "--name-status", "--find-renames"];

/// A changed file's name before and after.
pub type Renaming = (String, String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub id: String,
    pub is_file: bool,
}

impl CodeRepo {
    /// The commits that `tips` reach and `except` do not, newest first.
    pub fn ancestry(&self, tips: &[String], except: &[String]) -> Result<Vec<(String, Timestamp)>> {
        let revisions = tips.iter().cloned().chain(except.iter().map(|sha| format!("^{sha}")));
        self.rev_list(&[], &lines_of(revisions))
    }

    /// `HEAD`'s first-parent line, newest first.
    pub fn mainline(&self) -> Result<Vec<(String, Timestamp)>> {
        self.rev_list(&["--first-parent"], "HEAD\n")
    }

    /// The commits, among these and their ancestors, that no ref and no `HEAD` reaches.
    pub fn abandoned(&self, shas: &[&str]) -> Result<Vec<String>> {
        Ok(self.rev_list(&["--not", "--all"], &lines_of(shas))?.into_iter().map(|(sha, _)| sha).collect())
    }

    fn rev_list(&self, options: &[&str], revisions: &str) -> Result<Vec<(String, Timestamp)>> {
        if revisions.is_empty() {
            return Ok(Vec::new());
        }
        let args =
            [&["rev-list", "--timestamp", "--ignore-missing", MOST_COMMITS, "--stdin"], options, &["--"]].concat();
        let commit = |line: &str| {
            let (seconds, sha) = line.split_once(' ')?;
            Some((sha.to_owned(), Timestamp::from_second(seconds.parse().ok()?).ok()?))
        };
        Ok(self.git.call(&args).fed(revisions.as_bytes()).text()?.lines().filter_map(commit).collect())
    }

    /// The newest commits of the mainline, each with the files that it changed.
    pub fn latest_steps(&self, count: usize) -> Result<Vec<(String, Vec<Renaming>)>> {
        let count = format!("--max-count={count}");
        let log = ["log", "--first-parent", "-m", "--root", "--format=%x00%H", &count];
        let output = self.git.call(&[&log[..], &NAMES_AND_RENAMES, &PLAIN_DIFF, &["HEAD", "--"]].concat()).text()?;
        let fields: Vec<&str> = fields(&output).collect();
        let records = fields.split(|field| field.is_empty()).filter_map(<[&str]>::split_first);
        Ok(records.map(|(sha, changes)| ((*sha).to_owned(), renamings(changes.iter().copied()))).collect())
    }

    /// The tracked files that differ between a revision and the work tree.
    pub fn changed_since(&self, revision: &str) -> Result<Vec<Renaming>> {
        let commit = self.resolve(revision)?;
        let args = [&["diff"], &NAMES_AND_RENAMES[..], &PLAIN_DIFF, &[&commit, "--"]].concat();
        Ok(renamings(fields(&self.git.call(&args).text()?)))
    }

    /// What each commit holds under each path.
    pub fn objects(&self, wanted: &[(&str, &str)]) -> Result<Vec<Option<Object>>> {
        let name = |(commit, path): &(&str, &str)| match repo_path(path) {
            Ok(path) if !path.contains(['\n', '\r']) => format!("{commit}:{path}"),
            _ => format!("{commit}:.git"),
        };
        let request = lines_of(wanted.iter().map(name));
        let call = self.git.call(&["cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)"]);
        let object = |line: &str| {
            let (kind, id) = line.split_once(' ').filter(|(kind, _)| matches!(*kind, "blob" | "tree"))?;
            Some(Object { id: id.to_owned(), is_file: kind == "blob" })
        };
        Ok(call.fed(request.as_bytes()).text()?.lines().map(object).collect())
    }

    /// The text of each file that [`Self::objects`] found.
    pub fn contents(&self, ids: &[&str]) -> Result<Vec<String>> {
        let request = lines_of(ids);
        let output =
            self.git.call(&["cat-file", "--buffer", "--batch=%(objectsize)"]).fed(request.as_bytes()).bytes()?;
        let mut rest = &output[..];
        let next_text = || {
            let (header, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            let size: Option<usize> = String::from_utf8_lossy(header).trim().parse().ok();
            rest = after.get(size.map_or(0, |size| size + 1)..)?;
            Some(String::from_utf8_lossy(&after[..size.unwrap_or(0)]).into_owned())
        };
        Ok(std::iter::from_fn(next_text).collect())
    }
}

/// Reads `--name-status`: a letter, then one path, or two for a rename.
fn renamings<'a>(mut fields: impl Iterator<Item = &'a str>) -> Vec<Renaming> {
    let next_file = || {
        let (status, old) = (fields.next()?, fields.next()?);
        let new = if status.trim_start().starts_with('R') { fields.next()? } else { old };
        Some((old.to_owned(), new.to_owned()))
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
        fn renamings_survive_any_file_name(files in prop::collection::vec(("[R\t\nM]{1,2}", "[R\t\nM]{1,2}"), 0..5)) {
            let row = |(old, new): &Renaming| if old == new { format!("M\0{old}\0") } else { format!("R090\0{old}\0{new}\0") };
            let output: String = files.iter().map(row).collect();
            prop_assert_eq!(renamings(fields(&output)), files);
        }
    }
}
