//! Checking every hash and every chain.

use std::collections::BTreeMap;

use redb::ReadableTable;

use crate::log::STREAMS;
use crate::{Envelope, Error, EventId, Result, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("event {0} is missing")]
    Missing(u64),
    #[error("event {0} cannot be read: {1}")]
    Unreadable(u64, String),
    #[error("event {0} is not the event that was stored under its id")]
    Altered(u64),
    #[error("event {0} does not follow the previous event of its stream")]
    BrokenChain(u64),
    #[error("stream '{0}' does not end with the last event written to it")]
    Truncated(String),
}

impl Snapshot {
    /// Checks what the next append builds on. Damage there would otherwise be hashed into the chain for good.
    pub fn check_ends(&self) -> Result<()> {
        self.head()?;
        for entry in self.transaction.open_table(STREAMS)?.range(..)? {
            let (stream, tip) = entry?;
            let (stream, (sequence, id)) = (stream.value(), tip.value());
            let last = self.position_of(EventId(id))?.map(|position| self.envelopes.get(position)).transpose()?;
            let last = last.flatten().map(|bytes| rmp_serde::from_slice::<Envelope>(bytes.value())).transpose()?;
            if last.is_none_or(|last| (last.stream.as_str(), last.sequence) != (stream, sequence)) {
                return Err(Error::Damaged(Fault::Truncated(stream.to_owned()).to_string()));
            }
        }
        Ok(())
    }

    /// Everything that is wrong with the log. An erased body is not a fault.
    pub fn verify(&self) -> Result<Vec<Fault>> {
        let mut faults = Vec::new();
        let mut tips: BTreeMap<String, (u64, EventId)> = BTreeMap::new();
        let mut expected = 1;
        for entry in self.envelopes.range(..)? {
            let (position, bytes) = entry?;
            let position = position.value();
            if position != expected {
                faults.push(Fault::Missing(expected));
            }
            expected = position + 1;
            let event = match self.event(position, bytes.value()) {
                Ok(event) => event,
                Err(error) => {
                    faults.push(Fault::Unreadable(position, error.to_string()));
                    continue;
                }
            };
            if !self.contains(event.cursor())? {
                faults.push(Fault::Altered(position));
            }
            let envelope = event.envelope;
            let before = tips.insert(envelope.stream.clone(), (envelope.sequence, event.id));
            if !envelope.follows(before) {
                faults.push(Fault::BrokenChain(position));
            }
        }
        for entry in self.transaction.open_table(STREAMS)?.range(..)? {
            let (stream, tip) = entry?;
            let (sequence, id) = tip.value();
            if tips.get(stream.value()) != Some(&(sequence, EventId(id))) {
                faults.push(Fault::Truncated(stream.value().to_owned()));
            }
        }
        Ok(faults)
    }
}
