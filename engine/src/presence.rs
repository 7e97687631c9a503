//! Whether a process is still there, told by a lock that the kernel drops when the last holder dies.
//!
//! Unlike a process id, a lock cannot come to mean some other process after a restart.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// Opens `path` for appending and locks it. Children that are handed the file keep the lock alive.
pub(crate) fn announce(path: &Path) -> io::Result<File> {
    let file = fs_err::OpenOptions::new().create(true).append(true).open(path)?.into_file();
    file.lock()?;
    Ok(file)
}

pub(crate) fn is_present(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
