//! Committing what the journal holds and HEAD does not.

use std::collections::HashSet;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use gix::ObjectId;
use gix::actor::SignatureRef;
use gix::bstr::BString;
use gix::index::entry::{Flags, Mode, Stat};
use gix::objs::tree::EntryKind;
use spor_journal::Store;

use super::merge::Entry;
use super::operation::committing_flag;
use super::{PRIVATE, Repository, name_and_email};
use crate::graph::Graph;
use crate::markdown::Folder;
use crate::markdown::state::{ARCHIVE, FILES, UNWRITTEN};
use crate::markdown::write::replace;
use crate::node::blob_id;
use crate::{Error, Result};

/// A lock file made this soon after we began a commit that never ended is that commit's.
const OUR_LOCKS_WITHIN: Duration = Duration::from_secs(60);

pub struct Authorship<'a> {
    pub author: &'a str,
    pub committer: &'a str,
    pub time: i64,
    pub message: &'a str,
}

impl Authorship<'_> {
    /// Calls `write` with the committer's signature and the author's.
    pub(super) fn signed<T>(&self, write: impl FnOnce(SignatureRef<'_>, SignatureRef<'_>) -> T) -> T {
        let time = format!("{} +0000", self.time.div_euclid(1000));
        let people = [self.committer, self.author].map(|actor| {
            let (name, email) = name_and_email(actor);
            [name, email].map(|part| BString::from(part.replace(['<', '>', '\n'], "")))
        });
        let [committer, author] = people.each_ref().map(|[name, email]| SignatureRef {
            name: name.as_ref(),
            email: email.as_ref(),
            time: &time,
        });
        write(committer, author)
    }
}

/// A path from the top of the work tree, and its new text. `None` removes it.
type Staged = Vec<(String, Option<String>)>;

impl Repository {
    /// Commits the nodes and briefing history that differ from HEAD, and gives the commit if there were any.
    /// Only one process at a time may call this on a store.
    pub fn commit(&self, graph: &Graph<'_>, store: &Store, by: &Authorship<'_>) -> Result<Option<String>> {
        let flag = committing_flag(store);
        self.clear_locks_of_dead_commit(&flag)?;
        let head = self.repo.head_commit().ok();
        let staged = self.differences(graph, head.as_ref())?;
        if staged.is_empty() {
            return Ok(None);
        }
        fs_err::File::create(&flag)?;
        let committed = self.write_commit(head.as_ref(), staged, by);
        fs_err::remove_file(flag)?;
        committed.map(|commit| Some(commit.to_string()))
    }

    fn differences(&self, graph: &Graph<'_>, head: Option<&gix::Commit<'_>>) -> Result<Staged> {
        let tables = graph.tables();
        let path = |file: &str| self.prefix.join(file).to_string_lossy().into_owned();
        let mut staged = Staged::new();
        let mut committed = self.files_in(head, &self.prefix)?;
        let checks_out_crlf = self.repo.config_snapshot().boolean("core.autocrlf") == Some(true);
        // Only what the work tree shows too is committed: anything else is someone's edit, or a pull, not yet taken in.
        for entry in tables.scan(&FILES, "")? {
            let (file, filed) = entry?;
            let file = String::from_utf8_lossy(&file);
            let in_head = committed.remove(&*file);
            if in_head != Some(filed.blob.into())
                && !self.folder.path().join(&*file).is_symlink()
                && let Ok(Some(text)) = self.folder.read(&file)
                && blob_id(&text) == filed.blob
            {
                let text = if checks_out_crlf { text.replace("\r\n", "\n") } else { text };
                if in_head != Some(blob_id(&text).into()) {
                    staged.push((path(&file), Some(text)));
                }
            }
        }
        for file in committed.into_keys() {
            if matches!(self.folder.read(&file), Ok(None)) && !tables.contains(&UNWRITTEN, &file)? {
                staged.push((path(&file), None));
            }
        }
        let (archived, history) = (self.files_in(head, Path::new("history"))?, Folder::at(self.folder.history_path()));
        for name in tables.names_in(&ARCHIVE)? {
            if let Ok(Some(text)) = history.read(&name)
                && archived.get(&name) != Some(&blob_id(&text).into())
            {
                staged.push((format!("history/{name}"), Some(text)));
            }
        }
        if head.is_none() {
            staged.push((".gitignore".into(), Some(self.ignore_file()?)));
        }
        Ok(staged)
    }

    pub(super) fn top(&self) -> &Path {
        self.repo.workdir().unwrap_or(self.repo.git_dir())
    }

    fn ignore_file(&self) -> Result<String> {
        let path = self.top().join(".gitignore");
        if !path.exists() {
            replace(&path, &(PRIVATE.join("\n") + "\n"), true)?;
        }
        Ok(fs_err::read_to_string(path)?)
    }

    fn write_commit(&self, head: Option<&gix::Commit<'_>>, staged: Staged, by: &Authorship<'_>) -> Result<ObjectId> {
        let mut tree = self.repo.edit_tree(head.map_or(Ok(self.repo.empty_tree().id()), gix::Commit::tree_id)?)?;
        let modes_count = self.repo.config_snapshot().boolean("core.fileMode").unwrap_or(true);
        let mut entries = Vec::new();
        for (path, text) in &staged {
            let blob = text.as_ref().map(|text| self.repo.write_blob(text)).transpose()?.map(gix::Id::detach);
            let executable = self.top().join(path).metadata().is_ok_and(|file| file.mode() & 0o100 != 0);
            let kind = if executable && modes_count { EntryKind::BlobExecutable } else { EntryKind::Blob };
            match blob {
                Some(blob) => tree.upsert(path.as_str(), kind, blob)?,
                None => tree.remove(path.as_str())?,
            };
            entries.push((path.as_str(), blob.map(|blob| Entry { blob, kind })));
        }
        let tree = tree.write()?;
        // The index goes first: if we die in between, the changes are staged and the next drain commits them.
        self.stage(&entries)?;
        let parent = head.map(|head| head.id);
        Ok(by
            .signed(|committer, author| self.repo.commit_as(committer, author, "HEAD", by.message, tree, parent))?
            .detach())
    }

    /// Puts these entries in the index. `None` takes a path out.
    pub(super) fn stage(&self, entries: &[(&str, Option<Entry>)]) -> Result<()> {
        let mut index = gix::index::File::clone(&*self.repo.index_or_empty()?);
        let changed: HashSet<&[u8]> = entries.iter().map(|(path, _)| path.as_bytes()).collect();
        index.remove_entries(|_, path, _| changed.contains::<[u8]>(path));
        for (path, entry) in entries.iter().filter_map(|(path, entry)| Some((*path, (*entry)?))) {
            let mode = if entry.kind == EntryKind::BlobExecutable { Mode::FILE_EXECUTABLE } else { Mode::FILE };
            // An empty stat makes git compare contents, which is right even if the file has changed since we read it.
            index.dangerously_push_entry(Stat::default(), entry.blob, Flags::empty(), mode, path.into());
        }
        index.sort_entries();
        self.write_index(index)
    }

    pub(super) fn write_index(&self, mut index: gix::index::File) -> Result<()> {
        index.remove_tree();
        let sharing = self.repo.config_snapshot().string("core.sharedRepository").unwrap_or_else(|| "umask".into());
        let sharing = gix::config::tree::Core::SHARED_REPOSITORY.try_into_shared_repository(Some(sharing))?;
        index.write(Default::default(), sharing).map_err(|error| Error::Git(error.to_string()))
    }

    /// A commit killed half way leaves lock files that would stop both git and us for good.
    pub(super) fn clear_locks_of_dead_commit(&self, flag: &Path) -> Result<()> {
        let Ok(began) = flag.metadata().and_then(|flag| flag.modified()) else { return Ok(()) };
        let branch = self.repo.head_name()?.map(|name| self.repo.common_dir().join(format!("{}.lock", name.as_bstr())));
        let locks = ["index.lock", "HEAD.lock", "packed-refs.lock"].map(|name| self.repo.git_dir().join(name));
        remove_locks_made_after(began, locks.into_iter().chain(branch))?;
        Ok(fs_err::remove_file(flag)?)
    }

    /// Packs the loose objects, which gix does not do. Each pack holds one whole tree, so small packs are merged;
    /// the large ones are left alone.
    pub fn pack(&self) -> Result<()> {
        self.git(&["repack", "-d", "--geometric=2", "--threads=1", "--quiet"], "").map(drop)
    }

    /// Runs git itself, for what gix does not do, and gives what it printed.
    pub(super) fn git(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(self.repo.git_dir()).args(arguments);
        let git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut git = git.map_err(|error| Error::Git(format!("cannot be run: {error}")))?;
        let sent = git.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()));
        let output = git.wait_with_output()?;
        if !output.status.success() {
            return Err(Error::Git(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
        }
        Ok(sent.map(|()| String::from_utf8_lossy(&output.stdout).into_owned())?)
    }
}

pub(super) fn remove_locks_made_after(began: SystemTime, locks: impl Iterator<Item = PathBuf>) -> Result<()> {
    for lock in locks {
        let made = lock.metadata().and_then(|lock| lock.modified());
        if made.is_ok_and(|made| made.duration_since(began).is_ok_and(|after| after < OUR_LOCKS_WITHIN)) {
            fs_err::remove_file(lock)?;
        }
    }
    Ok(())
}
