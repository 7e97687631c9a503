//! The holder of the writers' lock: it appends, and brings the views and the files along.

use std::collections::BTreeSet;

use spor_journal::{Draft, Event, Journal, Snapshot, WriteLock, database};
use spor_projections::event::{Fact, FilesLost};
use spor_projections::{Graph, ViewsWriter};

use crate::engine::PATIENCE;
use crate::{Check, Engine, Result, recovery, take_in};

pub(crate) struct Writer<'e> {
    engine: &'e Engine,
    pub views: ViewsWriter,
    journal: Journal,
    /// Last, so that it is released after both files are closed.
    lock: WriteLock,
}

impl<'e> Writer<'e> {
    /// Takes the lock and finishes whatever was left undone: the inbox, the fold, edits to files, lagging files.
    pub fn open(engine: &'e Engine, check: Check<'_>) -> Result<Self> {
        let lock = engine.home.store.lock(PATIENCE)?;
        let (journal, views) = match caught_up(engine, &lock) {
            Err(error) if error.is_damaged_journal() => {
                recovery::recover(engine, &lock, &error.to_string())?;
                caught_up(engine, &lock)?
            }
            opened => opened?,
        };
        let mut writer = Self { engine, views, journal, lock };
        writer.views.remember_owner(engine.actor())?;
        let opened = writer.take_in(check).and_then(|()| writer.project(&[]));
        engine.reporter.progress_ended();
        opened.map(|()| writer)
    }

    pub fn lock(&self) -> &WriteLock {
        &self.lock
    }

    /// Makes `drafts` durable as one batch. Follow it with [`Self::project`].
    pub fn append(&mut self, drafts: Vec<Draft>) -> Result<Vec<Event>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let head = self.views.progress()?.cursor;
        Ok(database::guarded(|| self.journal.append(drafts, head))?)
    }

    /// Folds `events`, writes the files that lag, and commits the views.
    pub fn project(&mut self, events: &[Event]) -> Result<()> {
        self.fold(events)?;
        let engine = self.engine;
        let warn = |error: &dyn std::error::Error| {
            engine.warn_once(format!("the journal has the change, but its file could not be written yet: {error}"))
        };
        let written = engine.home.folder.write(&mut self.views, warn);
        if let Ok(Some(mark)) = &written {
            self.mark(mark.clone().into())?;
            self.engine.leave_work();
        }
        self.views.commit()?;
        if let Err(error) = written {
            warn(&error);
        }
        Ok(())
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        Ok(self.journal.snapshot()?)
    }

    /// Erases the bodies at `positions` and appends `drafts`. The next writer makes the views anew.
    pub fn erase(self, positions: &BTreeSet<u64>, drafts: Vec<Draft>) -> Result<()> {
        drop(self.views);
        // The views go first, as they would still seem to fit the erased journal.
        ViewsWriter::discard(&self.lock)?;
        Ok(self.journal.erase(&self.lock, positions, drafts)?)
    }

    fn fold(&mut self, events: &[Event]) -> Result<()> {
        Ok(self.views.fold_events(events, |done, total| self.engine.reporter.progress("indexing", done, total))?)
    }

    fn record(&mut self, drafts: Vec<Draft>) -> Result<()> {
        let events = self.append(drafts)?;
        self.fold(&events)
    }

    fn mark(&mut self, fact: Fact) -> Result<()> {
        self.record(vec![fact.draft(self.engine.clock.now(), "", None)])
    }

    fn take_in(&mut self, mut check: Check<'_>) -> Result<()> {
        let engine = self.engine;
        if Graph::of(&self.views)?.totals()?.last_change == 0 {
            check = Check::AllFiles;
            match take_in::history(engine) {
                Ok(history) => self.record(history)?,
                Err(error) => engine.reporter.warn(&format!("taking in the files without their history: {error}")),
            }
        }
        let graph = Graph::of(&self.views)?;
        // A lagging file is about to be written over, so an edit to it has to be found first.
        let check = if graph.unwritten_files()?.is_empty() { check } else { Check::AllFiles };
        let Some(survey) = engine.survey(&graph, check)? else { return Ok(()) };
        let edits = take_in::findings(engine, &graph, &survey.findings)?;
        drop(graph);
        if !edits.is_empty() {
            engine.leave_work();
        }
        self.record(edits)?;
        if survey.emptied {
            self.mark(FilesLost {}.into())?;
        }
        survey.remember(&mut self.views);
        Ok(())
    }
}

fn caught_up(engine: &Engine, lock: &WriteLock) -> Result<(Journal, ViewsWriter)> {
    let (journal, log) = database::guarded(|| {
        let journal = Journal::open(lock)?;
        journal.snapshot()?.check_ends()?;
        journal.take_inbox()?;
        let log = journal.snapshot()?;
        Ok::<_, spor_journal::Error>((journal, log))
    })?;
    let mut views = ViewsWriter::open(lock, &log)?;
    views.catch_up(&log, |done, total| engine.reporter.progress("replaying the journal", done, total))?;
    Ok((journal, views))
}
