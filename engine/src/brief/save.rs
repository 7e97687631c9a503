//! Storing a briefing as a versioned node.

use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::graph::Head;
use spor_projections::node::{Edge, Node};

use crate::Result;
use crate::ports::{iso, local};
use crate::write::Batch;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Saved {
    pub id: String,
    pub version: u64,
    pub sources: usize,
}

/// The next version of `brief-<subject>` with no body: edges to its root, its sources and its corrections.
pub fn skeleton(graph: &Graph<'_>, subject: &str, sources: &[Rc<Head>], now: i64) -> Result<Node> {
    let id = format!("brief-{subject}");
    let previous =
        graph.head(&id)?.map(|old| old.text("version").and_then(|version| version.parse().ok()).unwrap_or(0));
    let version: u64 = previous.map_or(1, |previous: u64| previous.saturating_add(1));
    let root = graph.head(subject)?;
    let mut node = Node::default();
    node.set("id", &id);
    node.set("type", "briefing");
    if let Some(stamp) = root.as_ref().map_or(Some(subject), |root| root.stamp()) {
        node.set("repo", stamp);
    }
    node.set("title", format!("Briefing for {subject}"));
    node.set("summary", format!("What to know before working on {subject}, version {version}."));
    node.set("version", version.to_string());
    node.set("date", local(now).date().to_string());
    node.set("compiled_at", iso(now));
    node.edges.extend(root.map(|_| Edge::new("compiled-for", subject)));
    for source in
        sources.iter().filter(|source| source.id() != id && source.id() != subject).unique_by(|source| source.number())
    {
        node.edges
            .push(Edge::new(if source.kind() == "correction" { "shaped-by" } else { "derived-from" }, source.id()));
    }
    Ok(node)
}

impl Batch<'_> {
    /// `subject` is a node id or a repo's slug. The version that this replaces goes to `history/`.
    pub fn save_briefing(&mut self, subject: &str, text: &str, sources: &[Rc<Head>]) -> Result<Saved> {
        if sources.is_empty() {
            crate::refuse!("there is nothing to brief on for {subject} yet; record something with `spor add` first");
        }
        let node = Node { body: text.to_owned(), ..skeleton(&self.graph()?, subject, sources, self.now)? };
        if let Some(other) = self.graph()?.head(node.id())?.filter(|other| other.kind() != "briefing") {
            crate::refuse!("{} is a {}, not a briefing; remove or rename it first", other.id(), other.kind());
        }
        let version = node.text("version").and_then(|version| version.parse().ok()).unwrap_or(1);
        let sources = node.edges.iter().filter(|edge| edge.kind != "compiled-for").count();
        Ok(Saved { id: self.put(node)?, version, sources })
    }
}
