//! What an event is made of, and how it is named.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Random bytes that lead every stored body, so that an erased body cannot be guessed from its hash.
pub(crate) const SALT_BYTES: usize = 16;

/// The most that an envelope or a body may hold, so that a reader of a backup need believe no greater length.
pub(crate) const LARGEST_PART: usize = 128 << 20;

/// The blake3 hash of an envelope's stored bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub struct EventId(#[serde(with = "serde_bytes")] pub [u8; 32]);

impl EventId {
    pub(crate) fn of(envelope: &[u8]) -> Self {
        Self(blake3::hash(envelope).into())
    }

    /// The first twelve hex digits: enough to name an event among billions.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

/// Bytes in storage, hex digits for people.
impl Serialize for EventId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_bytes(&self.0) }
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.short())
    }
}

/// A place in the log. The id shows whether it is still the same log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub position: u64,
    pub id: EventId,
}

/// The hashed part of an event. It is stored as a MessagePack array, so the order of fields is fixed for good.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    #[serde(with = "serde_bytes")]
    pub replica: [u8; 16],
    pub stream: String,
    /// Counts from 1 within the stream.
    pub sequence: u64,
    pub previous: Option<EventId>,
    /// How many events of the same atomic batch come before this one.
    pub index_in_batch: u64,
    /// Milliseconds since the Unix epoch. It never orders events: position does.
    pub time: i64,
    pub actor: String,
    pub kind: String,
    pub version: u16,
    pub cause: Option<EventId>,
    #[serde(with = "serde_bytes")]
    pub body_hash: [u8; 32],
}

impl Envelope {
    /// Whether this comes next in a stream that ends with `tip`: a sequence number and an id.
    pub(crate) fn follows(&self, tip: Option<(u64, EventId)>) -> bool {
        (self.sequence, self.previous) == tip.map_or((1, None), |(sequence, id)| (sequence + 1, Some(id)))
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("an envelope holds only plain data")
    }
}

/// What led to an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Event(EventId),
    /// An earlier draft of the same batch, which has no id yet.
    InBatch(usize),
}

/// An event that has no place in the log yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub stream: String,
    pub time: i64,
    pub actor: String,
    pub kind: String,
    pub version: u16,
    pub cause: Option<Cause>,
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
}

impl Draft {
    /// A stand-in for the event that this would become, to try a fold on. It belongs to no chain.
    pub fn supposed_at(self, position: u64) -> Event {
        let Self { stream, time, actor, kind, version, body, .. } = self;
        let envelope = Envelope {
            replica: [0; 16],
            stream,
            sequence: position,
            previous: None,
            index_in_batch: 0,
            time,
            actor,
            kind,
            version,
            cause: None,
            body_hash: [0; 32],
        };
        Event { position, id: EventId::of(&envelope.encode()), envelope, body: Some(body) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Counts from 1 across all streams.
    pub position: u64,
    pub id: EventId,
    pub envelope: Envelope,
    /// `None` once erased.
    pub body: Option<Vec<u8>>,
}

impl Event {
    pub fn cursor(&self) -> Cursor {
        Cursor { position: self.position, id: self.id }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn envelope_bytes_and_id_are_pinned() {
        let envelope = Envelope {
            replica: [0x11; 16],
            stream: "graph".into(),
            sequence: 2,
            previous: Some(EventId([0x22; 32])),
            index_in_batch: 1,
            time: 1_800_000_000_000,
            actor: "A <a@b>".into(),
            kind: "k".into(),
            version: 1,
            cause: None,
            body_hash: [0x33; 32],
        };
        let expected = format!(
            "9bc410{}a5677261706802c420{}01cf000001a3185c5000a741203c6140623ea16b01c0c420{}",
            "11".repeat(16),
            "22".repeat(32),
            "33".repeat(32)
        );
        assert_eq!(hex::encode(envelope.encode()), expected);
        assert_eq!(
            EventId::of(&envelope.encode()).to_string(),
            "4eb2d8b3aa93ac80c0c85b366221a9f04be6bc1b26ac96de6a8082f0e3299b3c"
        );
    }
}
