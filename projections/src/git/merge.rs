//! Merging another commit with HEAD, in the object store alone. Every disagreement has an outcome, so it never stops half way.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use itertools::Itertools;

use super::{Authorship, Repository};
use crate::conflict::{Conflict, reconcile, without_markers};
use crate::graph::Graph;
use crate::markdown::{id_in, is_node_file};
use crate::node::changed_side;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub blob: ObjectId,
    pub kind: EntryKind,
}

/// A whole tree, by path.
type Files = BTreeMap<String, Entry>;

/// A commit that HEAD is yet to move to.
pub struct Merge {
    pub(super) from: ObjectId,
    pub(super) to: ObjectId,
    pub(super) changes: Vec<Change>,
}

pub(super) struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// One side's file for a node.
struct Version {
    path: String,
    entry: Entry,
    text: String,
}

impl Repository {
    /// `None` if HEAD holds `theirs` already and has no conflict markers to mend. The two need have no commit in common.
    pub fn merge(&self, theirs: &str, graph: &Graph<'_>, by: &Authorship<'_>) -> Result<Option<Merge>> {
        let (ours, theirs) = (self.repo.head_id()?.detach(), self.repo.rev_parse_single(theirs)?.detach());
        let bases = self.merge_bases(ours, theirs)?;
        let date = jiff::Timestamp::from_millisecond(by.time).unwrap_or_default().strftime("%F").to_string();
        let (our_files, their_files) = (self.files_at(ours)?, self.files_at(theirs)?);
        let merged =
            self.merge_files([&self.common_files(&bases, graph, &date)?, &our_files, &their_files], graph, &date)?;
        let changes = differences(&our_files, &merged);
        if bases == [theirs] && changes.is_empty() {
            return Ok(None);
        }
        if bases == [ours] && merged == their_files {
            return Ok(Some(Merge { from: ours, to: theirs, changes }));
        }
        let mut tree = self.repo.edit_tree(self.repo.find_commit(ours)?.tree_id()?)?;
        for Change { path, new, .. } in &changes {
            match new {
                Some(entry) => tree.upsert(path.as_str(), entry.kind, entry.blob)?,
                None => tree.remove(path.as_str())?,
            };
        }
        let parents = [ours, theirs].into_iter().filter(|parent| bases != [*parent]);
        let tree = tree.write()?;
        let commit =
            by.signed(|committer, author| self.repo.new_commit_as(committer, author, by.message, tree, parents))?;
        Ok(Some(Merge { from: ours, to: commit.id, changes }))
    }

    /// Whether `commit` is HEAD or behind it.
    pub fn holds(&self, commit: &str) -> Result<bool> {
        let commit = self.repo.rev_parse_single(commit)?.detach();
        Ok(self.merge_bases(self.repo.head_id()?.detach(), commit)? == [commit])
    }

    fn merge_bases(&self, one: ObjectId, two: ObjectId) -> Result<Vec<ObjectId>> {
        Ok(self.repo.merge_bases_many(one, &[two])?.into_iter().map(gix::Id::detach).sorted().collect())
    }

    /// After merges in both directions there are several bases, and what the sides share is the merge of those.
    fn common_files(&self, bases: &[ObjectId], graph: &Graph<'_>, date: &str) -> Result<Files> {
        let Some((&first, rest)) = bases.split_first() else { return Ok(Files::new()) };
        rest.iter().try_fold(self.files_at(first)?, |files, &next| {
            let base = self.common_files(&self.merge_bases(first, next)?, graph, date)?;
            self.merge_files([&base, &files, &self.files_at(next)?], graph, date)
        })
    }

    fn files_at(&self, commit: ObjectId) -> Result<Files> {
        let entries = self.repo.find_commit(commit)?.tree()?.traverse().breadthfirst.files()?;
        let files = entries.into_iter().filter(|entry| !entry.mode.is_tree());
        Ok(files.map(|file| (file.filepath.to_string(), Entry { blob: file.oid, kind: file.mode.kind() })).collect())
    }

    /// `sides` are the base and the two that came of it.
    fn merge_files(&self, sides: [&Files; 3], graph: &Graph<'_>, date: &str) -> Result<Files> {
        let mut merged = Files::new();
        // Nodes are matched by id, so that one whose file was renamed still meets its edits.
        let mut nodes: BTreeMap<String, [Option<Version>; 3]> = BTreeMap::new();
        for path in sides.into_iter().flat_map(Files::keys).collect::<BTreeSet<_>>() {
            let entries = sides.map(|files| files.get(path).copied());
            if entries.iter().all_equal() || self.node_file(path).is_none() {
                self.merge_other_file(path, entries, &mut merged)?;
                continue;
            }
            let texts: Vec<_> =
                entries.iter().map(|entry| entry.map(|entry| self.text(entry)).transpose()).try_collect()?;
            let ids: Vec<_> = texts.iter().map(|text| id_in(text.as_deref()?).ok()).collect();
            for (side, (entry, text)) in entries.into_iter().zip(texts).enumerate() {
                let Some((entry, text)) = entry.zip(text) else { continue };
                let id = ids[side].as_ref().or(ids.iter().flatten().min());
                let id = id.filter(|id| nodes.get(*id).is_none_or(|found| found[side].is_none())).unwrap_or(path);
                nodes.entry(id.clone()).or_default()[side] = Some(Version { path: path.clone(), entry, text });
            }
        }
        let mut conflicts = Vec::new();
        for (id, versions) in &nodes {
            // A forgotten node is not let back in, and leaves no conflict that would quote it.
            if !graph.is_forgotten(id)?
                && let Some((path, entry)) = self.merge_node(id, versions, &mut conflicts)?
            {
                keep(&mut merged, path, entry);
            }
        }
        for conflict in conflicts {
            let path = self.prefix.join(format!("{}.md", conflict.id())).to_string_lossy().into_owned();
            let entry = self.store(&conflict.render(date))?;
            merged.entry(path).or_insert(entry);
        }
        Ok(merged)
    }

    fn merge_node<'v>(
        &self,
        id: &str,
        versions: &'v [Option<Version>; 3],
        conflicts: &mut Vec<Conflict>,
    ) -> Result<Option<(&'v str, Entry)>> {
        let [base, one, two] = versions.each_ref().map(|version| version.as_ref().map(|version| version.text.as_str()));
        let [one, two] = [one, two].map(|text| {
            let redone = text.filter(|_| text != base).and_then(|text| without_markers(id, text));
            let (text, conflict) = redone.unwrap_or_else(|| (text.map(str::to_owned), None));
            conflicts.extend(conflict);
            text
        });
        let (text, conflict) = reconcile(id, base, one.as_deref(), two.as_deref());
        conflicts.extend(conflict);
        let [base, one, two] = versions.each_ref().map(|version| version.as_ref().map(|version| version.path.as_str()));
        let path = changed_side(base, one, two).flatten().or_else(|| one.into_iter().chain(two).min());
        let Some((path, text)) = path.zip(text) else { return Ok(None) };
        // A file that is not UTF-8 keeps its bytes this way.
        let stored = versions[1..].iter().flatten().filter(|version| version.text == text).map(|version| version.entry);
        Ok(Some((path, stored.min().map_or_else(|| self.store(&text), Ok)?)))
    }

    /// Briefing history, and whatever else people keep in the repository.
    fn merge_other_file(&self, path: &str, [base, one, two]: [Option<Entry>; 3], merged: &mut Files) -> Result<()> {
        let kept = match (changed_side(base, one, two), one.min(two), one.max(two)) {
            (Some(entry), ..) | (None, None, entry) => Vec::from_iter(entry),
            (None, first, second) => {
                let text = |entry: Option<Entry>| self.blob_text(entry?.blob.as_slice().try_into().ok()?);
                let joined = text(first).zip(text(second)).and_then(|(first, second)| match path {
                    ".gitignore" => Some(first.lines().chain(second.lines()).unique().join("\n") + "\n"),
                    _ => diffy::merge(&text(base)?, &first, &second).ok(),
                });
                match joined {
                    Some(text) => vec![self.store(&text)?],
                    None => first.into_iter().chain(second).collect(),
                }
            }
        };
        kept.into_iter().for_each(|entry| keep(merged, path, entry));
        Ok(())
    }

    /// The name in the folder, if `path` is that of a node file.
    pub(super) fn node_file<'p>(&self, path: &'p str) -> Option<&'p str> {
        let (folder, name) = path.rsplit_once('/')?;
        (self.prefix.as_os_str() == folder && is_node_file(name)).then_some(name)
    }

    fn text(&self, entry: Entry) -> Result<String> {
        let blob = self.repo.find_blob(entry.blob).map_err(|error| Error::Git(error.to_string()))?;
        Ok(String::from_utf8_lossy(&blob.data).into_owned())
    }

    fn store(&self, text: &str) -> Result<Entry> {
        Ok(Entry { blob: self.repo.write_blob(text)?.detach(), kind: EntryKind::Blob })
    }
}

/// Puts a file at `path`, or beside it if another is there.
fn keep(files: &mut Files, path: &str, entry: Entry) {
    if *files.entry(path.to_owned()).or_insert(entry) != entry {
        let (stem, extension) = path.strip_suffix(".md").map_or((path, ""), |stem| (stem, ".md"));
        files.insert(format!("{stem}.{}{extension}", entry.blob.to_hex_with_len(8)), entry);
    }
}

fn differences(old: &Files, new: &Files) -> Vec<Change> {
    let paths = old.keys().merge(new.keys()).dedup().filter(|path| old.get(*path) != new.get(*path));
    paths.map(|path| Change { path: path.clone(), old: old.get(path).copied(), new: new.get(path).copied() }).collect()
}
