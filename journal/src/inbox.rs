//! Where a process that cannot afford a commit leaves its events.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::log::random;
use crate::{Draft, Result, Store};

const ENTRY: &str = ".batch";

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
        let bytes = rmp_serde::to_vec(batch).expect("drafts hold only plain data");
        let unfinished = self.dir().join(&name);
        if fs_err::write(&unfinished, &bytes).is_err() {
            self.store.create()?;
            fs_err::create_dir_all(self.dir())?;
            fs_err::write(&unfinished, &bytes)?;
        }
        Ok(fs_err::rename(unfinished, self.dir().join(name + ENTRY))?)
    }

    /// How many batches wait, counting no further than `limit`.
    pub fn depth(&self, limit: usize) -> Result<usize> {
        Ok(self.entries()?.take(limit).count())
    }

    pub(crate) fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.entries()?.collect();
        names.sort();
        Ok(names)
    }

    fn entries(&self) -> io::Result<impl Iterator<Item = String> + use<>> {
        let listing = match fs_err::read_dir(self.dir()) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            listing => Some(listing?),
        };
        let names = listing.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        Ok(names.filter(|name| name.ends_with(ENTRY)))
    }

    /// `None` for a file that a power cut left short: there is nothing in it to save.
    pub(crate) fn read(&self, name: &str) -> Result<Option<Vec<Draft>>> {
        Ok(rmp_serde::from_slice(&fs_err::read(self.dir().join(name))?).ok())
    }

    pub(crate) fn remove(&self, names: &[String]) -> io::Result<()> {
        names.iter().try_for_each(|name| fs_err::remove_file(self.dir().join(name)))
    }
}
