//! Reading who changed which node file, and when.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::objs::tree::EntryRef;
use gix::revision::walk::Sorting;
use itertools::{EitherOrBoth, Itertools};

use super::Repository;
use crate::Result;
use crate::event::GitOrigin;
use crate::markdown::is_node_file;

/// A commit that changed node files.
pub struct Revision {
    pub origin: GitOrigin,
    pub author: String,
    pub time: i64,
    pub changes: Vec<FileChange>,
}

pub struct FileChange {
    pub file: String,
    /// `None` for a deletion.
    pub blob: Option<[u8; 20]>,
}

impl Repository {
    /// The commits behind HEAD that changed node files, newest first. A merge's changes are its parents'.
    pub fn revisions(&self) -> Result<impl Iterator<Item = Result<Revision>>> {
        let walk =
            self.repo.rev_walk(self.repo.head_id().ok()).sorting(Sorting::ByCommitTime(Default::default())).all()?;
        // On a straight history each commit's tree was just read as its child's parent.
        let mut last_read = None;
        Ok(walk.filter_map(move |info| {
            let revision = || self.revision(&info?.object()?, &mut last_read);
            revision().transpose()
        }))
    }

    fn revision<'r>(
        &'r self,
        commit: &gix::Commit<'_>,
        last_read: &mut Option<gix::Tree<'r>>,
    ) -> Result<Option<Revision>> {
        let Ok(parent) = commit.parent_ids().at_most_one() else { return Ok(None) };
        // A shallow clone names parents that it does not have.
        let parent = parent.and_then(|parent| self.repo.find_commit(parent).ok());
        let (new_tree, old_tree) =
            (self.subtree(Some(commit), &self.prefix)?, self.subtree(parent.as_ref(), &self.prefix)?);
        if new_tree == old_tree {
            return Ok(None);
        }
        let cached = last_read.take().filter(|tree| Some(tree.id) == new_tree);
        let find = |tree: Option<ObjectId>| tree.map(|tree| self.repo.find_tree(tree)).transpose();
        let new = if cached.is_some() { cached } else { find(new_tree)? };
        *last_read = find(old_tree)?;
        // Every commit lists the whole folder, so nothing is copied but what changed.
        let pairs =
            blobs(new.as_ref())?.merge_join_by(blobs(last_read.as_ref())?, |new, old| new.filename.cmp(old.filename));
        let changes = pairs.filter_map(|pair| {
            let (name, blob) = match pair {
                EitherOrBoth::Both(new, old) if new.oid == old.oid => return None,
                EitherOrBoth::Both(new, _) | EitherOrBoth::Left(new) => {
                    (new.filename, Some(new.oid.as_bytes().try_into().ok()?))
                }
                EitherOrBoth::Right(old) => (old.filename, None),
            };
            Some(FileChange { file: name.to_string(), blob }).filter(|change| is_node_file(&change.file))
        });
        let author = commit.author()?;
        Ok(Some(Revision {
            origin: GitOrigin { commit: commit.id.to_string(), subject: commit.message()?.summary().to_string() },
            author: format!("{} <{}>", author.name, author.email),
            time: author.seconds() * 1000,
            changes: changes.collect(),
        }))
    }

    /// The blob of each node file in HEAD.
    pub fn committed_files(&self) -> Result<BTreeMap<String, [u8; 20]>> {
        let files = self.files_in(self.repo.head_commit().ok().as_ref(), &self.prefix)?;
        Ok(files.into_iter().filter_map(|(file, blob)| Some((file, blob.as_slice().try_into().ok()?))).collect())
    }

    /// `None` if it is not text, or a partial clone lacks it.
    pub fn blob_text(&self, blob: [u8; 20]) -> Option<String> {
        String::from_utf8(self.repo.find_blob(ObjectId::from(blob)).ok()?.take_data()).ok()
    }
}

/// In the byte order of their names.
fn blobs<'t>(tree: Option<&'t gix::Tree<'_>>) -> Result<impl Iterator<Item = EntryRef<'t>>> {
    let entries = tree.map(|tree| tree.decode()).transpose()?.map(|tree| tree.entries).unwrap_or_default();
    Ok(entries.into_iter().filter(|entry| entry.mode.is_blob()))
}
