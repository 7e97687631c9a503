//! The two ways in: [`Engine::read`] and [`Engine::write`].

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use spor_journal::{Event, Snapshot, database};
use spor_projections::event::{OUTBOX, Via};
use spor_projections::markdown::{Problem, Survey};
use spor_projections::{Graph, Tables, Views, git, guarded};

use crate::ports::{Clock, Reporter, Scripts};
use crate::team::{Member, Team};
use crate::write::Batch;
use crate::writer::Writer;
use crate::{Home, Result, take_in};

/// How long a writer waits for another. Taking in 100,000 files fits in it.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Which files a command looks at, for edits made behind the journal's back, before it trusts the views.
#[derive(Clone, Copy, Debug)]
pub enum Check<'a> {
    /// For a command that lists or ranks.
    AllFiles,
    /// For a command about these nodes.
    Nodes(&'a [&'a str]),
}

pub struct Engine {
    pub home: Home,
    pub clock: Clock,
    pub scripts: Rc<dyn Scripts>,
    pub reporter: Rc<dyn Reporter>,
    pub team: Team,
    /// On a server, whose request this is.
    pub(crate) member: Option<Member>,
    pub(crate) queued: Cell<bool>,
    pub(crate) staleness: Cell<Option<String>>,
    actor: OnceCell<String>,
    left_work: Cell<bool>,
    reported: RefCell<HashSet<String>>,
}

impl Engine {
    pub fn new(home: Home, clock: Clock, scripts: Box<dyn Scripts>, reporter: Box<dyn Reporter>) -> Self {
        Self::sharing(home, clock, scripts.into(), reporter.into())
    }

    fn sharing(home: Home, clock: Clock, scripts: Rc<dyn Scripts>, reporter: Rc<dyn Reporter>) -> Self {
        Self {
            home,
            clock,
            scripts,
            reporter,
            team: Team::Alone,
            member: None,
            queued: Cell::new(false),
            staleness: Cell::new(None),
            actor: OnceCell::new(),
            left_work: Cell::new(false),
            reported: RefCell::default(),
        }
    }

    pub fn in_team(self, team: Team) -> Self {
        Self { team, ..self }
    }

    /// A server's engine for one member's request.
    pub fn as_member(&self, member: Member) -> Self {
        let engine = Self::sharing(self.home.clone(), self.clock, self.scripts.clone(), self.reporter.clone());
        Self { member: Some(member), ..engine.in_team(self.team.clone()) }
    }

    /// Whether a write so far waits in the outbox for the server. Asking resets it.
    pub fn take_queued(&self) -> bool {
        self.queued.take()
    }

    /// Who is writing, as `Name <email>`.
    pub fn actor(&self) -> &str {
        self.actor.get_or_init(|| self.member().map_or_else(|| git::identity(&self.home.folder), |it| it.actor()))
    }

    /// Whether anything done so far has left work for a drain. Asking resets it.
    pub fn take_left_work(&self) -> bool {
        self.left_work.take()
    }

    pub(crate) fn leave_work(&self) {
        self.left_work.set(true);
    }

    pub(crate) fn warn_once(&self, message: String) {
        if self.reported.borrow_mut().insert(message.clone()) {
            self.reporter.warn(&message);
        }
    }

    /// For tidying up before a read, which must not fail for it on a full or read-only disk.
    pub(crate) fn unless_unwritable<T: Default>(&self, outcome: Result<T>, consequence: &str) -> Result<T> {
        match outcome {
            Err(error) if error.is_unwritable() => {
                self.warn_once(format!("{consequence}: {error}"));
                Ok(T::default())
            }
            outcome => outcome,
        }
    }

    /// Runs `query` on current views. It may run twice, if the views turn out to be damaged.
    pub fn read<T>(&self, check: Check<'_>, query: impl Fn(&Graph<'_>) -> Result<T>) -> Result<T> {
        let answer = |views: Views| query(&Graph::of(&views)?);
        match guarded(|| answer(self.current_views(check)?)) {
            Err(error) if error.is_damaged_views() => guarded(|| match self.replace_damaged_views() {
                Err(error) if error.is_unwritable() => answer(self.views_caught_up_in_memory(None)?),
                rebuilt => answer(rebuilt.and_then(|()| self.current_views(check))?),
            }),
            outcome => outcome,
        }
    }

    /// Like [`Self::read`], with the journal as well. `None` if nothing was ever written.
    pub fn read_log<T>(
        &self,
        check: Check<'_>,
        query: impl Fn(&Graph<'_>, &Snapshot) -> Result<T>,
    ) -> Result<Option<T>> {
        self.read(check, |graph| Snapshot::open(&self.home.store, PATIENCE)?.map(|log| query(graph, &log)).transpose())
    }

    /// Runs one command: `decide` fills a batch, which is checked and appended whole or not at all.
    /// When this returns, the events are durable, the views are current and the files are written.
    pub fn write<T>(&self, check: Check<'_>, via: Via, decide: impl Fn(&mut Batch<'_>) -> Result<T>) -> Result<T> {
        if let Some(queue) = self.hosting().and_then(|it| it.committer.as_deref()).zip(self.member.as_ref()) {
            return self.write_through(queue, via, decide);
        }
        let decide_on = |tables: &Tables| {
            let mut batch = Batch::new(self, tables, via);
            let outcome = decide(&mut batch)?;
            batch.into_checked_drafts().map(|drafts| (outcome, drafts))
        };
        // A refusal must not leave a new, empty home behind.
        if !self.home.exists() {
            decide_on(&Tables::in_memory())?;
        }
        let (mut writer, outcome, drafts) = self.mending_views(|| {
            let writer = Writer::open(self, check)?;
            let (outcome, drafts) = decide_on(&writer.views)?;
            Ok((writer, outcome, drafts))
        })?;
        let events = writer.append(drafts)?;
        match self.project(writer, &events) {
            // A caller who heard of a failure would make the change again. A server's clients read only its views.
            Err(error) if self.hosting().is_none() => {
                self.warn_once(format!("the journal has the change, but the views and files lag behind it: {error}"));
                self.leave_work();
            }
            projected => projected?,
        }
        let proposal = events.first().filter(|event| event.envelope.stream == OUTBOX);
        proposal.map_or(Ok(()), |proposal| self.deliver(proposal.id, via)).map(|()| outcome)
    }

    /// Gives what a command would, and changes nothing.
    pub fn rehearse<T>(&self, decide: impl Fn(&mut Batch<'_>) -> Result<T>) -> Result<T> {
        self.read(Check::Nodes(&[]), |graph| decide(&mut Batch::new(self, graph.tables(), Via::Command)))
    }

    pub(crate) fn project(&self, mut writer: Writer<'_>, events: &[Event]) -> Result<()> {
        match guarded(move || writer.project(events)) {
            // The events are in the log, so they must not be decided again: a fresh writer projects them.
            Err(error) if error.is_damaged_views() => self.replace_damaged_views(),
            projected => projected,
        }
    }

    pub(crate) fn mending_views<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        match guarded(&work) {
            Err(error) if error.is_damaged_views() => self.replace_damaged_views().and_then(|()| guarded(&work)),
            outcome => outcome,
        }
    }

    fn current_views(&self, check: Check<'_>) -> Result<Views> {
        if !self.home.exists() {
            return Ok(Views::in_memory(Tables::in_memory()));
        }
        match self.stored_views(check) {
            Err(error) if error.is_unwritable() => {
                self.views_caught_up_in_memory(Views::open(&self.home.store, Duration::ZERO).ok().flatten())
            }
            views => views,
        }
    }

    fn stored_views(&self, check: Check<'_>) -> Result<Views> {
        // A server acknowledges a write only once its views have it, and a request must not queue behind the next.
        if self.hosting().is_some()
            && let Some(views) = Views::open(&self.home.store, PATIENCE)?
            // Empty ones are being made anew, as after an erasure.
            && views.progress()?.cursor.is_some()
        {
            return Ok(views);
        }
        if let Some(views) = self.views_if_current(check)? {
            return Ok(views);
        }
        // Opened while the writer still holds the lock, so that nobody can discard them first.
        let _writer = Writer::open_to_read(self, check)?;
        Views::open(&self.home.store, PATIENCE)?
            .ok_or_else(|| spor_projections::Error::ViewsDamaged("missing".into()).into())
    }

    /// For a home that we may read and not write: what a writer would store is only staged.
    fn views_caught_up_in_memory(&self, stored: Option<Views>) -> Result<Views> {
        let mut views = Views::in_memory(Tables::in_memory());
        // Opened after the views, so it can only be ahead of them.
        let log = Snapshot::open(&self.home.store, Duration::ZERO).inspect_err(|error| {
            self.warn_once(format!("this answer comes from the files alone, as the journal cannot be read: {error}"))
        });
        if let Ok(Some(log)) = log {
            if let Some(stored) = stored
                && stored.progress()?.cursor.map_or(Ok(true), |cursor| log.contains(cursor))?
            {
                views = stored;
            }
            let unread = log.after(views.progress()?.position())?.collect::<Result<Vec<_>, _>>()?;
            views.fold(&unread)?;
        }
        let graph = Graph::of(&views)?;
        let findings = self.survey(&graph, Check::AllFiles)?.map(|survey| survey.findings).unwrap_or_default();
        let edits = take_in::findings(self, &graph, &findings)?.into_iter().zip(views.progress()?.position() + 1..);
        let edits: Vec<_> = edits.map(|(draft, position)| draft.supposed_at(position)).collect();
        drop(graph);
        views.fold(&edits)?;
        self.reporter.progress_ended();
        Ok(views)
    }

    pub(crate) fn views_if_current(&self, check: Check<'_>) -> Result<Option<Views>> {
        let store = &self.home.store;
        // Whatever is wrong with the journal, it takes a writer to deal with it.
        let head = database::guarded(|| Snapshot::open(store, PATIENCE)?.map(|log| log.head()).transpose());
        let Ok(Some(head)) = head else { return Ok(None) };
        let Some(views) = Views::open(store, PATIENCE)? else { return Ok(None) };
        let graph = Graph::of(&views)?;
        if views.progress()?.cursor != head
            || (self.home.folder.is_working_copy() && !graph.unwritten_files()?.is_empty())
        {
            return Ok(None);
        }
        let survey = self.survey(&graph, check)?;
        drop(graph);
        Ok(survey.is_none_or(|survey| !survey.is_worth_storing()).then_some(views))
    }

    /// Looks at the files, unless `check` finds no cause to or git is half way through changing them.
    pub(crate) fn survey(&self, graph: &Graph<'_>, check: Check<'_>) -> Result<Option<Survey>> {
        let folder = &self.home.folder;
        if !folder.is_working_copy() {
            return Ok(None);
        }
        if let Check::Nodes(ids) = check {
            let mut unchanged = folder.listing_is_unchanged(graph.tables())?;
            for id in ids {
                if let Some(head) = graph.head(id)? {
                    unchanged &= folder.file_is_unchanged(graph, &head.trail.file)?;
                } else {
                    // Its file may be a broken one that has been mended in place.
                    unchanged &= !crate::write::is_id(id) || folder.file_is_unchanged(graph, &format!("{id}.md"))?;
                }
            }
            if unchanged {
                return Ok(None);
            }
        }
        if self.home.git_is_changing_files() && graph.totals()?.last_change > 0 {
            return Ok(None);
        }
        let survey = folder.survey(graph, jiff::Timestamp::now().as_nanosecond() as i64)?;
        for Problem { file, error } in &survey.problems {
            self.warn_once(format!("skipped {}: {error}", folder.path().join(file).display()));
        }
        Ok(Some(survey))
    }
}
