//! The checkouts that this machine has seen. Each has a file of its own, named after its path,
//! so that a hook reads one small file however many there are.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprints;
use super::slug::digest;
use super::stamp::Stamp;
use crate::files::{self, Readers};
use crate::{Error, Result, is_slug};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// As text, because JSON cannot hold every path.
    pub path: String,
    pub slug: String,
    pub standing: Standing,
    pub fingerprints: Fingerprints,
    pub stamp: Stamp,
}

/// How a slug belongs to a path. Declared from the strongest reason to reuse it to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Standing {
    /// A marker there names it.
    Marked,
    /// We worked it out.
    Derived,
    /// Another repo has taken the path. The slug stays reserved, since its nodes remain.
    Displaced,
}

impl Entry {
    pub fn is_present(&self) -> bool {
        self.stamp.is_still_at(Path::new(&self.path))
    }
}

pub(super) struct Register {
    folder: PathBuf,
}

impl Register {
    pub fn of(personal_home: &Path) -> Self {
        Self { folder: personal_home.join("cache/checkouts") }
    }

    pub fn derived(&self, path: &str) -> Option<Entry> {
        read(&self.file(path, Standing::Derived, ""))
    }

    pub fn marked(&self, path: &str, slug: &str) -> Option<Entry> {
        read(&self.file(path, Standing::Marked, slug))
    }

    /// In an order that does not depend on the file system.
    pub fn entries(&self) -> Vec<Entry> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let files = files.map(|file| file.path()).filter(|file| file.extension().is_some_and(|e| e == "json"));
        let mut entries: Vec<_> = files.filter_map(|file| read(&file)).collect();
        entries.sort_by(|a, b| (a.standing, &a.slug, &a.path).cmp(&(b.standing, &b.slug, &b.path)));
        entries
    }

    /// To be held from reading the entries until writing one, so that a name is given out once.
    pub fn lock(&self) -> Result<File> {
        files::lock_folder(&self.folder)
    }

    pub fn write(&self, entry: &Entry) -> Result<()> {
        let file = self.file(&entry.path, entry.standing, &entry.slug);
        files::replace(&file, &format!("{:#}\n", serde_json::json!(entry)), Readers::Owner)
    }

    pub fn remove(&self, entry: &Entry) -> Result<()> {
        let file = self.file(&entry.path, entry.standing, &entry.slug);
        match fs::remove_file(&file) {
            Err(error) if file.exists() => Err(Error::io(&file)(error)),
            _ => Ok(()),
        }
    }

    fn file(&self, path: &str, standing: Standing, slug: &str) -> PathBuf {
        let key = match standing {
            Standing::Derived => path.to_owned(),
            Standing::Marked => format!("{path}\0marked\0{slug}"),
            Standing::Displaced => format!("{path}\0displaced\0{slug}"),
        };
        self.folder.join(format!("{}.json", digest(key.as_bytes())))
    }
}

/// A damaged entry counts as absent: the checkout is then recognised afresh.
fn read(file: &Path) -> Option<Entry> {
    let entry: Entry = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    is_slug(&entry.slug).then_some(entry)
}
