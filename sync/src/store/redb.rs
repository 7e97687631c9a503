//! Tokens and leases in `state.redb`.

use std::path::PathBuf;

use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition};
use spor_engine::Result;
use spor_engine::team::State;
use spor_journal::{Store, database};

use super::PATIENCE;

const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");

pub struct RedbState(Database);

impl RedbState {
    pub fn path(store: &Store) -> PathBuf {
        store.dir().join("state.redb")
    }

    pub fn open(store: &Store) -> Result<Self> {
        let create = |transaction: &redb::WriteTransaction| Ok(transaction.open_table(RECORDS).map(drop)?);
        Ok(Self(database::open_for_writing(&store.lock(PATIENCE)?, &Self::path(store), create)?))
    }
}

impl State for RedbState {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        stored(|| Ok(self.0.begin_read()?.open_table(RECORDS)?.get(key)?.map(|value| value.value().to_vec())))
    }

    fn list(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>> {
        stored(|| {
            let mut found = Vec::new();
            for entry in self.0.begin_read()?.open_table(RECORDS)?.range(prefix..)? {
                let (key, value) = entry?;
                if !key.value().starts_with(prefix) {
                    break;
                }
                found.push((key.value().to_owned(), value.value().to_vec()));
            }
            Ok(found)
        })
    }

    fn update(&self, key: &str, change: &mut dyn FnMut(Option<Vec<u8>>) -> Result<Option<Vec<u8>>>) -> Result<()> {
        let transaction = stored(|| Ok(self.0.begin_write()?))?;
        let old = stored(|| Ok(transaction.open_table(RECORDS)?.get(key)?.map(|value| value.value().to_vec())))?;
        let new = change(old)?;
        stored(|| {
            match &new {
                Some(value) => transaction.open_table(RECORDS)?.insert(key, value.as_slice()).map(drop)?,
                None => transaction.open_table(RECORDS)?.remove(key).map(drop)?,
            }
            Ok(transaction.commit()?)
        })
    }
}

fn stored<T>(work: impl FnOnce() -> spor_journal::Result<T>) -> Result<T> {
    Ok(database::guarded(work)?)
}
