//! Moving the files, the index and HEAD to a merge.
//!
//! They move in that order, conflicts first. After a crash the files that had moved look like edits which the other
//! side made too, so the next merge comes to the same result.

use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use gix::objs::tree::EntryKind;
use gix::refs::transaction::{self, LogChange, PreviousValue, RefEdit};
use spor_journal::WriteLock;

use super::merge::{Change, Entry, Merge};
use super::operation::committing_flag;
use super::{Authorship, Repository, is_private};
use crate::Result;
use crate::conflict::CONFLICT;
use crate::markdown::write::{flush, replace, syncs_each};

/// Why a merge cannot be put in the folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It brings a file that belongs to one machine alone.
    Private(String),
    /// It brings a link, a submodule or a path that leaves the folder.
    NotAFile(String),
    /// It changes a file that has changes which are not committed.
    Uncommitted(String),
}

impl Repository {
    pub fn obstacle_to(&self, merge: &Merge) -> Result<Option<Obstacle>> {
        for Change { path, old, new } in &merge.changes {
            let escapes = path.split('/').any(|part| matches!(&*part.to_lowercase(), "" | "." | ".." | ".git"));
            let is_file = |entry: &Entry| matches!(entry.kind, EntryKind::Blob | EntryKind::BlobExecutable);
            let obstacle = if escapes || !old.iter().chain(new).all(is_file) {
                Obstacle::NotAFile
            } else if is_private(path) && new.is_some() {
                Obstacle::Private
            } else if !(is_private(path) || self.shows(path, *old)? || self.shows(path, *new)?) {
                Obstacle::Uncommitted
            } else {
                continue;
            };
            return Ok(Some(obstacle(path.clone())));
        }
        Ok(None)
    }

    fn shows(&self, path: &str, entry: Option<Entry>) -> Result<bool> {
        let path = self.top().join(path);
        Ok(match (path.symlink_metadata(), entry) {
            (Err(error), None) => error.kind() == ErrorKind::NotFound,
            (Ok(file), Some(entry)) if file.is_file() => {
                let (on_disk, blob) = (fs_err::read(path)?, self.repo.find_blob(entry.blob)?);
                // Git may have checked the file out with CRLF.
                on_disk == blob.data || String::from_utf8_lossy(&on_disk).replace("\r\n", "\n").as_bytes() == blob.data
            }
            _ => false,
        })
    }

    /// The names of the node files that `merge` changes.
    pub fn node_files_in<'m>(&self, merge: &'m Merge) -> Vec<&'m str> {
        merge.changes.iter().filter_map(|change| self.node_file(&change.path)).collect()
    }

    /// Call it only when there is no [`Obstacle`], and while no commit can be made.
    pub fn check_out(&self, merge: &Merge, lock: &WriteLock, by: &Authorship<'_>) -> Result<()> {
        // A private file that is no longer tracked is still this machine's.
        let mut changes: Vec<&Change> = merge.changes.iter().filter(|change| !is_private(&change.path)).collect();
        let is_conflict = |change: &Change| self.node_file(&change.path).is_some_and(|name| name.starts_with(CONFLICT));
        changes.sort_by_key(|change| (change.new.is_none(), !is_conflict(change)));
        let sync_each = syncs_each(changes.len());
        for Change { path, new, .. } in changes {
            let path = self.top().join(path);
            match new {
                Some(entry) => self.write_file(&path, *entry, sync_each)?,
                None if path.exists() => fs_err::remove_file(path)?,
                None => {}
            }
        }
        fs_err::create_dir_all(self.folder.path())?;
        flush(self.folder.path(), sync_each)?;

        let flag = committing_flag(lock.store());
        self.clear_locks_of_dead_commit(&flag)?;
        fs_err::File::create(&flag)?;
        let moved = self.move_head(merge, by);
        fs_err::remove_file(flag)?;
        moved
    }

    fn write_file(&self, path: &Path, entry: Entry, sync: bool) -> Result<()> {
        path.parent().map(fs_err::create_dir_all).transpose()?;
        replace(path, &self.repo.find_blob(entry.blob)?.data, sync)?;
        if entry.kind == EntryKind::BlobExecutable {
            let mode = fs_err::metadata(path)?.permissions().mode();
            fs_err::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))?;
        }
        Ok(())
    }

    fn move_head(&self, merge: &Merge, by: &Authorship<'_>) -> Result<()> {
        self.stage(&merge.changes.iter().map(|change| (change.path.as_str(), change.new)).collect::<Vec<_>>())?;
        let change = transaction::Change::Update {
            log: LogChange { message: "spor sync".into(), ..LogChange::default() },
            expected: PreviousValue::MustExistAndMatch(merge.from.into()),
            new: merge.to.into(),
        };
        let edit = RefEdit { change, name: "HEAD".try_into().expect("HEAD is a valid name"), deref: true };
        by.signed(|committer, _| self.repo.edit_references_as([edit], Some(committer)))?;
        Ok(())
    }

    /// Removes the lock files of a fetch or a push that began at `began` and was killed.
    pub fn clear_locks_of_dead_transfer(&self, remote: &str, began: std::time::SystemTime) -> Result<()> {
        let git_dir = self.repo.common_dir();
        let tracking = std::fs::read_dir(git_dir.join("refs/remotes").join(remote)).into_iter().flatten().flatten();
        let locks = tracking.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|end| end == "lock"));
        super::commit::remove_locks_made_after(
            began,
            locks.chain(["config.lock", "packed-refs.lock"].map(|name| git_dir.join(name))),
        )
    }
}
