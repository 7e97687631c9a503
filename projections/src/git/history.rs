//! Reading who changed which node file, and when.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::revision::walk::Sorting;
use itertools::{EitherOrBoth, Itertools};

use super::Repository;
use crate::Result;
use crate::event::GitOrigin;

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
        let mut last_read = (None, BTreeMap::new());
        Ok(walk.filter_map(move |info| {
            let revision = || self.revision(&info?.object()?, &mut last_read);
            revision().transpose()
        }))
    }

    fn revision(
        &self,
        commit: &gix::Commit<'_>,
        last_read: &mut (Option<ObjectId>, BTreeMap<String, ObjectId>),
    ) -> Result<Option<Revision>> {
        let Ok(parent) = commit.parent_ids().at_most_one() else { return Ok(None) };
        // A shallow clone names parents that it does not have.
        let parent = parent.and_then(|parent| self.repo.find_commit(parent).ok());
        let (new_tree, old_tree) =
            (self.subtree(Some(commit), &self.prefix)?, self.subtree(parent.as_ref(), &self.prefix)?);
        if new_tree == old_tree {
            return Ok(None);
        }
        let (cached_tree, cached) = std::mem::replace(last_read, (old_tree, self.files_of_tree(old_tree)?));
        let new = if cached_tree == new_tree { cached } else { self.files_of_tree(new_tree)? };
        let changes =
            new.iter().merge_join_by(&last_read.1, |new, old| new.0.cmp(old.0)).filter_map(|pair| match pair {
                EitherOrBoth::Both(new, old) if new.1 == old.1 => None,
                EitherOrBoth::Both((file, blob), _) | EitherOrBoth::Left((file, blob)) => {
                    Some(FileChange { file: file.clone(), blob: Some(blob.as_slice().try_into().ok()?) })
                }
                EitherOrBoth::Right((file, _)) => Some(FileChange { file: file.clone(), blob: None }),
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
