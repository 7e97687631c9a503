//! `nodes/`, a working copy of the graph that people, agents and git edit too.
//!
//! [`Folder::survey`] finds what they changed, so that it becomes events before anything is written
//! over it. [`Folder::write`] then brings the files up to the journal.

mod sift;
mod stamp;
pub(crate) mod state;
mod survey;
pub(crate) mod write;

use std::fs::DirEntry;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::graph::Graph;
use crate::node::{MAX_FILE_BYTES, Node, ParseError, blob_id};
use crate::{Result, Tables};
use stamp::{FOLDER, STAMPS, Stamp, State};
pub use survey::{Finding, Problem, Survey};
pub use write::replace;

#[derive(Clone, Debug)]
pub struct Folder {
    nodes: PathBuf,
    pub role: Role,
}

/// What the files are to the journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Edits to them are taken in.
    WorkingCopy,
    /// A server's: they are written, and never read.
    Output,
    /// A replica has none.
    Absent,
}

/// Why a file in the folder is not a node.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is not UTF-8 text (save it as UTF-8)")]
    NotUtf8,
    #[error(transparent)]
    Malformed(#[from] ParseError),
    #[error("holds a node that was forgotten; `spor forget {0}` erases it again")]
    Forgotten(String),
    #[error("missing id")]
    NoId,
    #[error("duplicate id '{id}' (also in {other})")]
    Duplicate { id: String, other: String },
}

impl Folder {
    pub fn at(nodes: impl Into<PathBuf>) -> Self {
        Self { nodes: nodes.into(), role: Role::WorkingCopy }
    }

    pub fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn is_working_copy(&self) -> bool {
        self.role == Role::WorkingCopy
    }

    pub fn path(&self) -> &Path {
        &self.nodes
    }

    /// Where earlier versions of stored briefings go.
    pub fn history_path(&self) -> PathBuf {
        self.nodes.with_file_name("history")
    }

    /// The names of the node files, in byte order.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> =
            self.entries()?.map(|entry| entry.map(|(name, _)| name)).collect::<Result<_, _>>()?;
        names.sort();
        Ok(names)
    }

    fn entries(&self) -> io::Result<impl Iterator<Item = io::Result<(String, DirEntry)>>> {
        let listing = match std::fs::read_dir(&self.nodes) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(io::Error::new(error.kind(), format!("{}: {error}", self.nodes.display()))),
            Ok(listing) => Some(listing),
        };
        let name = |entry: &DirEntry| {
            entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned())
        };
        let named = listing.into_iter().flatten().map(move |entry| entry.map(|entry| (name(&entry), entry)));
        Ok(named.filter(|entry| entry.as_ref().map_or(true, |(name, _)| is_node_file(name))))
    }

    /// A file's text, or `None` if it is not there.
    pub fn read(&self, file: &str) -> Result<Option<String>, FileError> {
        let path = self.nodes.join(file);
        match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(None),
            Err(error) => Err(error.into()),
            // Opening a pipe would wait for ever.
            Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file").into()),
            Ok(metadata) if metadata.len() > MAX_FILE_BYTES as u64 => Err(ParseError::TooLarge.into()),
            Ok(_) => String::from_utf8(std::fs::read(path)?).map(Some).map_err(|_| FileError::NotUtf8),
        }
    }

    fn stamp(&self) -> Option<Stamp> {
        self.nodes.metadata().ok().map(|metadata| Stamp::of(&metadata))
    }

    /// Whether no file has come, gone or been replaced since the last survey. One `stat`.
    pub fn listing_is_unchanged(&self, tables: &Tables) -> Result<bool> {
        Ok(!self.is_working_copy() || tables.get(&FOLDER, "")? == self.stamp())
    }

    /// Whether a survey would learn nothing new from this file.
    pub fn file_is_unchanged(&self, graph: &Graph<'_>, file: &str) -> Result<bool> {
        if !self.is_working_copy() {
            return Ok(true);
        }
        let stamp = self.nodes.join(file).metadata().ok().map(|metadata| Stamp::of(&metadata));
        let seen = graph.tables().get(&STAMPS, file)?;
        if seen.is_some_and(|seen| Some(seen.stamp) == stamp && seen.state != State::Racy) {
            return Ok(true);
        }
        self.read(file).map_or(Ok(false), |text| is_known(graph, file, text.as_deref()))
    }
}

/// Whether a file that holds `text` shows the journal's state, or one that it has yet to catch up from.
fn is_known(graph: &Graph<'_>, file: &str, text: Option<&str>) -> Result<bool> {
    let tables = graph.tables();
    Ok(tables.get(&state::FILES, file)?.map(|filed| filed.blob) == text.map(blob_id)
        || tables.get(&state::UNWRITTEN, file)?.is_some_and(|earlier| earlier.iter().any(|old| old.as_deref() == text)))
}

/// Editors keep their locks and backups under hidden names.
pub(crate) fn is_node_file(name: &str) -> bool {
    !name.starts_with('.') && stem(name).is_some()
}

pub fn stem(name: &str) -> Option<&str> {
    name.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("md")).map(|(stem, _)| stem)
}

/// The id of the node that `text` holds.
pub fn id_in(text: &str) -> Result<String, FileError> {
    Node::parse(text)?.text("id").map(str::to_owned).ok_or(FileError::NoId)
}
