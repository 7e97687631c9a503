//! The files in a home that hold a node's traces, and what is to become of each.

use std::io::Write;
use std::path::{Path, PathBuf};

use spor_journal::WriteLock;
use spor_projections::git::{Censor, Ruling, files_under};
use spor_projections::markdown::{Folder, replace, stem};

use super::censor::Rules;
use super::search::Found;
use crate::{Home, Result};

/// In the store: what hooks, claims and dispatched agents note down.
const NOTES: &[&str] = &["sessions", "runs", "leases.json", "errors.log", "errors.log.old"];
/// Beside the store: the files of model calls, and the logs and spools of the tool that we succeed.
const RECORDS: &[&str] = &["journal", "cache", "outbox"];

impl Found {
    pub fn rules(&self) -> Rules<'_> {
        Rules { traces: &self.traces, files: &self.files }
    }

    /// Leaves out the files that are to be kept as they are.
    pub fn rule_on_files(&self, home: &Home) -> Result<Vec<(PathBuf, Ruling)>> {
        let (store, traces) = (home.store.dir(), &self.traces);
        let mut rulings = Vec::new();
        let mut rule = |paths: Vec<PathBuf>, ruling: &dyn Fn(&str, &str, bool) -> Ruling| {
            for path in paths {
                // Hooks and drains come and go meanwhile, and so do their files.
                let bytes = match fs_err::read(&path) {
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                    bytes => bytes?,
                };
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let ruling = ruling(&name, &String::from_utf8_lossy(&bytes), bytes.contains(&0));
                rulings.extend((ruling != Ruling::Keep).then_some((path, ruling)));
            }
            Ok::<_, crate::Error>(())
        };
        // Where no line can be cut out, the file goes.
        let drop_if_traced = |text: &str| {
            let traced = traces.ids.iter().any(|id| text.contains(id)) || traces.are_held_by(text);
            if traced { Ruling::Drop } else { Ruling::Keep }
        };

        let nodes =
            [files_under(home.folder.path()), links_in(&home.folder)?, files_under(&home.folder.history_path())];
        rule(nodes.concat(), &|name, text, _| self.rules().file(name, text))?;
        rule(files_under(&home.text_dir()), &|name, text, _| {
            let wrote_it = self.calls.iter().any(|call| name.starts_with(&call.to_string()));
            if wrote_it { Ruling::Drop } else { drop_if_traced(text) }
        })?;
        // A finished batch is about to be taken into the journal, and is erased there.
        let unfinished = files_under(&store.join("inbox")).into_iter().filter(|path| path.extension().is_none());
        rule(unfinished.chain(set_aside_journals(home)?).collect(), &|_, text, _| drop_if_traced(text))?;
        // In a code repo, folders of those names may well be source.
        let records = if home.may_commit { RECORDS } else { &["journal/llm-calls"] };
        let logs = NOTES.iter().map(|name| store.join(name)).chain(records.iter().map(|name| home.dir.join(name)));
        rule(logs.flat_map(|path| files_under(&path)).collect(), &|_, text, is_binary| {
            if is_binary {
                return drop_if_traced(text);
            }
            Some(traces.out_of_lines(text)).filter(|clean| clean != text).map_or(Ruling::Keep, Ruling::Replace)
        })?;
        Ok(rulings)
    }
}

/// No file is emptied first, as a crash or a full disk would then cost all that it held.
pub(super) fn carry_out(_lock: &WriteLock, path: &Path, ruling: &Ruling) -> std::io::Result<()> {
    match ruling {
        Ruling::Drop => fs_err::remove_file(path),
        Ruling::Replace(text) if path.to_str().and_then(stem).is_some() => replace(path, text, true),
        // In place, so that a log which some process has open stays that process's log.
        Ruling::Replace(text) => {
            let mut log = fs_err::OpenOptions::new().write(true).open(path)?;
            log.write_all(text.as_bytes()).and_then(|()| log.set_len(text.len() as u64))
        }
        Ruling::Keep | Ruling::Report => Ok(()),
    }
}

fn links_in(folder: &Folder) -> Result<Vec<PathBuf>> {
    let paths = folder.names()?.into_iter().map(|name| folder.path().join(name));
    Ok(paths.filter(|path| path.is_symlink() && path.is_file()).collect())
}

fn set_aside_journals(home: &Home) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs_err::read_dir(home.store.dir())? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("events.") && entry.path() != home.store.events_path() {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}
