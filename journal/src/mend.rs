//! Saving a log whose events are whole from a file that is not.

use std::collections::BTreeSet;

use redb::ReadableDatabase;

use crate::database::guarded;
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
        let log = Snapshot::open_locked(lock)?.ok_or_else(|| Error::Damaged("the file is gone".into()))?;
        log.head()?;
        require_whole(&log)?;
        let copy = log.copy_as(lock, &unfinished, u64::MAX, &BTreeSet::new())?;
        require_whole(&Snapshot::of(copy.begin_read()?, None)?)
    })?;
    fs_err::rename(unfinished, store.events_path())?;
    Ok(fs_err::File::open(store.dir())?.sync_all()?)
}

fn require_whole(log: &Snapshot) -> Result<()> {
    log.verify()?.first().map_or(Ok(()), |fault| Err(Error::Damaged(fault.to_string())))
}
