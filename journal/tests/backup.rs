//! A backup gives back the same events, and no damaged one is ever taken for whole.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spor_journal::backup::Backup;
use spor_journal::{Draft, Event, Journal, Result, Store};

fn with_journal<T>(work: impl FnOnce(&Journal) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let lock = Store::at(folder.path()).lock(Duration::ZERO).unwrap();
    work(&Journal::open(&lock).unwrap())
}

fn exported(journal: &Journal) -> Vec<u8> {
    let mut bytes = Vec::new();
    journal.snapshot().unwrap().export(&mut bytes).unwrap();
    bytes
}

fn events_in(bytes: &[u8]) -> Result<Vec<Event>> {
    Backup::open(bytes)?.map(|stored| Ok(stored?.event)).collect()
}

fn any_draft() -> impl Strategy<Value = Draft> {
    ("[abc]", any::<u16>(), prop::collection::vec(any::<u8>(), 0..20)).prop_map(|(stream, version, body)| Draft {
        stream,
        time: 0,
        actor: "me".into(),
        kind: "unheard.of".into(),
        version,
        cause: None,
        body,
    })
}

#[test]
fn the_stream_of_an_empty_log_is_pinned() {
    let start = b"spor-journal 1\n\0\0\0\0";
    assert_eq!(with_journal(exported), [&start[..], blake3::hash(start).as_bytes()].concat());
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn importing_gives_the_same_log_however_often(drafts in prop::collection::vec(any_draft(), 0..12)) {
        let (events, bytes) = with_journal(|journal| (journal.append(drafts, None).unwrap(), exported(journal)));
        prop_assert_eq!(events_in(&bytes).unwrap(), events);
        with_journal(|copy| {
            for _ in 0..2 {
                copy.import(Backup::open(&bytes[..]).unwrap(), Vec::new()).unwrap();
                assert_eq!(exported(copy), bytes);
                assert_eq!(copy.snapshot().unwrap().verify().unwrap(), []);
            }
        });
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_noticed(drafts in prop::collection::vec(any_draft(), 1..3), flip in 1..=255u8) {
        let bytes = with_journal(|journal| journal.append(drafts, None).map(|_| exported(journal)).unwrap());
        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= flip;
            prop_assert!(events_in(&changed).is_err() && events_in(&bytes[..at]).is_err(), "at {at}");
        }
        with_journal(|copy| {
            assert!(copy.import(Backup::open(&bytes[..bytes.len() - 1]).unwrap(), Vec::new()).is_err());
            assert_eq!(copy.snapshot().unwrap().head().unwrap(), None);
        });
    }
}
