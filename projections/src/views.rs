//! `views.redb`: every view in one file, so that all of them and their cursor change in one commit.

use std::io::ErrorKind;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use redb::{Database, ReadOnlyDatabase, ReadableDatabase};
use spor_journal::{Event, Snapshot, Store, WriteLock, database};

use crate::tables::{Table, Tables};
use crate::{Error, Result};

/// Raise this with any change to a fold or to what a table holds. Views of another version are rebuilt.
const VERSION: u32 = 5;
const FORMAT: Table<u32> = Table::new("cache.version");

/// Events folded between commits, which bounds the memory of a replay.
pub(crate) const CHUNK: usize = 20_000;
/// Each commit rewrites pages all over the file, so a long replay takes longer chunks rather than more of them.
const COMMITS_IN_A_REPLAY: usize = 8;
const LONGEST_CHUNK: usize = 128_000;

pub fn views_path(store: &Store) -> PathBuf {
    store.dir().join("views.redb")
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
            let views = Self::open_as_they_are(lock)?;
            let fits = views.progress()?.cursor.map_or(Ok(true), |cursor| log.contains(cursor))?;
            Ok(fits.then_some(views))
        });
        match fitting {
            Ok(Some(views)) => Ok(views),
            Ok(None) | Err(Error::ViewsDamaged(_)) => {
                Self::discard(lock)?;
                Self::open_as_they_are(lock)
            }
            Err(error) => Err(error),
        }
    }

    fn open_as_they_are(lock: &WriteLock) -> Result<Self> {
        let database = database::open_for_writing(lock, &views_path(lock.store()), |transaction| {
            let mut tables = Tables::in_memory();
            tables.put(&FORMAT, "", &VERSION);
            tables.write_staged(transaction)
        });
        let database = database.map_err(Error::in_views)?;
        let tables = current_tables(&database)?.ok_or_else(|| Error::ViewsDamaged("another version".into()))?;
        Ok(Self { tables, database })
    }

    /// Readers that have the old file open keep it until they finish.
    pub fn discard(lock: &WriteLock) -> Result<()> {
        match fs_err::remove_file(views_path(lock.store())) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Folds what the log has beyond the cursor. `progress` hears how many of how many events are done.
    pub fn catch_up(&mut self, log: &Snapshot, progress: impl Fn(u64, u64)) -> Result<()> {
        let start = self.progress()?.position();
        let end = log.head()?.map_or(0, |head| head.position);
        let length = ((end - start) as usize / COMMITS_IN_A_REPLAY).clamp(CHUNK, LONGEST_CHUNK);
        for chunk in &log.after(start)?.chunks(length) {
            progress(self.progress()?.position() - start, end - start);
            self.fold_chunk(&chunk.collect::<Result<Vec<_>, _>>()?)?;
        }
        Ok(())
    }

    /// Folds events that follow the cursor. A long run is committed on the way.
    pub fn fold_events(&mut self, events: &[Event], progress: impl Fn(u64, u64)) -> Result<()> {
        for (index, chunk) in events.chunks(CHUNK).enumerate() {
            progress((index * CHUNK) as u64, events.len() as u64);
            self.fold_chunk(chunk)?;
        }
        Ok(())
    }

    fn fold_chunk(&mut self, events: &[Event]) -> Result<()> {
        self.tables.fold(events)?;
        if events.len() >= CHUNK { self.commit() } else { Ok(()) }
    }

    pub fn commit(&mut self) -> Result<()> {
        if !self.tables.has_staged() {
            return Ok(());
        }
        let write = || {
            let transaction = self.database.begin_write()?;
            self.tables.write_staged(&transaction)?;
            transaction.commit()?;
            Ok::<_, spor_journal::Error>(Tables::over(self.database.begin_read()?))
        };
        self.tables = database::guarded(write).map_err(Error::in_views)?;
        Ok(())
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

fn current_tables(database: &impl ReadableDatabase) -> Result<Option<Tables>> {
    let tables = Tables::over(database.begin_read().map_err(Error::in_views)?);
    Ok((tables.get(&FORMAT, "")? == Some(VERSION)).then_some(tables))
}
