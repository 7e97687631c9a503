//! Bringing the files up to the journal.

use std::io::{self, Write};
use std::path::Path;

use super::stamp::FOLDER;
use super::state::{ARCHIVE, UNARCHIVED};
use super::{Folder, is_known};
use crate::event::FilesWritten;
use crate::graph::Graph;
use crate::platform::SYNC_FILE_SYSTEM;
use crate::{Result, Tables};

/// Only the holder of the writers' lock uses this name, and the next write reuses what a crash leaves.
const UNFINISHED: &str = ".spor-writing";

/// From this many files, one sync of the file system is quicker than one for each.
const BULK: usize = 64;

impl Folder {
    /// Writes every lagging file, durably, and gives the mark to append. `None` if nothing could be written.
    /// A file that cannot be written goes on lagging, and `failed` hears why.
    pub fn write(&self, tables: &mut Tables, failed: impl Fn(&dyn std::error::Error)) -> Result<Option<FilesWritten>> {
        let graph = Graph::of(tables)?;
        let files = graph.unwritten_files()?;
        if files.is_empty() {
            return Ok(None);
        }
        let surveyed = self.listing_is_unchanged(tables)?;
        let sync_each = syncs_each(files.len());
        fs_err::create_dir_all(&self.nodes)?;

        let mut except = Vec::new();
        for file in &files {
            let wanted = graph.node_in_file(file)?.map(|id| graph.text(&id)).transpose()?.flatten();
            match (self.read(file), wanted) {
                (Ok(found), wanted) if found == wanted => {}
                (Ok(found), wanted) if !self.is_working_copy() || is_known(&graph, file, found.as_deref())? => {
                    let path = self.nodes.join(file);
                    let written =
                        wanted.map_or_else(|| fs_err::remove_file(&path), |text| replace(&path, &text, sync_each));
                    if let Err(error) = written {
                        failed(&error);
                        except.push(file.clone());
                    }
                }
                _ => except.push(file.clone()),
            }
        }
        for name in tables.names_in(&UNARCHIVED)? {
            fs_err::create_dir_all(self.history_path())?;
            replace(&self.history_path().join(&name), &tables.get(&ARCHIVE, &name)?.unwrap_or_default(), true)?;
        }
        // The mark makes a missing file count as deleted, so it must not reach the disk before the files do.
        flush(&self.nodes, sync_each)?;

        if let Some(stamp) = self.stamp().filter(|_| surveyed) {
            tables.put(&FOLDER, "", &stamp);
        }
        Ok((except.len() < files.len()).then_some(FilesWritten { except }))
    }
}

pub(crate) fn syncs_each(files: usize) -> bool {
    files < BULK || SYNC_FILE_SYSTEM.is_none()
}

/// Makes a folder's new files durable.
pub(crate) fn flush(folder: &Path, each_is_synced: bool) -> io::Result<()> {
    let folder = fs_err::File::open(folder)?;
    if let Some(sync_file_system) = SYNC_FILE_SYSTEM.filter(|_| !each_is_synced) {
        sync_file_system(folder.file())?;
    }
    folder.sync_all()
}

/// Replaces a file in one step, keeping its permissions and any symlink to it.
pub fn replace(path: &Path, text: &impl AsRef<[u8]>, sync: bool) -> io::Result<()> {
    let target = if path.is_symlink() { fs_err::canonicalize(path)? } else { path.to_owned() };
    let unfinished = target.with_file_name(UNFINISHED);
    let mut file = fs_err::File::create(&unfinished)?;
    file.write_all(text.as_ref())?;
    if let Ok(metadata) = target.metadata() {
        file.set_permissions(metadata.permissions())?;
    }
    if sync {
        file.sync_all()?;
    }
    fs_err::rename(unfinished, target)
}
