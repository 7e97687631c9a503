//! Reading small files as people save them, and replacing them safely.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{Error, Result};

const LARGEST_FILE: u64 = 4 << 20;
const LOCK_PATIENCE: Duration = Duration::from_secs(10);
const MOST_SYMLINK_HOPS: usize = 40;

/// Who may read a file that we create. An existing file keeps its permissions.
#[derive(Clone, Copy)]
pub enum Readers {
    Owner = 0o600,
    Everyone = 0o666,
}

/// The text of a regular file, or `None` if there is none (a folder or a pipe is not one).
pub(crate) fn read_text(file: &Path) -> Result<Option<String>> {
    match fs::metadata(file) {
        Ok(found) if !found.is_file() => Ok(None),
        Ok(found) if found.len() > LARGEST_FILE => {
            Err(Error::malformed(file, format!("over {} MiB", LARGEST_FILE >> 20)))
        }
        Ok(_) => decode(&fs::read(file).map_err(Error::io(file))?)
            .map(Some)
            .ok_or_else(|| Error::malformed(file, "not UTF-8 text")),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error::io(file)(error)),
    }
}

/// UTF-8 with or without a byte order mark, or the UTF-16 that PowerShell's `>` writes.
fn decode(bytes: &[u8]) -> Option<String> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => {
            let units = rest.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
            char::decode_utf16(units).collect::<Result<_, _>>().ok()
        }
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    }
}

pub(crate) fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Replaces a file in one step. If it is a symlink, the link stays and its target is replaced.
pub fn replace(file: &Path, text: &str, readers: Readers) -> Result<()> {
    let target = follow_links(file);
    let write = || {
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(readers as u32))
            .tempfile_in(folder_of(&target))?;
        if let Ok(existing) = fs::metadata(&target) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_data()?;
        draft.persist(&target)?;
        Ok(())
    };
    write().map_err(Error::io(file))
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(file: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(file.to_owned()), next).take(MOST_SYMLINK_HOPS).last().unwrap_or_default()
}

/// Creates a folder and keeps our other writers out of it until the result is dropped.
/// The lock is on the folder itself, so that no lock file appears in anyone's repo.
pub(crate) fn lock_folder(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    let handle = File::open(folder).map_err(Error::io(folder))?;
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(2));
            }
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(folder.to_owned())),
            // Some network file systems cannot lock a folder. Writes are still atomic there.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(handle),
        }
    }
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The path with symlinks resolved if it exists, else merely absolute.
pub(crate) fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| tidy(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned())))
}

/// Folds `.` and `..` away without asking the disk.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(tidied.pop()),
            other => tidied.push(other),
        }
    }
    tidied
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_encoding_gives_the_same_text(text in "\\PC{0,40}") {
            let marked = format!("\u{feff}{text}");
            let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in [text.as_bytes(), marked.as_bytes(), &wide] {
                prop_assert_eq!(decode(bytes), Some(text.clone()));
            }
        }
    }
}
