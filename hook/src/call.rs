//! One call of a hook: its payload, where it runs, and views that are as fresh as its deadline allows.

use std::cell::Cell;
use std::path::Path;
use std::process::Child;
use std::rc::Rc;
use std::time::{Duration, Instant};

use spor_engine::brief::Said;
use spor_engine::text::one_line;
use spor_hosts::install::{Places, Product};
use spor_hosts::{HookEvent, Host, Payload};
use spor_journal::Snapshot;
use spor_projections::event::{ContextServed, Fact, Origin, Via};
use spor_projections::graph::Head;
use spor_projections::{Graph, Tables, Views, ViewsWriter, guarded};
use spor_workspace::{Activation, Env, Mode};

use crate::memory::{Mark, Memory};
use crate::{Invocation, Launcher, Site, compaction, post_tool, session_end, session_start};

/// How long to wait for a drain to take in an edit. It leaves time to answer from what is there.
const WAIT_FOR_DRAIN: Duration = Duration::from_millis(700);
/// A few events in the inbox are not worth a process. This many are.
const INBOX_WORTH_A_DRAIN: usize = 200;
/// How many of the latest events are searched for a write that is under way.
const EVENTS_SEARCHED: usize = 64;
const POLL: Duration = Duration::from_millis(5);
const WAIT_FOR_LOCK: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Payload(#[from] spor_hosts::PayloadError),
    #[error(transparent)]
    Engine(#[from] spor_engine::Error),

    #[error(transparent)]
    Journal(#[from] spor_journal::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<spor_projections::Error> for Error {
    fn from(error: spor_projections::Error) -> Self {
        Self::Engine(error.into())
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) struct Call {
    pub host: Host,
    pub payload: Payload,
    pub site: Site,
    launcher: Launcher,
    drain_started: Cell<bool>,
}

/// The line to print for one event, if there is anything to say.
pub fn respond(invocation: Invocation, payload: &[u8], env: &Env, launcher: Launcher) -> Result<Option<String>> {
    // The host that our own model call started fires our hooks.
    if env.get("SPOR_DISTILLING").is_some() {
        return Ok(None);
    }
    let payload = Payload::parse(invocation.host, payload)?;
    let variable = |name: &str| env.get(name).map(str::to_owned);
    let host = Host::real_caller(invocation.host, &payload, variable);
    let cwd = payload.cwd.clone().map_or_else(std::env::current_dir, Ok)?;
    let call = Call { host, payload, site: Site::resolve(&cwd, env), launcher, drain_started: Cell::new(false) };
    let workspace = &call.site.workspace;
    let places = Places {
        product: Product::Spor,
        home: Path::new(env.get("HOME").unwrap_or("/")),
        repo: &workspace.root,
        env: &variable,
    };
    if places.has_twin(host, invocation.host, invocation.scope) {
        return Ok(None);
    }
    if workspace.activation == Activation::Enabled {
        call.carry_on(call.pull_if_stale());
    }
    let text = guarded(|| match (workspace.activation, invocation.event) {
        _ if workspace.mode() == Mode::Off => Ok(None),
        (Activation::OffByDefault, HookEvent::SessionStart) => session_start::hint(&call),
        (Activation::Enabled, HookEvent::SessionStart) => session_start::brief(&call),
        (Activation::Enabled, HookEvent::Prompt) => compaction::answer_prompt(&call),
        (Activation::Enabled, HookEvent::Compact) => compaction::note(&call).map(|()| None),
        (Activation::Enabled, HookEvent::PostTool) => post_tool::respond(&call),
        (Activation::Enabled, HookEvent::SessionEnd) => {
            session_end::note(&call, invocation.debounce_seconds, env).map(|()| None)
        }
        _ => Ok(None),
    });
    if let Err(error) = &text {
        call.site.home.log_error(call.site.clock.now(), invocation.name(), &error.to_string());
    }
    Ok(text?.map(|text| host.inject(invocation.event, &call.payload, &text)))
}

impl Call {
    pub fn memory(&self) -> Memory {
        Memory::of(&self.site.home.store, self.payload.session.as_deref())
    }

    pub fn session(&self) -> Option<String> {
        self.payload.session.as_deref().map(|session| one_line(session, 128))
    }

    pub fn origin(&self, graph: &Graph<'_>) -> Origin {
        let folder = self.site.workspace.cwd.display().to_string();
        Origin {
            folder,
            project: self.site.slug(graph),
            host: Some(self.host.name().to_owned()),
            session: self.session(),
        }
    }

    /// Leaves an event in the inbox.
    pub fn post(&self, fact: impl Into<Fact>) -> Result<()> {
        let inbox = self.site.home.store.inbox();
        inbox.post(&[fact.into().draft(self.site.clock.now(), self.host.name(), None)])?;
        if inbox.depth(INBOX_WORTH_A_DRAIN)? == INBOX_WORTH_A_DRAIN {
            self.start_drain()?;
        }
        Ok(())
    }

    /// Notes that the agent is being shown these nodes, so that they are not said again.
    pub fn note_shown(&self, memory: &mut Memory, mark: Mark, nodes: &[Rc<Head>]) {
        if !nodes.is_empty() {
            self.carry_on(memory.add(mark, nodes.iter().map(|node| Said::key(node))));
            self.carry_on(self.post(ContextServed {
                session: self.session(),
                nodes: nodes.iter().map(|node| node.id().to_owned()).collect(),
            }));
        }
    }

    /// Works on the views without waiting for them. Missing or damaged ones count as empty.
    pub fn with_views_as_they_are<T>(&self, work: impl FnOnce(&Graph<'_>) -> Result<T>) -> Result<T> {
        let views = self.open_views().unwrap_or_default().unwrap_or_else(|| Views::in_memory(Tables::in_memory()));
        work(&Graph::of(&views)?)
    }

    /// Logs a failure that must not cost the agent its answer.
    pub fn carry_on<T>(&self, outcome: std::result::Result<T, impl std::fmt::Display>) {
        if let Err(error) = outcome {
            self.site.home.log_error(self.site.clock.now(), "hook", &error.to_string());
        }
    }

    /// Leaves the pull to a drain. Only a replica that has never had anything is worth waiting for.
    fn pull_if_stale(&self) -> Result<()> {
        let home = &self.site.home;
        if !home.is_replica() || !home.is_stale() {
            return Ok(());
        }
        let is_new = !home.store.dir().exists();
        home.note_pull_tried()?;
        let (since, mut drain) = (Instant::now(), self.start_drain()?.filter(|_| is_new));
        while since.elapsed() < WAIT_FOR_DRAIN && drain.as_mut().is_some_and(|it| matches!(it.try_wait(), Ok(None))) {
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    /// Starts at most one drain in a call.
    pub fn start_drain(&self) -> Result<Option<Child>> {
        if self.drain_started.replace(true) {
            return Ok(None);
        }
        Ok(self.launcher.start_drain(&self.site.workspace.cwd)?)
    }

    pub fn open_views(&self) -> Result<Option<Views>> {
        Ok(Views::open(&self.site.home.store, WAIT_FOR_LOCK)?)
    }

    /// Whether a command has changed files since these views were stored. It has yet to return, or returned after
    /// this call began, so nobody can expect its change in the answer.
    fn is_mid_write(&self, views: &Tables) -> bool {
        let by_command = |fact: Fact| fact.node().is_some_and(|(_, via)| via != Via::File);
        let search = || -> Result<bool> {
            let Some(log) = Snapshot::open(&self.site.home.store, Duration::ZERO)? else { return Ok(false) };
            let unread = log.after(views.progress()?.position())?.rev().take(EVENTS_SEARCHED);
            Ok(unread.flatten().filter_map(|event| Fact::of(&event)).any(by_command))
        };
        let is_mid_write = search().unwrap_or(false);
        // It may have died there.
        if is_mid_write && self.site.home.store.lock(Duration::ZERO).is_ok() {
            self.carry_on(self.start_drain());
        }
        is_mid_write
    }

    /// Answers from the views. If someone has edited the folder, or a file that the answer quotes,
    /// starts a drain and answers again once it has caught up, or time is short.
    pub fn answer<T>(&self, work: impl Fn(&Graph<'_>) -> Result<T>, quoted: impl Fn(&T) -> &[Rc<Head>]) -> Result<T> {
        let home = &self.site.home;
        let attempt = |anyway: bool| -> Result<Option<T>> {
            let views = self.open_views()?.filter(|_| home.store.exists());
            let listed =
                views.as_ref().map_or_else(|| Ok(!home.exists()), |views| home.folder.listing_is_unchanged(views))?;
            let anyway = anyway || (!listed && views.as_ref().is_some_and(|views| self.is_mid_write(views)));
            if !listed && !anyway {
                return Ok(None);
            }
            let views = views.unwrap_or_else(|| Views::in_memory(Tables::in_memory()));
            let graph = Graph::of(&views)?;
            let answer = work(&graph)?;
            for node in quoted(&answer).iter().filter(|_| !anyway) {
                if !home.folder.file_is_unchanged(&graph, &node.trail.file)? && !self.is_mid_write(&views) {
                    return Ok(None);
                }
            }
            Ok(Some(answer))
        };
        let mut waiting: Option<(Instant, Option<Child>)> = None;
        let mut anyway = false;
        loop {
            match guarded(|| attempt(anyway)) {
                Ok(Some(answer)) => return Ok(answer),
                Ok(None) => {}
                Err(Error::Engine(error)) if error.is_damaged_views() && waiting.is_none() => {
                    ViewsWriter::discard(&home.store.lock(WAIT_FOR_LOCK)?)?
                }
                Err(error) => return Err(error),
            }
            let (since, drain) = match &mut waiting {
                Some(waiting) => waiting,
                None => waiting.insert((Instant::now(), self.start_drain().unwrap_or_default())),
            };
            std::thread::sleep(POLL);
            let hopeless = drain.as_mut().is_none_or(|drain| {
                drain.try_wait().is_ok_and(|status| status.is_some_and(|status| !status.success()))
            });
            anyway = hopeless || since.elapsed() > WAIT_FOR_DRAIN || home.git_is_changing_files();
        }
    }
}
