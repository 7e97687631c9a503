//! Which files changed, and what a file says.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{CodeRepo, LOOK_UP, PLAIN_DIFF, fields, repo_path};
use crate::{Error, Result, files};

const LARGEST_MIB: u64 = 16;

/// A set of changes to ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changes<'a> {
    /// Staged, unstaged and untracked.
    Uncommitted,
    Staged,
    /// `a..b`, `a...b` (from their merge base), or `a` for `a..HEAD`.
    Range(&'a str),
}

/// Which copy of a file to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version<'a> {
    WorkTree,
    Index,
    Revision(&'a str),
}

impl CodeRepo {
    /// Sorted. Includes deleted files, and both names of a renamed one.
    pub fn changed_files(&self, changes: Changes) -> Result<Vec<String>> {
        let diff = [&["diff", "-z", "--name-only", "--no-renames"], &PLAIN_DIFF[..]].concat();
        let (call, status_width) = match changes {
            Changes::Uncommitted => {
                let status = ["status", "-z", "--porcelain", "--untracked-files=all", "--no-renames"];
                (self.git.call(&status), "XY ".len())
            }
            Changes::Staged => (self.git.call_on_index(&[&diff[..], &["--cached"]].concat()), 0),
            Changes::Range(range) => {
                let (from, to) = self.range_ends(range)?;
                let output = self.git.call(&[&diff[..], &[&from, &to, "--"]].concat()).text()?;
                return Ok(sorted_paths(&output, 0));
            }
        };
        Ok(sorted_paths(&call.text()?, status_width))
    }

    /// The two commits that a [`Changes::Range`] compares.
    pub fn range_ends(&self, range: &str) -> Result<(String, String)> {
        let resolve = |end: &str| self.resolve(if end.trim().is_empty() { "HEAD" } else { end });
        if let Some((from, to)) = range.split_once("...") {
            let (from, to) = (resolve(from)?, resolve(to)?);
            return Ok((self.merge_base(&from, &to)?.unwrap_or(from), to));
        }
        match range.split_once("..") {
            Some((from, to)) => Ok((resolve(from)?, resolve(to)?)),
            None => Ok((self.resolve(range)?, self.resolve("HEAD")?)),
        }
    }

    /// `None` if that version has no such file. Bytes that are not UTF-8 are replaced.
    pub fn text(&self, path: &str, version: Version) -> Result<Option<String>> {
        let path = repo_path(path)?;
        let object = match version {
            Version::WorkTree => return self.work_tree_text(&path),
            Version::Index => {
                let name = format!(":0:{path}");
                self.git.call_on_index(&[&LOOK_UP[..], &[&name]].concat()).answer()?
            }
            Version::Revision(revision) => self.object(&format!("{}:{path}", self.resolve(revision)?))?,
        };
        let Some(object) = object else { return Ok(None) };
        let request = format!("{object}\n");
        let size = self.git.call(&["cat-file", "--batch-check=%(objectsize)"]).fed(request.as_bytes()).text()?;
        require_readable_size(&path, size.trim().parse().unwrap_or(0))?;
        let call = self.git.call(&["cat-file", "--batch=%(objecttype)"]);
        let reply = call.fed(request.as_bytes()).text()?;
        Ok(reply.strip_prefix("blob\n").and_then(|text| text.strip_suffix('\n')).map(str::to_owned))
    }

    fn work_tree_text(&self, path: &str) -> Result<Option<String>> {
        let root = files::real(&self.git.root);
        let file = files::real(&root.join(path));
        // A committed symlink must not let a norm quote files from elsewhere on the machine.
        if !file.starts_with(&root) {
            return Err(Error::OutsideRepo(path.to_owned()));
        }
        if !file.is_file() {
            return Ok(None);
        }
        require_readable_size(path, file.metadata().map_err(Error::io(&file))?.len())?;
        let bytes = fs::read(&file).map_err(Error::io(&file))?;
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }
}

fn require_readable_size(path: &str, bytes: u64) -> Result<()> {
    if bytes > LARGEST_MIB << 20 {
        return Err(Error::malformed(Path::new(path), format!("over {LARGEST_MIB} MiB, which is too large to read")));
    }
    Ok(())
}

fn sorted_paths(output: &str, status_width: usize) -> Vec<String> {
    let paths: BTreeSet<_> = fields(output).filter_map(|line| line.get(status_width..)).collect();
    paths.into_iter().map(str::to_owned).collect()
}
