//! Opening a redb file in a store so that readers, writers and crashes can all overlap.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use redb::{Builder, ConcurrencyMode, Database, DatabaseError, ReadOnlyDatabase, WriteTransaction};

use crate::{Error, Result, Store, WriteLock};

/// Filled only as pages are touched. A commit of more than half as much writes its pages twice.
const WRITERS_CACHE_BYTES: usize = 32 << 20;
/// Reading a page again into used memory is quicker than first touching fresh memory to keep it in.
const READERS_CACHE_BYTES: usize = 4 << 20;

fn builder() -> Builder {
    let mut builder = Database::builder();
    builder.set_concurrency_mode(ConcurrencyMode::MultiWriter).set_cache_size(WRITERS_CACHE_BYTES);
    builder
}

fn open_read_only(path: &Path) -> Result<ReadOnlyDatabase, DatabaseError> {
    builder().set_cache_size(READERS_CACHE_BYTES).open_read_only(path)
}

/// Opens a file for writing, repairing it after a crash. A missing file is made with `initialise`.
pub fn open_for_writing(
    lock: &WriteLock,
    path: &Path,
    initialise: impl FnOnce(&WriteTransaction) -> Result<()>,
) -> Result<Database> {
    if path.exists() {
        return guarded(|| Ok(builder().open(path)?));
    }
    // Built under another name, so that nobody ever opens a half-made file.
    let unfinished = path.with_extension("new");
    fs_err::File::create(&unfinished)?;
    let database = builder().create(&unfinished)?;
    let transaction = database.begin_write()?;
    initialise(&transaction)?;
    transaction.commit()?;
    fs_err::rename(&unfinished, path)?;
    fs_err::File::open(lock.store().dir())?.sync_all()?;
    Ok(database)
}

/// Opens a file for reading, or gives `None` if there is none. It waits for a lock only to repair a crashed writer's file.
pub fn open_for_reading(store: &Store, path: &Path, patience: Duration) -> Result<Option<ReadOnlyDatabase>> {
    guarded(|| match open_read_only(path) {
        Ok(database) => Ok(Some(database)),
        Err(_) if !path.exists() => Ok(None),
        Err(DatabaseError::RepairAborted) => {
            let _lock = store.lock(patience)?;
            drop(builder().open(path)?);
            Ok(Some(open_read_only(path)?))
        }
        Err(error) => Err(error.into()),
    })
}

/// redb trusts its pages, and panics on some kinds of damage.
pub fn guarded<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Damaged(message.unwrap_or("unreadable page").to_owned()).into())
    })
}
