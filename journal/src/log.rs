//! Appending to the log.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Bound;

use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction};

use crate::event::{LARGEST_PART, SALT_BYTES};
use crate::snapshot::head_of;
use crate::{
    Cause, Cursor, Draft, Envelope, Error, Event, EventId, Inbox, Result, Sealed, Snapshot, WriteLock, database,
};

pub(crate) const FORMAT: u64 = 1;

/// The format version and this replica's random name.
pub(crate) const HEADER: TableDefinition<(), (u64, [u8; 16])> = TableDefinition::new("header");
pub(crate) const ENVELOPES: TableDefinition<u64, &[u8]> = TableDefinition::new("envelopes");
pub(crate) const BODIES: TableDefinition<u64, &[u8]> = TableDefinition::new("bodies");
pub(crate) const POSITIONS: TableDefinition<&[u8], u64> = TableDefinition::new("positions");
/// The sequence number and id of each stream's last event.
pub(crate) const STREAMS: TableDefinition<&str, (u64, [u8; 32])> = TableDefinition::new("streams");
/// Inbox entries that are in the log but whose files may still be there.
const TAKEN: TableDefinition<&str, ()> = TableDefinition::new("taken");

/// The log, open for writing. It must not outlive the lock that it was opened with.
pub struct Journal {
    pub(crate) database: Database,
    replica: [u8; 16],
    inbox: Inbox,
}

/// Batches that have their places and ids, and are lost unless committed.
pub struct Appending<'j> {
    journal: &'j Journal,
    transaction: WriteTransaction,
}

impl Appending<'_> {
    pub fn append(&self, batch: Vec<Draft>) -> Result<Vec<Event>> {
        self.journal.write(&self.transaction, [batch])
    }

    pub fn sealed(&self, position: u64) -> Result<Sealed> {
        Sealed::at(&self.transaction.open_table(ENVELOPES)?, &self.transaction.open_table(BODIES)?, position)
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.transaction.commit()?)
    }
}

impl Journal {
    pub fn open(lock: &WriteLock) -> Result<Self> {
        Self::over(database::open_for_writing(lock, &lock.store().events_path(), create_tables)?, lock)
    }

    pub(crate) fn over(database: Database, lock: &WriteLock) -> Result<Self> {
        let replica = Snapshot::of(database.begin_read()?, None)?.replica();
        Ok(Self { database, replica, inbox: lock.store().inbox() })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::of(self.database.begin_read()?, None)
    }

    /// Appends all of `batch`, durably, or none of it. Fails if the log no longer ends at `expected_head`.
    pub fn append(&self, batch: Vec<Draft>, expected_head: Option<Cursor>) -> Result<Vec<Event>> {
        let appending = self.begin(expected_head)?;
        let events = appending.append(batch)?;
        appending.commit().map(|()| events)
    }

    /// Starts on batches that are to share one commit. Fails if the log no longer ends at `expected_head`.
    pub fn begin(&self, expected_head: Option<Cursor>) -> Result<Appending<'_>> {
        let transaction = self.database.begin_write()?;
        if head_of(&transaction.open_table(ENVELOPES)?)? != expected_head {
            return Err(Error::HeadMoved);
        }
        Ok(Appending { journal: self, transaction })
    }

    /// Moves what waits in the inbox to the log: each entry once, even if we die before deleting its file.
    pub fn take_inbox(&self) -> Result<Vec<Event>> {
        let names = self.inbox.names()?;
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let transaction = self.database.begin_write()?;
        let mut batches = Vec::new();
        {
            let mut taken = transaction.open_table(TAKEN)?;
            taken.retain(|name, ()| names.binary_search_by(|known| known.as_str().cmp(name)).is_ok())?;
            for name in &names {
                if taken.insert(name.as_str(), ())?.is_none() {
                    batches.extend(self.inbox.read(name)?);
                }
            }
        }
        let events = self.write(&transaction, batches)?;
        transaction.commit()?;
        self.inbox.remove(&names)?;
        Ok(events)
    }

    pub(crate) fn write(
        &self,
        transaction: &WriteTransaction,
        batches: impl IntoIterator<Item = Vec<Draft>>,
    ) -> Result<Vec<Event>> {
        let mut envelopes = transaction.open_table(ENVELOPES)?;
        let mut bodies = transaction.open_table(BODIES)?;
        let mut positions = transaction.open_table(POSITIONS)?;
        let mut streams = transaction.open_table(STREAMS)?;
        let mut position = head_of(&envelopes)?.map_or(0, |head| head.position);
        let mut last_envelope = envelopes.upper_bound_mut(Bound::<u64>::Unbounded)?;
        let mut last_body = bodies.upper_bound_mut(Bound::<u64>::Unbounded)?;
        let mut tips: HashMap<String, Option<(u64, [u8; 32])>> = HashMap::new();
        let mut events: Vec<Event> = Vec::new();

        for batch in batches {
            let first = events.len();
            for (index, draft) in batch.into_iter().enumerate() {
                let tip = match tips.entry(draft.stream.clone()) {
                    Entry::Occupied(tip) => tip.into_mut(),
                    Entry::Vacant(tip) => tip.insert(streams.get(draft.stream.as_str())?.map(|tip| tip.value())),
                };
                let salted = [&random::<SALT_BYTES>()?[..], &draft.body].concat();
                let envelope = Envelope {
                    replica: self.replica,
                    stream: draft.stream,
                    sequence: tip.map_or(1, |(sequence, _)| sequence + 1),
                    previous: tip.map(|(_, id)| EventId(id)),
                    index_in_batch: index as u64,
                    time: draft.time,
                    actor: draft.actor,
                    kind: draft.kind,
                    version: draft.version,
                    cause: match draft.cause {
                        None => None,
                        Some(Cause::Event(id)) => Some(id),
                        Some(Cause::InBatch(cause)) => {
                            Some(events[first..].get(cause).ok_or(Error::LateCause(index))?.id)
                        }
                    },
                    body_hash: blake3::hash(&salted).into(),
                };
                let bytes = envelope.encode();
                if bytes.len().max(salted.len()) > LARGEST_PART {
                    return Err(Error::TooLarge);
                }
                let id = EventId::of(&bytes);
                position += 1;
                last_envelope.insert_before(position, bytes.as_slice())?;
                last_body.insert_before(position, salted.as_slice())?;
                positions.insert(id.0.as_slice(), position)?;
                *tip = Some((envelope.sequence, id.0));
                events.push(Event { position, id, envelope, body: Some(draft.body) });
            }
        }
        last_envelope.close()?;
        last_body.close()?;
        for (stream, tip) in tips {
            if let Some(tip) = tip {
                streams.insert(stream.as_str(), tip)?;
            }
        }
        Ok(events)
    }
}

fn create_tables(transaction: &WriteTransaction) -> Result<()> {
    transaction.open_table(HEADER)?.insert((), (FORMAT, random()?))?;
    transaction.open_table(ENVELOPES)?;
    transaction.open_table(BODIES)?;
    transaction.open_table(POSITIONS)?;
    transaction.open_table(STREAMS)?;
    Ok(())
}

pub(crate) fn random<const N: usize>() -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes)
}
