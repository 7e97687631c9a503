//! The fields that a team's graph fills in itself: who wrote a node, and whom a question is for.
//!
//! They come from the token, whatever a write says. A replica fills them in too, so that its text is the server's.

use spor_projections::compile::Outlook;
use spor_projections::event::{Fact, Via};
use spor_projections::node::{self, Edge, Edit, Node};

use super::Batch;
use crate::Result;
use crate::ports::iso;
use crate::team::Member;

const SIGNED: [&str; 2] = ["priority", "readiness"];
/// Changing these is bookkeeping, and makes nobody a node's author.
const BOOKKEEPING: [&str; 3] = ["commits", "inferred_commits", "fingerprints"];
const NODES_ASKED_FOR_A_STEWARD: usize = 8;

/// Whether a field says who did something, when or how.
pub(super) fn is_attribution(key: &str) -> bool {
    let key = key.to_lowercase();
    let signs = |(field, part)| SIGNED.contains(&field) && ["by", "at", "via"].contains(&part);
    ["author", "authored_via", "authored_by_agent", "asker"].contains(&key.as_str())
        || key.split_once('_').is_some_and(signs)
}

impl Batch<'_> {
    pub(super) fn attributed(&self, mut fact: Fact) -> Result<Fact> {
        let (Some(member), Some((id, _))) = (&self.member, fact.node()) else { return Ok(fact) };
        let old_text = self.graph()?.text(id)?;
        let old = old_text.as_deref().map(Node::parse).transpose()?;
        let stamped = match &mut fact {
            Fact::NodeWritten(written) => {
                let edits = self.stamps(member, old.as_ref(), &Node::parse(&written.text)?, true)?;
                written.text = node::apply(&written.text, &edits)?;
                written.text.clone()
            }
            Fact::NodeChanged(changed) => {
                changed.edits.retain(|edit| !edit.key().is_some_and(is_attribution));
                let new = Node::parse(&node::apply(old_text.as_deref().unwrap_or_default(), &changed.edits)?)?;
                let authored =
                    changed.edits.iter().any(|edit| edit.key().is_none_or(|key| !BOOKKEEPING.contains(&key)));
                changed.edits.extend(self.stamps(member, old.as_ref(), &new, authored)?);
                node::apply(old_text.as_deref().unwrap_or_default(), &changed.edits)?
            }
            _ => return Ok(fact),
        };
        // The stamps can take a node over the limit of size.
        Node::parse(&stamped)?;
        Ok(fact)
    }

    fn stamps(&self, member: &Member, old: Option<&Node>, new: &Node, authored: bool) -> Result<Vec<Edit>> {
        let (actor, now) = (member.actor(), iso(self.now));
        let door = if member.agent.is_some() { "dispatch" } else { &member.door };
        let as_before = |key: &str| old.and_then(|old| old.text(key));
        let becomes = |kind: &str| new.kind() == kind && old.is_none_or(|old| old.kind() != kind);
        let mut wanted: Vec<(String, Option<&str>)> = Vec::new();
        if authored {
            let by_a_model = new.text("authored_via").filter(|_| self.via == Via::Distillation);
            let via = by_a_model.filter(|via| ["distill", "capture", "backfill"].contains(via)).unwrap_or(door);
            // A replica names the session that a node was distilled from.
            let session = match &member.agent {
                None if member.door == "sync" => new.text("session"),
                None => as_before("session"),
                Some(_) => member.session.as_deref(),
            };
            let fields = [Some(actor.as_str()), Some(via), member.agent.as_deref(), session];
            wanted.extend(
                ["author", "authored_via", "authored_by_agent", "session"].map(String::from).into_iter().zip(fields),
            );
        }
        for field in SIGNED {
            for (part, fresh) in [("by", actor.as_str()), ("at", &now), ("via", door)] {
                let key = format!("{field}_{part}");
                let value = if new.text(field) == as_before(field) {
                    as_before(&key)
                } else {
                    new.text(field).and(Some(fresh))
                };
                wanted.push((key, value));
            }
        }
        wanted.push(("asker".into(), if becomes("question") { Some(&member.person) } else { as_before("asker") }));
        if becomes("schema") {
            wanted.push(("status".into(), Some("proposed")));
        }
        wanted.retain(|(key, value)| new.value(key) != value.map(Into::into).as_ref());
        let mut edits: Vec<Edit> = wanted
            .iter()
            .map(|(key, value)| value.map_or_else(|| Edit::unset(key), |value| Edit::set(key, value)))
            .collect();
        if becomes("question") && new.edges.iter().all(|edge| edge.kind != "routed-to") {
            edits.extend(self.steward_for(new)?.map(|person| Edit::AddEdge(Edge::new("routed-to", person))));
        }
        Ok(edits)
    }

    /// The first steward of a node that the question mentions, or else of one that its words find.
    fn steward_for(&self, question: &Node) -> Result<Option<String>> {
        let graph = self.graph()?;
        let words = format!("{} {}", question.title(), question.summary());
        let found = Outlook::default().search(&graph, &words, NODES_ASKED_FOR_A_STEWARD)?;
        let mentioned = question.edges.iter().filter(|edge| edge.kind == "mentions").map(|edge| edge.to.as_str());
        for id in mentioned.chain(found.hits.iter().filter(|_| found.relevant).map(|(_, head)| head.id())) {
            let stewards = graph.linked(id, |link| link.is_from("stewards"))?;
            if let Some((link, _)) = stewards.into_iter().find(|(_, steward)| steward.kind() == "person") {
                return Ok(Some(link.other));
            }
        }
        Ok(None)
    }
}
