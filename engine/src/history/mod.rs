//! Reading the past out of the journal.

mod wording;

use std::collections::HashSet;

use itertools::Itertools;
use spor_journal::{Event, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{Fact, Via};
use spor_projections::git::Repository;
use spor_projections::graph::Change;
use spor_projections::node::{self, Node};
pub use wording::{describe, summary};

use crate::text::one_line;
use crate::{Engine, Result, lookup, moment, refuse};

const SHORTEST_EVENT_NAME: usize = 4;
/// Fewer digits can be a span of time as well, such as `100d`.
const SURE_EVENT_NAME: usize = 8;

/// One change to one node.
#[derive(Clone, Debug)]
pub struct Revision {
    pub id: String,
    pub event: Event,
    pub change: Change,
    pub via: Via,
    pub message: String,
    /// The git commit that it came from, or the first of ours that holds it.
    pub commit: Option<String>,
    /// The file afterwards. `None` if it was removed.
    pub text: Option<String>,
    /// The event that led to it.
    pub cause: Option<Event>,
}

/// Every revision of a node, removed or not, oldest first.
pub fn revisions(graph: &Graph<'_>, log: &Snapshot, id: &str) -> Result<Vec<Revision>> {
    if graph.record(id)?.is_none() {
        lookup::require(graph, id)?;
    }
    let mut revisions: Vec<Revision> = Vec::new();
    for (position, change) in graph.revisions(id)? {
        let Some((event, fact)) = log.at(position)?.and_then(|event| Fact::of(&event).map(|fact| (event, fact))) else {
            continue;
        };
        let text = match (&fact, revisions.last().and_then(|last| last.text.as_ref())) {
            (Fact::NodeWritten(written), _) => Some(written.text.clone()),
            (Fact::NodeChanged(changed), Some(before)) => Some(node::apply(before, &changed.edits)?),
            _ => None,
        };
        revisions.extend(revision(graph, log, event, &fact, change, text)?);
    }
    Ok(revisions)
}

fn revision(
    graph: &Graph<'_>,
    log: &Snapshot,
    event: Event,
    fact: &Fact,
    change: Change,
    text: Option<String>,
) -> Result<Option<Revision>> {
    let Some((id, via)) = fact.node() else { return Ok(None) };
    let (message, commit) = match fact.git_origin() {
        Some(git) => (git.subject.clone(), Some(git.commit.clone())),
        None => (describe(fact), graph.commit_holding(event.position)?),
    };
    let (commit, cause) = (commit.map(|commit| graph.commit_now(commit)).transpose()?, cause(log, &event)?);
    Ok(Some(Revision { id: id.to_owned(), event, change, via, message, commit, text, cause }))
}

pub fn cause(log: &Snapshot, event: &Event) -> Result<Option<Event>> {
    let position = event.envelope.cause.map(|cause| log.position_of(cause)).transpose()?.flatten();
    Ok(position.map(|position| log.at(position)).transpose()?.flatten())
}

/// What led to an event, what led to that, and so on.
pub(crate) fn causes(log: &Snapshot, event: &Event) -> Result<Vec<Event>> {
    let mut chain = Vec::new();
    while let Some(cause) = cause(log, chain.last().unwrap_or(event))? {
        chain.push(cause);
    }
    Ok(chain)
}

/// Where a listing starts.
#[derive(Clone, Copy, Debug)]
pub enum Since {
    Position(u64),
    Time(i64),
}

impl Since {
    /// Reads a date or time, an event id, or a git revision of the graph.
    pub fn parse(engine: &Engine, graph: &Graph<'_>, log: &Snapshot, text: &str) -> Result<Self> {
        Self::parse_by(moment::start_of, engine, graph, log, text)
    }

    /// `instant` says which end of a day a date means.
    pub(crate) fn parse_by(
        instant: fn(&str, i64) -> Result<i64>,
        engine: &Engine,
        graph: &Graph<'_>,
        log: &Snapshot,
        text: &str,
    ) -> Result<Self> {
        let text = text.trim();
        let error = match (find_event(log, text), instant(text, engine.clock.now())) {
            (Ok(event), time) if time.is_err() || text.len() >= SURE_EVENT_NAME => {
                return Ok(Self::Position(event.position));
            }
            (_, Ok(time)) => return Ok(Self::Time(time)),
            (_, Err(error)) => error,
        };
        let Some((commit, time)) = Repository::around(&engine.home.folder)?.and_then(|git| git.find_commit(text))
        else {
            refuse!("{error}, or name an event or a commit of the graph");
        };
        for event in log.after(0)?.rev() {
            let event = event?;
            match Fact::of(&event) {
                Some(Fact::FilesCommitted(ours)) if ours.commit.as_ref() == Some(&commit) => {
                    return Ok(Self::Position(ours.through));
                }
                Some(fact)
                    if fact.git_origin().is_some_and(|git| git.commit == commit)
                        && event.position <= graph.totals()?.last_change =>
                {
                    return Ok(Self::Position(event.position));
                }
                _ => {}
            }
        }
        Ok(Self::Time(time + 1000))
    }

    pub fn position(since: Option<Self>) -> u64 {
        if let Some(Self::Position(position)) = since { position } else { 0 }
    }

    pub fn admits(since: Option<Self>, event: &Event) -> bool {
        !matches!(since, Some(Self::Time(time)) if event.envelope.time < time)
    }
}

/// The latest change to each of the most recently changed nodes, newest first.
pub fn changes(
    graph: &Graph<'_>,
    log: &Snapshot,
    since: Option<Since>,
    project: Option<&str>,
    limit: usize,
) -> Result<Vec<Revision>> {
    let scope = project.map(|token| graph.scope(token)).transpose()?;
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    for event in log.range(Since::position(since) + 1..=graph.totals()?.last_change)?.rev() {
        let event = event?;
        if found.len() == limit {
            break;
        }
        let Some(fact) = Fact::of(&event).filter(|_| Since::admits(since, &event)) else { continue };
        let Some((id, _)) = fact.node().filter(|(id, _)| seen.insert((*id).to_owned())) else { continue };
        let Some((_, change)) = graph.revisions(id)?.into_iter().find(|(position, _)| *position == event.position)
        else {
            continue;
        };
        // A removed node is described by what it last held.
        let text = match graph.text(id)? {
            None => revisions(graph, log, id)?.into_iter().rev().find_map(|revision| revision.text),
            text => text,
        };
        let node = text.as_deref().map(Node::parse).transpose()?.unwrap_or_default();
        if scope.as_ref().is_none_or(|scope| scope.contains(&node)) {
            found.extend(revision(graph, log, event, &fact, change, text)?);
        }
    }
    Ok(found)
}

/// The one event whose id starts with these digits.
pub fn find_event(log: &Snapshot, digits: &str) -> Result<Event> {
    let shown = one_line(digits, 70);
    if digits.len() < SHORTEST_EVENT_NAME {
        refuse!("'{shown}' is too short to name an event; give at least {SHORTEST_EVENT_NAME} digits from `spor log`");
    }
    match log.find(digits, 2)?.into_iter().at_most_one() {
        Ok(Some(event)) => Ok(event),
        Ok(None) => refuse!("no event '{shown}'; `spor log` lists them"),
        Err(_) => refuse!("more than one event starts with '{shown}'; give more digits"),
    }
}
