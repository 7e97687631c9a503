//! The graph view: nodes by id, their links, and the lists that find them.

mod browse;
pub(crate) mod catalogue;
mod derive;
pub(crate) mod fold;
mod past;
pub(crate) mod rewind;
mod scope;
pub(crate) mod standing;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use spor_journal::EventId;

use crate::git::{FALLBACK_IDENTITY, name_and_email};
use crate::node::{Header, Node};
use crate::registry::{Registry, Schema};
use crate::tables::{Table, Tables, key, key_parts};
use crate::{Error, Result};
pub use browse::{Group, Rank};
pub use catalogue::{Facet, Section, Shelved};
pub use past::{Cut, Portion};
pub use scope::Scope;
pub use standing::Standing;

/// By id, removed nodes included.
pub(crate) const NUMBERS: Table<u32> = Table::new("graph.numbers");
pub(crate) const RECORDS_BY_NUMBER: Table<Record> = Table::numbered("graph.records");
pub(crate) const HEADS: Table<Head> = Table::new("graph.heads");
/// By big-endian number.
pub(crate) const IDS: Table<String> = Table::numbered("graph.ids");
/// By node, other end, type, direction and which end's file holds the edge.
pub(crate) const LINKS: Table<()> = Table::new("graph.links");
/// The text of each active schema node, by id.
pub(crate) const SCHEMAS: Table<String> = Table::new("graph.schemas");
/// By id and big-endian position.
pub(crate) const REVISIONS: Table<Change> = Table::new("graph.revisions");
pub(crate) const TOTALS: Table<Totals> = Table::new("graph.totals");

/// A node as the journal has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// `None` once removed.
    pub text: Option<String>,
    /// The last event that touched it.
    pub event: EventId,
    pub trail: Trail,
}

/// What the journal knows of a node that its file does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trail {
    /// Dense, in order of first appearance, and never reused.
    pub number: u32,
    pub file: String,
    /// Who first wrote it, as `Name <email>`.
    pub creator: String,
    pub created_at: i64,
    /// Not so for a file taken in without a commit, whose `created_at` is only when we noticed it.
    pub is_dated: bool,
    pub updated_at: i64,
    pub revisions: u32,
    /// The time and actor of its latest changes by command.
    pub writes: Vec<(i64, String)>,
}

/// A node without its body, and with what the rest of the graph makes of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub header: Header,
    pub trail: Trail,
    pub standing: Standing,
}

impl std::ops::Deref for Head {
    type Target = Header;

    fn deref(&self) -> &Header {
        &self.header
    }
}

impl Head {
    pub fn number(&self) -> u32 {
        self.trail.number
    }

    /// The name of whoever wrote it, if that is known. Whoever ran a backfill did not write what it copied.
    pub fn author(&self) -> Option<&str> {
        let author = self.text("author").unwrap_or(if self.is_backfilled() { "" } else { &self.trail.creator });
        Some(name_and_email(author).0).filter(|name| !name.is_empty() && author != FALLBACK_IDENTITY)
    }

    /// Its status, unless other nodes have overruled that.
    pub fn state(&self) -> Option<&str> {
        match &self.standing {
            standing if standing.superseded_by.is_some() => Some("superseded"),
            standing if standing.resolved_by.is_some() && standing.is_live() => Some("resolved"),
            _ => self.status(),
        }
    }

    pub fn updated_at(&self) -> i64 {
        self.instant("updated_at").unwrap_or(self.trail.updated_at)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Added,
    Modified,
    Removed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub nodes: u64,
    pub(crate) numbered: u32,
    /// The position of the last change to any node.
    pub last_change: u64,
}

/// An edge as seen from one of its ends, under its proper name: `a blocked-by b` is the link `b blocks a`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub kind: String,
    /// It may name no node.
    pub other: String,
    pub outbound: bool,
}

impl Link {
    pub fn is_to(&self, kind: &str) -> bool {
        self.outbound && self.kind == kind
    }

    pub fn is_from(&self, kind: &str) -> bool {
        !self.outbound && self.kind == kind
    }
}

pub struct Graph<'t> {
    tables: &'t Tables,
    schemas: Vec<Schema>,
    registry: OnceCell<Rc<Registry>>,
    heads: RefCell<HashMap<String, Option<Rc<Head>>>>,
    standing_links: RefCell<HashMap<String, Rc<[Link]>>>,
}

impl<'t> Graph<'t> {
    pub fn of(tables: &'t Tables) -> Result<Self> {
        let mut schemas = Vec::new();
        for text in tables.values(&SCHEMAS, "")? {
            schemas.extend(Schema::read(&parse_stored(&text?)?));
        }
        Ok(Self {
            tables,
            schemas,
            registry: OnceCell::new(),
            heads: RefCell::default(),
            standing_links: RefCell::default(),
        })
    }

    pub fn tables(&self) -> &'t Tables {
        self.tables
    }

    pub fn registry(&self) -> &Rc<Registry> {
        self.registry.get_or_init(|| Rc::new(Registry::with(&self.schemas)))
    }

    /// The valid, active schema nodes.
    pub fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    pub fn totals(&self) -> Result<Totals> {
        Ok(self.tables.get(&TOTALS, "")?.unwrap_or_default())
    }

    pub fn head(&self, id: &str) -> Result<Option<Rc<Head>>> {
        if let Some(head) = self.heads.borrow().get(id) {
            return Ok(head.clone());
        }
        let head = self.tables.get(&HEADS, id)?.map(Rc::new);
        self.cache_head(id, head.clone());
        Ok(head)
    }

    fn cache_head(&self, id: &str, head: Option<Rc<Head>>) {
        self.heads.borrow_mut().insert(id.to_owned(), head);
    }

    pub fn contains(&self, id: &str) -> Result<bool> {
        self.tables.contains(&HEADS, id)
    }

    pub fn record(&self, id: &str) -> Result<Option<Record>> {
        // A node whose only changes were taken back keeps a record for its number alone.
        Ok(record_in(self.tables, id)?.filter(|record| record.trail.revisions > 0))
    }

    /// The node's file, byte for byte.
    pub fn text(&self, id: &str) -> Result<Option<String>> {
        Ok(self.record(id)?.and_then(|record| record.text))
    }

    pub fn node(&self, id: &str) -> Result<Option<Node>> {
        self.text(id)?.as_deref().map(parse_stored).transpose()
    }

    pub fn id_of(&self, number: u32) -> Result<Option<String>> {
        self.tables.get(&IDS, number.to_be_bytes())
    }

    /// The nodes whose id starts with `prefix`, in id order.
    pub fn heads(&self, prefix: &str) -> Result<impl Iterator<Item = Result<Head>>> {
        self.tables.values(&HEADS, prefix)
    }

    pub fn ids(&self) -> Result<Vec<String>> {
        self.tables.names_in(&HEADS)
    }

    /// The position in the journal of each change to a node, oldest first.
    pub fn revisions(&self, id: &str) -> Result<Vec<(u64, Change)>> {
        let position = |key: &[u8]| key.last_chunk().copied().map_or(0, u64::from_be_bytes);
        self.tables
            .scan(&REVISIONS, key([id]))?
            .map(|entry| entry.map(|(key, change)| (position(&key), change)))
            .collect()
    }

    /// Every link at `id`, both ways, ordered by the other end.
    pub fn links(&self, id: &str) -> Result<Vec<Link>> {
        self.links_of_kinds(id, |_| true)
    }

    fn links_of_kinds(&self, id: &str, wanted: impl Fn(&str) -> bool) -> Result<Vec<Link>> {
        let prefix = key([id]);
        let link = |key: &[u8], _: &[u8]| {
            let mut parts = key_parts(&key[prefix.len()..]);
            let mut part = || parts.next().unwrap_or_default();
            let (other, kind) = (part(), part());
            Ok(wanted(&kind).then(|| Link {
                other: other.into(),
                kind: kind.into(),
                outbound: part() == derive::OUTBOUND,
            }))
        };
        let found = self.tables.scan_with(&LINKS, &prefix, link)?;
        let mut links = found.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        // Both files may state the same edge.
        links.dedup();
        Ok(links)
    }

    /// The links that `wanted` picks, each with the node at its other end, if there is one.
    pub fn linked(&self, id: &str, wanted: impl Fn(&Link) -> bool) -> Result<Vec<(Link, Rc<Head>)>> {
        self.ends(self.links(id)?.into_iter().filter(wanted))
    }

    /// Those of `links` that a walk may follow, each with the node at its other end.
    pub fn traversable_ends(&self, links: impl IntoIterator<Item = Link>) -> Result<Vec<(Link, Rc<Head>)>> {
        let mut found = self.ends(links)?;
        found.retain(|(_, head)| self.registry().is_traversable(head.kind()));
        Ok(found)
    }

    fn ends(&self, links: impl IntoIterator<Item = Link>) -> Result<Vec<(Link, Rc<Head>)>> {
        let mut found = Vec::new();
        for link in links {
            found.extend(self.head(&link.other)?.map(|head| (link, head)));
        }
        Ok(found)
    }

    /// The end of the chain of nodes that supersede `head`, if any does.
    pub fn successor(&self, head: &Head) -> Result<Option<Rc<Head>>> {
        let mut chain: Vec<Rc<Head>> = Vec::new();
        while let Some(id) = &chain.last().map_or(head, |last| last).standing.superseded_by {
            // Files can state a cycle.
            let seen = id == head.id() || chain.iter().any(|earlier| earlier.id() == id);
            let Some(next) = self.head(id)?.filter(|_| !seen) else { break };
            chain.push(next);
        }
        Ok(chain.pop())
    }
}

pub(crate) fn record_in(tables: &Tables, id: &str) -> Result<Option<Record>> {
    tables.get(&NUMBERS, id)?.map_or(Ok(None), |number| tables.get(&RECORDS_BY_NUMBER, number.to_be_bytes()))
}

/// The fold stores only text that parses.
pub(crate) fn parse_stored(text: &str) -> Result<Node> {
    Node::parse(text).map_err(|error| Error::ViewsDamaged(format!("a stored node {error}")))
}
