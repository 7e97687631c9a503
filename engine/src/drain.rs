//! Doing all that is pending. What is pending is derived from the journal and the files, so a crash loses none of it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use itertools::Itertools;
use spor_journal::{FileLock, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{Fact, FilesCommitted, Via};
use spor_projections::git::{Authorship, Repository};

use crate::history::describe;
use crate::model::{Models, TEXT_KEPT_FOR};
use crate::text::counted;
use crate::writer::Writer;
use crate::{Check, Engine, Result, remove_files_older_than};

/// How long a drain run by hand waits for one that is already running.
const PATIENCE: Duration = Duration::from_secs(3600);
const CHANGES_NAMED_IN_A_COMMIT: usize = 50;
/// While writes keep coming, a background drain rests this many times as long as it worked, so that one commit
/// takes many of them.
const REST_TO_WORK: u32 = 3;
const LONGEST_REST: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// Waits its turn, and retries what has failed.
    Person,
    /// Leaves the work to a drain that is already running.
    Background,
}

impl Caller {
    /// For work that has to be done again as soon as it ends. Says whether there was a rest.
    pub(crate) fn rests_after(self, began: Instant) -> bool {
        if self == Self::Background {
            std::thread::sleep((began.elapsed() * REST_TO_WORK).min(LONGEST_REST));
        }
        self == Self::Background
    }
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Drained {
    pub commits: Vec<String>,
    /// Work that is still pending, and why.
    pub waiting: BTreeSet<String>,
    /// Model work that was finished, and what came of it.
    pub done: Vec<String>,
    /// Model work that failed. It stays pending.
    pub model_failures: Vec<String>,
    pub failures: Vec<String>,
    pub code: crate::code::Followed,
    /// Where the sessions ran whose model work was tried.
    #[serde(skip)]
    pub folders: BTreeSet<String>,
    /// Whether every file has been looked at.
    #[serde(skip)]
    surveyed: bool,
}

impl Engine {
    pub fn drain(&self, caller: Caller, models: &dyn Models, drained: &mut Drained) -> Result<()> {
        while self.home.exists() {
            self.finish_forgetting(caller, drained)?;
            self.drain_files(caller, drained)?;
            self.do_model_work(caller, models, drained)?;
            if let Err(error) = self.sync_call_files() {
                drained.failures.push(format!("could not update journal/llm-calls: {error}"));
            }
            if let Err(error) = self.check_pages_when_due() {
                drained.failures.push(format!("the daily check of the store failed: {error}"));
            }
            remove_files_older_than(&self.home.text_dir(), TEXT_KEPT_FOR)?;
            if caller == Caller::Person || !self.wait_for_debounced_work()? {
                break;
            }
        }
        self.take_left_work();
        Ok(())
    }

    /// Moves what hooks have left into the journal.
    pub fn take_inbox(&self) -> Result<()> {
        if self.home.store.inbox().depth(1)? == 0 {
            return Ok(());
        }
        let taken = self.mending_views(|| Writer::open(self, Check::Nodes(&[])).map(drop));
        self.unless_unwritable(taken, "what hooks noted lately is left out")
    }

    /// The inbox, edits to files, and the git commit.
    pub fn drain_files(&self, caller: Caller, drained: &mut Drained) -> Result<()> {
        if self.home.is_servers() {
            return self.drain_output(caller, drained);
        }
        loop {
            let began = Instant::now();
            self.take_inbox()?;
            // Whoever notices a later edit starts another drain.
            if !std::mem::replace(&mut drained.surveyed, true) || caller == Caller::Person {
                self.mending_views(|| self.take_in_edits())?;
            }
            let Some(lock) = self.job_lock("drain", caller)? else { return Ok(()) };
            let tried_through = self.commit(drained)?;
            drop(lock);
            // A drain that started a moment ago found the lock taken, and left its commit to us.
            if !self.read(Check::Nodes(&[]), |graph| Ok(graph.totals()?.last_change > tried_through))? {
                return self.take_inbox();
            }
            drained.surveyed &= !caller.rests_after(began);
        }
    }

    /// A server's files and their commit. One pass, as its writes may never pause.
    fn drain_output(&self, caller: Caller, drained: &mut Drained) -> Result<()> {
        let Some(_lock) = self.job_lock("drain", caller)? else { return Ok(()) };
        if self.read(Check::Nodes(&[]), |graph| Ok(!graph.unwritten_files()?.is_empty()))? {
            self.mending_views(|| Writer::open_to_read(self, Check::Nodes(&[]))?.write_files())?;
        }
        self.commit(drained).map(drop)
    }

    /// Makes background drains of one `kind` take turns, with at most one waiting. `None` if one waits
    /// already: it has yet to look, so it will see all that this one would.
    pub fn take_turn(&self, kind: &str) -> Result<Option<FileLock>> {
        let Some(_waiting) = self.job_lock(&format!("next-{kind}"), Caller::Background)? else { return Ok(None) };
        self.job_lock(&format!("turn-{kind}"), Caller::Person)
    }

    /// `None` if a background drain finds another at this job.
    pub(crate) fn job_lock(&self, job: &str, caller: Caller) -> Result<Option<FileLock>> {
        match self.home.store.named_lock(job, if caller == Caller::Person { PATIENCE } else { Duration::ZERO }) {
            Err(spor_journal::Error::Busy { .. }) if caller == Caller::Background => Ok(None),
            lock => Ok(Some(lock?)),
        }
    }

    /// Looks at every file without the writers' lock, so that a drain with nothing to take in holds up no command.
    fn take_in_edits(&self) -> Result<()> {
        let survey = self.read(Check::Nodes(&[]), |graph| self.survey(graph, Check::AllFiles))?;
        let Some(survey) = survey.filter(|survey| survey.is_worth_storing() || survey.has_new_stamps()) else {
            return Ok(());
        };
        let mut writer = Writer::open(self, Check::Nodes(&[]))?;
        if survey.still_finds_edits(&self.home.folder, &Graph::of(&writer.views)?)? {
            drop(writer);
            return Writer::open(self, Check::AllFiles).map(drop);
        }
        survey.remember_unedited(&mut writer.views);
        Ok(writer.views.commit()?)
    }

    /// Commits what git lacks, and gives the position of the last change that it considered.
    fn commit(&self, drained: &mut Drained) -> Result<u64> {
        let outcome = self.read_log(Check::Nodes(&[]), |graph, log| {
            let through = graph.totals()?.last_change;
            Ok((through, graph.unwritten_files()?, self.commit_changes(graph, log)))
        })?;
        let Some((through, unwritten, committed)) = outcome else { return Ok(0) };
        if let Some(file) = unwritten.first() {
            let file = self.home.folder.path().join(file);
            drained.waiting.insert(format!("{} could not be written; `spor doctor` says more", file.display()));
        }
        match committed {
            Ok(Committed::NothingToDo) => {}
            Ok(Committed::Waiting(reason)) => drop(drained.waiting.insert(reason)),
            // Without the mark, a later drain commits the files that lag.
            Ok(Committed::Done(commit)) if !unwritten.is_empty() => drained.commits.extend(commit),
            Ok(Committed::Done(commit)) => {
                drained.commits.extend(commit.clone());
                let packing_is_due = self.write(Check::Nodes(&[]), Via::Upkeep, |batch| {
                    batch.record(FilesCommitted { through, commit: commit.clone() })?;
                    Ok(batch.graph()?.packing_is_due()?)
                })?;
                if commit.is_some() && packing_is_due {
                    drained
                        .failures
                        .extend(Repository::init(&self.home.folder)?.pack().err().map(|error| error.to_string()));
                }
            }
            Err(error) => drained.failures.push(format!("could not commit: {error}")),
        }
        Ok(through)
    }

    fn commit_changes(&self, graph: &Graph<'_>, log: &Snapshot) -> Result<Committed> {
        if !self.home.may_commit {
            return Ok(Committed::NothingToDo);
        }
        if let Some((obstacle, cure)) = self.home.obstacle_to_commits() {
            if !graph.has_uncommitted_changes()? {
                return Ok(Committed::NothingToDo);
            }
            return Ok(Committed::Waiting(format!("nothing is committed, as {obstacle}; {cure}")));
        }
        if let Some(operation) = self.home.git_operation() {
            return Ok(Committed::Waiting(format!("a git {operation} is in progress in {}", self.home.dir.display())));
        }
        let repository = Repository::init(&self.home.folder)?;
        if !graph.has_uncommitted_changes()? && repository.head().is_some() {
            return Ok(Committed::NothingToDo);
        }
        let (mut lines, mut authors) = (Vec::new(), BTreeSet::new());
        for event in log.range(graph.committed_through()? + 1..=graph.totals()?.last_change)? {
            let event = event?;
            if let Some(fact) = Fact::of(&event).filter(|fact| fact.node().is_some() && fact.git_origin().is_none()) {
                lines.push(describe(&fact));
                authors.insert(event.envelope.actor);
            }
        }
        let message = match &lines[..] {
            [] => "Start the graph\n".to_owned(),
            [only] => format!("{only}\n"),
            all => format!(
                "{}\n\n{}\n",
                counted(all.len(), "change"),
                all.iter().take(CHANGES_NAMED_IN_A_COMMIT).join("\n")
            ),
        };
        let author = authors.iter().exactly_one().map_or(self.actor(), String::as_str);
        let by = Authorship { author, committer: self.actor(), time: self.clock.now(), message: &message };
        Ok(Committed::Done(repository.commit(graph, &self.home.store, &by)?))
    }
}

enum Committed {
    NothingToDo,
    Waiting(String),
    /// With the new commit, unless git had every change already.
    Done(Option<String>),
}
