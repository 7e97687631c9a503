//! Comparing every file with the journal.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::stamp::{FOLDER, STAMPS, Seen, Stamp, State};
use super::state::{FILES, UNWRITTEN};
use super::{FileError, Folder, id_in, is_known, stem};
use crate::graph::Graph;
use crate::{Result, Tables};

/// Reading a few files again costs less than a commit to remember their stamps.
const STAMPS_WORTH_A_COMMIT: usize = 64;
const FILES_WORTH_A_THREAD: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub id: String,
    pub file: String,
    /// `None` if the node's file is gone, or now holds another node.
    pub text: Option<String>,
}

/// A file that is left alone. Its node's last good revision is still served.
#[derive(Debug)]
pub struct Problem {
    pub file: String,
    pub error: FileError,
}

#[derive(Debug, Default)]
pub struct Survey {
    /// Deletions come first, as an edit may reuse a deleted node's file.
    pub findings: Vec<Finding>,
    pub problems: Vec<Problem>,
    /// The journal has nodes and the folder has none. That is a lost folder, not a wish to delete them all.
    pub emptied: bool,
    stamps: BTreeMap<String, Option<Seen>>,
    folder: Option<Stamp>,
    folder_changed: bool,
}

impl Folder {
    /// `wall_clock_nanos` is the real time, read before this call: stamps are judged by the file system's clock.
    pub fn survey(&self, graph: &Graph<'_>, wall_clock_nanos: i64) -> Result<Survey> {
        let tables = graph.tables();
        let folder = self.stamp();
        let mut survey = Survey { folder, folder_changed: tables.get(&FOLDER, "")? != folder, ..Survey::default() };
        let entries = self.entries()?;
        let (stamps, remembered) = stamps_meanwhile(&entries, || tables.scan(&STAMPS, "")?.collect::<Result<_>>());
        let mut remembered: HashMap<Vec<u8>, Seen> = remembered?;
        let mut present = HashSet::with_capacity(entries.len());
        let mut edits: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();

        for ((file, _), stamp) in entries.into_iter().zip(stamps) {
            let before = remembered.remove(file.as_bytes());
            if before != Some(Seen { stamp, state: State::Settled }) {
                let mut state = if stamp.is_settled_at(wall_clock_nanos) { State::Settled } else { State::Racy };
                let edit = match self.read(&file) {
                    Ok(None) => continue,
                    Ok(Some(text)) if is_known(graph, &file, Some(&text))? => Ok(None),
                    Ok(Some(text)) => match id_in(&text) {
                        Ok(id) if graph.is_forgotten(&id)? => Err(FileError::Forgotten(id)),
                        id => id.map(|id| Some((id, text))),
                    },
                    Err(error) => Err(error),
                };
                match edit {
                    Ok(None) => {}
                    Ok(Some((id, text))) => edits.entry(id).or_default().push((file.clone(), text)),
                    Err(error) => {
                        state = State::Broken;
                        survey.problems.push(Problem { file: file.clone(), error });
                    }
                }
                if before != Some(Seen { stamp, state }) {
                    survey.stamps.insert(file.clone(), Some(Seen { stamp, state }));
                }
            }
            present.insert(file);
        }
        survey.stamps.extend(remembered.into_keys().map(|file| (String::from_utf8_lossy(&file).into_owned(), None)));
        survey.weigh(graph, &present, edits)?;
        survey.problems.sort_by(|a, b| a.file.cmp(&b.file));
        Ok(survey)
    }
}

/// Each entry's stamp. One `stat` a file is most of a survey's time, so other threads do them while `meanwhile` runs.
fn stamps_meanwhile<T>(entries: &[(String, fs_err::DirEntry)], meanwhile: impl FnOnce() -> T) -> (Vec<Stamp>, T) {
    let stamp = |(_, entry): &(String, fs_err::DirEntry)| {
        let follow = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        let metadata = if follow { entry.path().metadata() } else { entry.metadata() };
        metadata.map(|metadata| Stamp::of(&metadata)).unwrap_or_default()
    };
    if entries.len() < FILES_WORTH_A_THREAD {
        return (entries.iter().map(stamp).collect(), meanwhile());
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let shares = entries.chunks(entries.len().div_ceil(threads).max(FILES_WORTH_A_THREAD));
        let running: Vec<_> =
            shares.map(|share| scope.spawn(move || share.iter().map(stamp).collect::<Vec<_>>())).collect();
        let other = meanwhile();
        (
            running.into_iter().flat_map(|thread| thread.join().expect("reading metadata does not panic")).collect(),
            other,
        )
    })
}

impl Survey {
    /// Turns what was read into findings: which nodes are gone, and which file has each id.
    fn weigh(
        &mut self,
        graph: &Graph<'_>,
        present: &HashSet<String>,
        edits: BTreeMap<String, Vec<(String, String)>>,
    ) -> Result<()> {
        let edited: HashSet<String> = edits.values().flatten().map(|(file, _)| file.clone()).collect();
        let still_holds_its_node = |file: &String| present.contains(file) && !edited.contains(file);
        for file in graph.tables().names_in(&FILES)?.into_iter().filter(|file| !still_holds_its_node(file)) {
            let never_written = !present.contains(&file) && is_known(graph, &file, None)?;
            if let Some(id) = graph.node_in_file(&file)?.filter(|id| !never_written && !edits.contains_key(id)) {
                self.findings.push(Finding { id, file, text: None });
            }
        }
        if present.is_empty() {
            self.emptied = !std::mem::take(&mut self.findings).is_empty();
        }

        for (id, mut claims) in edits {
            let old_file = graph.head(&id)?.map(|head| head.trail.file.clone());
            let named_for_it = |file: &str| stem(file) == Some(&id);
            claims.sort_by_key(|(file, _)| (named_for_it(file), Some(file) == old_file.as_ref(), file.clone()));
            let keeper = old_file.filter(still_holds_its_node);
            let winner =
                claims.pop_if(|(file, _)| keeper.as_ref().is_none_or(|old| named_for_it(file) && !named_for_it(old)));
            let other = winner.as_ref().map(|(file, _)| file.clone()).or(keeper).unwrap_or_default();
            for (file, _) in claims {
                if let Some(Some(seen)) = self.stamps.get_mut(&file) {
                    seen.state = State::Broken;
                }
                self.problems
                    .push(Problem { file, error: FileError::Duplicate { id: id.clone(), other: other.clone() } });
            }
            self.findings.extend(winner.map(|(file, text)| Finding { id, file, text: Some(text) }));
        }
        Ok(())
    }

    /// Whether a reader should turn writer, to take in what was found or to spare later surveys the work.
    pub fn is_worth_storing(&self) -> bool {
        let seen = || self.stamps.values().flatten();
        self.emptied
            || self.folder_changed
            || !self.findings.is_empty()
            || seen().filter(|seen| seen.state == State::Settled).count() >= STAMPS_WORTH_A_COMMIT
    }

    /// Whether any file's stamp is other than the one remembered.
    pub fn has_new_stamps(&self) -> bool {
        !self.stamps.is_empty()
    }

    /// Stages the stamps. Call it once the findings are folded.
    pub fn remember(&self, tables: &mut Tables) {
        for (file, seen) in &self.stamps {
            match seen {
                Some(seen) => tables.put(&STAMPS, file.as_str(), seen),
                None => tables.remove(&STAMPS, file.as_str()),
            }
        }
        match self.folder {
            _ if !self.folder_changed => {}
            Some(folder) => tables.put(&FOLDER, "", &folder),
            None => tables.remove(&FOLDER, ""),
        }
    }
}

impl Graph<'_> {
    /// What a lagging file showed when it was last written: the base of an edit made to it since.
    pub fn last_written_text(&self, file: &str) -> Result<Option<String>> {
        Ok(self.tables().get(&UNWRITTEN, file)?.and_then(|earlier| earlier.into_iter().next().flatten()))
    }
}
