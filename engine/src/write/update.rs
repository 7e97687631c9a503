//! Commands that change a node that is there.

use spor_projections::lint;
use spor_projections::node::{Edge, Edit, Node, is_field_name, revision_of};
use spor_projections::registry::Registry;

use super::Batch;
use super::checks::PRIORITIES;
use crate::lookup::FoundEdge;
use crate::ports::iso;
use crate::text::{one_line, unknown};
use crate::{Result, deny, refuse};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IfExists {
    #[default]
    Error,
    Skip,
    Update,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Put {
    /// `created`, `updated` or `skipped`.
    pub status: &'static str,
    pub id: String,
    pub revision: String,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeChange {
    /// Under its proper name and direction.
    pub edge: FoundEdge,
    pub changed: bool,
}

impl Batch<'_> {
    /// Stores a whole file. An update must name the revision that it was made from.
    pub fn put_node(&mut self, text: &str, if_exists: IfExists, revision: Option<&str>) -> Result<Put> {
        let id = Node::parse(text)?.id().to_owned();
        if let Some(edge) = Node::unreadable_edges(text).first() {
            refuse!(
                "an edge needs a `type` and a `to`, as in `- {{type: blocks, to: task-x}}`; found: {}",
                one_line(edge, 80)
            );
        }
        let status = match (self.revision(&id)?, if_exists, revision) {
            (None, _, Some(_)) => refuse!("there is no node '{id}' to update; leave out --revision to create it"),
            (None, ..) => "created",
            (Some(_), IfExists::Skip, _) => "skipped",
            (Some(_), IfExists::Error, _) => {
                deny!(Conflict, "node '{id}' exists; use --if-exists update with --revision, or --if-exists skip")
            }
            (Some(_), IfExists::Update, None) => {
                deny!(Conflict, "an update needs --revision; `spor get {id} --json` gives it")
            }
            (Some(_), IfExists::Update, Some(revision)) => self.expect_revision(&id, revision).map(|()| "updated")?,
        };
        let id = if status == "skipped" { id } else { self.put_text(text)? };
        self.outcome(&id, status)
    }

    /// The reply to a write of the node `id`.
    pub fn outcome(&self, id: &str, status: &'static str) -> Result<Put> {
        let graph = self.graph()?;
        let warnings = lint::warnings(&graph, &graph.node(id)?.unwrap_or_default())?;
        Ok(Put { status, revision: self.revision(id)?.unwrap_or_default(), id: id.to_owned(), warnings })
    }

    pub fn revision(&self, id: &str) -> Result<Option<String>> {
        Ok(self.graph()?.text(id)?.map(|text| revision_of(&text)))
    }

    pub fn expect_revision(&self, id: &str, revision: &str) -> Result<()> {
        self.require(id)?;
        if self.revision(id)?.is_none_or(|current| !current.eq_ignore_ascii_case(revision.trim())) {
            deny!(Conflict, "stale revision: {id} has changed since it was read; get it again and redo the change");
        }
        Ok(())
    }

    pub fn set_status(&mut self, id: &str, status: &str) -> Result<String> {
        let status = status.trim().to_lowercase();
        if status.is_empty() {
            refuse!("the status is empty; to take it away, run `spor edit {id} --unset status`");
        }
        self.edit(id, vec![Edit::set("status", &status)]).map(|_| status)
    }

    /// Gives the priority as set, or `None` if it was cleared.
    pub fn set_priority(&mut self, id: &str, priority: &str, door: &str) -> Result<Option<String>> {
        let priority = match priority.trim().to_lowercase().as_str() {
            "clear" | "none" | "p0" => None,
            priority if PRIORITIES.contains(&priority) => Some(priority.to_owned()),
            other => refuse!("unknown priority '{}'; use p1, p2, p3 or clear", one_line(other, 40)),
        };
        self.set_signed(id, "priority", priority.as_deref(), door).map(|()| priority)
    }

    pub fn set_readiness(&mut self, id: &str, readiness: &str, door: &str) -> Result<()> {
        let readiness = match readiness.trim().to_lowercase().as_str() {
            "agent" => Some("agent"),
            "" | "none" | "clear" => None,
            _ => refuse!("`readiness` is agent or clear; work needs a person when its node has `requires: [human]`"),
        };
        self.set_signed(id, "readiness", readiness, door)
    }

    /// Sets or clears a field together with who did it, when, and through which door.
    pub fn set_signed(&mut self, id: &str, key: &str, value: Option<&str>, door: &str) -> Result<()> {
        let now = iso(self.now);
        let fields = [("", value.unwrap_or_default()), ("_by", self.actor()), ("_at", &now), ("_via", door)];
        let edits = fields.map(|(suffix, text)| match value {
            Some(_) => Edit::set(&format!("{key}{suffix}"), text),
            None => Edit::unset(&format!("{key}{suffix}")),
        });
        self.edit(id, edits.into()).map(drop)
    }

    /// An inverse name such as `blocked-by` is stored the right way round, on the other node.
    pub fn add_edge(
        &mut self,
        from: &str,
        kind: &str,
        to: &str,
        attributes: &[(String, String)],
    ) -> Result<EdgeChange> {
        let (source, _) = (self.require(from)?, self.require(to)?);
        let registry = self.graph()?.registry().clone();
        let Some(edge) = proper(&registry, source.id(), kind, to) else {
            refuse!("{}", unknown_edge_type(&registry, kind))
        };
        if let Some((name, _)) =
            attributes.iter().find(|(name, _)| !is_field_name(name) || matches!(name.as_str(), "type" | "to"))
        {
            refuse!("'{}' cannot be the name of an edge's attribute", one_line(name, 40));
        }
        let present =
            self.graph()?.links(&edge.from)?.iter().any(|link| link.is_to(&edge.kind) && link.other == edge.to);
        let mut edits =
            vec![Edit::AddEdge(Edge { attributes: attributes.to_vec(), ..Edge::new(&edge.kind, &edge.to) })];
        if present {
            edits.insert(0, Edit::RemoveEdge { kind: edge.kind.clone(), to: edge.to.clone() });
        }
        let changed = (!present || !attributes.is_empty()) && self.edit(&edge.from, edits)?;
        Ok(EdgeChange { edge, changed })
    }

    pub fn remove_edge(&mut self, from: &str, kind: &str, to: &str) -> Result<EdgeChange> {
        let removal = self.remove_edge_if_there(from, kind, to)?;
        if !removal.changed {
            refuse!("there is no edge {from} -[{kind}]-> {to}; `spor get {from} --json` lists its edges");
        }
        Ok(removal)
    }

    /// Removes the edge from whichever file states it, under whichever name. Its target need not exist.
    pub fn remove_edge_if_there(&mut self, from: &str, kind: &str, to: &str) -> Result<EdgeChange> {
        self.require(from)?;
        let registry = self.graph()?.registry().clone();
        let named = |from: &str, kind: &str, to: &str| {
            proper(&registry, from, kind, to).unwrap_or(FoundEdge {
                from: from.into(),
                kind: kind.into(),
                to: to.into(),
            })
        };
        let edge = named(from, kind, to);
        let mut changed = false;
        for id in [from, to] {
            let Some(head) = self.graph()?.head(id)? else { continue };
            let stated = head.edges.iter().filter(|stated| named(id, &stated.kind, &stated.to) == edge);
            let edits: Vec<Edit> =
                stated.map(|stated| Edit::RemoveEdge { kind: stated.kind.clone(), to: stated.to.clone() }).collect();
            changed |= !edits.is_empty() && self.edit(id, edits)?;
        }
        Ok(EdgeChange { edge, changed })
    }
}

fn proper(registry: &Registry, from: &str, kind: &str, to: &str) -> Option<FoundEdge> {
    let (kind, backwards) = registry.edge_type(&kind.trim().to_lowercase())?;
    let (from, to) = if backwards { (to, from) } else { (from, to) };
    Some(FoundEdge { from: from.to_owned(), kind: kind.name.clone(), to: to.to_owned() })
}

pub(super) fn unknown_edge_type(registry: &Registry, typed: &str) -> String {
    unknown(
        "edge type",
        typed,
        registry.edge_types.iter().flat_map(|kind| [&kind.name].into_iter().chain(&kind.inverse_label)),
    )
}
