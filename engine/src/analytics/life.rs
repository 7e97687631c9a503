//! When a piece of work began and when it ended.

use spor_journal::Snapshot;
use spor_projections::Graph;
use spor_projections::event::{Fact, Via};
use spor_projections::graph::Head;
use spor_projections::node::Node;

use crate::Result;
use crate::history::{Revision, revisions};

/// What a completion's time was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Evidence {
    StatusChange,
    Resolver,
    /// The date of its successor, or its own.
    Fallback,
}

pub(super) struct Life {
    /// `None` if nothing dates it.
    pub began: Option<i64>,
    pub is_over: bool,
    pub ended: Option<(i64, Evidence)>,
}

pub(super) struct Biographer<'a> {
    pub graph: &'a Graph<'a>,
    /// A bare folder of nodes has none.
    pub log: Option<&'a Snapshot>,
}

impl Biographer<'_> {
    pub fn life(&self, head: &Head) -> Result<Life> {
        let past = self.past(head)?;
        let began = began(head, &past);
        let has_final_status = |node: &spor_projections::node::Header| self.graph.registry().has_final_status(node);
        if head.standing.is_open() && !has_final_status(head) {
            return Ok(Life { began, is_over: false, ended: None });
        }
        // The change that made it final for the last time. Later edits do not move it.
        let was_final = |revision: &&Revision| {
            revision.text.as_deref().and_then(|text| Node::parse(text).ok()).is_some_and(|node| has_final_status(&node))
        };
        let mut closing = past.iter().rev().take_while(was_final).last();
        // That a file was found closed tells nothing of when it was closed.
        closing = closing.filter(|closing| closing.event.id != past[0].event.id || is_dated(closing));
        let ends = [
            (closing.map(|closing| closing.event.envelope.time), Evidence::StatusChange),
            (self.birth_of(head.standing.resolved_by.as_deref())?, Evidence::Resolver),
            (self.birth_of(head.standing.superseded_by.as_deref())?, Evidence::Fallback),
            (head.instant("updated_at").or(began), Evidence::Fallback),
        ];
        let ended =
            ends.into_iter().find_map(|(time, evidence)| Some((time?.max(began.unwrap_or(i64::MIN)), evidence)));
        Ok(Life { began, is_over: true, ended })
    }

    fn past(&self, head: &Head) -> Result<Vec<Revision>> {
        self.log.map_or(Ok(Vec::new()), |log| revisions(self.graph, log, head.id()))
    }

    fn birth_of(&self, id: Option<&str>) -> Result<Option<i64>> {
        let Some(head) = id.map(|id| self.graph.head(id)).transpose()?.flatten() else { return Ok(None) };
        Ok(began(&head, &self.past(&head)?))
    }
}

fn began(head: &Head, past: &[Revision]) -> Option<i64> {
    let time = |revision: &Revision| revision.event.envelope.time;
    let recorded = past.first().filter(|first| is_dated(first)).map(time);
    head.instant("created_at").or(recorded).or(head.instant("date")).or(past.first().map(time))
}

/// A file taken in without a commit has only the time at which we noticed it.
fn is_dated(revision: &Revision) -> bool {
    revision.via != Via::File || Fact::of(&revision.event).is_some_and(|fact| fact.git_origin().is_some())
}
