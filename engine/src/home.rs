//! Where a graph lives.

use std::io::Write;
use std::path::{Path, PathBuf};

use spor_journal::Store;
use spor_projections::git;
use spor_projections::markdown::{Folder, Role};

use crate::ports::iso;
use crate::redact::redact;

const LOG_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug)]
pub struct Home {
    pub dir: PathBuf,
    pub store: Store,
    pub folder: Folder,
    /// False for a graph inside a code repo, whose commits are its owners' to make.
    pub may_commit: bool,
}

impl Home {
    pub fn at(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            store: Store::at(dir.join("store")),
            folder: Folder::at(dir.join("nodes")),
            may_commit: true,
        }
    }

    /// A member's copy of a team's graph. It has no files and no git repository.
    pub fn replica(dir: &Path) -> Self {
        let home = Self::at(dir);
        Self { folder: home.folder.in_role(Role::Absent), may_commit: false, ..home }
    }

    pub fn is_replica(&self) -> bool {
        self.folder.role == Role::Absent
    }

    fn server_mark(&self) -> PathBuf {
        self.store.dir().join("server")
    }

    /// This home as a server's, if it has been made one.
    pub fn or_servers(self) -> Self {
        if self.server_mark().exists() { Self { folder: self.folder.in_role(Role::Output), ..self } } else { self }
    }

    /// From now on its files are output only, and only a server writes to its graph.
    pub fn give_to_server(self) -> crate::Result<Self> {
        self.store.create()?;
        fs_err::File::create(self.server_mark())?.sync_all()?;
        Ok(self.or_servers())
    }

    pub fn is_servers(&self) -> bool {
        self.folder.role == Role::Output
    }

    /// Whether there is a journal, or markdown or a hook's events to make one from.
    pub fn exists(&self) -> bool {
        self.store.exists()
            || self.store.inbox().depth(1).is_ok_and(|depth| depth > 0)
            || self.folder.names().map_or(true, |names| !names.is_empty())
    }

    pub fn git_operation(&self) -> Option<&'static str> {
        git::operation_in_progress(&self.folder, &self.store).filter(|_| !self.is_replica())
    }

    pub fn git_is_changing_files(&self) -> bool {
        git::is_changing_files(&self.folder, &self.store)
    }

    /// Why we cannot commit until a person acts, and the cure.
    pub fn obstacle_to_commits(&self) -> Option<(String, &'static str)> {
        git::obstacle_to_commits(&self.folder, &self.store).filter(|_| self.may_commit)
    }

    /// Where hooks and background drains, which have no terminal, say what went wrong.
    pub fn error_log(&self) -> PathBuf {
        self.store.dir().join("errors.log")
    }

    /// Best effort: there is nowhere left to report a failure to log.
    pub fn log_error(&self, now: i64, source: &str, message: &str) {
        let path = self.error_log();
        if path.metadata().is_ok_and(|log| log.len() > LOG_BYTES) {
            let _ = std::fs::rename(&path, path.with_extension("log.old"));
        }
        let line = format!("{} {source}: {}\n", iso(now), crate::text::one_line(&redact(message), 500));
        let _ = std::fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut log| log.write_all(line.as_bytes()));
    }
}

/// Clears out a folder of disposable files. It need not exist.
pub fn remove_files_older_than(folder: &Path, age: std::time::Duration) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder).into_iter().flatten() {
        let entry = entry?;
        if entry
            .metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
        {
            fs_err::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// A small state file that we can do without: if it is missing or damaged, it counts as empty.
pub(crate) fn read_json<T: serde::de::DeserializeOwned + Default>(path: &Path) -> T {
    serde_json::from_slice(&std::fs::read(path).unwrap_or_default()).unwrap_or_default()
}

/// Replaces a small state file whole, so that a reader never sees half of it. Its writers must take turns.
pub(crate) fn replace_json(path: &Path, value: &impl serde::Serialize) -> std::io::Result<()> {
    let draft = path.with_extension("new");
    let mut file = fs_err::File::create(&draft)?;
    file.write_all(&serde_json::to_vec(value)?)?;
    file.sync_all()?;
    fs_err::rename(draft, path)
}
