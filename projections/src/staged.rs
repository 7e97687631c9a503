//! Changes to one table on their way into redb, and the checksum that each value gains there.

use std::collections::BTreeMap;
use std::ops::Bound;

use redb::{ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};

use crate::{Error, Result};

pub(crate) type Bytes = &'static [u8];
type Key = Box<[u8]>;
/// `None` stages a removal.
type Value = Option<Box<[u8]>>;

/// How many entries each table has. Without that, one whose name or root is damaged would pass for empty.
pub(crate) const LENGTHS: &str = "cache.lengths";

/// About what the map and the allocator add to an entry's own bytes.
const ENTRY_OVERHEAD: usize = 64;

#[derive(Clone)]
pub(crate) struct Staged {
    entries: BTreeMap<Key, Value>,
    bytes: usize,
    pub is_numbered: bool,
}

impl Staged {
    pub fn new(is_numbered: bool) -> Self {
        Self { entries: BTreeMap::new(), bytes: 0, is_numbered }
    }

    pub fn entries(&self) -> &BTreeMap<Key, Value> {
        &self.entries
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn insert(&mut self, key: Vec<u8>, value: Value) {
        let key_length = key.len();
        self.bytes += size(key_length, &value);
        self.bytes -= self.entries.insert(key.into(), value).map_or(0, |old| size(key_length, &old));
    }

    pub fn remove(&mut self, key: &[u8]) {
        self.bytes -= self.entries.remove(key).map_or(0, |old| size(key.len(), &old));
    }

    /// The entries in order, about `bytes` of them at a time.
    pub fn into_slices(self, bytes: usize) -> impl Iterator<Item = Vec<(Key, Value)>> {
        let mut entries = self.entries.into_iter();
        std::iter::from_fn(move || {
            let (mut slice, mut taken) = (Vec::new(), 0);
            while taken < bytes
                && let Some((key, value)) = entries.next()
            {
                taken += size(key.len(), &value);
                slice.push((key, value));
            }
            (taken > 0).then_some(slice)
        })
    }
}

fn size(key_length: usize, value: &Value) -> usize {
    key_length + value.as_ref().map_or(0, |value| value.len()) + ENTRY_OVERHEAD
}

pub(crate) fn definition(name: &str) -> TableDefinition<'_, Bytes, Bytes> {
    TableDefinition::new(name)
}

/// `entries` must be in key order.
pub(crate) fn write<'e>(
    transaction: &WriteTransaction,
    name: &str,
    entries: impl IntoIterator<Item = (&'e Key, &'e Value)>,
) -> spor_journal::Result<()> {
    let mut table = transaction.open_table(definition(name))?;
    let last: Option<Key> = table.last()?.map(|(key, _)| key.value().into());
    let mut entries = entries.into_iter().peekable();
    while let Some((key, value)) = entries.next_if(|(key, _)| Some(*key) <= last.as_ref()) {
        match value {
            Some(value) => table.insert(&**key, seal(key, value).as_slice())?,
            None => table.remove(&**key)?,
        };
    }
    // What sorts after all that is there, as everything does in a replay, goes in far faster at a cursor.
    let mut end = table.upper_bound_mut(Bound::<&[u8]>::Unbounded)?;
    for (key, value) in entries.filter_map(|(key, value)| Some((key, value.as_ref()?))) {
        end.insert_before(&**key, seal(key, value).as_slice())?;
    }
    end.close()?;
    let length = rmp_serde::to_vec(&table.len()?).expect("a number is plain data");
    transaction.open_table(definition(LENGTHS))?.insert(name.as_bytes(), seal(name.as_bytes(), &length).as_slice())?;
    Ok(())
}

/// redb checks no page as it reads, and a flipped bit here would end up in someone's node file.
fn checksum(key: &[u8], value: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key);
    hasher.update(value);
    hasher.finalize().to_le_bytes()
}

fn seal(key: &[u8], value: &[u8]) -> Vec<u8> {
    [value, &checksum(key, value)].concat()
}

pub(crate) fn unseal<'a>(key: &[u8], sealed: &'a [u8]) -> Result<&'a [u8]> {
    match sealed.split_last_chunk() {
        Some((value, sum)) if *sum == checksum(key, value) => Ok(value),
        _ => Err(Error::ViewsDamaged("a value does not match its checksum".into())),
    }
}
