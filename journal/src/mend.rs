//! Saving a log whose events are whole from a file that is not.

use std::collections::BTreeSet;

use redb::{DatabaseError, ReadableDatabase};

use crate::database::{builder, guarded, repaired_in_memory};
use crate::{Error, Result, Snapshot, WriteLock};

/// Moves the events to a new file, if every one of them can be read and verified. Otherwise it fails with
/// [`Error::Damaged`] and changes nothing. Most of a small file is redb's own bookkeeping, so most damage is there.
pub fn mend(lock: &WriteLock) -> Result<()> {
    let store = lock.store();
    let unfinished = store.dir().join("events.mending.redb");
    if unfinished.exists() {
        fs_err::remove_file(&unfinished)?;
    }
    guarded(|| {
        let database = match builder().open_read_only(store.events_path()) {
            Err(DatabaseError::RepairAborted) => repaired_in_memory(&store.events_path())?,
            database => database?,
        };
        let log = Snapshot::of(database.begin_read()?, Some(database))?;
        log.after(0)?.try_for_each(|event| event.map(drop))?;
        let copy = log.copy_as(lock, &unfinished, u64::MAX, &BTreeSet::new())?;
        let faults = Snapshot::of(copy.begin_read()?, None)?.verify()?;
        faults.first().map_or(Ok(()), |fault| Err(Error::Damaged(fault.to_string())))
    })?;
    fs_err::rename(unfinished, store.events_path())?;
    Ok(fs_err::File::open(store.dir())?.sync_all()?)
}
