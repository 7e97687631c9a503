//! Comparing every file with the journal.

use std::collections::{BTreeMap, BTreeSet};

use super::sift::{ALL_CLEAR, AllClear, Sifted, Suspect};
use super::stamp::{FOLDER, STAMPS, Seen, Stamp, State};
use super::state::{FILES, UNWRITTEN};
use super::{FileError, Folder, id_in, is_known, stem};
use crate::graph::Graph;
use crate::{Result, Tables};

/// Reading a few files again costs less than a commit to remember their stamps.
const STAMPS_WORTH_A_COMMIT: usize = 64;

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
    /// Unless it is the one remembered.
    all_clear: Option<AllClear>,
}

impl Folder {
    /// `wall_clock_nanos` is the real time, read before this call: stamps are judged by the file system's clock.
    pub fn survey(&self, graph: &Graph<'_>, wall_clock_nanos: i64) -> Result<Survey> {
        let tables = graph.tables();
        let folder = self.stamp();
        let mut survey = Survey { folder, folder_changed: tables.get(&FOLDER, "")? != folder, ..Survey::default() };
        let Sifted { suspects, mut gone, mut listed, fingerprint } = self.sift(graph)?;
        let mut unvouched = BTreeSet::new();
        let mut edits: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();

        for Suspect { file, stamp, before, blob } in suspects {
            let mut state = if stamp.is_settled_at(wall_clock_nanos) { State::Settled } else { State::Racy };
            if blob.is_none() || blob != tables.get(&FILES, &file)?.map(|filed| filed.blob) {
                let edit = match self.read(&file) {
                    Ok(None) => {
                        listed -= 1;
                        gone.insert(file);
                        continue;
                    }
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
            }
            if state != State::Settled {
                unvouched.insert(file.clone());
            }
            if before != Some(Seen { stamp, state }) {
                survey.stamps.insert(file, Some(Seen { stamp, state }));
            }
        }
        for file in &gone {
            survey.stamps.extend(tables.contains(&STAMPS, file)?.then(|| (file.clone(), None)));
        }
        survey.weigh(graph, &gone, edits)?;
        if listed == 0 {
            survey.emptied = !std::mem::take(&mut survey.findings).is_empty();
        }
        if survey.findings.is_empty() && !survey.emptied {
            unvouched.extend(gone.into_iter().chain(survey.problems.iter().map(|problem| problem.file.clone())));
            let all_clear = Some(AllClear { of: fingerprint, except: unvouched });
            if all_clear != tables.get(&ALL_CLEAR, "")? {
                survey.all_clear = all_clear;
            }
        }
        survey.problems.sort_by(|a, b| a.file.cmp(&b.file));
        Ok(survey)
    }
}

impl Survey {
    /// Turns what was read into findings: which nodes are gone, and which file has each id.
    fn weigh(
        &mut self,
        graph: &Graph<'_>,
        gone: &BTreeSet<String>,
        edits: BTreeMap<String, Vec<(String, String)>>,
    ) -> Result<()> {
        let edited: BTreeSet<String> = edits.values().flatten().map(|(file, _)| file.clone()).collect();
        let still_holds_its_node = |file: &String| !gone.contains(file) && !edited.contains(file);
        for file in gone.union(&edited) {
            let never_written = gone.contains(file) && is_known(graph, file, None)?;
            if let Some(id) = graph.node_in_file(file)?.filter(|id| !never_written && !edits.contains_key(id)) {
                self.findings.push(Finding { id, file: file.clone(), text: None });
            }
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

    /// Whether there is anything to remember of the files' stamps.
    pub fn has_new_stamps(&self) -> bool {
        !self.stamps.is_empty() || self.all_clear.is_some()
    }

    /// Whether a file that was found edited still looks so. One that a writer was writing just then does not.
    pub fn still_finds_edits(&self, folder: &Folder, graph: &Graph<'_>) -> Result<bool> {
        for finding in &self.findings {
            if !folder.file_is_unchanged(graph, &finding.file)? {
                return Ok(true);
            }
        }
        Ok(self.emptied)
    }

    /// Stages what holds though the findings are not folded: the stamps of the other files.
    pub fn remember_unedited(&self, tables: &mut Tables) {
        let edited: BTreeSet<&String> = self.findings.iter().map(|finding| &finding.file).collect();
        self.remember_files(tables, |file| !edited.contains(file));
    }

    fn remember_files(&self, tables: &mut Tables, wanted: impl Fn(&String) -> bool) {
        for (file, seen) in self.stamps.iter().filter(|(file, _)| wanted(file)) {
            match seen {
                Some(seen) => tables.put(&STAMPS, file.as_str(), seen),
                None => tables.remove(&STAMPS, file.as_str()),
            }
        }
        if let Some(all_clear) = &self.all_clear {
            tables.put(&ALL_CLEAR, "", all_clear);
        }
    }

    /// Like [`Self::remember_unedited`], and the folder's stamp too if nothing was found.
    pub fn remember_unless_edited(&self, tables: &mut Tables) {
        if self.findings.is_empty() && !self.emptied { self.remember(tables) } else { self.remember_unedited(tables) }
    }

    /// Stages the stamps. Call it once the findings are folded.
    pub fn remember(&self, tables: &mut Tables) {
        self.remember_files(tables, |_| true);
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
