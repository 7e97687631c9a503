//! All that waits for a person, and their verdicts on it.

use serde::Serialize;
use spor_journal::Cause;
use spor_projections::Graph;
use spor_projections::conflict::{CONFLICT, Conflict};
use spor_projections::event::{DraftJudged, WorkDone};
use spor_projections::graph::Facet;
use spor_projections::node::{Header, Node};

use super::admit::PENDING;
use crate::share::verdict;
use crate::text::{nearest, one_line};
use crate::write::Batch;
use crate::{Result, refuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WaitingKind {
    /// A distilled node, held by `distill.review`.
    Draft,
    /// Words that have no type yet.
    Capture,
    /// A proposed schema.
    Schema,
    /// A version of a node that a merge could not keep in its file.
    Conflict,
    /// Model work that we have given up on.
    Failed,
    /// A dead letter: a change that the team's server refused.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Waiting {
    pub kind: WaitingKind,
    pub id: String,
    pub title: String,
    pub summary: String,
    /// The whole node, where there is one.
    pub text: Option<String>,
    /// For a conflict, the version that stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standing: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict<'a> {
    /// A capture becomes a node of this type, by default a task.
    Accept(Option<&'a str>),
    Reject,
}

pub fn waiting(graph: &Graph<'_>) -> Result<Vec<Waiting>> {
    let item = |kind, node: &Header, text| Waiting {
        kind,
        id: node.id().to_owned(),
        title: node.title().to_owned(),
        summary: node.summary().to_owned(),
        text,
        standing: None,
    };
    let mut items = crate::team::dead_letters(graph)?;
    for id in graph.listed(Facet::Kind, CONFLICT)? {
        let Some(record) = graph.node(&id)? else { continue };
        let mut item = item(WaitingKind::Conflict, &record, graph.text(&id)?);
        if let Some(conflict) = Conflict::read(&record) {
            (item.summary, item.standing) = (verdict::describe(graph, &conflict)?, graph.text(&conflict.target)?);
        }
        items.push(item);
    }
    for held in graph.tables().held_drafts()? {
        items.push(item(WaitingKind::Draft, &Node::parse(&held.text)?.header, Some(held.text)));
    }
    for capture in graph.heads_listed(Facet::Kind, PENDING)?.iter().filter(|capture| capture.standing.is_open()) {
        items.push(item(WaitingKind::Capture, capture, graph.text(capture.id())?));
    }
    for schema in graph.heads_listed(Facet::Kind, "schema")?.iter().filter(|schema| schema.status() == Some("proposed"))
    {
        items.push(item(WaitingKind::Schema, schema, graph.text(schema.id())?));
    }
    for job in graph.tables().jobs()?.into_iter().filter(|job| job.due_at.is_none()) {
        items.push(Waiting {
            kind: WaitingKind::Failed,
            id: job.id.short(),
            title: job.describe(),
            summary: job.last_error.unwrap_or_default(),
            text: None,
            standing: None,
        });
    }
    Ok(items)
}

impl Batch<'_> {
    /// Carries out a verdict, and says what came of it.
    pub fn judge(&mut self, id: &str, verdict: Verdict<'_>) -> Result<String> {
        let items = waiting(&self.graph()?)?;
        let Some(item) = items.iter().find(|item| item.id == id) else {
            let hint = nearest(id, items.iter().map(|item| &item.id))
                .map_or("`spor review` lists what does".to_owned(), |near| format!("did you mean '{near}'?"));
            refuse!("'{}' does not wait for review; {hint}", one_line(id, 120));
        };
        let node = || Node::parse(item.text.as_deref().unwrap_or_default());
        self.cause = None;
        match (item.kind, verdict) {
            (WaitingKind::Refused, _) => return self.judge_dead_letter(id, verdict),
            (WaitingKind::Conflict, _) => return self.judge_conflict(&node()?, verdict),
            (WaitingKind::Draft, _) => return self.judge_draft(node()?, verdict),
            (WaitingKind::Capture, Verdict::Accept(kind)) => {
                return Ok(format!("accepted {id} as {}", self.retype(&node()?, kind.unwrap_or("task"))?));
            }
            (WaitingKind::Schema, Verdict::Accept(_)) => {
                return self.set_status(id, "active").map(|_| format!("accepted {id}"));
            }
            (WaitingKind::Capture | WaitingKind::Schema, Verdict::Reject) => drop(self.set_status(id, "rejected")?),
            (WaitingKind::Failed, Verdict::Accept(_)) => {
                refuse!("{id} is failed work; `spor drain` tries it again, and rejecting it drops it")
            }
            (WaitingKind::Failed, Verdict::Reject) => {
                self.cause = self
                    .graph()?
                    .tables()
                    .jobs()?
                    .into_iter()
                    .find(|job| job.id.short() == id)
                    .map(|job| Cause::Event(job.id));
                self.record(WorkDone { outcome: "dropped in review".into() })?;
            }
        }
        Ok(format!("rejected {id}"))
    }

    fn judge_draft(&mut self, mut draft: Node, verdict: Verdict<'_>) -> Result<String> {
        let id = draft.id().to_owned();
        self.cause = self
            .graph()?
            .tables()
            .held_drafts()?
            .into_iter()
            .find(|held| held.id == id)
            .map(|held| Cause::Event(held.event));
        self.cause = Some(self.record(DraftJudged { id: id.clone(), accepted: verdict != Verdict::Reject })?);
        let Verdict::Accept(kind) = verdict else { return Ok(format!("rejected {id}")) };
        match kind.filter(|kind| *kind != draft.kind()) {
            Some(kind) => {
                let id = self.free_id(kind, draft.title())?;
                draft.set("id", id);
                draft.set("type", kind);
                draft.unset("status");
            }
            // A file may have taken the id while the draft waited.
            None => draft.set("id", self.free_id_like(&id)?),
        }
        let accepted = self.put(draft)?;
        Ok(if accepted == id { format!("accepted {id}") } else { format!("accepted {id} as {accepted}") })
    }
}
