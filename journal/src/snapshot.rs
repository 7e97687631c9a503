//! Reading the log as it stood at one moment.

use std::ops::RangeInclusive;
use std::time::Duration;

use redb::{ReadOnlyDatabase, ReadOnlyTable, ReadTransaction, ReadableDatabase, ReadableTable};

use crate::event::SALT_BYTES;
use crate::log::{BODIES, ENVELOPES, FORMAT, HEADER, POSITIONS};
use crate::{Cursor, Envelope, Error, Event, EventId, Result, Store, database};

pub struct Snapshot {
    pub(crate) envelopes: ReadOnlyTable<u64, &'static [u8]>,
    pub(crate) bodies: ReadOnlyTable<u64, &'static [u8]>,
    pub(crate) positions: ReadOnlyTable<&'static [u8], u64>,
    pub(crate) transaction: ReadTransaction,
    replica: [u8; 16],
    _database: Option<ReadOnlyDatabase>,
}

impl Snapshot {
    /// Opens the store's log without its lock, or gives `None` if nothing was ever written.
    pub fn open(store: &Store, patience: Duration) -> Result<Option<Self>> {
        database::open_for_reading(store, &store.events_path(), patience)?
            .map(|database| Self::of(database.begin_read()?, Some(database)))
            .transpose()
    }

    pub(crate) fn of(transaction: ReadTransaction, database: Option<ReadOnlyDatabase>) -> Result<Self> {
        let header = transaction.open_table(HEADER)?.get(())?.map(|header| header.value());
        let (format, replica) = header.ok_or_else(|| Error::Damaged("the journal has no header".into()))?;
        if format > FORMAT {
            return Err(Error::NewerFormat(format));
        }
        Ok(Self {
            envelopes: transaction.open_table(ENVELOPES)?,
            bodies: transaction.open_table(BODIES)?,
            positions: transaction.open_table(POSITIONS)?,
            transaction,
            replica,
            _database: database,
        })
    }

    pub fn replica(&self) -> [u8; 16] {
        self.replica
    }

    pub fn head(&self) -> Result<Option<Cursor>> {
        head_of(&self.envelopes)
    }

    /// Whether `cursor` is a place in this log, and not in another that once stood at the same path.
    pub fn contains(&self, cursor: Cursor) -> Result<bool> {
        Ok(self.position_of(cursor.id)? == Some(cursor.position))
    }

    pub fn position_of(&self, id: EventId) -> Result<Option<u64>> {
        Ok(self.positions.get(id.0.as_slice())?.map(|position| position.value()))
    }

    pub fn at(&self, position: u64) -> Result<Option<Event>> {
        self.range(position..=position)?.next().transpose()
    }

    /// The events after `position`, in order. Position 0 gives them all.
    pub fn after(&self, position: u64) -> Result<impl DoubleEndedIterator<Item = Result<Event>>> {
        self.range(position + 1..=u64::MAX)
    }

    pub fn range(&self, positions: RangeInclusive<u64>) -> Result<impl DoubleEndedIterator<Item = Result<Event>>> {
        Ok(self.envelopes.range(positions)?.map(|entry| {
            let (position, bytes) = entry?;
            self.event(position.value(), bytes.value())
        }))
    }

    /// Up to `limit` events whose id starts with these hex digits.
    pub fn find(&self, digits: &str, limit: usize) -> Result<Vec<Event>> {
        let (Ok(low), Ok(high)) = (hex::decode(format!("{digits:0<64}")), hex::decode(format!("{digits:f<64}"))) else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        for entry in self.positions.range(low.as_slice()..=high.as_slice())?.take(limit) {
            found.extend(self.at(entry?.1.value())?);
        }
        Ok(found)
    }

    /// Damage must stop a replay, not flow into the views, so every body is checked as it is read.
    pub(crate) fn event(&self, position: u64, bytes: &[u8]) -> Result<Event> {
        let envelope: Envelope = rmp_serde::from_slice(bytes)?;
        let body = match self.bodies.get(position)? {
            None => None,
            Some(salted) if blake3::hash(salted.value()) == envelope.body_hash => {
                salted.value().get(SALT_BYTES..).map(<[u8]>::to_vec)
            }
            Some(_) => {
                return Err(Error::Damaged(format!("the body of event {position} does not match its hash")));
            }
        };
        Ok(Event { position, id: EventId::of(bytes), envelope, body })
    }
}

pub(crate) fn head_of(envelopes: &impl ReadableTable<u64, &'static [u8]>) -> Result<Option<Cursor>> {
    Ok(envelopes.last()?.map(|(position, bytes)| Cursor { position: position.value(), id: EventId::of(bytes.value()) }))
}
