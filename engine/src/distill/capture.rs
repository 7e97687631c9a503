//! A capture without a type: kept at once as `capture-pending`, and replaced when a model or a person types it.

use std::rc::Rc;
use std::time::Duration;

use itertools::Itertools;
use spor_journal::Cause;
use spor_projections::event::{CaptureQueued, Fact, Origin, Via};
use spor_projections::graph::Head;
use spor_projections::node::{Edge, Edit, Node, Value};
use spor_projections::work::{Job, Request};

use super::admit::{Admitted, PENDING, Provenance};
use super::drafter::authorship;
use super::session::summary;
use super::{Halt, Step, Worker, prompt};
use crate::model::{Models, Purpose};
use crate::ports::wall_clock;
use crate::write::{Batch, NewNode};
use crate::{Caller, Check, Drained, Engine, Result};

/// What the person gave with their words, which outranks what a model makes of them.
const CARRIED: [&str; 8] =
    ["needed_by", "paths", "priority", "priority_by", "priority_at", "priority_via", "wake", "session"];

impl Batch<'_> {
    /// Keeps the words now, and asks the drain to have them typed.
    pub fn capture(&mut self, new: &NewNode, origin: Origin) -> Result<String> {
        let id = self.add(&NewNode { kind: PENDING.into(), ..new.clone() })?;
        if self.is_typed_by_the_server() {
            return Ok(id);
        }
        self.cause = Some(self.last_event());
        self.record(CaptureQueued { origin, node: id.clone() }).map(|_| id)
    }

    /// Makes a pending capture a node of this type, in its own words.
    pub(super) fn retype(&mut self, pending: &Node, kind: &str) -> Result<String> {
        let captured = self.graph()?.record(pending.id())?.map(|record| Cause::Event(record.event));
        self.cause = self.cause.or(captured);
        // A refused draft is kept whole as the body.
        let draft = Node::parse(&pending.body).ok();
        let text = draft.as_ref().map_or(&pending.body, |draft| &draft.body);
        let mut fields = carried(pending);
        fields.extend(
            pending
                .fields
                .iter()
                .filter(|(key, _)| ["summary", "author", "authored_via"].contains(&key.as_str()))
                .cloned(),
        );
        let id = self.add(&NewNode {
            kind: kind.to_owned(),
            text: if text.is_empty() { pending.summary() } else { text }.to_owned(),
            title: pending.text("title").map(str::to_owned),
            project: pending.stamp().map(str::to_owned),
            fields,
            ..NewNode::default()
        })?;
        self.hand_over(pending, &id).map(|()| id)
    }

    /// Moves a pending capture's edges, both ways, to the node that it became, and removes it.
    fn hand_over(&mut self, pending: &Node, id: &str) -> Result<()> {
        for link in self.graph()?.links(pending.id())?.into_iter().filter(|link| link.other != id) {
            if link.outbound {
                self.edit(id, vec![Edit::AddEdge(Edge::new(link.kind, link.other))])?;
            } else if self.graph()?.contains(&link.other)? {
                self.remove_edge(&link.other, &link.kind, pending.id())?;
                self.edit(&link.other, vec![Edit::AddEdge(Edge::new(link.kind, id))])?;
            }
        }
        self.remove(pending.id())
    }
}

fn carried(pending: &Node) -> Vec<(String, Value)> {
    pending.fields.iter().filter(|(key, _)| CARRIED.contains(&key.as_str())).cloned().collect()
}

fn still_pending(graph: &spor_projections::Graph<'_>, id: &str) -> Result<Option<Node>> {
    let waits = graph.head(id)?.is_some_and(|head| head.kind() == PENDING && head.standing.is_open());
    Ok(graph.node(id)?.filter(|_| waits))
}

impl Engine {
    /// Has a capture typed ahead of other work, unless the model stays busy for longer than `patience`.
    pub fn type_capture_now(&self, id: &str, models: &dyn Models, patience: Duration) -> Result<()> {
        let _lock = match self.home.store.named_lock("model", patience) {
            Err(spor_journal::Error::Busy { .. }) => return Ok(()),
            lock => lock?,
        };
        let is_ours = |job: &Job| matches!(&job.request, Request::Capture(capture) if capture.node == id);
        let Some(job) = self.jobs()?.into_iter().find(|job| is_ours(job) && job.is_due(wall_clock())) else {
            return Ok(());
        };
        let mut drained = Drained::default();
        Worker { engine: self, models, job: &job }.run(Caller::Background, &mut drained)?;
        drained.model_failures.iter().chain(&drained.waiting).for_each(|reason| self.reporter.warn(reason));
        Ok(())
    }

    /// The capture itself while it stands, and after that the nodes of the batch that removed it.
    pub(crate) fn heirs_of_capture(&self, id: &str) -> Result<Vec<Rc<Head>>> {
        let heirs = self.read_log(Check::Nodes(&[id]), |graph, log| {
            let mut heirs = Vec::from_iter(graph.head(id)?);
            let Some((removal, _)) = graph.revisions(id)?.pop().filter(|_| heirs.is_empty()) else { return Ok(heirs) };
            for event in log.range(1..=removal)?.rev() {
                let event = event?;
                let heir = Fact::of(&event).and_then(|fact| Some(graph.head(fact.node()?.0))).transpose()?.flatten();
                heirs.extend(heir);
                if event.envelope.index_in_batch == 0 {
                    break;
                }
            }
            Ok(heirs.into_iter().rev().unique_by(|heir| heir.number()).collect())
        });
        heirs.map(Option::unwrap_or_default)
    }
}

impl Worker<'_> {
    pub(super) fn type_capture(&self, capture: &CaptureQueued, caller: Caller) -> Step {
        let (engine, about) = (self.engine, [capture.node.as_str()]);
        let Some(pending) = engine.read(Check::Nodes(&about), |graph| still_pending(graph, &capture.node))? else {
            return self.finish("someone has dealt with it").map(Ok);
        };
        let theirs = engine.as_author_of(&pending)?;
        let engine = theirs.as_ref().unwrap_or(engine);
        let fields = [authorship(engine, "capture"), carried(&pending)].concat();
        let from = Provenance { project: &capture.origin.project, fields, files: &[], hold: false };
        let (drafts, cause) = match self.models.access(Purpose::Capture, &capture.origin) {
            Ok(access) => {
                match self.drafter(&access, Purpose::Capture).drafts(prompt::CAPTURE, &pending.body, &from)? {
                    Ok(answer) => answer,
                    Err(halt) => return Ok(Err(halt)),
                }
            }
            // The capture was made where there is a model. This drain may have been started from another shell.
            Err(reason) if caller == Caller::Background => return Ok(Err(Halt::Waiting(reason))),
            Err(_) => (Vec::new(), self.job.id),
        };
        let nodes: Vec<_> = drafts.into_iter().filter(|draft| matches!(draft, super::reply::Block::Node(_))).collect();
        let outcome = engine.write(Check::AllFiles, Via::Distillation, |batch| {
            batch.cause = Some(Cause::Event(cause));
            let outcome = match still_pending(&batch.graph()?, &capture.node)?.filter(|now| now.body == pending.body) {
                None => "someone has dealt with it".to_owned(),
                Some(pending) if nodes.is_empty() => format!("added {}", batch.retype(&pending, "task")?),
                Some(pending) => {
                    let outcomes = batch.admit(&nodes, &from)?;
                    batch.settle(&pending, &outcomes).map(|()| summary(&outcomes))?
                }
            };
            self.finish_in(batch, outcome)
        });
        outcome.map(Ok)
    }
}

impl Batch<'_> {
    /// Lets the first usable node take the capture's place, with the person's own words in its body.
    fn settle(&mut self, pending: &Node, outcomes: &[Admitted]) -> Result<()> {
        let heirs = outcomes.iter().filter_map(|outcome| match outcome {
            Admitted::New(id) | Admitted::Known(id) => Some(id),
            _ => None,
        });
        for id in heirs {
            let Some(heir) = self.graph()?.node(id)? else { continue };
            if !heir.body.contains(&pending.body) {
                self.edit(id, vec![Edit::Body(format!("{}\n\nAs captured: {}", heir.body, pending.body))])?;
            }
            return self.hand_over(pending, id);
        }
        Ok(())
    }
}
