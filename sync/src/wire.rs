//! The bytes between a replica and its server.
//!
//! A request to [`SYNC`] and its page are MessagePack maps in a zstd frame with a checksum. The other routes, and
//! every error, are JSON.

use std::io::Read;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spor_engine::leases::{Action, Holder};
use spor_engine::ledger::Grouping;

pub const SYNC: &str = "/v1/sync";
pub const LEASE: &str = "/v1/sync/lease";
pub const FORGET: &str = "/v1/sync/forget";
pub const CALLS: &str = "/v1/costs/calls";
pub const COSTS: &str = "/v1/costs/report";
pub const CONTENT_TYPE: &str = "application/vnd.spor.sync.v1";

/// The most that a request may hold, packed or unpacked.
pub const LARGEST_REQUEST: usize = 32 << 20;
/// A page may run over its size by one batch.
pub const LARGEST_PAGE: usize = 256 << 20;
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the message unpacks to more than {} MB", .0 >> 20)]
    TooLarge(usize),
    #[error("the message is cut short or damaged: {0}")]
    Damaged(#[from] std::io::Error),
    #[error("the message is not of this release's form: {0}")]
    Malformed(#[from] rmp_serde::decode::Error),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeaseRequest {
    pub id: String,
    pub holder: Holder,
    pub action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForgetRequest {
    pub id: String,
    pub only_plan: bool,
}

/// Times are milliseconds since the epoch, and `to` is left out of the span.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CostRequest {
    pub from: Option<i64>,
    pub to: Option<i64>,
    pub project: Option<String>,
    pub by: Grouping,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let plain = rmp_serde::to_vec_named(message).expect("a message holds only plain data");
    let packed = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)
        .and_then(|mut compressor| compressor.include_checksum(true).and_then(|()| compressor.compress(&plain)));
    packed.expect("compressing in memory does not fail")
}

/// Stops unpacking at `limit` bytes.
pub fn decode<T: DeserializeOwned>(packed: impl Read, limit: usize) -> Result<T, Error> {
    let mut plain = Vec::new();
    zstd::Decoder::new(packed)?.take(limit as u64 + 1).read_to_end(&mut plain)?;
    if plain.len() > limit {
        return Err(Error::TooLarge(limit));
    }
    let mut reader = rmp_serde::Deserializer::from_read_ref(&plain);
    reader.set_max_depth(16);
    Ok(T::deserialize(&mut reader)?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use spor_engine::team::{Change, MOST_CHANGES, MOST_PROPOSALS, Proposal, Request};
    use spor_journal::EventId;
    use spor_projections::event::Proposer;

    use super::*;

    fn any_request() -> impl Strategy<Value = Request> {
        let id = || any::<[u8; 32]>().prop_map(EventId);
        let change = ("[a-z.]{0,12}", any::<u16>(), any::<Vec<u8>>(), prop::option::of(0..9usize))
            .prop_map(|(kind, version, body, cause)| Change { kind, version, body, cause });
        let proposal = (
            id(),
            prop::option::of("\\PC{0,9}"),
            prop::collection::vec(id(), 0..2),
            prop::collection::vec(change, 0..3),
        )
            .prop_map(|(id, person, after, changes)| {
                let proposer = person.map(|person| Proposer { person, agent: None, session: None });
                Proposal { id, proposer, after, changes }
            });
        (prop::option::of(id()), any::<u64>(), prop::collection::vec(proposal, 0..3))
            .prop_map(|(cursor, page_bytes, proposals)| Request { cursor, page_bytes, proposals })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_message_arrives_whole_or_not_at_all(request in any_request(), at: prop::sample::Index, bit in 0..8) {
            let mut packed = encode(&request);
            let read = |bytes: &[u8]| decode::<Request>(bytes, LARGEST_REQUEST).ok();
            prop_assert_eq!(read(&packed), Some(request.clone()));
            let at = at.index(packed.len());
            prop_assert_eq!(read(&packed[..at]), None);
            packed[at] ^= 1u8 << bit;
            prop_assert!(read(&packed).is_none_or(|read| read == request));
        }
    }

    #[test]
    fn a_list_past_its_limit_is_kept_only_far_enough_to_be_refused() {
        let change = Change { kind: String::new(), version: 1, body: Vec::new(), cause: None };
        let empty = Proposal { id: EventId([0; 32]), proposer: None, after: Vec::new(), changes: Vec::new() };
        let mut proposals = vec![empty; MOST_PROPOSALS + 9];
        proposals[0].changes = vec![change; MOST_CHANGES + 9];
        let packed = encode(&Request { proposals, ..Request::default() });
        let read = decode::<Request>(packed.as_slice(), LARGEST_REQUEST).unwrap().proposals;
        assert_eq!((read.len(), read[0].changes.len()), (MOST_PROPOSALS + 1, MOST_CHANGES + 1));
    }

    #[test]
    fn unpacking_stops_at_the_limit() {
        let packed = encode(&"x".repeat(1 << 20));
        assert!(matches!(decode::<String>(packed.as_slice(), 1 << 10), Err(Error::TooLarge(_))));
    }
}
