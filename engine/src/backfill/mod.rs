//! Giving a repo a memory from what it already has: decision records, reverts and an issue list.
//!
//! Each source is read into [`Finding`]s, with no model. [`plan`] compares those with the graph, so that
//! nothing is added twice and a later change at the source is followed. [`passages`] cuts up what only
//! a model can read.

mod document;
mod issues;
mod known;
pub(crate) mod passages;
mod plan;
mod record;
mod records;
mod reverts;
mod supersession;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use spor_projections::event::Via;

use crate::code::{Code, Message};
use crate::redact::redact;
use crate::text::one_line;
use crate::write::Batch;
use crate::{Check, Engine, Result};
pub use issues::{GH_FIELDS, Issue, read_issues};
pub use passages::Passage;

/// The `authored_via` of a node that is copied from its source.
const AUTHORED_VIA: &str = "backfill";
const PATHS_KEPT: usize = 12;
/// What lies in these folders was written for another project, or for a test.
const FOREIGN_FOLDERS: &[&str] =
    &["node_modules", "vendor", "third_party", "third-party", "testdata", "fixtures", "__fixtures__"];

/// A code repo, read once.
pub struct Repo<'a> {
    code: &'a dyn Code,
    project: &'a str,
    /// The folder of a monorepo that is this project, with a final slash. Empty for a whole repo.
    part: String,
    /// Sorted.
    files: Vec<String>,
    /// Oldest first.
    messages: Vec<Message>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    Adr,
    Revert,
    Issue,
}

/// One node, as its source has it today.
#[derive(Clone, Debug)]
struct Finding {
    from: SourceKind,
    /// A path, a commit or an issue's address.
    source: String,
    /// The part of `source` that is the same wherever and whenever it is read.
    identity: String,
    kind: &'static str,
    title: String,
    summary: String,
    body: String,
    date: Option<String>,
    status: Option<&'static str>,
    /// The status in the source's terms. The node's own follows only when this changes.
    state: &'static str,
    /// Why it is not worth a new node. One that was made earlier is still kept up to date.
    passed_over: Option<&'static str>,
    paths: Vec<String>,
    commits: Vec<String>,
    /// By position among the findings.
    superseded_by: Vec<usize>,
    related: Vec<usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Backfilled {
    pub added: Vec<Entry>,
    pub updated: Vec<Entry>,
    /// Nodes that are as their sources have them, or as someone has since edited them.
    pub unchanged: usize,
    /// Nodes that someone removed, and that stay removed.
    pub removed: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub status: Option<String>,
    pub title: String,
    pub from: SourceKind,
    pub source: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    pub source: String,
    pub reason: String,
}

impl Skipped {
    pub fn new(source: &str, reason: &str) -> Self {
        Self { source: one_line(&redact(source), 300), reason: one_line(&redact(reason), 300) }
    }
}

impl Finding {
    fn new(from: SourceKind, source: String, kind: &'static str) -> Self {
        Self {
            from,
            identity: source.clone(),
            source,
            kind,
            title: String::new(),
            summary: String::new(),
            body: String::new(),
            date: None,
            status: None,
            state: "",
            passed_over: None,
            paths: Vec::new(),
            commits: Vec::new(),
            superseded_by: Vec::new(),
            related: Vec::new(),
        }
    }
}

impl Repo<'_> {
    /// The files that this project wrote for itself.
    fn own_files(&self) -> impl Iterator<Item = &str> {
        let is_foreign = |path: &str| path.split('/').any(|folder| FOREIGN_FOLDERS.contains(&folder));
        self.files.iter().map(String::as_str).filter(move |path| path.starts_with(&self.part) && !is_foreign(path))
    }

    /// Whether a commit to these files concerns this project.
    fn is_touched_by(&self, paths: &[String]) -> bool {
        self.part.is_empty() || paths.iter().any(|path| path.starts_with(&self.part))
    }

    /// Whether git knows a file or a folder of this name.
    fn has(&self, path: &str) -> bool {
        let first_from = |start: &str| self.files.get(self.files.partition_point(|file| file.as_str() < start));
        let folder = format!("{path}/");
        first_from(path).is_some_and(|file| file == path)
            || first_from(&folder).is_some_and(|file| file.starts_with(&folder))
    }
}

impl Engine {
    pub fn read_repo<'a>(&self, code: &'a dyn Code, project: &'a str, part: Option<&str>) -> Result<Repo<'a>> {
        self.reporter.progress("reading the repo", 0, 2);
        let files = code.files()?.into_iter().sorted().dedup().collect();
        self.reporter.progress("reading the repo", 1, 2);
        let part = part.map(|folder| format!("{folder}/")).unwrap_or_default();
        Ok(Repo { code, project, part, files, messages: code.messages()? })
    }

    /// Brings the graph up to date with the repo and the issues in one batch, or only says what that would do.
    pub fn backfill(&self, repo: &Repo<'_>, issues: &[Issue], dry_run: bool) -> Result<Backfilled> {
        let mut skipped = Vec::new();
        // Records come first, as they name each other by position.
        let mut findings = records::find(repo, &*self.reporter, &mut skipped)?;
        findings.extend(reverts::find(repo, &*self.reporter)?);
        findings.extend(issues.iter().unique_by(|issue| issue.number).map(Issue::finding));

        let take_in = |batch: &mut Batch<'_>| plan::take_in(self, batch, repo.project, &findings);
        let outcome = if dry_run || findings.is_empty() {
            self.read(Check::AllFiles, |graph| take_in(&mut Batch::new(self, graph.tables(), Via::Backfill)))
        } else {
            self.write(Check::AllFiles, Via::Backfill, take_in)
        };
        self.reporter.progress_ended();
        outcome.map(|done| Backfilled { skipped: [skipped, done.skipped.clone()].concat(), ..done })
    }
}

/// In UTC, so that two people who backfill one repo write the same bytes.
fn day_of(millis: i64) -> String {
    Timestamp::from_millisecond(millis).unwrap_or_default().strftime("%F").to_string()
}

/// A path's folder, which is empty at the top, and its last name.
fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The lower-case runs of letters and digits.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn has_word(text: &str, wanted: &[&str]) -> bool {
    words(text).any(|word| wanted.contains(&word.as_str()))
}

/// Text as someone saved it, without its secrets. Everything is cut from this, never from the original.
fn cleaned(text: &str) -> String {
    redact(&crate::text::without_bom_and_crlf(text)).into_owned()
}

/// Eight hex digits that stand for some text.
fn fingerprint(text: &str) -> String {
    hex::encode(&spor_projections::node::blob_id(text)[..4])
}
