//! What the engine asks of a code repo. Questions come in bulk, because each one starts a process.

use std::collections::{HashMap, HashSet};

use crate::Result;

#[derive(Clone, Debug)]
pub struct Commit {
    pub sha: String,
    pub time: i64,
    pub subject: String,
    /// The ids in its `Spor:` trailers.
    pub node_ids: Vec<String>,
    pub paths: Vec<String>,
}

/// A commit without its files.
#[derive(Clone, Debug)]
pub struct Message {
    pub sha: String,
    pub time: i64,
    pub is_merge: bool,
    pub subject: String,
    pub body: String,
}

/// The default branch.
#[derive(Clone, Debug, Default)]
pub struct Trunk {
    pub name: Option<String>,
    /// Here and on `origin`.
    pub tips: Vec<String>,
}

/// A commit of `HEAD`'s first-parent line, and each file that it changed with the name that the file had before.
pub type Step = (String, Vec<(String, String)>);

/// What a commit holds under some path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stored {
    /// With the id of its contents.
    File(String),
    Folder,
}

/// Paths are relative to the top of the work tree. Lists of commits come newest first.
pub trait Code {
    /// Changes whenever `HEAD` moves, and starts no process.
    fn stamp(&self) -> String;
    fn head(&self) -> Result<Option<String>>;
    fn branch(&self) -> Option<String>;
    fn trunk(&self) -> Result<Trunk>;

    fn recent_commits(&self, limit: usize) -> Result<Vec<Commit>>;
    /// The commits of `HEAD` that have trailers and that `after` does not reach.
    fn commits_with_trailers(&self, after: Option<&str>) -> Result<Vec<Commit>>;
    /// Those that this repo has.
    fn commits(&self, shas: &[&str]) -> Result<Vec<Commit>>;
    /// Those that were amended or rebased away: no branch, tag or `HEAD` reaches them.
    fn abandoned(&self, shas: &[&str]) -> Result<HashSet<String>>;
    /// The sha and time of what `tips` reach and `except` do not.
    fn ancestry(&self, tips: &[String], except: &[String]) -> Result<Vec<(String, i64)>>;
    /// The sha and time of each commit on `HEAD`'s first-parent line.
    fn mainline(&self) -> Result<Vec<(String, i64)>>;
    fn latest_steps(&self, count: usize) -> Result<Vec<Step>>;

    /// The name and tip of each branch, `origin`'s after the local ones.
    fn branches(&self) -> Result<Vec<(String, String)>>;
    /// The commit that a local branch was made at, while git remembers.
    fn branch_start(&self, name: &str) -> Result<Option<String>>;
    /// Whether a commit is in the default branch, be it squashed or rebased.
    fn is_merged(&self, sha: &str) -> Result<bool>;

    /// Every commit of `HEAD`, and unlike the other lists oldest first.
    fn messages(&self) -> Result<Vec<Message>>;
    /// When each file in these folders was first committed.
    fn first_added(&self, folders: &[&str]) -> Result<HashMap<String, i64>>;

    /// Those in the work tree that git does not ignore.
    fn files(&self) -> Result<Vec<String>>;
    fn uncommitted(&self) -> Result<Vec<String>>;
    /// The old and the new name of each tracked file that differs between a commit and the work tree.
    /// `None` if there is no such commit.
    fn changed_since(&self, sha: &str) -> Result<Option<Vec<(String, String)>>>;
    /// One answer for each commit and path.
    fn stored(&self, wanted: &[(&str, &str)]) -> Result<Vec<Option<Stored>>>;
    /// One text for each id in a [`Stored::File`].
    fn contents(&self, ids: &[&str]) -> Result<Vec<String>>;
    fn exists(&self, path: &str) -> bool;
    /// From the work tree.
    fn text(&self, path: &str) -> Option<String>;
}
