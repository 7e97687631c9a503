//! Writing the log anew: a prefix of it for another store, or all of it less some bodies or a stream.
//!
//! redb leaves a removed value in its free pages, so only a new file is rid of it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use redb::{Database, ReadableTable, WriteTransaction};

use crate::log::{BODIES, ENVELOPES, FORMAT, HEADER, POSITIONS, STREAMS};
use crate::{Envelope, Error, EventId, Journal, Result, Snapshot, WriteLock, database};

impl Snapshot {
    /// Gives a store that has no journal the events up to the position `through`.
    pub fn copy_to(&self, lock: &WriteLock, through: u64) -> Result<()> {
        self.copy_as(lock, &lock.store().events_path(), through, &BTreeSet::new()).map(drop)
    }

    pub(crate) fn copy_as(
        &self,
        lock: &WriteLock,
        path: &Path,
        through: u64,
        erased: &BTreeSet<u64>,
    ) -> Result<Database> {
        database::open_for_writing(lock, path, |transaction| self.fill(transaction, through, erased))
    }

    fn fill(&self, transaction: &WriteTransaction, through: u64, erased: &BTreeSet<u64>) -> Result<()> {
        transaction.open_table(HEADER)?.insert((), (FORMAT, self.replica()))?;
        let mut envelopes = transaction.open_table(ENVELOPES)?;
        let mut tips = HashMap::new();
        for entry in self.envelopes.range(..=through)? {
            let (position, bytes) = entry?;
            envelopes.insert(position.value(), bytes.value())?;
            let envelope: Envelope = rmp_serde::from_slice(bytes.value())?;
            tips.insert(envelope.stream, (envelope.sequence, EventId::of(bytes.value()).0));
        }
        let mut streams = transaction.open_table(STREAMS)?;
        for (stream, tip) in tips {
            streams.insert(stream.as_str(), tip)?;
        }
        let mut bodies = transaction.open_table(BODIES)?;
        for entry in self.bodies.range(..=through)? {
            let (position, body) = entry?;
            if !erased.contains(&position.value()) {
                bodies.insert(position.value(), body.value())?;
            }
        }
        let mut positions = transaction.open_table(POSITIONS)?;
        for entry in self.positions.range(..)? {
            let (id, position) = entry?;
            if position.value() <= through {
                positions.insert(id.value(), position.value())?;
            }
        }
        Ok(())
    }
}

impl Journal {
    /// Erases the bodies at `positions`, and lets `then` append to the result: both or neither.
    /// Envelopes stay, so every chain holds.
    pub fn erase<E: From<Error>>(
        self,
        lock: &WriteLock,
        positions: &BTreeSet<u64>,
        then: impl FnOnce(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.replace(lock, |old, path| then(&Self::over(old.copy_as(lock, path, u64::MAX, positions)?, lock)?))
    }

    /// Takes a whole stream out. The events of the others keep their ids and their order, but not their positions.
    pub fn drop_stream(self, lock: &WriteLock, stream: &str) -> Result<()> {
        self.replace(lock, |old, path| {
            let new = Self::over(old.copy_as(lock, path, 0, &BTreeSet::new())?, lock)?;
            let all = (1..=old.head()?.map_or(0, |head| head.position)).map(|at| old.sealed(at)?.open(at));
            new.import(all.filter(|kept| !matches!(kept, Ok(kept) if kept.event.envelope.stream == stream)), Vec::new())
        })
    }

    /// Readers that have the old file open keep it until they finish.
    fn replace<E: From<Error>>(
        self,
        lock: &WriteLock,
        write_new: impl FnOnce(&Snapshot, &Path) -> Result<(), E>,
    ) -> Result<(), E> {
        let store = lock.store();
        let unfinished = store.dir().join("erasing.redb");
        if unfinished.exists() {
            fs_err::remove_file(&unfinished).map_err(Error::from)?;
        }
        write_new(&self.snapshot()?, &unfinished)?;
        drop(self);
        let renamed = fs_err::rename(unfinished, store.events_path());
        Ok(renamed.and_then(|()| fs_err::File::open(store.dir())?.sync_all()).map_err(Error::from)?)
    }
}
