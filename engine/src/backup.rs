//! Writing the journal to a backup, and restoring from one.

use std::collections::BTreeSet;
use std::io::{BufReader, Write};
use std::path::Path;

use spor_journal::backup::Backup;
use spor_journal::{Journal, Snapshot, WriteLock, database};
use spor_projections::event::{Fact, FilesCommitted, FilesLost, LOCAL};
use spor_projections::{Graph, ViewsWriter};

use crate::engine::PATIENCE;
use crate::writer::Writer;
use crate::{Check, Engine, Error, Result, recovery, refuse};

#[derive(Debug, Default, serde::Serialize)]
pub struct Imported {
    pub imported: u64,
    /// Events that the home had already.
    pub known: u64,
    /// Events of the `local` stream, left out because the home has its own.
    pub skipped: u64,
}

/// How a backup stands to a log.
#[derive(Default)]
struct Comparison {
    counts: Imported,
    /// How many of the new events are of the `local` stream.
    new_local: u64,
    /// Streams in which both have events that the other lacks.
    forked: BTreeSet<String>,
    /// The nodes that the new events change.
    nodes: BTreeSet<String>,
}

impl Engine {
    /// Gives the number of events written.
    pub fn export_journal(&self, out: impl Write) -> Result<u64> {
        self.take_inbox()?;
        self.read(Check::AllFiles, |_| Ok(()))?;
        let Some(log) = Snapshot::open(&self.home.store, PATIENCE)? else {
            refuse!("there is no graph at {} to export", self.home.dir.display())
        };
        match database::guarded(|| log.export(out)) {
            Err(error @ spor_journal::Error::Damaged(_)) => {
                refuse!("the journal holds {error}; keep your last backup, and run `spor verify`")
            }
            count => Ok(count?),
        }
    }

    /// Adds what the backup has and this journal lacks. The whole file is checked before anything changes.
    pub fn import_journal(&self, file: &Path) -> Result<Imported> {
        if self.home.is_replica() {
            refuse!(
                "a replica takes events only from its server; import into a personal graph, with `mode` set to local"
            );
        }
        let whole = compare(file, None).map_err(|error| match error {
            spor_journal::Error::BadBackup(fault) => {
                Error::Refused(format!("{} {fault}; `spor log --export FILE` makes one", file.display()))
            }
            error => error.into(),
        })?;
        if whole.counts.imported == 0 {
            return Ok(whole.counts);
        }
        let store = &self.home.store;
        let readable = || database::guarded(|| Snapshot::open(store, PATIENCE)?.map(|log| log.verify()).transpose());
        let damage = match readable() {
            Ok(None) => None,
            Ok(Some(faults)) if faults.is_empty() => {
                // Edits to files are events of this home too.
                self.read(Check::AllFiles, |_| Ok(()))?;
                None
            }
            Ok(Some(faults)) => Some(faults[0].to_string()),
            Err(error @ spor_journal::Error::Damaged(_)) => Some(error.to_string()),
            Err(error) => return Err(error.into()),
        };
        let lock = store.lock(PATIENCE)?;
        if let Some(damage) = damage {
            self.reporter.warn(&recovery::set_aside(&lock, &damage)?);
        }
        let counts = self.append_backup(&lock, file)?;
        drop(lock);
        if counts.imported > 0 {
            self.mending_views(|| Writer::open(self, Check::AllFiles).map(drop))?;
            self.restore()?;
            self.sync_call_files()?;
        }
        Ok(counts)
    }

    fn append_backup(&self, lock: &WriteLock, file: &Path) -> Result<Imported> {
        let journal = Journal::open(lock)?;
        let log = journal.snapshot()?;
        let Comparison { mut counts, new_local, forked, nodes } = compare(file, Some(&log))?;
        if let Some(stream) = forked.iter().find(|stream| *stream != LOCAL) {
            refuse!(
                "this home has {stream} events of its own, and two journals cannot be joined; import into an empty \
                 home (set SPOR_HOME), and join the graphs with `spor sync`"
            );
        }
        if counts.imported == 0 {
            return Ok(counts);
        }
        // The marks in a backup tell of another home's files and commits, so ours are declared missing.
        let mark = |fact: Fact| fact.draft(self.clock.now(), "", None);
        let marks = vec![mark(FilesLost {}.into()), mark(FilesCommitted { through: 0, commit: None }.into())];
        let outdated = self.files_of(lock, &log, &nodes)?;
        let skip_local = !forked.is_empty() || !outdated.is_empty();
        if !outdated.is_empty() {
            // Left in place, they would read as edits that undo the import.
            journal.append(marks[..1].to_vec(), log.head()?)?;
            outdated.iter().try_for_each(|file| fs_err::remove_file(self.home.folder.path().join(file)))?;
        }
        if skip_local {
            counts.imported -= new_local;
            counts.skipped += new_local;
        }
        let wanted = open(file)?.filter(|stored| {
            !(skip_local && stored.as_ref().is_ok_and(|stored| stored.event.envelope.stream == LOCAL))
        });
        journal.import(wanted, marks)?;
        Ok(counts)
    }

    /// The files that show these nodes exactly as the journal has them.
    fn files_of(&self, lock: &WriteLock, log: &Snapshot, nodes: &BTreeSet<String>) -> Result<Vec<String>> {
        let mut views = ViewsWriter::open(lock, log)?;
        views.catch_up(log, |_, _| {})?;
        let (graph, mut files) = (Graph::of(&views)?, Vec::new());
        for id in nodes {
            let record = graph.record(id)?.filter(|record| record.text.is_some());
            let shown = record.filter(|record| self.home.folder.read(&record.trail.file).ok().flatten() == record.text);
            files.extend(shown.map(|record| record.trail.file));
        }
        Ok(files)
    }
}

fn open(file: &Path) -> spor_journal::Result<Backup<BufReader<fs_err::File>>> {
    Backup::open(BufReader::new(fs_err::File::open(file)?))
}

fn compare(file: &Path, log: Option<&Snapshot>) -> spor_journal::Result<Comparison> {
    let mut found = Comparison::default();
    for stored in open(file)? {
        let event = stored?.event;
        let stream = &event.envelope.stream;
        if let Some(log) = log {
            if log.position_of(event.id)?.is_some() {
                found.counts.known += 1;
                continue;
            }
            if found.forked.contains(stream) || event.envelope.sequence <= log.stream_length(stream)? {
                found.forked.insert(stream.clone());
                found.counts.skipped += 1;
                continue;
            }
            found.new_local += u64::from(stream == LOCAL);
            found.nodes.extend(Fact::of(&event).as_ref().and_then(Fact::node).map(|(id, _)| id.to_owned()));
        }
        found.counts.imported += 1;
    }
    Ok(found)
}
