//! The disk fails at each of a writer's steps in turn, and the power goes. What survives is held against a plain list.

use std::io::ErrorKind;
use std::ops::Bound;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use redb::{BackendError, StorageBackend};

use crate::database::{builder, check_pages, guarded};
use crate::overlay::granted_locks;
use crate::{Draft, Error, Journal, Result, Snapshot, Store};

const SECTOR: usize = 512;

#[derive(Debug, Default)]
struct Disk {
    /// What a read sees.
    cached: Vec<u8>,
    synced: Vec<u8>,
    /// Since the last sync: the offset and bytes of each write.
    unsynced: Vec<(usize, Vec<u8>)>,
    steps_left: usize,
    /// Whether a sync reports success and does nothing.
    lies: bool,
}

/// How the writes since the last sync fare.
#[derive(Clone, Copy, Debug)]
enum Cut {
    AllKept,
    AllLost,
    SomeLost,
    Torn,
}

impl Disk {
    fn step(&mut self) -> Result<(), BackendError> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(BackendError::Io(ErrorKind::StorageFull.into()))?;
        Ok(())
    }

    fn after(&self, cut: Cut, random: &mut TestRng) -> Vec<u8> {
        let mut bytes = self.synced.clone();
        let mut is_kept = || match cut {
            Cut::AllKept | Cut::AllLost => matches!(cut, Cut::AllKept),
            Cut::SomeLost | Cut::Torn => random.next_u32() & 3 != 0,
        };
        if is_kept() {
            bytes.resize(self.cached.len(), 0);
        }
        for (offset, written) in &self.unsynced {
            let piece = if matches!(cut, Cut::Torn) { SECTOR } else { written.len() };
            for (index, piece_bytes) in written.chunks(piece).enumerate().filter(|_| is_kept()) {
                let place = bytes.get_mut(offset + index * piece..).and_then(|rest| rest.get_mut(..piece_bytes.len()));
                place.into_iter().for_each(|place| place.copy_from_slice(piece_bytes));
            }
        }
        bytes
    }
}

#[derive(Debug)]
struct Backend(Arc<Mutex<Disk>>);

type Answer<T> = Result<T, BackendError>;

impl StorageBackend for Backend {
    fn len(&self) -> Answer<u64> {
        Ok(self.0.lock().unwrap().cached.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Answer<()> {
        out.copy_from_slice(&self.0.lock().unwrap().cached[offset as usize..][..out.len()]);
        Ok(())
    }

    fn set_len(&self, length: u64) -> Answer<()> {
        let mut disk = self.0.lock().unwrap();
        disk.step().map(|()| disk.cached.resize(length as usize, 0))
    }

    fn sync_data(&self) -> Answer<()> {
        let mut disk = self.0.lock().unwrap();
        disk.step()?;
        if !disk.lies {
            (disk.synced, disk.unsynced) = (disk.cached.clone(), Vec::new());
        }
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Answer<()> {
        let mut disk = self.0.lock().unwrap();
        disk.step()?;
        disk.cached[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        disk.unsynced.push((offset as usize, bytes.to_vec()));
        Ok(())
    }

    granted_locks!();
}

/// The bodies of each batch. The last batch comes through the inbox.
fn batches() -> [Vec<Vec<u8>>; 3] {
    [vec![b"one".to_vec()], vec![vec![2; 9_000], b"two".to_vec()], vec![b"three".to_vec(), b"four".to_vec()]]
}

fn drafts(bodies: &[Vec<u8>]) -> Vec<Draft> {
    let draft = |body: &Vec<u8>| Draft {
        stream: format!("stream-{}", body.len() % 2),
        time: 0,
        actor: "me".into(),
        kind: "said".into(),
        version: 1,
        cause: None,
        body: body.clone(),
    };
    bodies.iter().map(draft).collect()
}

/// Writes until the disk fails, and counts the batches that were acknowledged.
fn write_on(disk: &Arc<Mutex<Disk>>, store: &Store, acknowledged: &mut usize) -> Result<()> {
    let lock = store.lock(Duration::ZERO)?;
    let journal = Journal::over(builder().create_with_backend(Backend(disk.clone()))?, &lock)?;
    let [direct @ .., posted] = batches();
    for batch in direct {
        journal.append(drafts(&batch), journal.snapshot()?.head()?)?;
        *acknowledged += 1;
    }
    store.inbox().post(&drafts(&posted))?;
    // From here on the batch must arrive, and only once.
    *acknowledged += 1;
    journal.take_inbox().map(drop)
}

/// What the next reader and writer make of the file.
fn survivors(store: &Store) -> Result<Vec<Vec<u8>>> {
    drop(Snapshot::open(store, Duration::ZERO)?);
    let lock = store.lock(Duration::ZERO)?;
    check_pages(&store.events_path(), Some(&lock))?;
    let journal = Journal::open(&lock)?;
    journal.take_inbox()?;
    let log = journal.snapshot()?;
    assert_eq!(log.verify()?, []);
    log.after(0)?.map(|event| Ok(event?.body.unwrap())).collect()
}

/// Gives `judge` the number of batches that were acknowledged, and the number that survived whole.
fn cut_at_every_step(lies: bool, cuts: &[Cut], judge: impl Fn(usize, Result<usize>) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(folder.path());
    drop(Journal::open(&store.lock(Duration::ZERO).unwrap()).unwrap());
    let empty = std::fs::read(store.events_path()).unwrap();
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for steps in 0.. {
        let disk = Disk { cached: empty.clone(), synced: empty.clone(), steps_left: steps, lies, ..Disk::default() };
        let (disk, mut acknowledged) = (Arc::new(Mutex::new(disk)), 0);
        let failure = write_on(&disk, &store, &mut acknowledged).err();
        assert!(!matches!(failure, Some(Error::Damaged(_))), "a full disk is no damage, at step {steps}");
        let disk = disk.lock().unwrap();
        let waiting = store.inbox().names().unwrap().into_iter().map(|name| store.dir().join("inbox").join(name));
        let waiting: Vec<_> = waiting.map(|path| (std::fs::read(&path).unwrap(), path)).collect();
        for cut in cuts {
            std::fs::write(store.events_path(), disk.after(*cut, &mut random)).unwrap();
            waiting.iter().for_each(|(bytes, path)| std::fs::write(path, bytes).unwrap());
            let whole = guarded(|| survivors(&store)).map(|bodies| {
                let [.., posted] = batches();
                let count = (0..=3).find(|count| bodies == batches()[..*count].concat());
                // On a lying disk the inbox can outlive the batches before it.
                let late =
                    (0..2).find(|count| lies && bodies == [batches()[..*count].concat(), posted.clone()].concat());
                count.or(late).unwrap_or_else(|| panic!("not whole batches in order, at step {steps}, {cut:?}"))
            });
            let report = format!("{acknowledged} acknowledged and {whole:?} kept, at step {steps}, {cut:?}");
            assert!(judge(acknowledged, whole), "{report}");
        }
        store.inbox().remove(&store.inbox().names().unwrap()).unwrap();
        if disk.steps_left > 0 {
            return assert!(acknowledged == 3 && steps > 20);
        }
    }
}

#[test]
fn no_acknowledged_batch_is_lost_and_no_batch_is_split() {
    let cuts = [Cut::AllKept, Cut::AllLost, Cut::SomeLost, Cut::Torn];
    cut_at_every_step(false, &cuts, |acknowledged, kept| {
        kept.is_ok_and(|kept| (acknowledged..=acknowledged + 1).contains(&kept))
    });
}

#[test]
fn a_disk_that_only_pretends_to_sync_gives_whole_batches_or_is_found_out() {
    cut_at_every_step(true, &[Cut::Torn], |_, kept| matches!(kept, Ok(_) | Err(Error::Damaged(_))));
}
