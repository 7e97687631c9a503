//! `views.redb`: every view in one file, so that all of them and their cursor change in one commit.

use std::borrow::Borrow;
use std::io::ErrorKind;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use redb::{Database, ReadOnlyDatabase, ReadTransaction, ReadableDatabase, WriteTransaction};
use spor_journal::{Event, Snapshot, Store, WriteLock, database};

use crate::replay::{Destination, fold_run};
use crate::staged::{self, Staged};
use crate::tables::{Table, Tables};
use crate::{Error, Graph, Result};

/// Raise this with any change to a fold or to what a table holds. Views of another version are rebuilt.
const VERSION: u32 = 8;
const FORMAT: Table<u32> = Table::new("cache.version");

/// How much a replay stages before it commits. Entries that are stored together go in in order, which is
/// several times quicker than among earlier ones, and leaves no page half full.
const MOST_STAGED_BYTES: usize = 220 << 20;
/// What redb can commit without writing any page twice.
const BYTES_IN_A_SLICE: usize = 12 << 20;

/// How many events are read from one snapshot while writers are at work.
const EVENTS_IN_A_STRETCH: u64 = 2048;

pub fn views_path(store: &Store) -> PathBuf {
    store.dir().join("views.redb")
}

fn aside_path(store: &Store) -> PathBuf {
    store.dir().join("rebuilding.redb")
}

/// The views as they stood when opened. Reading takes no lock.
pub struct Views {
    tables: Tables,
    _database: Option<ReadOnlyDatabase>,
}

impl Views {
    /// `None` if they are missing or of another version.
    pub fn open(store: &Store, patience: Duration) -> Result<Option<Self>> {
        let Some(database) =
            database::open_for_reading(store, &views_path(store), patience).map_err(Error::in_views)?
        else {
            return Ok(None);
        };
        Ok(current_tables(&database)?.map(|tables| Self { tables, _database: Some(database) }))
    }

    /// Reads the whole file, and fails if any page of it is damaged.
    pub fn check_pages(store: &Store, lock: Option<&WriteLock>) -> Result<()> {
        database::check_pages(&views_path(store), lock).map_err(Error::in_views)
    }

    pub fn in_memory(tables: Tables) -> Self {
        Self { tables, _database: None }
    }
}

impl Deref for Views {
    type Target = Tables;

    fn deref(&self) -> &Tables {
        &self.tables
    }
}

/// What is staged in them is never stored.
impl DerefMut for Views {
    fn deref_mut(&mut self) -> &mut Tables {
        &mut self.tables
    }
}

/// The views, open for writing. What is staged in them is kept by [`Self::commit`].
pub struct ViewsWriter {
    tables: Tables,
    database: Database,
}

impl ViewsWriter {
    /// Opens the views, or empty ones in place of any that are damaged, of another version or from another log.
    pub fn open(lock: &WriteLock, log: &Snapshot) -> Result<Self> {
        let fitting = guarded(|| {
            let views = Self::open_at(lock, &views_path(lock.store()))?;
            Ok(views.fit(log)?.then_some(views))
        });
        match fitting {
            Ok(Some(views)) => Ok(views),
            Ok(None) | Err(Error::ViewsDamaged(_)) => {
                Self::discard(lock)?;
                Self::open_at(lock, &views_path(lock.store()))
            }
            Err(error) => Err(error),
        }
    }

    /// Empty views that nobody else sees, so that they can be filled without the lock. One process at a time may have them.
    pub fn aside(lock: &WriteLock) -> Result<Self> {
        Self::discard_aside(lock.store())?;
        Self::open_at(lock, &aside_path(lock.store()))
    }

    /// Puts views that were made aside in place of the others, unless they have been discarded meanwhile.
    pub fn take_over(self, lock: &WriteLock) -> Result<()> {
        drop(self);
        unless_missing(fs_err::rename(aside_path(lock.store()), views_path(lock.store())))
    }

    fn open_at(lock: &WriteLock, path: &Path) -> Result<Self> {
        let is_new = !path.exists();
        let database = database::open_for_writing(lock, path, |transaction| {
            let mut tables = Tables::in_memory();
            tables.put(&FORMAT, "", &VERSION);
            tables.write_staged(transaction)
        });
        let database = database.map_err(Error::in_views)?;
        let mut tables = current_tables(&database)?.ok_or_else(|| Error::ViewsDamaged("another version".into()))?;
        tables.is_new = is_new;
        Ok(Self { tables, database })
    }

    /// Whether they were folded from this log.
    pub fn fit(&self, log: &Snapshot) -> Result<bool> {
        Ok(self.progress()?.cursor.map_or(Ok(true), |cursor| log.contains(cursor))?)
    }

    /// Removes the views, and any that are being made aside. Readers that have the old file open keep it until they finish.
    pub fn discard(lock: &WriteLock) -> Result<()> {
        Self::discard_aside(lock.store())?;
        unless_missing(fs_err::remove_file(views_path(lock.store())))
    }

    pub fn discard_aside(store: &Store) -> Result<()> {
        unless_missing(fs_err::remove_file(aside_path(store)))
    }

    /// Folds what the log has beyond the cursor. `progress` hears how many of how many events are done.
    pub fn catch_up(&mut self, log: &Snapshot, progress: impl Fn(u64, u64)) -> Result<()> {
        let start = self.progress()?.position();
        let end = log.head()?.map_or(0, |head| head.position);
        self.fold_run(log.after(start)?, end - start, progress)
    }

    /// Like [`Self::catch_up`], without the lock. Writers can reuse no page of the journal while a snapshot of it
    /// is open, so it is read through many short ones. It stops early if the journal is replaced.
    pub fn catch_up_beside_writers(
        &mut self,
        store: &Store,
        patience: Duration,
        progress: impl Fn(u64, u64),
    ) -> Result<()> {
        let start = self.progress()?.position();
        let head = match Snapshot::open(store, patience)? {
            Some(log) if self.fit(&log)? => log.head()?,
            _ => None,
        };
        let Some(head) = head else { return Ok(()) };
        let stretch = |first: u64| match Snapshot::open(store, patience)? {
            Some(log) if log.contains(head)? => {
                log.range(first..=head.position.min(first + EVENTS_IN_A_STRETCH - 1))?.collect()
            }
            _ => Ok(Vec::new()),
        };
        let events = (start + 1..=head.position).step_by(EVENTS_IN_A_STRETCH as usize).map(stretch).flatten_ok();
        self.fold_run(events, head.position - start, progress)
    }

    /// Folds events that follow the cursor. A long run is committed on the way.
    pub fn fold_events(&mut self, events: &[Event], progress: impl Fn(u64, u64)) -> Result<()> {
        self.fold_run(events.iter().map(Ok), events.len() as u64, progress)
    }

    fn fold_run<E: Borrow<Event> + Send>(
        &mut self,
        events: impl Iterator<Item = spor_journal::Result<E>> + Send,
        count: u64,
        progress: impl Fn(u64, u64),
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let (start, from_nothing) = (self.progress()?.position(), Graph::of(self)?.totals()?.last_change == 0);
        let mut run = Run { views: self, from_nothing, is_torn: false };
        fold_run(&mut run, events, count as usize, |position| progress(position - start, count))?;
        if run.is_torn {
            self.store_in_slices(|_| true)?;
            self.put(&FORMAT, "", &VERSION);
            self.commit()?;
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        if !self.tables.has_staged() {
            return Ok(());
        }
        let snapshot = transact(&self.database, |transaction| self.tables.write_staged(transaction))?;
        self.tables.is_new = std::mem::replace(&mut self.tables, Tables::over(snapshot)).is_new;
        Ok(())
    }

    /// Stores some tables in many commits, between which the views are not whole.
    fn store_in_slices(&mut self, wanted: impl Fn(&Staged) -> bool) -> Result<()> {
        for (name, staged) in self.tables.take_staged(wanted) {
            for slice in staged.into_slices(BYTES_IN_A_SLICE) {
                let entries = slice.iter().map(|(key, value)| (key, value));
                self.tables.rest_on(transact(&self.database, |transaction| staged::write(transaction, name, entries))?);
            }
        }
        Ok(())
    }
}

/// Commits what `write` does, and gives a snapshot that has it.
fn transact(
    database: &Database,
    write: impl FnOnce(&WriteTransaction) -> spor_journal::Result<()>,
) -> Result<ReadTransaction> {
    let commit = || {
        let transaction = database.begin_write()?;
        write(&transaction)?;
        transaction.commit()?;
        Ok::<_, spor_journal::Error>(database.begin_read()?)
    };
    database::guarded(commit).map_err(Error::in_views)
}

/// A run of events on its way into the stored views.
struct Run<'v> {
    views: &'v mut ViewsWriter,
    /// Whether the views had no node to serve when it began.
    from_nothing: bool,
    /// Whether some tables are stored ahead of others. The views then have no version, so nobody reads them.
    is_torn: bool,
}

impl Destination for Run<'_> {
    fn tables(&mut self) -> &mut Tables {
        self.views
    }

    /// Most of the bytes are in the numbered tables, which lose nothing by being stored a part at a time.
    fn round_ended(&mut self) -> Result<()> {
        let is_full = self.views.staged_bytes() > MOST_STAGED_BYTES;
        if !self.from_nothing {
            return if is_full { self.views.commit() } else { Ok(()) };
        }
        if !std::mem::replace(&mut self.is_torn, true) {
            let mut no_version = Tables::in_memory();
            no_version.remove(&FORMAT, "");
            transact(&self.views.database, |transaction| no_version.write_staged(transaction))?;
        }
        self.views.store_in_slices(|staged| is_full || staged.is_numbered)
    }
}

impl Deref for ViewsWriter {
    type Target = Tables;

    fn deref(&self) -> &Tables {
        &self.tables
    }
}

impl DerefMut for ViewsWriter {
    fn deref_mut(&mut self) -> &mut Tables {
        &mut self.tables
    }
}

/// Runs `work` on the views, and reports a panic in redb as the damage that it is.
pub fn guarded<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    database::guarded(|| Ok::<_, spor_journal::Error>(work())).map_err(Error::in_views)?
}

fn unless_missing(outcome: std::io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

fn current_tables(database: &impl ReadableDatabase) -> Result<Option<Tables>> {
    let tables = Tables::over(database.begin_read().map_err(Error::in_views)?);
    Ok((tables.get(&FORMAT, "")? == Some(VERSION)).then_some(tables))
}
