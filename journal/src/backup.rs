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

use crate::event::LARGEST_PART;
use crate::{Error, Event, EventId, Result, Sealed, Snapshot, Stored};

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
        if length > LARGEST_PART {
            Err(bad("is damaged: it gives a length that no event has"))
        } else {
            self.exactly(length)
        }
    }

    fn read_event(&mut self) -> Result<Option<Stored>> {
        let bytes = self.part()?;
        if bytes.is_empty() {
            let checksum = self.hasher.finalize();
            let whole = self.exactly(blake3::OUT_LEN)? == checksum.as_bytes() && self.up_to(1)?.is_empty();
            return if whole { Ok(None) } else { Err(bad("does not match its checksum")) };
        }
        self.position += 1;
        let (position, sealed) = (self.position, Sealed { envelope: bytes, salted_body: self.part()? });
        let damaged = || bad(&format!("is damaged at event {position}"));
        let stored = sealed.open(position).map_err(|_| damaged())?;
        let Event { id, envelope, .. } = &stored.event;
        let tip = self.tips.insert(envelope.stream.clone(), (envelope.sequence, *id));
        if envelope.follows(tip) { Ok(Some(stored)) } else { Err(damaged()) }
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
