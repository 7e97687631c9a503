//! Commands that make a node out of a few words.

use itertools::Itertools;
use spor_projections::node::{Edge, Edit, MAX_FILE_BYTES, Node, Value};

use super::Batch;
use crate::ports::local;
use crate::redact::redact;
use crate::text::{kebab, one_line, unknown};
use crate::{Result, refuse};

const TITLE_WORDS: usize = 10;
const TITLE_CHARS: usize = 120;
const SUMMARY_CHARS: usize = 500;
const ID_WORDS_BYTES: usize = 48;

#[derive(Clone, Debug, Default)]
pub struct NewNode {
    pub kind: String,
    pub text: String,
    pub title: Option<String>,
    pub id: Option<String>,
    pub project: Option<String>,
    pub fields: Vec<(String, Value)>,
    /// Each target must exist.
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Default)]
pub struct Correction {
    /// A node id, `project:<slug>` or `global`.
    pub target: String,
    pub guidance: String,
    pub title: Option<String>,
    pub pin: Vec<String>,
    pub exclude: Vec<String>,
}

impl Batch<'_> {
    /// Gives the new node's id.
    pub fn add(&mut self, new: &NewNode) -> Result<String> {
        if new.text.len() > MAX_FILE_BYTES {
            return Err(spor_projections::node::ParseError::TooLarge.into());
        }
        // Before anything is cut from it, or half a secret would be left that the gate cannot know.
        let text = redact(new.text.trim());
        let summary = one_line(&text, SUMMARY_CHARS);
        if summary.is_empty() {
            refuse!("there is no text to record; say in a sentence what to remember");
        }
        let first_words = || text.lines().next().unwrap_or_default().split_whitespace().take(TITLE_WORDS).join(" ");
        let title =
            one_line(&new.title.as_deref().map_or_else(first_words, |title| redact(title).into_owned()), TITLE_CHARS);
        let kind = new.kind.trim().to_lowercase();
        let id = match &new.id {
            Some(id) if self.graph()?.contains(id)? => {
                refuse!("node '{id}' exists; change it with `spor edit {id}`, or choose another id")
            }
            Some(id) => id.clone(),
            None => self.free_id(&kind, &title)?,
        };

        let mut node = Node { body: text.into_owned(), ..Node::default() };
        node.set("id", id);
        node.set("type", kind);
        if let Some(project) = &new.project {
            node.set("repo", project);
        }
        node.set("title", title);
        node.set("summary", summary);
        new.fields.iter().for_each(|(key, value)| node.set(key, value.clone()));
        node.set("date", self.today());
        for edge in new.edges.iter().unique_by(|edge| (&edge.kind, &edge.to)) {
            self.require(&edge.to)?;
            node.edges.push(edge.clone());
        }
        self.put(node)
    }

    /// An unused id: the type's prefix, the title's words, and a number if need be.
    pub fn free_id(&self, kind: &str, title: &str) -> Result<String> {
        let graph = self.graph()?;
        let types = &graph.registry().node_types;
        let Some(known) = graph.registry().node_type(kind) else {
            refuse!("{}", unknown("type", kind, types.iter().map(|kind| &kind.name)));
        };
        let prefix = known.prefix.first().cloned().unwrap_or_else(|| format!("{kind}-"));
        let words =
            Some(kebab(title, ID_WORDS_BYTES)).filter(|words| !words.is_empty()).unwrap_or_else(|| self.today());
        self.free_id_like(&format!("{prefix}{words}"))
    }

    pub(crate) fn free_id_like(&self, id: &str) -> Result<String> {
        self.first_free((1..).map(|n| if n == 1 { id.to_owned() } else { format!("{id}-{n}") }))
    }

    /// A removed node's id is not free: edges may still point at it. In a shared graph, nor is one that others could make.
    fn first_free(&self, ids: impl Iterator<Item = String>) -> Result<String> {
        let graph = self.graph()?;
        let held = graph.tables().held_drafts()?;
        let suffix = self.engine.id_suffix()?.unwrap_or_default();
        let ids = ids.map(|id| if id.contains(&suffix) { id } else { id + &suffix });
        for id in ids.filter(|id| held.iter().all(|draft| draft.id != *id)) {
            if graph.record(&id)?.is_none() && !graph.is_forgotten(&id)? && !self.file_is_taken(&id)? {
                return Ok(id);
            }
        }
        unreachable!("the ids never run out")
    }

    pub fn today(&self) -> String {
        local(self.now).date().to_string()
    }

    pub fn correct(&mut self, correction: &Correction) -> Result<String> {
        let Correction { target, guidance, title, pin, exclude } = correction;
        if guidance.trim().is_empty() && pin.is_empty() && exclude.is_empty() {
            refuse!("a correction needs guidance, --pin or --exclude");
        }
        let effects = [("Pins", pin), ("Excludes", exclude)].into_iter().filter(|(_, ids)| !ids.is_empty());
        let effects = effects.map(|(verb, ids)| format!("{verb} {}.", ids.join(", "))).join(" ");
        let words = kebab(target, 120);
        self.add(&NewNode {
            kind: "correction".into(),
            text: if guidance.trim().is_empty() { effects } else { guidance.clone() },
            title: Some(title.clone().unwrap_or_else(|| format!("correction for {target}"))),
            id: Some(self.first_free((1..).map(|n| format!("corr-{words}-{n}")))?),
            fields: vec![
                ("target".into(), target.into()),
                ("pin".into(), Value::List(pin.clone())),
                ("exclude".into(), Value::List(exclude.clone())),
            ],
            ..NewNode::default()
        })
    }

    /// Makes the node that replaces `old`: of its type and project, unless `new` says otherwise.
    pub fn supersede(&mut self, old: &str, new: &NewNode) -> Result<String> {
        let old = self.require(old)?;
        if let Some(successor) = self.graph()?.successor(&old)? {
            refuse!("{} is already superseded by {1}; supersede {1} instead", old.id(), successor.id());
        }
        let mut new = new.following(&old, old.kind(), "supersedes");
        // What said where the old node applies goes on saying it for the new one.
        let carried = old.fields.iter().filter(|(key, _)| {
            matches!(key.as_str(), "target" | "paths") || key.starts_with("applies_to_") || key.starts_with("couples_")
        });
        new.fields.splice(0..0, carried.filter(|_| new.kind == old.kind()).cloned().collect::<Vec<_>>());
        let id = self.add(&new)?;
        if old.status() != Some("rejected") {
            self.set_first_valid_status(old.id(), &["superseded"])?;
        }
        Ok(id)
    }

    /// Records what settled a piece of work, and closes it.
    pub fn resolve(&mut self, work: &str, new: &NewNode) -> Result<String> {
        let work = self.require(work)?;
        if !self.graph()?.registry().is_queueable(work.kind()) {
            refuse!("{} is a {}, not open work; replace it with `spor supersede`", work.id(), work.kind());
        }
        let (kind, edge) = match work.kind() {
            "question" => ("decision", "answers"),
            _ => ("artifact", "resolves"),
        };
        let id = self.add(&new.following(&work, kind, edge))?;
        self.set_first_valid_status(work.id(), &["done", "resolved", "answered", "merged"])?;
        Ok(id)
    }

    fn set_first_valid_status(&mut self, id: &str, statuses: &[&str]) -> Result<()> {
        let (head, registry) = (self.require(id)?, self.graph()?.registry().clone());
        let valid = registry.node_type(head.kind()).map_or(&[][..], |kind| &kind.status.valid);
        match statuses.iter().find(|status| valid.is_empty() || valid.iter().any(|valid| valid == **status)) {
            Some(status) => self.edit(id, vec![Edit::set("status", *status)]).map(drop),
            None => Ok(()),
        }
    }
}

impl Correction {
    /// With the project of a `project:` target named by `slug_of`.
    pub fn with_slug(self, slug_of: impl Fn(&str) -> String) -> Self {
        match self.target.strip_prefix("project:").map(str::trim) {
            Some(typed) if !typed.is_empty() => Self { target: format!("project:{}", slug_of(typed)), ..self },
            _ => self,
        }
    }
}

impl NewNode {
    /// As an open question about these nodes.
    pub fn asking(mut self, about: &[String]) -> Self {
        self.fields.push(("status".to_owned(), "open".into()));
        self.edges.extend(about.iter().map(|id| Edge::new("mentions", id)));
        self
    }

    fn following(&self, earlier: &spor_projections::node::Header, kind: &str, edge: &str) -> Self {
        let mut new = self.clone();
        if new.kind.is_empty() {
            kind.clone_into(&mut new.kind);
        }
        new.project = new.project.or_else(|| earlier.stamp().map(str::to_owned));
        new.edges.insert(0, Edge::new(edge, earlier.id()));
        new
    }
}
