//! A small JSON file that parallel hooks change, held under a lock.

use std::fs::DirBuilder;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::OpenOptionsExt;
use fs_err::{File, OpenOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, text};

const LARGEST_BYTES: u64 = 32 << 20;

pub struct Held {
    pub path: PathBuf,
    /// `None` until there is one: looking creates nothing.
    file: Option<File>,
    bytes: Vec<u8>,
}

impl Held {
    /// Waits for the lock, which nobody holds across anything slow.
    pub fn open(path: PathBuf) -> Result<Self> {
        let mut bytes = Vec::new();
        let file = match OpenOptions::new().read(true).write(true).open(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            file => Some(file?),
        };
        if let Some(file) = &file {
            file.file().lock()?;
            file.take(LARGEST_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(Self { path, file, bytes })
    }

    pub fn value<T: DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        let text = text::decode(&self.bytes);
        if text.trim().is_empty() { Ok(None) } else { serde_json::from_str(&text) }
    }

    /// Overwrites the file in place: replacing it would lose the lock, and make the gate wait for the disk.
    pub fn save(&mut self, value: &impl Serialize) -> Result<()> {
        let mut bytes = serde_json::to_vec_pretty(value).map_err(io::Error::other)?;
        bytes.push(b'\n');
        if bytes == self.bytes {
            return Ok(());
        }
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                create_folder_for(&self.path)?;
                let file = OpenOptions::new().write(true).create(true).mode(0o600).open(&self.path)?;
                file.file().lock()?;
                file
            }
        };
        // Padded over what was there, so that the file is whole after the one write, whenever we are killed.
        let mut padded = bytes.clone();
        padded.resize(bytes.len().max(self.bytes.len()), b' ');
        file.file().write_all_at(&padded, 0)?;
        file.set_len(bytes.len() as u64)?;
        (self.file, self.bytes) = (Some(file), bytes);
        Ok(())
    }
}

/// The folders that this makes are private.
pub fn create_folder_for(file: &Path) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.map_err(|error| io::Error::new(error.kind(), format!("cannot create {}: {error}", folder.display())))
}
