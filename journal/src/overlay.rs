//! A redb file whose changes stay in memory, so that one which a crash left open can be read without being written.

use std::io;
use std::ops::Bound;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redb::{BackendError, StorageBackend};

type Answer<T> = Result<T, BackendError>;

/// Clones share the changes.
#[derive(Clone, Debug)]
pub(crate) struct Overlay(Arc<Mutex<Changes>>);

#[derive(Debug)]
struct Changes {
    file: std::fs::File,
    /// How much of the file still counts. Beyond it are zeros, up to `length`.
    kept: u64,
    length: u64,
    /// The offset and bytes of each write, oldest first.
    writes: Vec<(u64, Vec<u8>)>,
}

impl Overlay {
    pub fn on(path: &Path) -> io::Result<Self> {
        let file = fs_err::File::open(path)?.into_file();
        let length = file.metadata()?.len();
        Ok(Self(Arc::new(Mutex::new(Changes { file, kept: length, length, writes: Vec::new() }))))
    }

    fn changes(&self) -> MutexGuard<'_, Changes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Every lock is granted, as nobody else sees the changes.
macro_rules! granted_locks {
    () => {
        granted_locks!(try_lock_range: bool = true, try_lock_shared_range: bool = true, query_lock_range: bool = false);
        granted_locks!(lock_range: () = (), lock_shared_range: () = (), unlock_range: () = ());
    };
    ($($method:ident: $answer:ty = $value:expr),+) => {$(
        fn $method(&self, _: Bound<u64>, _: Bound<u64>) -> Result<$answer, BackendError> {
            Ok($value)
        }
    )+};
}
#[cfg(test)]
pub(crate) use granted_locks;

impl StorageBackend for Overlay {
    fn len(&self) -> Answer<u64> {
        Ok(self.changes().length)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Answer<()> {
        let (changes, end) = (self.changes(), offset + out.len() as u64);
        if end > changes.length {
            return Err(BackendError::Io(io::ErrorKind::UnexpectedEof.into()));
        }
        let (in_file, beyond) = out.split_at_mut(changes.kept.min(end).saturating_sub(offset) as usize);
        changes.file.read_exact_at(in_file, offset).map_err(BackendError::Io)?;
        beyond.fill(0);
        for (start, bytes) in &changes.writes {
            let (from, to) = (offset.max(*start), end.min(start + bytes.len() as u64));
            if from < to {
                let shared = &bytes[(from - start) as usize..(to - start) as usize];
                out[(from - offset) as usize..][..shared.len()].copy_from_slice(shared);
            }
        }
        Ok(())
    }

    fn set_len(&self, length: u64) -> Answer<()> {
        let mut changes = self.changes();
        (changes.kept, changes.length) = (changes.kept.min(length), length);
        changes.writes.iter_mut().for_each(|(start, bytes)| bytes.truncate(length.saturating_sub(*start) as usize));
        Ok(())
    }

    fn sync_data(&self) -> Answer<()> {
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Answer<()> {
        self.changes().writes.push((offset, bytes.to_vec()));
        Ok(())
    }

    granted_locks!();
}
