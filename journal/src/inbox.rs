//! Where a process that cannot afford a commit leaves its events.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::log::random;
use crate::{Draft, Result, Store};

const ENTRY: &str = ".batch";
const DAMAGED: &str = "-damaged";

/// One file per batch, named so that name order is arrival order. [`crate::Journal::take_inbox`] empties it.
#[derive(Clone, Debug)]
pub struct Inbox {
    store: Store,
}

impl Inbox {
    pub(crate) fn of(store: Store) -> Self {
        Self { store }
    }

    fn dir(&self) -> PathBuf {
        self.store.dir().join("inbox")
    }

    /// Leaves a batch, without a lock or a sync: it survives its writer's death, but not a power cut.
    pub fn post(&self, batch: &[Draft]) -> Result<()> {
        let nanos = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let name = format!("{nanos:020}-{}", hex::encode(random::<6>()?));
        let mut bytes = rmp_serde::to_vec(batch).expect("drafts hold only plain data");
        // Once in the log, a damaged draft would be hashed as it is and pass for sound.
        bytes.extend(blake3::hash(&bytes).as_bytes());
        let unfinished = self.dir().join(&name);
        if fs_err::write(&unfinished, &bytes).is_err() {
            self.store.create()?;
            fs_err::create_dir_all(self.dir())?;
            fs_err::write(&unfinished, &bytes).inspect_err(|_| drop(fs_err::remove_file(&unfinished)))?;
        }
        Ok(fs_err::rename(unfinished, self.dir().join(name + ENTRY))?)
    }

    /// How many batches wait, counting no further than `limit`.
    pub fn depth(&self, limit: usize) -> Result<usize> {
        Ok(self.entries(ENTRY)?.take(limit).count())
    }

    /// The entries that could not be read, and were left out of the log.
    pub fn damaged(&self) -> Result<Vec<PathBuf>> {
        Ok(self.entries(DAMAGED)?.map(|name| self.dir().join(name)).collect())
    }

    pub(crate) fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.entries(ENTRY)?.collect();
        names.sort();
        Ok(names)
    }

    fn entries(&self, ending: &'static str) -> io::Result<impl Iterator<Item = String> + use<>> {
        let listing = match fs_err::read_dir(self.dir()) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            listing => Some(listing?),
        };
        let names = listing.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        Ok(names.filter(move |name| name.ends_with(ending)))
    }

    /// `None` for an entry that is cut short, altered or unreadable. It is set aside, and so holds up no writer.
    pub(crate) fn read(&self, name: &str) -> Result<Option<Vec<Draft>>> {
        let path = self.dir().join(name);
        let bytes = match fs_err::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::IsADirectory) => Vec::new(),
            bytes => bytes?,
        };
        let whole = bytes.split_last_chunk().filter(|(batch, hash)| blake3::hash(batch) == **hash);
        let batch = whole.and_then(|(batch, _)| rmp_serde::from_slice(batch).ok());
        if batch.is_none() {
            fs_err::rename(path, self.dir().join(name.replace(ENTRY, DAMAGED)))?;
        }
        Ok(batch)
    }

    pub(crate) fn remove(&self, names: &[String]) -> io::Result<()> {
        names.iter().try_for_each(|name| match fs_err::remove_file(self.dir().join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        })
    }
}
