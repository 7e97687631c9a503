//! One candidate: whether it is shown, its signals, and how ready it is.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Map;

use super::custom::{self, Custom};
use super::score::{self, Signals};
use super::{HeldLease, Hidden, Item, Readiness, Request, number, why};
use crate::Result;
use crate::graph::{Graph, Head, Link};

/// More writes than this with an outcome recorded and nothing resolved is churn, not progress.
const HELD_AFTER_WRITES: u64 = 2;
const PROPOSAL_SCORE: f64 = 5.0;

type Neighbours = [(Link, Rc<Head>)];

/// What goes into an item's score and its explanation.
pub(super) struct Assessment<'a> {
    pub head: &'a Head,
    pub neighbours: &'a Neighbours,
    pub signals: Signals,
    pub staleness: f64,
    pub newer_neighbours: usize,
    pub held: bool,
}

/// How much of an item to work out. Most are ranked and never shown, and reading every neighbour is most of the cost.
#[derive(Clone, Copy)]
pub(super) enum Depth<'a> {
    /// Enough for its score and its readiness, given the graph's open questions.
    Ranking {
        open_questions: &'a HashSet<String>,
    },
    Full,
}

pub(super) fn assess(
    graph: &Graph<'_>,
    request: &Request,
    head: &Head,
    depth: Depth<'_>,
    custom: &mut Custom<'_>,
) -> Result<Result<Item, Hidden>> {
    let (id, proposal, stewarding) = (head.id(), head.kind() == "schema", request.assignee.is_some());
    if !proposal && head.is_dormant(request.now) {
        return Ok(Err(Hidden::Dormant));
    }
    if request.viewer.has_muted(graph, head, request.now)? {
        return Ok(Err(Hidden::Muted));
    }
    let lease = request.leases.get(id).filter(|lease| lease.expires > request.now && !proposal);
    let viewer = request.viewer.person.as_ref().map(|person| person.id());
    let shown_anyway = stewarding || request.own_leases.contains(id);
    if !shown_anyway && request.viewer.is_passed_over_by(head) {
        return Ok(Err(Hidden::Routed));
    }
    if let Some(lease) = lease.filter(|lease| Some(lease.by.as_str()) != viewer && !shown_anyway) {
        return Ok(Err(if lease.reserved { Hidden::Reserved } else { Hidden::Leased }));
    }
    let links = graph.links(id)?;
    let in_a_chain = !proposal && links.iter().any(|link| link.kind == "blocks");
    let blockers = if in_a_chain { graph.blockers(id)? } else { Vec::new() };
    if !blockers.is_empty() && !stewarding {
        return Ok(Err(Hidden::Blocked));
    }

    let front = match &request.front {
        Some(front) => front.get(id).copied().unwrap_or(0),
        None => request.viewer.front(head, request.now),
    };
    let depth = if front > HELD_AFTER_WRITES || custom::has_signals(graph, head) { Depth::Full } else { depth };
    let neighbours = graph.traversable_ends(links.into_iter().filter(|link| match depth {
        Depth::Ranking { open_questions } => {
            link.is_to("assigned") || open_questions.contains(&link.other) || request.activity.contains_key(&link.other)
        }
        Depth::Full => true,
    }))?;
    let touches = |id: &str| request.activity.get(id).copied().unwrap_or(0);
    let signals = Signals {
        blocking: if in_a_chain { graph.blocking(id, usize::MAX)? } else { 0 },
        blocked_by: blockers.len(),
        front,
        heat: touches(id) + neighbours.iter().map(|(link, _)| touches(&link.other)).sum::<u64>(),
        ..Signals::dated(head, request.now)
    };
    let in_full = matches!(depth, Depth::Full);
    let found = Assessment {
        head,
        neighbours: &neighbours,
        signals,
        staleness: if proposal || !in_full { 0.0 } else { staleness(graph, head)? },
        newer_neighbours: neighbours
            .iter()
            .filter(|(_, other)| !proposal && other.updated_at() > head.updated_at())
            .count(),
        held: signals.front > HELD_AFTER_WRITES
            && blockers.is_empty()
            && has_unresolving_outcome(graph, head, &neighbours)?,
    };

    let owned = |text: Option<&str>| text.map(str::to_owned);
    let mut item = Item {
        id: id.to_owned(),
        title: owned(head.text("title")),
        kind: head.kind().to_owned(),
        status: owned(head.status()),
        project: owned(head.stamp()),
        signals: found.signals_json(),
        ..Item::default()
    };
    if proposal {
        let why = "a proposed schema, which takes effect once someone sets it to active".to_owned();
        return Ok(Ok(Item {
            score: score::round(PROPOSAL_SCORE + score::age(signals.age_days)),
            suggest: "approve",
            why,
            ..item
        }));
    }
    let scored = Signals { front: if found.held { 0 } else { signals.front }, ..signals };
    item.score = score::round(scored.score(head) + custom.add_signals(graph, &found, &mut item.signals)?);
    item.priority = owned(head.text("priority"));
    item.blocked_by = blockers.iter().map(|blocker| blocker.id().to_owned()).collect();
    (item.readiness, item.readiness_reasons) = found.readiness();
    item.suggest = match item.readiness {
        _ if found.staleness >= 0.5 => "close",
        _ if !blockers.is_empty() => "blocked",
        _ if found.held => "triage",
        Some(Readiness::Agent) => "dispatch",
        _ => "do",
    };
    if let Some(lease) = lease {
        let holder = graph.head(&lease.by)?;
        let name =
            holder.as_ref().and_then(|holder| ["name", "title", "email"].into_iter().find_map(|key| holder.text(key)));
        item.lease = Some(HeldLease {
            lease_state: if lease.reserved { "reserved" } else { "in_progress" },
            lease_by: lease.by.clone(),
            lease_by_name: name.unwrap_or(&lease.by).to_owned(),
        });
    }
    let findings = neighbours
        .iter()
        .filter(|(link, other)| link.is_from("relates-to") && other.kind() == "finding" && other.standing.is_live());
    item.findings = findings.map(|(link, _)| link.other.clone()).collect();
    if in_full {
        item.why = why::explain(&found, &item);
    }
    Ok(Ok(item))
}

/// The share of a node's own edges that point at something gone or superseded by another node.
fn staleness(graph: &Graph<'_>, head: &Head) -> Result<f64> {
    let mut stale = 0;
    for edge in &head.edges {
        let target = graph.head(&edge.to)?;
        stale += usize::from(
            target.is_none_or(|target| target.standing.superseded_by.as_ref().is_some_and(|by| by != head.id())),
        );
    }
    Ok(score::round(stale as f64 / head.edges.len().max(1) as f64))
}

/// An open task that a decision or an artifact came out of, without that outcome settling anything.
fn has_unresolving_outcome(graph: &Graph<'_>, head: &Head, neighbours: &Neighbours) -> Result<bool> {
    if head.kind() != "task" || head.status().is_some_and(|status| status != "open") {
        return Ok(false);
    }
    for (link, source) in neighbours {
        let mere_reference =
            matches!(link.kind.as_str(), "resolves" | "answers" | "relates-to" | "derived-from" | "mentions");
        if link.outbound
            || mere_reference
            || !matches!(source.kind(), "artifact" | "decision")
            || source.standing.superseded_by.is_some()
        {
            continue;
        }
        let settled = graph.linked(source.id(), |link| link.is_to("resolves") || link.is_to("answers"))?;
        if settled.iter().all(|(_, target)| target.standing.superseded_by.is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Assessment<'_> {
    pub fn signals_json(&self) -> Map<String, serde_json::Value> {
        let Signals { blocking, blocked_by, front, heat, age_days, needed_by_days } = self.signals;
        let signals = [
            ("blocking", Some(blocking.into())),
            ("blocked_by", Some(blocked_by.into())),
            ("front", Some(front.into())),
            ("heat", Some(heat.into())),
            ("staleness", Some(number(self.staleness))),
            ("age_days", Some(age_days.into())),
            ("needed_by_days", needed_by_days.map(Into::into)),
            ("cold_neighbors", (self.newer_neighbours > 0).then(|| self.newer_neighbours.into())),
        ];
        signals.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    fn readiness(&self) -> (Option<Readiness>, Vec<String>) {
        let head = self.head;
        let neighbour = |wanted: &dyn Fn(&Link, &Head) -> bool| {
            self.neighbours.iter().find(|(link, other)| wanted(link, other)).map(|(link, _)| link.other.as_str())
        };
        let assigned = |kind: &str| {
            neighbour(&|link, other| link.is_to("assigned") && other.kind() == kind)
                .map(|id| format!("assigned to {id}"))
        };
        let open_question = neighbour(&|_, other| other.kind() == "question" && other.standing.is_open());
        let for_a_person = [
            head.list("requires")
                .iter()
                .any(|need| need.eq_ignore_ascii_case("human"))
                .then(|| "requires a person".to_owned()),
            assigned("person"),
            self.held.then(|| "held for triage".to_owned()),
            (head.kind() == "question").then(|| "a question to answer".to_owned()),
            (head.kind() == "capture-pending").then(|| "a capture to sort".to_owned()),
            open_question.map(|id| format!("waits on the answer to {id}")),
        ];
        let marked = head.text("readiness_by").map_or("marked ready".to_owned(), |by| format!("marked ready by {by}"));
        let for_an_agent = [(head.text("readiness") == Some("agent")).then_some(marked), assigned("agent")];
        [(Readiness::Human, for_a_person.to_vec()), (Readiness::Agent, for_an_agent.to_vec())]
            .into_iter()
            .map(|(class, reasons)| (Some(class), reasons.into_iter().flatten().collect::<Vec<_>>()))
            .find(|(_, reasons)| !reasons.is_empty())
            .unwrap_or_default()
    }
}
