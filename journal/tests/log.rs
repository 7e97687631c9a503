use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spor_journal::{Cause, Draft, Error, Fault, Journal, Snapshot, Store};

const PATIENCE: Duration = Duration::from_secs(30);

fn draft(stream: &str, body: &[u8]) -> Draft {
    Draft {
        stream: stream.into(),
        time: 7,
        actor: "a".into(),
        kind: "k".into(),
        version: 1,
        cause: None,
        body: body.into(),
    }
}

fn scratch() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path().join("store"));
    (folder, store)
}

fn append(store: &Store, batch: Vec<Draft>) -> spor_journal::Result<Vec<spor_journal::Event>> {
    let lock = store.lock(PATIENCE)?;
    let journal = Journal::open(&lock)?;
    let head = journal.snapshot()?.head()?;
    journal.append(batch, head)
}

fn read(store: &Store) -> Snapshot {
    Snapshot::open(store, PATIENCE).unwrap().unwrap()
}

fn bodies(store: &Store) -> Vec<Vec<u8>> {
    read(store).after(0).unwrap().map(|event| event.unwrap().body.unwrap()).collect()
}

#[test]
fn reading_a_store_that_was_never_written_creates_nothing() {
    let (_folder, store) = scratch();
    assert!(Snapshot::open(&store, PATIENCE).unwrap().is_none());
    assert!(!store.dir().exists());
}

#[test]
fn a_stale_head_or_a_bad_cause_appends_nothing() {
    let (_folder, store) = scratch();
    append(&store, vec![draft("s", b"one")]).unwrap();
    let late = Draft { cause: Some(Cause::InBatch(1)), ..draft("s", b"three") };
    assert!(matches!(append(&store, vec![draft("s", b"two"), late]), Err(Error::LateCause(1))));
    let lock = store.lock(PATIENCE).unwrap();
    assert!(matches!(Journal::open(&lock).unwrap().append(vec![draft("s", b"two")], None), Err(Error::HeadMoved)));
    assert_eq!(bodies(&store), [b"one"]);
}

#[test]
fn equal_bodies_get_different_hashes_and_causes_become_ids() {
    let (_folder, store) = scratch();
    let effect = Draft { cause: Some(Cause::InBatch(0)), ..draft("s", b"same") };
    let events = append(&store, vec![draft("s", b"same"), effect]).unwrap();
    assert_ne!(events[0].envelope.body_hash, events[1].envelope.body_hash);
    assert_eq!(events[1].envelope.cause, Some(events[0].id));
    assert_eq!(read(&store).find(&events[1].id.to_string()[..9], 2).unwrap(), events[1..]);
    assert_eq!(read(&store).find("not hex", 2).unwrap(), []);
}

#[test]
fn a_second_writer_gives_up_at_its_deadline() {
    let (_folder, store) = scratch();
    let _held = store.lock(PATIENCE).unwrap();
    assert!(matches!(store.lock(Duration::from_millis(5)), Err(Error::Busy { .. })));
}

#[test]
fn an_inbox_entry_whose_file_outlives_the_commit_is_taken_once() {
    let (_folder, store) = scratch();
    store.inbox().post(&[draft("s", b"first")]).unwrap();
    let entry = std::fs::read_dir(store.dir().join("inbox")).unwrap().next().unwrap().unwrap().path();
    let bytes = std::fs::read(&entry).unwrap();
    let lock = store.lock(PATIENCE).unwrap();
    let journal = Journal::open(&lock).unwrap();
    journal.take_inbox().unwrap();

    std::fs::write(&entry, bytes).unwrap();
    std::fs::write(store.dir().join("inbox/0-cut-short.batch"), b"\x91").unwrap();
    store.inbox().post(&[draft("s", b"second")]).unwrap();
    journal.take_inbox().unwrap();
    assert_eq!(bodies(&store), [&b"first"[..], b"second"]);
    assert_eq!(store.inbox().depth(9).unwrap(), 0);
}

#[test]
fn verify_finds_a_changed_body_and_a_changed_envelope() {
    let tampered = |from: &[u8], to: &[u8]| {
        let (_folder, store) = scratch();
        let first = Draft { actor: "the-author".into(), ..draft("s", b"the-body") };
        append(&store, vec![first, draft("s", b"next")]).unwrap();
        let mut bytes = std::fs::read(store.events_path()).unwrap();
        while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
            bytes[at..at + to.len()].copy_from_slice(to);
        }
        std::fs::write(store.events_path(), bytes).unwrap();
        read(&store).verify().unwrap()
    };
    assert!(matches!(tampered(b"the-body", b"our-body")[0], Fault::Unreadable(1, _)));
    assert_eq!(tampered(b"the-author", b"our-author"), [Fault::Altered(1), Fault::BrokenChain(2)]);
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn batches_come_back_in_order_and_verify(
        batches in prop::collection::vec(
            (any::<bool>(), prop::collection::vec(("[abc]", prop::collection::vec(any::<u8>(), 0..40)), 1..5)),
            1..6,
        )
    ) {
        let (_folder, store) = scratch();
        let mut expected = Vec::new();
        for (through_inbox, batch) in batches {
            let drafts: Vec<Draft> = batch.iter().map(|(stream, body)| draft(stream, body)).collect();
            expected.extend(batch.into_iter().map(|(_, body)| body));
            if through_inbox {
                store.inbox().post(&drafts).unwrap();
                Journal::open(&store.lock(PATIENCE).unwrap()).unwrap().take_inbox().unwrap();
            } else {
                append(&store, drafts).unwrap();
            }
        }
        prop_assert_eq!(bodies(&store), expected);
        prop_assert_eq!(read(&store).verify().unwrap(), []);
    }
}
