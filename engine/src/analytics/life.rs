//! When a piece of work began and when it ended.

use spor_journal::Snapshot;
use spor_projections::Graph;
use spor_projections::graph::Head;
use spor_projections::node::Node;

use crate::Result;
use crate::history::revisions;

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
        let began = self.began(head);
        let has_final_status = self.graph.registry().has_final_status(head);
        if head.standing.is_open() && !has_final_status {
            return Ok(Life { began, is_over: false, ended: None });
        }
        let mut ended = None;
        if has_final_status {
            ended = self.closing(head)?.map(|time| (time, Evidence::StatusChange));
        }
        let heirs =
            [(&head.standing.resolved_by, Evidence::Resolver), (&head.standing.superseded_by, Evidence::Fallback)];
        for (heir, evidence) in heirs {
            if let Some(heir) = heir.as_ref().filter(|_| ended.is_none()) {
                ended = self.graph.head(heir)?.and_then(|heir| Some((self.began(&heir)?, evidence)));
            }
        }
        let ended = ended.or_else(|| Some((head.instant("updated_at").or(began)?, Evidence::Fallback)));
        let ended = ended.map(|(time, evidence)| (time.max(began.unwrap_or(i64::MIN)), evidence));
        Ok(Life { began, is_over: true, ended })
    }

    fn began(&self, head: &Head) -> Option<i64> {
        let first_seen = self.log.map(|_| head.trail.created_at);
        let recorded = first_seen.filter(|_| head.trail.is_dated);
        head.instant("created_at").or(recorded).or_else(|| head.instant("date")).or(first_seen)
    }

    /// When its status became final for the last time. Later edits do not move that.
    fn closing(&self, head: &Head) -> Result<Option<i64>> {
        let Some(log) = self.log else { return Ok(None) };
        if head.trail.revisions > 1 {
            let past = revisions(self.graph, log, head.id())?;
            let is_final =
                |text: &str| Node::parse(text).is_ok_and(|node| self.graph.registry().has_final_status(&node));
            if let Some(last_open) = past.iter().rposition(|revision| !revision.text.as_deref().is_some_and(is_final)) {
                return Ok(past.get(last_open + 1).map(|closing| closing.event.envelope.time));
            }
        }
        // That a file was found closed tells nothing of when it was closed.
        Ok(head.trail.is_dated.then_some(head.trail.created_at))
    }
}
