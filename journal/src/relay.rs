//! Moving events from one log to another as the bytes that they were stored as, so that they keep their ids.

use redb::{ReadableTable, WriteTransaction};
use serde::{Deserialize, Serialize};

use crate::event::SALT_BYTES;
use crate::log::{BODIES, ENVELOPES, POSITIONS, STREAMS};
use crate::snapshot::head_of;
use crate::{Draft, Envelope, Error, Event, EventId, Journal, Result, Snapshot};

/// An event as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sealed {
    #[serde(with = "serde_bytes")]
    pub envelope: Vec<u8>,
    /// Empty once erased.
    #[serde(with = "serde_bytes")]
    pub salted_body: Vec<u8>,
}

/// A sealed event whose body has been checked against its hash.
pub struct Stored {
    pub event: Event,
    sealed: Sealed,
}

impl Sealed {
    pub fn id(&self) -> EventId {
        EventId::of(&self.envelope)
    }

    pub fn read_envelope(&self) -> Result<Envelope> {
        Ok(rmp_serde::from_slice(&self.envelope)?)
    }

    /// `position` is where the event stands in the log that it comes from.
    pub fn open(self, position: u64) -> Result<Stored> {
        let envelope = self.read_envelope()?;
        if !self.salted_body.is_empty() && blake3::hash(&self.salted_body) != envelope.body_hash {
            return Err(Error::Damaged(format!("the body of event {position} does not match its hash")));
        }
        let body = self.salted_body.get(SALT_BYTES..).map(<[u8]>::to_vec);
        Ok(Stored { event: Event { position, id: self.id(), envelope, body }, sealed: self })
    }

    pub(crate) fn at(
        envelopes: &impl ReadableTable<u64, &'static [u8]>,
        bodies: &impl ReadableTable<u64, &'static [u8]>,
        position: u64,
    ) -> Result<Self> {
        let envelope =
            envelopes.get(position)?.ok_or_else(|| Error::Damaged(format!("event {position} is missing")))?;
        let salted_body = bodies.get(position)?.map(|body| body.value().to_vec()).unwrap_or_default();
        Ok(Self { envelope: envelope.value().to_vec(), salted_body })
    }
}

impl Snapshot {
    pub fn sealed(&self, position: u64) -> Result<Sealed> {
        let sealed = Sealed::at(&self.envelopes, &self.bodies, position)?;
        // Whoever receives it checks the body against its hash, but cannot tell these two kinds of damage.
        let is_hidden = sealed.salted_body.is_empty() && !self.is_erased(position)?;
        if is_hidden || self.position_of(sealed.id())? != Some(position) {
            return Err(Error::Damaged(format!("event {position} is altered")));
        }
        Ok(sealed)
    }

    /// The sequence number and the id of a stream's last event.
    pub fn tip(&self, stream: &str) -> Result<Option<(u64, EventId)>> {
        let tip = self.transaction.open_table(STREAMS)?.get(stream)?.map(|tip| tip.value());
        Ok(tip.map(|(sequence, id)| (sequence, EventId(id))))
    }

    /// How many events a stream has.
    pub fn stream_length(&self, stream: &str) -> Result<u64> {
        Ok(self.tip(stream)?.map_or(0, |(sequence, _)| sequence))
    }
}

impl Journal {
    /// Appends the events that the log lacks, under their own ids, and then `afterwards`: all of it or none.
    /// Each must continue its stream.
    pub fn import(&self, events: impl Iterator<Item = Result<Stored>>, afterwards: Vec<Draft>) -> Result<()> {
        let transaction = self.database.begin_write()?;
        insert(&transaction, events)?;
        self.write(&transaction, [afterwards])?;
        Ok(transaction.commit()?)
    }
}

fn insert(transaction: &WriteTransaction, events: impl Iterator<Item = Result<Stored>>) -> Result<()> {
    let mut envelopes = transaction.open_table(ENVELOPES)?;
    let mut bodies = transaction.open_table(BODIES)?;
    let mut positions = transaction.open_table(POSITIONS)?;
    let mut streams = transaction.open_table(STREAMS)?;
    let mut position = head_of(&envelopes)?.map_or(0, |head| head.position);
    let mut last_envelope = envelopes.upper_bound_mut(std::ops::Bound::<u64>::Unbounded)?;
    let mut last_body = bodies.upper_bound_mut(std::ops::Bound::<u64>::Unbounded)?;
    for stored in events {
        let Stored { event: Event { id, envelope, .. }, sealed } = stored?;
        if positions.get(id.0.as_slice())?.is_some() {
            continue;
        }
        let tip = streams.insert(envelope.stream.as_str(), (envelope.sequence, id.0))?.map(|tip| tip.value());
        if !envelope.follows(tip.map(|(sequence, id)| (sequence, EventId(id)))) {
            return Err(Error::HeadMoved);
        }
        position += 1;
        last_envelope.insert_before(position, sealed.envelope.as_slice())?;
        positions.insert(id.0.as_slice(), position)?;
        if !sealed.salted_body.is_empty() {
            last_body.insert_before(position, sealed.salted_body.as_slice())?;
        }
    }
    last_envelope.close()?;
    Ok(last_body.close()?)
}
