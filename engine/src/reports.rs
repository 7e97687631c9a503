//! The JSON that every door gives for a node, its history, the latest changes and a goal's progress.

use serde::Serialize;
use serde_json::{Map, Value, json};
use spor_projections::Graph;
use spor_projections::event::Via;
use spor_projections::git::name_and_email;
use spor_projections::graph::Change;
use spor_projections::node::{Edge, Node, revision_of};
use spor_projections::program::{self, Program};

use crate::history::{self, Revision, Since};
use crate::ports::iso;
use crate::text::one_line;
use crate::write::Put;
use crate::{Check, Engine, Result, deny, lookup};

const SHORTEST_REVISION_NAME: usize = 4;

/// Every revision of one node, oldest first.
pub struct History {
    pub id: String,
    pub revisions: Vec<Revision>,
}

/// What to list the latest changes of.
#[derive(Clone, Debug)]
pub struct ChangeFilter {
    pub since: Option<String>,
    pub project: Option<String>,
    pub limit: usize,
}

pub struct Changes {
    /// Newest first, each with what its node last held.
    pub changes: Vec<(Revision, Node)>,
    filter: ChangeFilter,
    head: Option<String>,
    now: i64,
}

#[derive(Serialize)]
pub struct ProgramReport {
    found: bool,
    root_id: String,
    pub root: Goal,
    #[serde(flatten)]
    pub program: Program,
    generated_at: String,
}

#[derive(Serialize)]
pub struct Goal {
    pub id: String,
    pub title: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Engine {
    pub fn program(&self, graph: &Graph<'_>, id: &str, max_depth: usize, max_nodes: usize) -> Result<ProgramReport> {
        let root = lookup::require(graph, id)?;
        Ok(ProgramReport {
            found: true,
            root_id: id.to_owned(),
            root: Goal { id: id.to_owned(), title: root.title().to_owned(), kind: root.kind().to_owned() },
            program: program::program(graph, id, max_depth, max_nodes)?,
            generated_at: iso(self.clock.now()),
        })
    }

    pub fn node_json(&self, graph: &Graph<'_>, id: &str) -> Result<Map<String, Value>> {
        let (head, text, links) = (lookup::require(graph, id)?, graph.text(id)?.unwrap_or_default(), graph.links(id)?);
        let inbound =
            links.iter().filter(|link| !link.outbound).map(|link| json!({"from": link.other, "type": link.kind}));
        let outbound = head.edges.iter().map(Edge::to_json);
        let fields = [
            ("id", json!(id)),
            ("frontmatter", head.to_json().into()),
            ("body", Node::parse(&text)?.body.into()),
            ("edges", json!({"outbound": outbound.collect::<Value>(), "inbound": inbound.collect::<Value>()})),
            ("revision", revision_of(&text).into()),
        ];
        let mut json: Map<String, Value> = fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        for (key, value) in self.extra_fields(graph, &head)? {
            json.entry(key).or_insert(value);
        }
        Ok(json)
    }

    pub fn history(&self, id: &str) -> Result<History> {
        let revisions = match self.read_log(Check::Nodes(&[id]), |graph, log| history::revisions(graph, log, id))? {
            Some(revisions) => revisions,
            None => self.read(Check::Nodes(&[]), |graph| lookup::require(graph, id).map(|_| Vec::new()))?,
        };
        Ok(History { id: id.to_owned(), revisions })
    }

    pub fn changes(&self, check: Check<'_>, filter: ChangeFilter) -> Result<Changes> {
        let found = self.read_log(check, |graph, log| {
            let since = filter.since.as_deref().map(|text| Since::parse(self, graph, log, text)).transpose()?;
            Ok((log.head()?, history::changes(graph, log, since, filter.project.as_deref(), filter.limit)?))
        })?;
        let (head, changes) = found.unwrap_or_default();
        let with_node = |change: Revision| {
            let node = change.text.as_deref().and_then(|text| Node::parse(text).ok()).unwrap_or_default();
            (change, node)
        };
        let (head, now) = (head.map(|head| head.id.to_string()), self.clock.now());
        Ok(Changes { changes: changes.into_iter().map(with_node).collect(), filter, head, now })
    }
}

impl History {
    /// The revision whose event or git commit starts with `digits`, and the patch that it made.
    pub fn find(&self, digits: &str) -> Result<(&Revision, String)> {
        let digits = one_line(digits, 70).to_lowercase();
        let named = |revision: &Revision| {
            revision.commit.iter().chain([&revision.event.id.to_string()]).any(|name| name.starts_with(&digits))
        };
        let Some(place) = self.revisions.iter().rposition(named).filter(|_| digits.len() >= SHORTEST_REVISION_NAME)
        else {
            deny!(NotFound, "{} has no revision '{digits}'; `spor history {0}` lists them", self.id);
        };
        Ok((&self.revisions[place], self.patch(place)))
    }

    /// The patch that the revision at `place` made.
    pub fn patch(&self, place: usize) -> String {
        let before = self.revisions[..place].last().and_then(|before| before.text.as_deref()).unwrap_or_default();
        diffy::create_patch(before, self.revisions[place].text.as_deref().unwrap_or_default()).to_string()
    }

    pub fn to_json(&self, limit: usize) -> Value {
        let head = self.revisions.last().map(|last| last.event.id.to_string());
        let history: Vec<Value> = self.revisions.iter().rev().take(limit).map(entry).collect();
        json!({"id": self.id, "head": head, "count": history.len(), "history": history})
    }

    pub fn revision_json(&self, digits: &str) -> Result<Value> {
        let (revision, patch) = self.find(digits)?;
        let mut json = entry(revision);
        json["id"] = json!(self.id);
        json["change"] = json!(letter(revision.change));
        json["patch"] = json!(patch);
        json["content"] = json!(revision.text);
        Ok(json)
    }

    /// Passes each revision through the redaction gate whole, since a patch can cut a secret from what marks it.
    pub fn redacted(mut self) -> Self {
        for text in self.revisions.iter_mut().filter_map(|revision| revision.text.as_mut()) {
            *text = crate::redact::redact(text).into_owned();
        }
        self
    }
}

impl Changes {
    pub fn to_json(&self) -> Value {
        let rows = self.changes.iter().map(|(change, node)| {
            json!({
                "id": change.id, "change": letter(change.change), "commit": change.commit, "event": change.event.id.to_string(),
                "date": iso(change.event.envelope.time), "committed_by": change.event.envelope.actor, "type": node.kind(),
                "title": node.title(), "authored_via": node.text("authored_via"), "author": node.text("author"),
                "authored_by_agent": node.text("authored_by_agent"), "session": node.text("session"),
            })
        });
        json!({
            "changes": rows.collect::<Value>(), "count": self.changes.len(), "head": self.head,
            "since": self.filter.since, "project": self.filter.project,
            "node_ids": self.changes.iter().map(|(change, _)| &change.id).collect::<Vec<_>>(), "generated_at": iso(self.now),
        })
    }
}

impl Put {
    pub fn to_json(&self) -> Value {
        json!({"ok": true, "status": self.status, "id": self.id, "revision": self.revision, "warnings": self.warnings})
    }
}

pub fn entry(revision: &Revision) -> Value {
    let (event, actor) = (&revision.event, &revision.event.envelope.actor);
    let (name, email) = name_and_email(actor);
    json!({
        "sha": event.id.to_string(), "short": event.id.short(), "actor": actor, "actor_name": name, "actor_email": email,
        "date": iso(event.envelope.time), "message": revision.message, "internal": revision.via == Via::Upkeep,
        "person": null, "person_name": null, "commit": revision.commit, "via": revision.via.name(),
        "cause": event.envelope.cause.map(|cause| cause.to_string()),
        "cause_summary": revision.cause.as_ref().map(history::summary),
    })
}

fn letter(change: Change) -> &'static str {
    match change {
        Change::Added => "A",
        Change::Modified => "M",
        Change::Removed => "D",
    }
}
