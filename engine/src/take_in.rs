//! Turning what others did in `nodes/` into events.

use std::collections::HashMap;

use spor_journal::Draft;
use spor_projections::Graph;
use spor_projections::event::{Fact, GitOrigin, NodeRemoved, NodeWritten, Via};
use spor_projections::git::{FileChange, Repository, Revision};
use spor_projections::markdown::{Finding, id_in};
use spor_projections::node::blob_id;

use crate::redact::redact;
use crate::{Engine, Result};

/// How many commits back to look for the author of a pulled change.
const AUTHOR_SEARCH_DEPTH: usize = 2000;

#[derive(Clone)]
struct Author {
    name: String,
    time: i64,
    git: Option<GitOrigin>,
}

impl Author {
    fn of(revision: &Revision) -> Self {
        let git = GitOrigin {
            commit: revision.origin.commit.clone(),
            subject: redact(&revision.origin.subject).into_owned(),
        };
        Self { name: revision.author.clone(), time: revision.time, git: Some(git) }
    }

    fn did(&self, id: String, file: String, text: Option<String>, base: Option<spor_journal::EventId>) -> Draft {
        let (via, git) = (Via::File, self.git.clone());
        let fact: Fact = match text {
            Some(text) => NodeWritten { id, file, text, base, via, git }.into(),
            None => NodeRemoved { id, base, via, git }.into(),
        };
        fact.draft(self.time, &self.name, None)
    }
}

/// The folder's whole git history, oldest first, for a journal that has no nodes yet.
pub(crate) fn history(engine: &Engine) -> Result<Vec<Draft>> {
    let Some(repository) = Repository::around(&engine.home.folder)? else { return Ok(Vec::new()) };
    let mut revisions = Vec::new();
    for revision in repository.revisions()? {
        revisions.push(revision?);
        engine.reporter.progress("reading git history", revisions.len() as u64, 0);
    }
    let total = revisions.iter().map(|revision| revision.changes.len() as u64).sum();
    let (mut drafts, mut done) = (Vec::new(), 0);
    let mut ids_by_file: HashMap<String, String> = HashMap::new();
    let mut files_by_id: HashMap<String, String> = HashMap::new();
    for mut revision in revisions.into_iter().rev() {
        let author = Author::of(&revision);
        revision.changes.sort_by_key(|change| change.blob.is_some());
        for FileChange { file, blob } in revision.changes {
            done += 1;
            engine.reporter.progress("taking in files", done, total);
            let node = match blob.map(|blob| text_of(engine, &repository, &file, blob)) {
                None => None,
                Some(text) => match text.and_then(|text| Some((id_in(&text).ok()?, text))) {
                    Some((id, text)) if files_by_id.get(&id).is_none_or(|holder| *holder == file) => Some((id, text)),
                    _ => continue,
                },
            };
            if let Some(gone) = ids_by_file.remove(&file).filter(|old| node.as_ref().is_none_or(|(id, _)| id != old)) {
                files_by_id.remove(&gone);
                drafts.push(author.did(gone, file.clone(), None, None));
            }
            if let Some((id, text)) = node {
                ids_by_file.insert(file.clone(), id.clone());
                files_by_id.insert(id.clone(), file.clone());
                drafts.push(author.did(id, file, Some(text), None));
            }
        }
    }
    Ok(drafts)
}

/// Most blobs are still the file on disk, which is cheaper to read than to inflate.
fn text_of(engine: &Engine, repository: &Repository, file: &str, blob: [u8; 20]) -> Option<String> {
    let on_disk = engine.home.folder.read(file).ok().flatten();
    on_disk.filter(|text| blob_id(text) == blob).or_else(|| repository.blob_text(blob))
}

/// One batch for all that a survey found, each change under its git author if it has one.
pub(crate) fn findings(engine: &Engine, graph: &Graph<'_>, findings: &[Finding]) -> Result<Vec<Draft>> {
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    // A broken repository must not keep edits out of the graph.
    let authors = git_authors(engine, findings).unwrap_or_default();
    let here = Author { name: engine.actor().to_owned(), time: engine.clock.now(), git: None };
    let mut drafts = Vec::new();
    for (done, finding) in findings.iter().enumerate() {
        engine.reporter.progress("taking in files", done as u64, findings.len() as u64);
        let Finding { id, file, text } = finding;
        let record = graph.record(id)?;
        let base = record.as_ref().map(|record| record.event);
        drafts.push(authors.get(file.as_str()).unwrap_or(&here).did(id.clone(), file.clone(), text.clone(), base));

        // The file was edited while it lagged, so the journal holds a change that the editor never saw.
        let (Some(ancestor), Some(ours), Some(theirs)) =
            (graph.last_written_text(file)?, record.and_then(|record| record.text), text)
        else {
            continue;
        };
        match diffy::merge(&ancestor, &ours, theirs) {
            Ok(text) if text == *theirs => {}
            Ok(text) => {
                let merged =
                    NodeWritten { id: id.clone(), file: file.clone(), text, base, via: Via::Upkeep, git: None };
                drafts.push(Fact::from(merged).draft(here.time, &here.name, None));
            }
            Err(_) => engine
                .reporter
                .warn(&format!("an edit to {file} replaced a change to the same lines; `spor history {id}` has both")),
        }
    }
    Ok(drafts)
}

fn git_authors<'f>(engine: &Engine, findings: &'f [Finding]) -> Result<HashMap<&'f str, Author>> {
    let mut authors = HashMap::new();
    let Some(repository) = Repository::around(&engine.home.folder)? else { return Ok(authors) };
    let committed = repository.committed_files()?;
    let blobs = findings.iter().map(|finding| (finding.file.as_str(), finding.text.as_deref().map(blob_id)));
    let mut sought: HashMap<&str, _> = blobs.filter(|(file, blob)| committed.get(*file) == blob.as_ref()).collect();
    let mut revisions = repository.revisions()?.take(AUTHOR_SEARCH_DEPTH);
    while !sought.is_empty()
        && let Some(revision) = revisions.next().transpose()?
    {
        for change in &revision.changes {
            if sought.get(change.file.as_str()) == Some(&change.blob) {
                authors
                    .extend(sought.remove_entry(change.file.as_str()).map(|(file, _)| (file, Author::of(&revision))));
            }
        }
    }
    Ok(authors)
}
