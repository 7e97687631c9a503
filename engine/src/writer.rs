//! The holder of the writers' lock: it appends, and brings the views and the files along.

use std::collections::BTreeSet;

use spor_journal::{Draft, Event, EventId, Journal, Snapshot, WriteLock, database};
use spor_projections::event::{Fact, FilesLost, ReplicaStarted};
use spor_projections::{Graph, Tables, ViewsWriter};

use crate::engine::PATIENCE;
use crate::team::shared::{self, Publisher};
use crate::{Check, Engine, Result, recovery, take_in};

pub(crate) struct Writer<'e> {
    engine: &'e Engine,
    pub views: ViewsWriter,
    journal: Journal,
    publisher: Publisher,
    /// Last, so that it is released after both files are closed.
    lock: WriteLock,
}

impl<'e> Writer<'e> {
    /// Takes the lock and finishes whatever was left undone: the inbox, the fold, edits to files, lagging files.
    pub fn open(engine: &'e Engine, check: Check<'_>) -> Result<Self> {
        Self::open_with(engine, check, || Publisher::take_turn(engine))
    }

    /// For a writer that appends only this home's own marks, and so need not hold up other servers.
    pub fn open_to_read(engine: &'e Engine, check: Check<'_>) -> Result<Self> {
        Self::open_with(engine, check, || Ok(Publisher::only_local(engine)))
    }

    fn open_with(engine: &'e Engine, check: Check<'_>, publisher: impl Fn() -> Result<Publisher>) -> Result<Self> {
        let lock = engine.home.store.lock(PATIENCE)?;
        let (journal, mut views) = match caught_up(engine, &lock) {
            Err(error) if error.is_damaged_journal() => {
                recovery::recover(engine, &lock, &error.to_string())?;
                caught_up(engine, &lock)?
            }
            opened => opened?,
        };
        let publisher = publisher()?;
        if shared::follow(engine, &journal)? {
            views.catch_up(&journal.snapshot()?, |_, _| {})?;
        }
        let mut writer = Self { engine, views, journal, publisher, lock };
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
        database::guarded(|| self.publisher.append(&self.journal, head, drafts, &[]))
    }

    /// Makes a batch of each item, on views that have all the batches before it. They share one commit.
    /// Follow it with [`Self::project`], of no events.
    pub fn append_each<T>(
        &mut self,
        items: &[T],
        mut drafts: impl FnMut(&Tables, &T) -> Result<Vec<Draft>>,
    ) -> Result<()> {
        let (appending, mut appended) = (self.journal.begin(self.views.progress()?.cursor)?, Vec::new());
        for item in items {
            let events = appending.append(self.publisher.arrange(drafts(&self.views, item)?)?)?;
            self.views.fold(&events)?;
            appended.extend(events);
        }
        if appended.is_empty() { Ok(()) } else { self.publisher.commit(&self.journal, appending, &appended, &[]) }
    }

    /// Folds `events`, writes a working copy's files that lag, and commits the views.
    pub fn project(&mut self, events: &[Event]) -> Result<()> {
        self.fold(events)?;
        if self.engine.home.folder.is_working_copy() { self.write_files() } else { Ok(self.views.commit()?) }
    }

    /// Writes the files that lag, and commits the views.
    pub fn write_files(&mut self) -> Result<()> {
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
    /// A log that several servers share loses the bodies of `shared` too.
    pub fn erase(mut self, positions: &BTreeSet<u64>, shared: &[EventId], drafts: Vec<Draft>) -> Result<()> {
        drop(self.views);
        // The views go first, as they would still seem to fit the erased journal.
        ViewsWriter::discard(&self.lock)?;
        self.journal.erase(&self.lock, positions, |erased| {
            self.publisher.append(erased, erased.snapshot()?.head()?, drafts, shared).map(drop)
        })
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
        if !engine.home.folder.is_working_copy() {
            return Ok(());
        }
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

pub(crate) fn open_journal(engine: &Engine, lock: &WriteLock) -> spor_journal::Result<Journal> {
    let journal = Journal::open(lock)?;
    if journal.snapshot()?.head()?.is_none() && engine.home.is_replica() {
        journal.append(vec![Fact::from(ReplicaStarted {}).draft(engine.clock.now(), "", None)], None)?;
    }
    Ok(journal)
}

fn caught_up(engine: &Engine, lock: &WriteLock) -> Result<(Journal, ViewsWriter)> {
    let (journal, log) = database::guarded(|| {
        let journal = open_journal(engine, lock)?;
        journal.snapshot()?.check_ends()?;
        journal.take_inbox()?;
        let log = journal.snapshot()?;
        Ok::<_, spor_journal::Error>((journal, log))
    })?;
    let mut views = ViewsWriter::open(lock, &log)?;
    views.catch_up(&log, |done, total| engine.reporter.progress("replaying the journal", done, total))?;
    Ok((journal, views))
}
