//! Reading commits, with the nodes that their messages name.

use jiff::Timestamp;

use super::{CodeRepo, PLAIN_DIFF, fields, lines_of};
use crate::{Error, Result, is_slug};

/// Each record opens with an empty field, which no path can be, so no message can forge one.
const FORMAT: &str = "--format=%x00%H%x00%ct%x00%s%x00%b";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub sha: String,
    /// When it was committed.
    pub time: Timestamp,
    pub subject: String,
    /// The ids in its `Spor:` trailers.
    pub node_ids: Vec<String>,
    /// Both names of a renamed file. Empty for a merge.
    pub paths: Vec<String>,
}

impl CodeRepo {
    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let found = self.commits(&[&self.resolve(revision)?])?.pop();
        found.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }

    /// Those of these commits that the repository has.
    pub fn commits(&self, shas: &[&str]) -> Result<Vec<Commit>> {
        if shas.is_empty() {
            return Ok(Vec::new());
        }
        self.log(&["--no-walk"], &lines_of(shas))
    }

    /// Newest first.
    pub fn recent_commits(&self, limit: usize) -> Result<Vec<Commit>> {
        self.log(&[&format!("--max-count={limit}")], "HEAD\n")
    }

    /// The commits of `HEAD` that name nodes, leaving out those that `after` reaches. Newest first.
    pub fn commits_with_trailers(&self, after: Option<&str>) -> Result<Vec<Commit>> {
        let revisions = lines_of(after.map(|sha| format!("^{sha}"))) + "HEAD\n";
        let mut commits = self.log(&["--basic-regexp", "--regexp-ignore-case", "--grep=^ *spor *:"], &revisions)?;
        commits.retain(|commit| !commit.node_ids.is_empty());
        Ok(commits)
    }

    fn log(&self, options: &[&str], revisions: &str) -> Result<Vec<Commit>> {
        let log = ["log", "-z", "--root", "--name-only", "--no-renames", "--encoding=UTF-8", FORMAT];
        let args = [&log[..], &PLAIN_DIFF, options, &["--ignore-missing", "--stdin", "--"]].concat();
        Ok(parse_log(&self.git.call(&args).fed(revisions.as_bytes()).text()?))
    }
}

fn parse_log(output: &str) -> Vec<Commit> {
    let mut fields = fields(output).peekable();
    let next_commit = || {
        let [_, sha, time, subject, body] = std::array::from_fn(|_| fields.next());
        let mut paths: Vec<_> = std::iter::from_fn(|| fields.next_if(|f| !f.is_empty())).collect();
        if let Some(first) = paths.first_mut() {
            *first = first.strip_prefix('\n').unwrap_or(first);
        }
        let seconds = time?.parse().unwrap_or_default();
        Some(Commit {
            sha: sha?.to_owned(),
            time: Timestamp::from_second(seconds).unwrap_or(Timestamp::UNIX_EPOCH),
            subject: subject?.to_owned(),
            node_ids: trailer_ids(body?),
            paths: paths.into_iter().map(str::to_owned).collect(),
        })
    };
    std::iter::from_fn(next_commit).collect()
}

/// The ids on `Spor:` lines of a message body's last paragraph, once each.
fn trailer_ids(body: &str) -> Vec<String> {
    let lines = body.trim_end().lines().rev().take_while(|line| !line.trim().is_empty());
    let last_paragraph: Vec<_> = lines.collect();
    let named = (last_paragraph.iter().rev())
        .filter_map(|line| line.split_once(':'))
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case("spor"))
        .flat_map(|(_, ids)| ids.split(',').map(str::trim));
    let mut ids = Vec::new();
    for id in named.filter(|id| is_slug(id)).map(str::to_owned) {
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_the_last_paragraph_names_nodes(
            ids in prop::collection::btree_set("dec-[a-z0-9]{1,6}", 1..5),
            separator in " ?, ?|\r?\n(Spor|spor|SPOR): ?",
        ) {
            let ids = Vec::from_iter(ids);
            let list = ids.join(&separator);
            let body = format!("Spor: dec-earlier\n\nSpor: {list}\nSpor: {}, not an id\nAcked-by: x\n\n", ids[0]);
            prop_assert_eq!(trailer_ids(&body), ids);
        }

        #[test]
        fn no_text_or_path_shifts_the_records(
            records in prop::collection::vec(
                ("[^\0]{0,8}", prop::collection::vec("[a\n\u{1e} é]{1,4}", 0..3)),
                0..4,
            ),
        ) {
            let output: String = records.iter().map(|(text, paths)| {
                let gap = if paths.is_empty() { "" } else { "\n" };
                let paths: String = paths.iter().flat_map(|path| [path, "\0"]).collect();
                ["", "sha", "1", text, text, ""].join("\0") + gap + &paths
            }).collect();
            let parsed = parse_log(&output).into_iter().map(|commit| (commit.subject, commit.paths));
            prop_assert_eq!(parsed.collect::<Vec<_>>(), records);
        }
    }
}
