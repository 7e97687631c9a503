//! From findings to changes: a node for each new one, and for a known one whatever its source has changed.

use std::collections::HashMap;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::node::{Edge, Edit, Node, Value};

use super::known::{Place, places};
use super::{AUTHORED_VIA, Backfilled, Entry, Finding, Skipped, SourceKind, fingerprint};
use crate::text::one_line;
use crate::write::Batch;
use crate::{Engine, Result};

const TITLE_CHARS: usize = 160;
const SUMMARY_CHARS: usize = 500;
const BODY_BYTES: usize = 16 << 10;
/// The source's status when it was last read.
const SOURCE_STATUS: &str = "source_status";
/// Of the words as they were copied. While it fits, nobody has edited them.
const SOURCE_HASH: &str = "source_hash";

/// All that one finding changes. It is made whole or not at all.
#[derive(Default)]
struct Step {
    new: Option<Node>,
    edits: Vec<Edit>,
    /// The note that closes an issue's node.
    closing: Option<Node>,
    /// Such notes, once the issue is open again.
    reopening: Vec<String>,
}

struct Plan<'a> {
    graph: Graph<'a>,
    project: &'a str,
    today: String,
    findings: &'a [Finding],
    places: Vec<Place>,
}

pub(super) fn take_in(
    engine: &Engine,
    batch: &mut Batch<'_>,
    project: &str,
    findings: &[Finding],
) -> Result<Backfilled> {
    let graph = batch.graph()?;
    let places = places(&graph, &engine.home.folder, project, findings)?;
    let plan = Plan { graph, project, today: batch.today(), findings, places };
    let mut done = Backfilled::default();
    let mut edges = plan.supersessions()?;
    let mut steps = Vec::new();
    for (position, (finding, place)) in findings.iter().zip(&plan.places).enumerate() {
        engine.reporter.progress("comparing with the graph", position as u64, findings.len() as u64);
        match (place, finding.passed_over) {
            (Place::Removed, _) => done.removed += 1,
            (Place::New(_), Some(reason)) => done.skipped.push(Skipped::new(&finding.source, reason)),
            (Place::New(id), None) => {
                let node = plan.node(id, finding, edges.remove(id).unwrap_or_default());
                steps.push((finding, id.clone(), Step { new: Some(node), ..Step::default() }));
            }
            (Place::Present(id), _) => match plan.update(id, finding, edges.remove(id).unwrap_or_default())? {
                step if step.edits.is_empty() => done.unchanged += 1,
                step => steps.push((finding, id.clone(), step)),
            },
        }
    }
    drop(plan);
    engine.reporter.progress("writing nodes", 0, steps.len() as u64);
    apply(batch, &steps, &mut done).map(|()| done)
}

/// Tries the steps together, and halves them to find any that the graph's own rules refuse.
fn apply(batch: &mut Batch<'_>, steps: &[(&Finding, String, Step)], done: &mut Backfilled) -> Result<()> {
    let take = |batch: &mut Batch<'_>, (_, id, step): &(&Finding, String, Step)| {
        step.new.iter().chain(&step.closing).try_for_each(|node| batch.put(node.clone()).map(drop))?;
        step.reopening.iter().try_for_each(|note| batch.remove(note))?;
        if step.edits.is_empty() { Ok(()) } else { batch.edit(id, step.edits.clone()).map(drop) }
    };
    let outcome = batch.attempt(|batch| batch.in_bulk(|batch| steps.iter().try_for_each(|step| take(batch, step))))?;
    match (outcome, steps) {
        (Err(reason), [(finding, ..)]) => done.skipped.push(Skipped::new(&finding.source, &reason)),
        (Err(reason), []) => return Err(crate::Error::Refused(reason)),
        (Err(_), _) => steps.chunks(steps.len().div_ceil(2)).try_for_each(|half| apply(batch, half, done))?,
        (Ok(()), _) => {
            for (finding, id, step) in steps {
                let head = batch.require(id)?;
                if step.new.is_some() { &mut done.added } else { &mut done.updated }.push(Entry {
                    id: id.clone(),
                    kind: head.kind().to_owned(),
                    status: head.status().map(str::to_owned),
                    title: head.title().to_owned(),
                    from: finding.from,
                    source: head.text("source").unwrap_or_default().to_owned(),
                });
            }
        }
    }
    Ok(())
}

impl Plan<'_> {
    fn id(&self, position: usize) -> Option<&String> {
        match &self.places[position] {
            Place::New(id) | Place::Present(id) => Some(id),
            Place::Removed => None,
        }
    }

    /// The source's status, with the records that it names.
    fn state(&self, finding: &Finding) -> String {
        match finding.superseded_by.iter().filter_map(|new| self.id(*new)).join(", ") {
            ids if ids.is_empty() => finding.state.to_owned(),
            ids => format!("{} by {ids}", finding.state),
        }
    }

    /// By node, the `supersedes` edges that it gains or loses. Only what the records have changed counts,
    /// so an edge that someone removed stays removed.
    fn supersessions(&self) -> Result<HashMap<String, Vec<Edit>>> {
        let mut edits: HashMap<String, Vec<Edit>> = HashMap::new();
        for (position, finding) in self.findings.iter().enumerate() {
            let Some(old) = self.id(position) else { continue };
            let head = self.graph.head(old)?;
            let stated = head.as_ref().and_then(|head| head.text(SOURCE_STATUS)?.split_once(" by "));
            let before = stated.into_iter().flat_map(|(_, ids)| ids.split(", ")).collect_vec();
            let now = finding.superseded_by.iter().filter_map(|new| self.id(*new)).map(String::as_str).collect_vec();
            let links = self.graph.links(old)?;
            let is_linked = |new: &str| links.iter().any(|link| link.is_from("supersedes") && link.other == new);
            for new in now.iter().filter(|new| !before.contains(new) && !is_linked(new)) {
                edits.entry((*new).to_owned()).or_default().push(Edit::AddEdge(Edge::new("supersedes", old)));
            }
            for new in before.iter().filter(|new| !now.contains(new) && is_linked(new)) {
                let edit = Edit::RemoveEdge { kind: "supersedes".into(), to: old.clone() };
                edits.entry((*new).to_owned()).or_default().push(edit);
            }
        }
        Ok(edits)
    }

    /// It names no author and, where the source has a date, not today: two people's backfills then merge cleanly.
    fn node(&self, id: &str, finding: &Finding, edges: Vec<Edit>) -> Node {
        let words = worded(finding);
        let mut node = Node { body: words.body.clone(), ..Node::default() };
        let (state, hash) = (self.state(finding), hash(&words));
        let texts = [
            ("id", id),
            ("type", finding.kind),
            ("repo", self.project),
            ("title", words.title()),
            ("summary", words.summary()),
            ("status", finding.status.unwrap_or_default()),
            ("date", finding.date.as_ref().unwrap_or(&self.today)),
            ("authored_via", AUTHORED_VIA),
            ("source", &finding.source),
            (SOURCE_STATUS, &state),
            (SOURCE_HASH, &hash),
        ];
        texts.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(key, text)| node.set(key, text));
        for (key, list) in [("paths", &finding.paths), ("commits", &finding.commits)] {
            if !list.is_empty() {
                node.set(key, Value::List(list.clone()));
            }
        }
        node.edges.extend(edges.into_iter().filter_map(|edit| match edit {
            Edit::AddEdge(edge) => Some(edge),
            _ => None,
        }));
        node.edges.extend(finding.related.iter().filter_map(|other| Some(Edge::new("relates-to", self.id(*other)?))));
        node
    }

    fn update(&self, id: &str, finding: &Finding, edges: Vec<Edit>) -> Result<Step> {
        let node = self.graph.node(id)?.unwrap_or_default();
        let mut step = Step { edits: edges, ..Step::default() };
        if let Some(moved_from) = node.text("source").filter(|source| *source != finding.source) {
            let moved = |path: &String| if path == moved_from { finding.source.clone() } else { path.clone() };
            step.edits.push(Edit::set("source", &finding.source));
            step.edits.push(Edit::set("paths", Value::List(node.list("paths").iter().map(moved).collect())));
        }
        let words = worded(finding);
        // An issue list may be made with fewer fields than the last one, so less text is no news.
        let is_poorer = finding.from == SourceKind::Issue && words.body.len() < node.body.len();
        if node.text(SOURCE_HASH).is_some_and(|copied| copied == hash(&node) && copied != hash(&words)) && !is_poorer {
            step.edits.extend([
                Edit::set("title", words.title()),
                Edit::set("summary", words.summary()),
                Edit::set(SOURCE_HASH, hash(&words)),
                Edit::Body(words.body),
            ]);
        }
        let (before, now) = (node.text(SOURCE_STATUS).unwrap_or_default(), self.state(finding));
        // With that field taken away, the node is its editor's alone.
        if !before.is_empty() && before != now {
            step.edits.push(Edit::set(SOURCE_STATUS, now));
            if before.split(" by ").next() != Some(finding.state) {
                self.follow_status(&node, finding, &mut step)?;
            }
        }
        Ok(step)
    }

    fn follow_status(&self, node: &Node, finding: &Finding, step: &mut Step) -> Result<()> {
        let set = |status: Option<&str>| status.map_or(Edit::unset("status"), |status| Edit::set("status", status));
        let (edge, closed) = match node.kind() {
            "issue" => ("resolves", "resolved"),
            "task" => ("resolves", "done"),
            "question" => ("answers", "answered"),
            "decision" => {
                let was_taken_up = finding.from == SourceKind::Issue && finding.state != "not planned";
                step.edits.push(set(if was_taken_up { Some("superseded") } else { finding.status }));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let resolvers = self.graph.resolvers(node)?;
        if finding.state == "open" {
            let notes = resolvers.iter().filter(|note| note.is_backfilled());
            step.reopening = notes.map(|note| note.id().to_owned()).collect();
            step.edits.push(set(Some("open")));
        } else if finding.from == SourceKind::Issue {
            step.closing = resolvers.is_empty().then(|| self.closing_note(node, finding, edge));
            step.edits.push(set(Some(closed)));
        }
        Ok(())
    }

    /// Work counts as done only once something resolves it.
    fn closing_note(&self, work: &Node, finding: &Finding, edge: &str) -> Node {
        let mut note = Node::default();
        note.set("id", format!("art-closed-{}-{}", finding.source.replace(' ', "-"), fingerprint(work.id())));
        note.set("type", "artifact");
        note.set("repo", self.project);
        note.set("title", one_line(&format!("Closed: {}", finding.title), TITLE_CHARS));
        note.set("summary", format!("The tracker has {} as {}.", finding.source, finding.state));
        note.set("date", &self.today);
        note.set("authored_via", AUTHORED_VIA);
        note.edges.push(Edge::new(edge, work.id()));
        note
    }
}

/// The finding's title, summary and body, at the lengths that a node keeps.
fn worded(finding: &Finding) -> Node {
    let (kept, rest) = finding.body.split_at(finding.body.floor_char_boundary(BODY_BYTES));
    let body =
        if rest.is_empty() { kept.to_owned() } else { format!("{kept}…\n\nThe rest is in {}.", finding.source) };
    let mut words = Node { body: body.trim().to_owned(), ..Node::default() };
    words.set("title", one_line(&finding.title, TITLE_CHARS));
    words.set("summary", one_line(&finding.summary, SUMMARY_CHARS));
    words
}

fn hash(node: &Node) -> String {
    fingerprint(&[node.title(), node.summary(), node.body.trim()].join("\n"))
}
