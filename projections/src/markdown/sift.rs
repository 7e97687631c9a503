//! The quick part of a survey: setting aside the files whose stamps show that they have not changed.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::hash::{DefaultHasher, Hash, Hasher};

use foldhash::{HashMap, HashMapExt};
use serde::{Deserialize, Serialize};

use super::Folder;
use super::stamp::{STAMPS, Seen, Stamp, State};
use super::state::FILES;
use crate::graph::Graph;
use crate::node::blob_id;
use crate::tables::{Table, Tables, decode};
use crate::{Result, parallel};

pub(super) const ALL_CLEAR: Table<AllClear> = Table::new("cache.all_clear");

/// That a survey found no edit. While the graph and every stamp stay as they were, no stamp need be looked up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct AllClear {
    pub of: Fingerprint,
    /// Files that their stamps did not vouch for.
    pub except: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    last_change: u64,
    /// The sum of the hashes of every file's name and stamp.
    files: u64,
}

pub(super) struct Sifted {
    pub suspects: Vec<Suspect>,
    /// Files that have a stamp or a node in the views, and are not in the folder.
    pub gone: BTreeSet<String>,
    pub listed: usize,
    pub fingerprint: Fingerprint,
}

/// A file that its stamp does not vouch for.
pub(super) struct Suspect {
    pub file: String,
    pub stamp: Stamp,
    pub before: Option<Seen>,
    /// The id of its text, if it is a node's file and can be read.
    pub blob: Option<[u8; 20]>,
}

#[derive(Clone, Copy, Default)]
struct Remembered {
    seen: Option<Seen>,
    has_node: bool,
}

type ByFile = HashMap<String, Remembered>;

impl Folder {
    pub(super) fn sift(&self, graph: &Graph<'_>) -> Result<Sifted> {
        let (tables, totals) = (graph.tables(), graph.totals()?);
        let nodes = totals.nodes as usize;
        let stamped = |(file, entry): (String, DirEntry)| {
            let (stamp, mut hasher) = (stamp_of(&entry), DefaultHasher::new());
            (&file, stamp).hash(&mut hasher);
            (file, stamp, hasher.finish())
        };
        let files = parallel::map(nodes, self.entries()?, |entry| entry.map(stamped));
        let hashes = files.iter().flatten().map(|(_, _, hash)| *hash);
        let fingerprint = Fingerprint { last_change: totals.last_change, files: hashes.fold(0, u64::wrapping_add) };

        let all_clear = tables.get(&ALL_CLEAR, "")?.filter(|all_clear| all_clear.of == fingerprint);
        let mut remembered = match &all_clear {
            Some(all_clear) => remembered_of(tables, &all_clear.except)?,
            None => all_remembered(tables, nodes)?,
        };
        let (listed, mut unsettled) = (files.len(), Vec::new());
        for listed in files {
            let (file, stamp, _) = listed?;
            match remembered.remove(&file) {
                None if all_clear.is_some() => {}
                Some(known) if known.seen == Some(Seen { stamp, state: State::Settled }) => {}
                known => unsettled.push((file, stamp, known.unwrap_or_default())),
            }
        }
        let suspects = parallel::map(unsettled.len(), unsettled.into_iter(), |(file, stamp, known)| {
            let text = if known.has_node { self.read(&file).ok().flatten() } else { None };
            Suspect { file, stamp, before: known.seen, blob: text.as_deref().map(blob_id) }
        });
        Ok(Sifted { suspects, gone: remembered.into_keys().collect(), listed, fingerprint })
    }
}

fn remembered_of(tables: &Tables, files: &BTreeSet<String>) -> Result<ByFile> {
    let of = |file| Ok(Remembered { seen: tables.get(&STAMPS, file)?, has_node: tables.contains(&FILES, file)? });
    files.iter().map(|file| of(file).map(|known| (file.clone(), known))).collect()
}

fn all_remembered(tables: &Tables, nodes: usize) -> Result<ByFile> {
    let mut files = ByFile::with_capacity(nodes);
    for file in tables.names_in(&FILES)? {
        files.insert(file, Remembered { seen: None, has_node: true });
    }
    let stamp = |file: &[u8], seen: &[u8]| {
        files.entry(String::from_utf8_lossy(file).into_owned()).or_default().seen = Some(decode(seen)?);
        Ok(())
    };
    tables.scan_with(&STAMPS, "", stamp)?.collect::<Result<()>>()?;
    Ok(files)
}

fn stamp_of(entry: &DirEntry) -> Stamp {
    let follow = entry.file_type().is_ok_and(|kind| kind.is_symlink());
    let metadata = if follow { entry.path().metadata() } else { entry.metadata() };
    metadata.map(|metadata| Stamp::of(&metadata)).unwrap_or_default()
}
