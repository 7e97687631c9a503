//! Tracing a node to its origin, by the causes that events name.

use std::rc::Rc;

use itertools::Itertools;
use spor_journal::{Event, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{Call, Fact, Origin};
use spor_projections::graph::{Facet, Head};
use spor_projections::ledger::Ledger;
use spor_projections::node::Node;
use spor_projections::work::Served;

use crate::Result;
use crate::history::{Revision, causes, revisions};

#[derive(Debug)]
pub struct Provenance {
    /// As it is, or as it last was.
    pub node: Node,
    pub revisions: Vec<Revision>,
    /// The events that led to its first revision, oldest first.
    pub origin: Vec<Event>,
    /// The words that it was typed from.
    pub capture: Option<Node>,
    /// Where a model was asked for it.
    pub asked: Option<Origin>,
    pub transcript: Option<String>,
    pub calls: Vec<Call>,
    /// Each with what it does to the node: `targets`, `pins` or `excludes`.
    pub corrections: Vec<(&'static str, Rc<Head>)>,
    pub superseded_by: Option<String>,
    pub served: Served,
}

impl Provenance {
    pub fn session(&self) -> Option<&str> {
        self.asked.as_ref().and_then(|asked| asked.session.as_deref()).or(self.node.text("session"))
    }
}

/// A model call's model, tokens and cost.
pub fn call_line(call: &Call) -> String {
    let model = call.model.as_ref().or(call.backend.as_ref()).cloned();
    let tokens = call.usage.map(|usage| format!("{} tokens in, {} out", usage.input_tokens, usage.output_tokens));
    let cost = call.cost_usd.map_or("unpriced".to_owned(), |usd| format!("${usd:.4}"));
    [model, tokens, Some(cost)].into_iter().flatten().join(", ")
}

pub fn trace(graph: &Graph<'_>, log: &Snapshot, id: &str) -> Result<Provenance> {
    let revisions = revisions(graph, log, id)?;
    let last_text = revisions.iter().rev().find_map(|revision| revision.text.as_deref());
    let mut found = Provenance {
        node: last_text.map(Node::parse).transpose()?.unwrap_or_default(),
        origin: revisions.first().map_or(Ok(Vec::new()), |first| causes(log, &first.event))?,
        capture: None,
        asked: None,
        transcript: None,
        calls: Vec::new(),
        corrections: corrections(graph, id)?,
        superseded_by: graph.head(id)?.and_then(|head| head.standing.superseded_by.clone()),
        served: graph.tables().served(id)?,
        revisions: Vec::new(),
    };
    found.origin.reverse();
    for fact in found.origin.iter().filter_map(Fact::of) {
        match fact {
            Fact::NodeWritten(written) => found.capture = Node::parse(&written.text).ok(),
            Fact::CaptureQueued(capture) => found.asked = Some(capture.origin),
            Fact::SessionEnded(ended) => (found.asked, found.transcript) = (Some(ended.origin), Some(ended.transcript)),
            _ => {}
        }
    }
    for revision in &revisions {
        for start in calls_behind(log, &revision.event)? {
            found.calls.extend(Ledger(graph.tables()).started_by(start.id)?);
        }
    }
    found.calls.dedup();
    Ok(Provenance { revisions, ..found })
}

/// The start of the model call that led to `event`, and of any that then repaired its answer.
pub(crate) fn calls_behind(log: &Snapshot, event: &Event) -> Result<Vec<Event>> {
    let is_start = |event: &Event| matches!(Fact::of(event), Some(Fact::CallStarted(_)));
    let chain = [vec![event.clone()], causes(log, event)?].concat();
    let Some(place) = chain.iter().position(is_start) else { return Ok(Vec::new()) };
    // Next to the start is the call's end, and next to that the first thing that was made of the answer.
    let (start, used) = (&chain[place], &chain[place.saturating_sub(2)]);
    let same_work = |other: &Event| is_start(other) && other.envelope.cause == start.envelope.cause;
    Ok(log.range(start.position..=used.position)?.filter_ok(same_work).try_collect()?)
}

fn corrections(graph: &Graph<'_>, id: &str) -> Result<Vec<(&'static str, Rc<Head>)>> {
    let all = graph.heads_listed(Facet::Kind, "correction")?.into_iter();
    Ok(all.filter_map(|correction| Some((bearing(&correction, id)?, correction))).collect())
}

/// What a correction does to a node, if anything.
pub(crate) fn bearing(correction: &Head, id: &str) -> Option<&'static str> {
    let lists = |key: &str| correction.list(key).iter().any(|listed| listed == id);
    let effects =
        [("excludes", lists("exclude")), ("pins", lists("pin")), ("targets", correction.text("target") == Some(id))];
    effects.into_iter().find(|(_, holds)| *holds).map(|(effect, _)| effect)
}
