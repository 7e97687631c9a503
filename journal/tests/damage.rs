//! Whichever bit of the file flips, a reader gets what was written or an error, and a check says so.

use std::time::Duration;

use spor_journal::database::{check_pages, guarded};
use spor_journal::{Draft, Error, Event, Journal, Result, Snapshot, Store};

fn draft(number: u8) -> Draft {
    let (stream, body) = (format!("stream-{}", number % 2), vec![number; 20]);
    Draft { stream, time: 7, actor: "me".into(), kind: "said".into(), version: 1, cause: None, body }
}

/// A log of enough events to need a branch page, with one body erased.
fn sample() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path());
    let lock = store.lock(Duration::ZERO).unwrap();
    let journal = Journal::open(&lock).unwrap();
    journal.append((1..40).map(draft).collect(), None).unwrap();
    journal.erase(&lock, &[5].into(), |_| Ok::<_, Error>(())).unwrap();
    (folder, store)
}

fn events(store: &Store) -> Result<Vec<Event>> {
    guarded(|| {
        let log = Snapshot::open(store, Duration::ZERO)?.unwrap();
        log.after(0)?.collect()
    })
}

#[test]
fn no_flipped_bit_is_read_as_an_event() {
    let (_folder, store) = sample();
    let (written, file) = (events(&store).unwrap(), std::fs::read(store.events_path()).unwrap());
    // Most of the file is zeros that nothing reads.
    let used =
        (0..file.len()).filter(|at| file[at.saturating_sub(3)..=*at].iter().any(|byte| ![0, 255].contains(byte)));
    let stride = if std::env::var_os("SPOR_TEST_EVERY_FAULT").is_some() { 3 } else { 97 };
    let (mut mended, mut lost) = (0, 0);
    for at in used.step_by(stride) {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        std::fs::write(store.events_path(), damaged).unwrap();
        let read = events(&store);
        assert!(read.as_ref().map_or(true, |read| *read == written), "byte {at} went unnoticed");

        let lock = store.lock(Duration::ZERO).unwrap();
        match check_pages(&store.events_path(), Some(&lock)) {
            Ok(()) => assert_eq!(events(&store).ok().as_ref(), Some(&written), "byte {at} passed the check"),
            Err(Error::Damaged(_)) if spor_journal::mend(&lock).is_ok() => {
                assert_eq!(events(&store).unwrap(), written, "byte {at} was mended wrongly");
                check_pages(&store.events_path(), Some(&lock)).unwrap();
                mended += 1;
            }
            Err(Error::Damaged(_)) => lost += 1,
            Err(error) => panic!("byte {at} is not reported as damage: {error:?}"),
        }
    }
    assert!(mended > 0 && lost > 0, "{mended} mended and {lost} lost");
}

#[test]
fn an_altered_inbox_entry_is_set_aside_and_holds_up_no_other() {
    let (_folder, store) = sample();
    store.inbox().post(&[draft(77)]).unwrap();
    let inbox = store.dir().join("inbox");
    let entry = std::fs::read_dir(&inbox).unwrap().next().unwrap().unwrap().path();
    let altered: Vec<u8> =
        std::fs::read(&entry).unwrap().iter().map(|byte| if *byte == 77 { 78 } else { *byte }).collect();
    std::fs::write(entry, altered).unwrap();
    std::fs::create_dir(inbox.join("0-folder.batch")).unwrap();
    store.inbox().post(&[draft(79)]).unwrap();

    let taken = Journal::open(&store.lock(Duration::ZERO).unwrap()).unwrap().take_inbox().unwrap();
    assert_eq!(taken.into_iter().map(|event| event.body).collect::<Vec<_>>(), [Some(draft(79).body)]);
    assert_eq!((store.inbox().depth(9).unwrap(), store.inbox().damaged().unwrap().len()), (0, 2));
}
