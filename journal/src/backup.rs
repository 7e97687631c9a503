//! The log as one checksummed stream, which carries the stored bytes as they are.
//!
//! ```text
//! "spor-journal 1\n"
//! for each event:  length, envelope, length, salted body (length 0 if erased)
//! length 0, then the blake3 hash of all that came before
//! ```
//! A length is a big-endian `u32`.

use std::collections::HashMap;
use std::io::{self, Read, Write};

use redb::ReadableTable;

use crate::event::SALT_BYTES;
use crate::log::{BODIES, ENVELOPES, POSITIONS, STREAMS};
use crate::snapshot::head_of;
use crate::{Draft, Envelope, Error, Event, EventId, Journal, Result, Snapshot};

/// What a backup of any format starts with.
pub const MAGIC: &[u8] = b"spor-journal ";
const VERSION: &[u8] = b"1\n";

impl Snapshot {
    /// Writes every event, and gives their number. A damaged event stops it.
    pub fn export(&self, mut out: impl Write) -> Result<u64> {
        let mut hasher = blake3::Hasher::new();
        let mut put = |bytes: &[u8]| {
            hasher.update(bytes);
            out.write_all(bytes)
        };
        put(&[MAGIC, VERSION].concat())?;
        let mut count = 0;
        for entry in self.envelopes.range(..)? {
            let (position, envelope) = entry?;
            if !self.contains(self.event(position.value(), envelope.value())?.cursor())? {
                return Err(Error::Damaged(format!("event {} does not match its id", position.value())));
            }
            let body = self.bodies.get(position.value())?;
            for part in [envelope.value(), body.as_ref().map_or(&[][..], |body| body.value())] {
                put(&u32::try_from(part.len()).map_err(io::Error::other)?.to_be_bytes())?;
                put(part)?;
            }
            count += 1;
        }
        put(&0u32.to_be_bytes())?;
        out.write_all(hasher.finalize().as_bytes())?;
        out.flush()?;
        Ok(count)
    }

    /// How many events a stream has.
    pub fn stream_length(&self, stream: &str) -> Result<u64> {
        Ok(self.transaction.open_table(STREAMS)?.get(stream)?.map_or(0, |tip| tip.value().0))
    }
}

/// An event of a backup, with the bytes that it was stored as.
pub struct Stored {
    pub event: Event,
    envelope: Vec<u8>,
    salted_body: Vec<u8>,
}

/// Reads a backup, checking each hash and chain on the way. Only its end shows that it is whole.
pub struct Backup<R> {
    input: R,
    hasher: blake3::Hasher,
    tips: HashMap<String, (u64, EventId)>,
    position: u64,
    ended: bool,
}

impl<R: Read> Backup<R> {
    pub fn open(input: R) -> Result<Self> {
        let mut backup = Self { input, hasher: blake3::Hasher::new(), tips: HashMap::new(), position: 0, ended: false };
        if backup.up_to(MAGIC.len())? != MAGIC {
            return Err(bad("is not a journal backup"));
        }
        if backup.exactly(VERSION.len())? != VERSION {
            return Err(bad("has a format that needs a newer release"));
        }
        Ok(backup)
    }

    /// Grows with what is really there, so that a damaged length cannot ask for gigabytes.
    fn up_to(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(1 << 16));
        self.input.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        self.hasher.update(&bytes);
        Ok(bytes)
    }

    fn exactly(&mut self, length: usize) -> Result<Vec<u8>> {
        Some(self.up_to(length)?).filter(|bytes| bytes.len() == length).ok_or_else(|| bad("is cut short or damaged"))
    }

    fn part(&mut self) -> Result<Vec<u8>> {
        let length = self.exactly(4)?.iter().fold(0, |length, byte| length << 8 | usize::from(*byte));
        self.exactly(length)
    }

    fn read_event(&mut self) -> Result<Option<Stored>> {
        let bytes = self.part()?;
        if bytes.is_empty() {
            let checksum = self.hasher.finalize();
            let whole = self.exactly(blake3::OUT_LEN)? == checksum.as_bytes() && self.up_to(1)?.is_empty();
            return if whole { Ok(None) } else { Err(bad("does not match its checksum")) };
        }
        self.position += 1;
        let (position, id, salted_body) = (self.position, EventId::of(&bytes), self.part()?);
        let damaged = || bad(&format!("is damaged at event {position}"));
        let envelope: Envelope = rmp_serde::from_slice(&bytes).map_err(|_| damaged())?;
        let tip = self.tips.insert(envelope.stream.clone(), (envelope.sequence, id));
        if !envelope.follows(tip) || !(salted_body.is_empty() || blake3::hash(&salted_body) == envelope.body_hash) {
            return Err(damaged());
        }
        let body = salted_body.get(SALT_BYTES..).map(<[u8]>::to_vec);
        Ok(Some(Stored { event: Event { position, id, envelope, body }, envelope: bytes, salted_body }))
    }
}

impl<R: Read> Iterator for Backup<R> {
    type Item = Result<Stored>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.ended { None } else { self.read_event().transpose() };
        self.ended = !matches!(next, Some(Ok(_)));
        next
    }
}

fn bad(fault: &str) -> Error {
    Error::BadBackup(fault.to_owned())
}

impl Journal {
    /// Appends the events that the log lacks, under their own ids, and then `afterwards`: all of it or none.
    /// Each must continue its stream.
    pub fn import(&self, events: impl Iterator<Item = Result<Stored>>, afterwards: Vec<Draft>) -> Result<()> {
        let transaction = self.database.begin_write()?;
        {
            let mut envelopes = transaction.open_table(ENVELOPES)?;
            let mut bodies = transaction.open_table(BODIES)?;
            let mut positions = transaction.open_table(POSITIONS)?;
            let mut streams = transaction.open_table(STREAMS)?;
            let mut position = head_of(&envelopes)?.map_or(0, |head| head.position);
            for stored in events {
                let Stored { event: Event { id, envelope, .. }, envelope: bytes, salted_body } = stored?;
                if positions.get(id.0.as_slice())?.is_some() {
                    continue;
                }
                let tip = streams.insert(envelope.stream.as_str(), (envelope.sequence, id.0))?.map(|tip| tip.value());
                if !envelope.follows(tip.map(|(sequence, id)| (sequence, EventId(id)))) {
                    return Err(Error::HeadMoved);
                }
                position += 1;
                envelopes.insert(position, bytes.as_slice())?;
                positions.insert(id.0.as_slice(), position)?;
                if !salted_body.is_empty() {
                    bodies.insert(position, salted_body.as_slice())?;
                }
            }
        }
        self.write(&transaction, [afterwards])?;
        Ok(transaction.commit()?)
    }
}
