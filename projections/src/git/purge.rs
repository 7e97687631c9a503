//! Ridding a repository of some text: in its history, refs, reflogs, index and unreachable objects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::index::entry::Stat;
use itertools::Itertools;
use spor_journal::Store;

use super::Repository;
use super::operation::committing_flag;
use super::rewrite::{Censor, Rewriter};
use crate::Result;
use crate::markdown::write::replace;

/// What git keeps of its last operations. It can do without any of them.
const SCRATCH: &[&str] = &[
    "ORIG_HEAD",
    "FETCH_HEAD",
    "AUTO_MERGE",
    "REBASE_HEAD",
    "COMMIT_EDITMSG",
    "TAG_EDITMSG",
    "MERGE_MSG",
    "SQUASH_MSG",
];
const SCRATCH_FOLDERS: &[&str] = &["rr-cache", "lost-found"];

#[derive(Debug, Default)]
pub struct Purged {
    /// The old and the new id of each commit that changed.
    pub commits: Vec<(String, String)>,
    /// The names of files that hold the text in some commit, and were left as they are.
    pub reported: BTreeSet<String>,
    /// Whether git has kept a blob all the same, as it does for a linked work tree or a `.keep` pack.
    pub incomplete: bool,
}

impl Repository {
    /// The name of each remote. URLs can hold credentials.
    pub fn remote_names(&self) -> Vec<String> {
        self.repo.remote_names().iter().map(ToString::to_string).collect()
    }

    /// Safe to run again after a crash. Only one process at a time may call this or [`Self::commit`] on a store.
    pub fn purge(&self, store: &Store, censor: &dyn Censor) -> Result<Purged> {
        let flag = committing_flag(store);
        self.clear_locks_of_dead_commit(&flag)?;
        fs_err::File::create(&flag)?;
        let purged = self.rewrite_and_prune(censor);
        fs_err::remove_file(flag)?;
        purged
    }

    fn rewrite_and_prune(&self, censor: &dyn Censor) -> Result<Purged> {
        let (dir, mut rewriter) = (self.repo.common_dir(), Rewriter::new(&self.repo, censor));
        // Rewritten, and not expired, as they are the only record of older stashes. Read before the refs move and add to them.
        let mut lists = Vec::new();
        for path in files_under(&dir.join("logs")).into_iter().chain(files_under(&dir.join("shallow"))) {
            let text = fs_err::read(&path)?;
            let lines: Result<String> =
                text.to_str_lossy().lines().map(|line| relisted(line, &mut rewriter, censor)).collect();
            lists.push((path, lines?));
        }
        self.rewrite_index(&mut rewriter)?;
        self.move_refs(&mut rewriter)?;
        for (path, lines) in lists {
            replace(&path, &lines, true)?;
        }
        for name in SCRATCH.iter().chain(SCRATCH_FOLDERS) {
            files_under(&dir.join(name)).iter().try_for_each(fs_err::remove_file)?;
        }
        self.git(&["-c", "gc.cruftPacks=false", "-c", "gc.bigPackThreshold=0", "gc", "--prune=now", "--quiet"], "")?;
        let pruned = gix::open(self.repo.git_dir())?;
        let incomplete = rewriter.condemned.iter().any(|blob| pruned.has_object(blob));
        Ok(Purged { commits: rewriter.commits, reported: rewriter.reported, incomplete })
    }

    fn move_refs(&self, rewriter: &mut Rewriter<'_>) -> Result<()> {
        let listed = self.git(&["for-each-ref", "--format=%(objectname) %(refname) %(symref)"], "")?;
        let direct = listed.lines().filter_map(|line| line.split_whitespace().collect_tuple());
        let detached = self.repo.head_name()?.is_none().then(|| self.head()).flatten();
        let mut moves = String::new();
        for (old, name) in direct.chain(detached.as_deref().map(|head| (head, "HEAD"))) {
            let Ok(old) = old.parse::<ObjectId>() else { continue };
            let new = rewriter.successor(old)?;
            if new != old {
                moves += &format!("update {name} {new} {old}\n");
            }
        }
        // A new reflog would keep the old commits alive.
        self.git(&["-c", "core.logAllRefUpdates=false", "update-ref", "--no-deref", "--stdin"], &moves).map(drop)
    }

    fn rewrite_index(&self, rewriter: &mut Rewriter<'_>) -> Result<()> {
        let mut index = gix::index::File::clone(&*self.repo.index_or_empty()?);
        let mut dropped = BTreeSet::new();
        for (place, (entry, path)) in index.entries_mut_with_paths().enumerate() {
            match rewriter.blob(entry.id, path.rsplit_str("/").next().unwrap_or_default().as_bstr())? {
                None => drop(dropped.insert(place)),
                Some(blob) if blob != entry.id => (entry.id, entry.stat) = (blob, Stat::default()),
                Some(_) => {}
            }
        }
        index.remove_entries(|place, _, _| dropped.contains(&place));
        self.write_index(index)
    }
}

/// A line of a reflog or of `shallow`: ids among other words, then perhaps a tab and a message.
fn relisted(line: &str, rewriter: &mut Rewriter<'_>, censor: &dyn Censor) -> Result<String> {
    let (words, message) = line.split_at(line.find('\t').map_or(line.len(), |tab| tab + 1));
    let words = words.split(' ').map(|word| match word.parse::<ObjectId>() {
        Ok(id) if !id.is_null() => rewriter.successor(id).map(|id| id.to_string()),
        _ => Ok(word.to_owned()),
    });
    let words = words.collect::<Result<Vec<_>>>()?;
    // A run that was cut short left its own move of the ref here, which would be one more stash.
    if message.is_empty() && words.get(1) == words.first() {
        return Ok(String::new());
    }
    Ok(words.join(" ") + &censor.message(message) + "\n")
}

/// The regular files at or below a path, which need not exist.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}
