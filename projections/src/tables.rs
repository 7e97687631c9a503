//! Typed key-value tables: a redb snapshot under a layer of staged changes.
//!
//! Folds and queries see only [`Tables`], so the same code serves the stored views, a graph held in
//! memory, and a trial of events that are never committed.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};
use redb::{
    ReadOnlyTable, ReadTransaction, ReadableTable, ReadableTableMetadata, TableError, TableHandle, WriteTransaction,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use spor_journal::database;

use crate::staged::{Bytes, LENGTHS, Staged, definition, unseal};
use crate::{Error, Result};

type Stored = ReadOnlyTable<Bytes, Bytes>;

/// A table's name and the type of its values.
pub struct Table<V> {
    name: &'static str,
    is_numbered: bool,
    values: PhantomData<fn() -> V>,
}

impl<V> Table<V> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, is_numbered: false, values: PhantomData }
    }

    /// A table whose keys are big-endian numbers, handed out in order. A replay adds to it only at its end.
    pub const fn numbered(name: &'static str) -> Self {
        Self { is_numbered: true, ..Self::new(name) }
    }
}

/// Joins parts into a key, each ended by a zero byte, so that the key of the leading parts is a prefix of it.
pub fn key<const N: usize>(parts: [&str; N]) -> Vec<u8> {
    let mut key = Vec::with_capacity(parts.iter().map(|part| part.len() + 1).sum());
    for part in parts {
        key.extend(part.bytes().filter(|&byte| byte != 0));
        key.push(0);
    }
    key
}

/// The parts that [`key`] joined.
pub fn key_parts(key: &[u8]) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
    key.strip_suffix(&[0]).unwrap_or(key).split(|&byte| byte == 0).map(|part| {
        // The strict check is several times quicker than the lossy one.
        str::from_utf8(part).map_or_else(|_| String::from_utf8_lossy(part), Cow::Borrowed)
    })
}

/// A clone shares the snapshot and copies what is staged.
#[derive(Clone, Default)]
pub struct Tables {
    snapshot: Option<Rc<ReadTransaction>>,
    opened: RefCell<BTreeMap<&'static str, Option<Rc<Stored>>>>,
    staged: BTreeMap<&'static str, Staged>,
    /// The file was made by this process, so what a search does not find is not there. That spares a replay the proofs.
    pub(crate) is_new: bool,
    /// Values are encoded here and copied out, so that each takes only the room that it needs.
    encoding: Vec<u8>,
}

/// What is staged in some [`Tables`], apart from their snapshot. It can be kept, and sent between threads.
pub struct Layer {
    staged: BTreeMap<&'static str, Staged>,
    needs_snapshot: bool,
}

impl Layer {
    /// Otherwise it is whole in itself.
    pub fn needs_snapshot(&self) -> bool {
        self.needs_snapshot
    }
}

impl Tables {
    pub fn into_layer(self) -> Layer {
        Layer { staged: self.staged, needs_snapshot: self.snapshot.is_some() }
    }

    /// Puts a layer back, over the snapshot of `below` if it had one.
    pub fn with_layer(layer: Layer, below: &Self) -> Self {
        let snapshot = below.snapshot.clone().filter(|_| layer.needs_snapshot);
        Self { snapshot, staged: layer.staged, ..Self::default() }
    }

    pub fn in_memory() -> Self {
        Self::default()
    }

    pub(crate) fn over(snapshot: ReadTransaction) -> Self {
        Self { snapshot: Some(Rc::new(snapshot)), ..Self::default() }
    }

    pub fn get<V: DeserializeOwned>(&self, table: &Table<V>, key: impl AsRef<[u8]>) -> Result<Option<V>> {
        self.with_bytes(table, key, decode)?.transpose()
    }

    pub fn contains<V>(&self, table: &Table<V>, key: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.with_bytes(table, key, |_| ())?.is_some())
    }

    /// Lends a value's bytes, for tables with an encoding of their own.
    pub fn with_bytes<V, T>(
        &self,
        table: &Table<V>,
        key: impl AsRef<[u8]>,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        let key = key.as_ref();
        if let Some(staged) = self.staged.get(table.name).and_then(|staged| staged.entries().get(key)) {
            return Ok(staged.as_deref().map(read));
        }
        let Some(stored) = self.stored(table.name)? else { return Ok(None) };
        let value = stored.get(key).map_err(Error::in_views)?;
        if value.is_none() && !self.is_new && surely_contains(&stored, key)? {
            return Err(Error::ViewsDamaged("a value cannot be reached".into()));
        }
        value.map(|value| unseal(key, value.value()).map(read)).transpose()
    }

    /// The entries whose key starts with `prefix`, in key order.
    pub fn scan<V: DeserializeOwned>(
        &self,
        table: &Table<V>,
        prefix: impl AsRef<[u8]>,
    ) -> Result<impl Iterator<Item = Result<(Vec<u8>, V)>>> {
        self.scan_with(table, prefix, |key, value| Ok((key.to_vec(), decode(value)?)))
    }

    pub fn values<V: DeserializeOwned>(
        &self,
        table: &Table<V>,
        prefix: impl AsRef<[u8]>,
    ) -> Result<impl Iterator<Item = Result<V>>> {
        self.scan_with(table, prefix, |_, value| decode(value))
    }

    /// Every key of a table whose keys are text.
    pub fn names_in<V>(&self, table: &Table<V>) -> Result<Vec<String>> {
        self.scan_with(table, "", |name, _| Ok(String::from_utf8_lossy(name).into_owned()))?.collect()
    }

    /// Like [`Self::scan`], but lends each key and value to `read`.
    pub fn scan_with<V, T>(
        &self,
        table: &Table<V>,
        prefix: impl AsRef<[u8]>,
        read: impl FnMut(&[u8], &[u8]) -> Result<T>,
    ) -> Result<impl Iterator<Item = Result<T>>> {
        let prefix = prefix.as_ref();
        self.range_with(table, prefix.to_vec(), end_of(prefix), read)
    }

    /// Lends `read` each entry from `start` up to `end`.
    pub fn range_with<V, T>(
        &self,
        table: &Table<V>,
        start: Vec<u8>,
        end: Bound<Vec<u8>>,
        mut read: impl FnMut(&[u8], &[u8]) -> Result<T>,
    ) -> Result<impl Iterator<Item = Result<T>>> {
        let bounds = (Bound::Included(start.as_slice()), end.as_ref().map(Vec::as_slice));
        let stored = self.stored(table.name)?;
        stored.as_ref().filter(|_| !self.is_new).map(|stored| surely_contains(stored, &start)).transpose()?;
        let stored = stored.map(|stored| stored.range_owned((bounds.0, Bound::Unbounded)));
        let stored = stored.transpose().map_err(Error::in_views)?.into_iter().flatten();
        // Only a sound entry ends the range. A damaged one goes on to be reported.
        let until = end.clone();
        let stored = stored.take_while(move |entry| {
            let Ok((key, value)) = entry else { return true };
            let until = (Bound::Unbounded, until.as_ref().map(Vec::as_slice));
            RangeBounds::<[u8]>::contains(&until, key.value()) || unseal(key.value(), value.value()).is_err()
        });
        let staged =
            self.staged.get(table.name).map(|staged| staged.entries().range::<[u8], _>(bounds)).into_iter().flatten();
        let merged = stored.merge_join_by(staged, |stored, (key, _)| match stored {
            Ok((stored_key, _)) => stored_key.value().cmp(key),
            Err(_) => std::cmp::Ordering::Less,
        });
        Ok(merged.filter_map(move |entry| match entry {
            EitherOrBoth::Right((key, value)) | EitherOrBoth::Both(_, (key, value)) => Some(read(key, value.as_ref()?)),
            EitherOrBoth::Left(Ok((key, value))) => {
                Some(unseal(key.value(), value.value()).and_then(|value| read(key.value(), value)))
            }
            EitherOrBoth::Left(Err(error)) => Some(Err(Error::in_views(error))),
        }))
    }

    pub fn put<V: Serialize>(&mut self, table: &Table<V>, key: impl Into<Vec<u8>>, value: &V) {
        self.encoding.clear();
        rmp_serde::encode::write(&mut self.encoding, value).expect("views hold only plain data");
        let value = self.encoding.as_slice().into();
        self.staged_in(table).insert(key.into(), Some(value));
    }

    pub fn put_bytes<V>(&mut self, table: &Table<V>, key: impl Into<Vec<u8>>, value: &[u8]) {
        self.staged_in(table).insert(key.into(), Some(value.into()));
    }

    pub fn remove<V>(&mut self, table: &Table<V>, key: impl Into<Vec<u8>>) {
        self.staged_in(table).insert(key.into(), None);
    }

    fn staged_in<V>(&mut self, table: &Table<V>) -> &mut Staged {
        self.staged.entry(table.name).or_insert_with(|| Staged::new(table.is_numbered))
    }

    /// Like [`Self::remove`], but what was only staged leaves nothing for later scans to step over.
    pub(crate) fn discard<V>(&mut self, table: &Table<V>, key: impl AsRef<[u8]>) -> Result<()> {
        self.staged_in(table).remove(key.as_ref());
        if self.contains(table, &key)? {
            self.remove(table, key.as_ref());
        }
        Ok(())
    }

    /// Changes a value in place, starting from the default if there is none.
    pub fn update<V: Serialize + DeserializeOwned + Default>(
        &mut self,
        table: &Table<V>,
        key: impl AsRef<[u8]>,
        change: impl FnOnce(&mut V),
    ) -> Result<()> {
        let mut value = self.get(table, &key)?.unwrap_or_default();
        change(&mut value);
        self.put(table, key.as_ref(), &value);
        Ok(())
    }

    pub(crate) fn has_staged(&self) -> bool {
        !self.staged.is_empty()
    }

    /// About how much memory is taken by what is staged.
    pub(crate) fn staged_bytes(&self) -> usize {
        self.staged.values().map(Staged::bytes).sum()
    }

    /// Takes out what is staged in the tables that `wanted` picks, to be stored. Follow it with [`Self::rest_on`].
    pub(crate) fn take_staged(&mut self, wanted: impl Fn(&Staged) -> bool) -> Vec<(&'static str, Staged)> {
        self.staged.extract_if(.., |_, staged| wanted(staged)).collect()
    }

    /// Keeps what is staged, over a later snapshot.
    pub(crate) fn rest_on(&mut self, snapshot: ReadTransaction) {
        *self = Self { staged: std::mem::take(&mut self.staged), is_new: self.is_new, ..Self::over(snapshot) };
    }

    pub(crate) fn write_staged(&self, transaction: &WriteTransaction) -> spor_journal::Result<()> {
        self.staged.iter().try_for_each(|(name, staged)| crate::staged::write(transaction, name, staged.entries()))
    }

    /// The names of the tables whose contents differ from `other`'s. Those named `cache.*` come from no event, and are left out.
    pub fn differences(&self, other: &Self) -> Result<Vec<&'static str>> {
        let names: BTreeSet<&'static str> = self.names()?.into_iter().chain(other.names()?).collect();
        let mut different = Vec::new();
        for name in names.into_iter().filter(|name| !name.starts_with("cache.")) {
            let table = Table::<()>::new(name);
            let copy = |key: &[u8], value: &[u8]| Ok((key.to_vec(), value.to_vec()));
            for pair in self.scan_with(&table, "", copy)?.zip_longest(other.scan_with(&table, "", copy)?) {
                let (ours, theirs) = pair.left_and_right();
                if ours.transpose()? != theirs.transpose()? {
                    different.push(name);
                    break;
                }
            }
        }
        Ok(different)
    }

    fn names(&self) -> Result<Vec<&'static str>> {
        let mut names: Vec<&'static str> = self.staged.keys().copied().collect();
        if let Some(snapshot) = &self.snapshot {
            names
                .extend(snapshot.list_tables().map_err(Error::in_views)?.map(|table| &*table.name().to_owned().leak()));
        }
        Ok(names)
    }

    fn stored(&self, name: &'static str) -> Result<Option<Rc<Stored>>> {
        let Some(snapshot) = &self.snapshot else { return Ok(None) };
        if let Some(opened) = self.opened.borrow().get(name) {
            return Ok(opened.clone());
        }
        let opened = match snapshot.open_table(definition(name)) {
            Err(TableError::TableDoesNotExist(_)) => None,
            opened => Some(Rc::new(opened.map_err(Error::in_views)?)),
        };
        let length = opened.as_ref().map_or(Ok(0), |table| table.len()).map_err(Error::in_views)?;
        if name != LENGTHS && self.get(&Table::<u64>::new(LENGTHS), name)?.unwrap_or(0) != length {
            return Err(Error::ViewsDamaged(format!("the table '{name}' has lost entries")));
        }
        self.opened.borrow_mut().insert(name, opened.clone());
        Ok(opened)
    }
}

pub(crate) fn decode<V: DeserializeOwned>(bytes: &[u8]) -> Result<V> {
    rmp_serde::from_slice(bytes).map_err(Error::in_views)
}

fn surely_contains(stored: &Stored, key: &[u8]) -> Result<bool> {
    database::surely_contains(stored, &key, |key, value| Ok(unseal(key, value).is_ok())).map_err(Error::in_views)
}

/// The first key that comes after every key with this prefix.
fn end_of(prefix: &[u8]) -> Bound<Vec<u8>> {
    let Some(last) = prefix.iter().rposition(|&byte| byte < u8::MAX) else {
        return Bound::Unbounded;
    };
    let mut end = prefix[..=last].to_vec();
    end[last] += 1;
    Bound::Excluded(end)
}
