//! Reading the log as it stood at one moment.

use std::ops::RangeInclusive;
use std::time::Duration;

use redb::{ReadOnlyDatabase, ReadOnlyTable, ReadTransaction, ReadableDatabase, ReadableTable, ReadableTableMetadata};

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
        let head = head_of(&self.envelopes)?;
        let is_whole = head.map_or(0, |head| head.position) == self.envelopes.len()?;
        if !is_whole || !head.map_or(Ok(true), |head| self.contains(head))? {
            return Err(Error::Damaged("the last event is not the one that was written".into()));
        }
        Ok(head)
    }

    /// Whether `cursor` is a place in this log, and not in another that once stood at the same path.
    pub fn contains(&self, cursor: Cursor) -> Result<bool> {
        Ok(self.position_of(cursor.id)? == Some(cursor.position))
    }

    pub fn position_of(&self, id: EventId) -> Result<Option<u64>> {
        Ok(self.positions.get(id.0.as_slice())?.map(|position| position.value()))
    }

    pub fn at(&self, position: u64) -> Result<Option<Event>> {
        (1..=self.envelopes.len()?).contains(&position).then(|| self.checked_event(position)).transpose()
    }

    /// The events after `position`, in order. Position 0 gives them all.
    pub fn after(&self, position: u64) -> Result<impl DoubleEndedIterator<Item = Result<Event>>> {
        self.range(position + 1..=u64::MAX)
    }

    pub fn range(&self, positions: RangeInclusive<u64>) -> Result<impl DoubleEndedIterator<Item = Result<Event>>> {
        let last = self.head()?.map_or(0, |head| head.position).min(*positions.end());
        Ok((*positions.start().max(&1)..=last).map(|position| self.checked_event(position)))
    }

    /// Positions have no gaps, and the index of ids is a second record of what each envelope must hash to.
    fn checked_event(&self, position: u64) -> Result<Event> {
        let event = self.envelopes.get(position)?.map(|bytes| self.event(position, bytes.value())).transpose()?;
        match event {
            Some(event) if self.contains(event.cursor())? => Ok(event),
            _ => Err(Error::Damaged(format!("event {position} is missing or altered"))),
        }
    }

    /// Up to `limit` events whose id starts with these hex digits.
    pub fn find(&self, digits: &str, limit: usize) -> Result<Vec<Event>> {
        let (Ok(low), Ok(high)) = (hex::decode(format!("{digits:0<64}")), hex::decode(format!("{digits:f<64}"))) else {
            return Ok(Vec::new());
        };
        let named = |id: &[u8], position| self.at(position).map(|event| event.filter(|event| event.id.0 == id));
        database::surely_contains(&self.positions, &low.as_slice(), |id, at| Ok(named(id, at)?.is_some()))?;
        let mut found = Vec::new();
        for entry in self.positions.range(low.as_slice()..=high.as_slice())?.take(limit) {
            let (id, position) = entry?;
            let event = named(id.value(), position.value())?;
            found.push(event.ok_or_else(|| Error::Damaged("an id names another event".into()))?);
        }
        Ok(found)
    }

    /// Damage must stop a replay, not flow into the views, so every body is checked as it is read.
    pub(crate) fn event(&self, position: u64, bytes: &[u8]) -> Result<Event> {
        let envelope: Envelope = rmp_serde::from_slice(bytes)?;
        let body = match self.bodies.get(position)? {
            None if self.is_erased(position)? => None,
            Some(salted) if blake3::hash(salted.value()) == envelope.body_hash => {
                salted.value().get(SALT_BYTES..).map(<[u8]>::to_vec)
            }
            _ => {
                return Err(Error::Damaged(format!("the body of event {position} does not match its hash")));
            }
        };
        Ok(Event { position, id: EventId::of(bytes), envelope, body })
    }

    /// A body that cannot be found was erased, unless damage hides it.
    pub(crate) fn is_erased(&self, position: u64) -> Result<bool> {
        let matches_its_hash = |position: u64, salted: &[u8]| {
            let Some(bytes) = self.envelopes.get(position)? else { return Ok(false) };
            Ok(blake3::hash(salted) == rmp_serde::from_slice::<Envelope>(bytes.value())?.body_hash)
        };
        Ok(!database::surely_contains(&self.bodies, &position, matches_its_hash)?)
    }
}

pub(crate) fn head_of(envelopes: &impl ReadableTable<u64, &'static [u8]>) -> Result<Option<Cursor>> {
    Ok(envelopes.last()?.map(|(position, bytes)| Cursor { position: position.value(), id: EventId::of(bytes.value()) }))
}
