//! A whole repository at once: its files, its messages, and when files first appeared.

use std::collections::HashMap;

use jiff::Timestamp;

use super::history::MOST_COMMITS;
use super::{CodeRepo, PLAIN_DIFF, fields};
use crate::Result;

/// A commit without its files, which are slow to list for all of history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub sha: String,
    pub time: Timestamp,
    pub is_merge: bool,
    pub subject: String,
    pub body: String,
}

impl CodeRepo {
    /// The files of the work tree that git tracks, or would.
    pub fn files(&self) -> Result<Vec<String>> {
        let listed = self.git.call(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).text()?;
        let deleted = self.git.call(&["ls-files", "-z", "--deleted"]).text()?;
        let deleted: std::collections::HashSet<&str> = fields(&deleted).collect();
        Ok(fields(&listed).filter(|path| !deleted.contains(path)).map(str::to_owned).collect())
    }

    /// The commits of `HEAD`, each after its parents.
    pub fn messages(&self) -> Result<Vec<Message>> {
        let Some(head) = self.head()? else { return Ok(Vec::new()) };
        let format = "--format=%H%x00%ct%x00%P%x00%s%x00%b";
        let log = ["log", "-z", "--date-order", "--reverse", "--encoding=UTF-8", MOST_COMMITS, format, &head, "--"];
        let output = self.git.call(&log).text()?;
        let message = |[sha, time, parents, subject, body]: &[&str; 5]| Message {
            sha: (*sha).to_owned(),
            time: seconds(time),
            is_merge: parents.contains(' '),
            subject: (*subject).to_owned(),
            body: (*body).to_owned(),
        };
        Ok(fields(&output).collect::<Vec<_>>().as_chunks().0.iter().map(message).collect())
    }

    /// When each file in these folders was first committed under its present name.
    pub fn first_added(&self, folders: &[&str]) -> Result<HashMap<String, Timestamp>> {
        let mut added = HashMap::new();
        let Some(head) = self.head()?.filter(|_| !folders.is_empty()) else { return Ok(added) };
        let log = ["log", "-z", "--root", "--diff-filter=A", "--name-only", "--no-renames", "--format=%x00%at"];
        let folders: Vec<&str> = folders.iter().map(|folder| if folder.is_empty() { "." } else { folder }).collect();
        let output = self.git.call(&[&log[..], &PLAIN_DIFF, &[&head, "--"], &folders].concat()).text()?;
        let fields: Vec<&str> = fields(&output).collect();
        for (time, paths) in fields.split(|field| field.is_empty()).filter_map(<[&str]>::split_first) {
            added.extend(paths.iter().map(|path| (path.trim_start_matches('\n').to_owned(), seconds(time))));
        }
        Ok(added)
    }
}

fn seconds(text: &str) -> Timestamp {
    text.parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok()).unwrap_or_default()
}
