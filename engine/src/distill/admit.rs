//! Letting a model's drafts into the graph.
//!
//! The model chooses the words, the type and the edges. We choose the id, the project, the date and the
//! authorship, so a reply can neither overwrite a node nor pass for a person's.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::compile::Outlook;
use spor_projections::event::DraftHeld;
use spor_projections::graph::Head;
use spor_projections::index::terms;
use spor_projections::node::{Edge, Header, Node, Value};
use spor_projections::registry::NodeType;

use super::reply::Block;
use crate::text::{one_line, unknown};
use crate::write::{Batch, NewNode, is_id};
use crate::{Result, refuse};

pub const PENDING: &str = "capture-pending";
const CANDIDATE_TWINS: usize = 8;
const PATHS_KEPT: usize = 12;
const NEGATIONS: &[&str] =
    &["not", "no", "never", "don't", "dont", "doesn't", "won't", "cannot", "can't", "without", "stop"];

/// What we know of where the drafts came from.
pub(super) struct Provenance<'a> {
    pub project: &'a str,
    /// Given to every node, `authored_via` among them.
    pub fields: Vec<(String, Value)>,
    pub files: &'a [String],
    /// Whether the nodes wait for a verdict.
    pub hold: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Admitted {
    New(String),
    Held(String),
    /// The graph had it already, under this id.
    Known(String),
    Invalid {
        draft: Block,
        reason: String,
    },
}

/// People are made by people.
pub(super) fn is_capturable(kind: &NodeType) -> bool {
    kind.capturable && kind.name != "person"
}

impl Batch<'_> {
    /// Tries each draft by itself, so that a bad one costs only itself.
    pub(super) fn admit(&mut self, drafts: &[Block], from: &Provenance<'_>) -> Result<Vec<Admitted>> {
        let mut outcomes = Vec::new();
        // From the id that the model gave a node to the one that it has.
        let mut renamed = HashMap::new();
        for (draft, node) in in_order_of_reference(drafts) {
            let outcome = match (draft, node) {
                (Block::Fact(fact), _) => self.attempt(|batch| batch.keep_pending(fact, None, from))?,
                (_, Err(reason)) => Err(reason),
                (_, Ok(node)) => {
                    let outcome = self.attempt(|batch| batch.admit_node(&node, from, &renamed))?;
                    if let Ok(Admitted::New(id) | Admitted::Held(id) | Admitted::Known(id)) = &outcome {
                        renamed.insert(node.id().to_owned(), id.clone());
                    }
                    outcome
                }
            };
            outcomes.push(outcome.unwrap_or_else(|reason| Admitted::Invalid { draft: draft.clone(), reason }));
        }
        Ok(outcomes)
    }

    fn admit_node(
        &mut self,
        draft: &Node,
        from: &Provenance<'_>,
        renamed: &HashMap<String, String>,
    ) -> Result<Admitted> {
        let graph = self.graph()?;
        let types = || graph.registry().node_types.iter().filter(|kind| is_capturable(kind));
        let Some(kind) = types().find(|kind| kind.name == draft.kind()) else {
            refuse!("{}", unknown("type", draft.kind(), types().map(|kind| &kind.name)));
        };
        let (edges, inverse) = usable_edges(&graph, draft, from.project, renamed)?;
        let twin = twin_of(&graph, draft, &edges, from.project)?;
        let held = graph.tables().held_drafts()?;
        let is_repeat = |held: Node| held.stamp() == Some(from.project) && says_the_same(draft, &held);
        if let Some(held) = held.iter().find(|held| Node::parse(&held.text).is_ok_and(is_repeat)) {
            return Ok(Admitted::Known(held.id.clone()));
        }
        let own_id = is_id(draft.id()) && kind.prefix.iter().any(|prefix| draft.id().starts_with(prefix));
        let id = if own_id { self.free_id_like(draft.id())? } else { self.free_id(draft.kind(), draft.title())? };
        drop(graph);

        if let Some(twin) = twin {
            // The fact is old, but that it settles some work may be news.
            for edge in edges.iter().filter(|edge| !from.hold && is_settling(&edge.kind) && edge.to != twin.id()) {
                self.add_edge(twin.id(), &edge.kind, &edge.to, &[])?;
            }
            return Ok(Admitted::Known(twin.id().to_owned()));
        }
        let mut node = Node { header: Header { fields: Vec::new(), edges }, body: draft.body.clone() };
        for (key, text) in [("id", id.as_str()), ("type", draft.kind()), ("repo", from.project)] {
            node.set(key, text);
        }
        for (key, max_chars) in [("title", 160), ("summary", 500), ("status", 40), ("reason", 500), ("needed_by", 40)] {
            draft.text(key).into_iter().for_each(|text| node.set(key, one_line(text, max_chars)));
        }
        node.set("date", self.today());
        let named: Vec<&String> =
            draft.list("paths").iter().filter(|path| !path.starts_with(['/', '~']) && !path.contains("..")).collect();
        let paths = if named.is_empty() { from.files.iter().collect() } else { named };
        if !paths.is_empty() {
            node.set("paths", Value::List(paths.into_iter().take(PATHS_KEPT).cloned().collect()));
        }
        from.fields.iter().for_each(|(key, value)| node.set(key, value.clone()));
        node.edges.extend(inverse);

        if !from.hold {
            return self.put(node).map(Admitted::New);
        }
        if let Err(reason) = self.clone().attempt(|trial| trial.put(node.clone()))? {
            refuse!("{reason}");
        }
        self.record(DraftHeld { id: id.clone(), text: node.render() }).map(|_| Admitted::Held(id))
    }

    /// Keeps words that could not be made a typed node, for a person to sort out.
    pub(super) fn keep_pending(&mut self, text: &str, reason: Option<&str>, from: &Provenance<'_>) -> Result<Admitted> {
        let graph = self.graph()?;
        for earlier in graph.listed(spor_projections::graph::Facet::Kind, PENDING)? {
            if graph.node(&earlier)?.is_some_and(|node| node.body == text.trim() && node.stamp() == Some(from.project))
            {
                return Ok(Admitted::Known(earlier));
            }
        }
        drop(graph);
        let mut fields = from.fields.clone();
        fields.extend(reason.map(|reason| ("reason".to_owned(), one_line(reason, 300).into())));
        let draft = Node::parse(text).unwrap_or_default();
        fields.extend(draft.text("summary").map(|summary| ("summary".to_owned(), one_line(summary, 500).into())));
        let title = draft.text("title").map(str::to_owned);
        let new = NewNode {
            kind: PENDING.into(),
            text: text.to_owned(),
            title,
            project: Some(from.project.to_owned()),
            fields,
            ..NewNode::default()
        };
        self.add(&new).map(Admitted::New)
    }
}

/// The drafts, each after the others of the reply that it points at, as far as cycles allow.
fn in_order_of_reference(drafts: &[Block]) -> Vec<(&Block, Result<Node, String>)> {
    let mut waiting: Vec<_> =
        drafts.iter().map(|draft| (draft, Node::parse(draft.text()).map_err(|error| error.to_string()))).collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let nodes = || waiting.iter().filter_map(|(_, node)| node.as_ref().ok());
        let waits = |node: &Node| {
            node.edges.iter().any(|edge| edge.to != node.id() && nodes().any(|other| other.id() == edge.to))
        };
        let next = waiting.iter().position(|(_, node)| !node.as_ref().is_ok_and(waits));
        ordered.push(waiting.remove(next.unwrap_or(0)));
    }
    ordered
}

pub(super) fn is_settling(edge_type: &str) -> bool {
    matches!(edge_type, "supersedes" | "resolves" | "answers")
}

/// The draft's edges under their proper names, and those named backwards. Edges to nothing are dropped.
fn usable_edges(
    graph: &Graph<'_>,
    draft: &Node,
    project: &str,
    renamed: &HashMap<String, String>,
) -> Result<(Vec<Edge>, Vec<Edge>)> {
    let scope = graph.scope(project)?;
    let (mut forwards, mut backwards) = (Vec::new(), Vec::new());
    for edge in draft.edges.iter().unique_by(|edge| (&edge.kind, &edge.to)) {
        let Some((kind, inverse)) = graph.registry().edge_type(&edge.kind).filter(|(kind, _)| kind.capturable) else {
            continue;
        };
        let proper = Edge::new(&kind.name, renamed.get(&edge.to).unwrap_or(&edge.to));
        let usable = match graph.head(&proper.to)? {
            // A session may retire only its own project's nodes, and never a person's correction.
            Some(target) if is_settling(&proper.kind) => {
                scope.admits(&target) && graph.registry().is_traversable(target.kind())
            }
            Some(_) => true,
            None => renamed.contains_key(&edge.to),
        };
        match (usable, inverse) {
            (false, _) => {}
            (true, false) => forwards.push(proper),
            (true, true) => backwards.push(Edge::new(&edge.kind, proper.to)),
        }
    }
    Ok((forwards, backwards))
}

/// A node of this project that already says what the draft says.
fn twin_of(graph: &Graph<'_>, draft: &Node, edges: &[Edge], project: &str) -> Result<Option<Rc<Head>>> {
    let outlook = Outlook { slug: Some(project.to_owned()), ..Outlook::default() };
    let scope = graph.scope(project)?;
    let alike = outlook.search(graph, &format!("{}\n{}", draft.title(), draft.summary()), CANDIDATE_TWINS)?.hits;
    // Going back to an old decision is news, though its words are not.
    let overturns = edges.iter().any(|edge| edge.kind == "supersedes");
    // What settles a node tends to be told in that node's words.
    let settles = |head: &Head| {
        edges.iter().any(|edge| is_settling(&edge.kind) && edge.to == head.id())
            && (draft.kind(), draft.title(), draft.summary()) != (head.kind(), head.title(), head.summary())
    };
    Ok(graph.head(draft.id())?.into_iter().chain(alike.into_iter().map(|(_, head)| head)).find(|head| {
        scope.admits(head)
            && head.kind() != PENDING
            && !(overturns && head.standing.superseded_by.is_some())
            && !settles(head)
            && says_the_same(draft, head)
    }))
}

/// Errs toward "no": a second node is a nuisance, but a fact taken for a repeat is lost.
fn says_the_same(draft: &Header, known: &Header) -> bool {
    let gist = |node: &Header| format!("{}\n{}", node.title(), node.summary());
    // What turns a statement round without changing its subject: rejection, negation and figures.
    let sense = |node: &Header| {
        let gist = gist(node).to_lowercase().replace('’', "'");
        let words = || gist.split(|c: char| !c.is_alphanumeric() && c != '\'');
        let figures: BTreeSet<String> =
            words().filter(|word| word.contains(|c: char| c.is_ascii_digit())).map(str::to_owned).collect();
        (node.status() == Some("rejected"), words().any(|word| NEGATIONS.contains(&word)), figures)
    };
    let term_set = |text: &str| terms(text).into_iter().collect::<BTreeSet<_>>();
    let agree = |ours: &str, theirs: &str, least: f64| {
        let (ours, theirs) = (term_set(ours), term_set(theirs));
        let share = ours.intersection(&theirs).count() as f64 / ours.union(&theirs).count().max(1) as f64;
        // Where each has a word that the other lacks, one may have been swapped for another.
        share >= least && (ours.is_subset(&theirs) || theirs.is_subset(&ours))
    };
    let same_name = draft.id() == known.id()
        && draft.title().eq_ignore_ascii_case(known.title())
        && agree(draft.summary(), known.summary(), 0.3);
    sense(draft) == sense(known)
        && !trades_places(draft.title(), known.title())
        && !trades_places(draft.summary(), known.summary())
        && (same_name || agree(&gist(draft), &gist(known), 0.7) || agree(draft.summary(), known.summary(), 0.85))
}

/// Whether two words change sides round a third, as in "tabs over spaces" and "spaces over tabs".
fn trades_places(ours: &str, theirs: &str) -> bool {
    let words = |text: &str| {
        let all = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        all.map(str::to_lowercase).unique().collect_vec()
    };
    let theirs = words(theirs);
    let places = words(ours).iter().filter_map(|word| theirs.iter().position(|other| other == word)).collect_vec();
    places.iter().enumerate().any(|(at, pivot)| {
        places[..at].iter().any(|place| place > pivot) && places[at..].iter().any(|place| place < pivot)
    })
}
