//! Opening a redb file in a store so that readers, writers and crashes can all overlap.

use std::cmp::Ordering;
use std::ops::Bound;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use redb::{
    Builder, ConcurrencyMode, Database, DatabaseError, Key, ReadOnlyDatabase, ReadableTable, Value, WriteTransaction,
};

use crate::overlay::Overlay;
use crate::{Error, Result, Store, WriteLock};

/// Filled only as pages are touched. A commit of more than half as much writes its pages twice.
const WRITERS_CACHE_BYTES: usize = 32 << 20;
/// Reading a page again into used memory is quicker than first touching fresh memory to keep it in.
const READERS_CACHE_BYTES: usize = 4 << 20;

pub(crate) fn builder() -> Builder {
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
    let build = || {
        let database = builder().create(&unfinished)?;
        let transaction = database.begin_write()?;
        initialise(&transaction)?;
        transaction.commit()?;
        Ok::<_, Error>(database)
    };
    // On a full disk, half a file would keep the last of the room.
    let database = build().inspect_err(|_| drop(fs_err::remove_file(&unfinished)))?;
    fs_err::rename(&unfinished, path)?;
    fs_err::File::open(lock.store().dir())?.sync_all()?;
    Ok(database)
}

/// Opens a file for reading, or gives `None` if there is none. It waits for a lock only to repair a crashed writer's file.
pub fn open_for_reading(store: &Store, path: &Path, patience: Duration) -> Result<Option<ReadOnlyDatabase>> {
    guarded(|| match open_read_only(path) {
        Ok(database) => Ok(Some(database)),
        Err(_) if !path.exists() => Ok(None),
        Err(DatabaseError::RepairAborted) => match repaired(store, path, patience) {
            // The disk is full, or not ours to write.
            Err(Error::Io(_)) => repaired_in_memory(path).map(Some),
            database => database.map(Some),
        },
        Err(error) => Err(error.into()),
    })
}

fn repaired(store: &Store, path: &Path, patience: Duration) -> Result<ReadOnlyDatabase> {
    let _lock = store.lock(patience)?;
    builder().open(path)?.close()?;
    Ok(open_read_only(path)?)
}

pub(crate) fn repaired_in_memory(path: &Path) -> Result<ReadOnlyDatabase> {
    let overlay = Overlay::on(path)?;
    builder().create_with_backend(overlay.clone())?.close()?;
    Ok(builder().open_read_only_with_backend(overlay)?)
}

/// Checks every page against its checksum, which redb otherwise does only after a crash. It writes nothing.
/// The record of which pages are free can be checked only while no writer is at work.
pub fn check_pages(path: &Path, lock: Option<&WriteLock>) -> Result<()> {
    let mut builder = builder();
    builder.set_check_integrity_on_open(true).set_cache_size(READERS_CACHE_BYTES);
    guarded(|| match builder.open_read_only(path) {
        Err(_) if !path.exists() => Ok(()),
        Ok(_) | Err(DatabaseError::RepairAborted) if lock.is_some() => {
            Ok(builder.create_with_backend(Overlay::on(path)?).map(drop)?)
        }
        // A crashed writer's file is checked as it is repaired.
        Ok(_) | Err(DatabaseError::RepairAborted) => Ok(()),
        Err(error) => Err(error.into()),
    })
}

/// Whether the table has `key`, with proof. A damaged key can mislead a search, which then ends beside the
/// damage, or between two entries that the sought key does not lie between.
pub fn surely_contains<K: Key + 'static, V: Value + 'static>(
    table: &impl ReadableTable<K, V>,
    key: &K::SelfType<'_>,
    is_sound: impl Fn(K::SelfType<'_>, V::SelfType<'_>) -> Result<bool>,
) -> Result<bool> {
    let mut gap = table.lower_bound(Bound::Included(key))?;
    let mut found = false;
    for (is_before, entry) in [(true, gap.peek_prev()?), (false, gap.peek_next()?)] {
        let Some((neighbour, value)) = entry else { continue };
        let order = K::compare(K::as_bytes(&neighbour.value()).as_ref(), K::as_bytes(key).as_ref());
        if (order == Ordering::Less) != is_before || !is_sound(neighbour.value(), value.value())? {
            return Err(Error::Damaged("an entry is altered or out of place".into()));
        }
        found = order == Ordering::Equal;
    }
    Ok(found)
}

/// redb trusts its pages, and panics on some kinds of damage.
pub fn guarded<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Damaged(message.unwrap_or("unreadable page").to_owned()).into())
    })
}
