//! The folder that holds a journal, and the locks beside it.

use std::fs::{DirBuilder, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Error, Inbox, Result};

const IGNORE_ALL: &[u8] = b"*\n";

#[derive(Clone, Debug)]
pub struct Store {
    dir: PathBuf,
}

impl Store {
    /// Names the folder. Nothing is created until someone writes.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn events_path(&self) -> PathBuf {
        self.dir.join("events.redb")
    }

    pub fn exists(&self) -> bool {
        self.events_path().exists()
    }

    pub fn inbox(&self) -> Inbox {
        Inbox::of(self.clone())
    }

    /// Makes the folder, readable by its owner alone and ignored by git.
    pub fn create(&self) -> Result<()> {
        let ignore = self.dir.join(".gitignore");
        if std::fs::read(&ignore).is_ok_and(|rules| rules == IGNORE_ALL) {
            return Ok(());
        }
        if let Some(parent) = self.dir.parent() {
            fs_err::create_dir_all(parent)?;
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.dir).map_err(|error| {
            std::io::Error::new(error.kind(), format!("failed to create directory `{}`: {error}", self.dir.display()))
        })?;
        Ok(fs_err::write(ignore, IGNORE_ALL)?)
    }

    /// Takes the writers' lock. redb's own lock waits without limit, and lets overlapping writers fail a reader's open.
    pub fn lock(&self, patience: Duration) -> Result<WriteLock> {
        Ok(WriteLock { _held: self.named_lock("write", patience)?, store: self.clone() })
    }

    /// Takes a lock that guards some other job on this store.
    pub fn named_lock(&self, name: &str, patience: Duration) -> Result<FileLock> {
        self.create()?;
        let path = self.dir.join(format!("{name}.lock"));
        let file = fs_err::OpenOptions::new().create(true).append(true).open(&path)?.into_file();
        let busy = || Error::Busy { lock: path, waited: patience };
        match file.try_lock() {
            Ok(()) => Ok(FileLock(file)),
            Err(TryLockError::Error(error)) => Err(error.into()),
            Err(TryLockError::WouldBlock) if patience.is_zero() => Err(busy()),
            // The kernel's wait has no deadline, so a thread does it. If we have given up by then, it lets go at once.
            Err(TryLockError::WouldBlock) => {
                let (sender, receiver) = std::sync::mpsc::sync_channel(0);
                std::thread::Builder::new().spawn(move || drop(sender.send(file.lock().map(|()| FileLock(file)))))?;
                Ok(receiver.recv_timeout(patience).map_err(|_| busy())??)
            }
        }
    }
}

/// Released on drop, and by the kernel if its holder dies.
#[derive(Debug)]
pub struct FileLock(std::fs::File);

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Proof that this process is the store's only writer.
#[derive(Debug)]
pub struct WriteLock {
    _held: FileLock,
    store: Store,
}

impl WriteLock {
    pub fn store(&self) -> &Store {
        &self.store
    }
}
