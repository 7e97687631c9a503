//! Commands that change the graph.
//!
//! A command works on a [`Batch`], which tries each change on a copy of the views. All text passes the
//! redaction gate on its way in, and every changed node passes the same checks, whoever asked.

mod attribution;
mod authority;
mod checks;
mod create;
mod gates;
mod identity;
mod restore;
mod take_over;
mod update;

use std::collections::BTreeSet;
use std::rc::Rc;

use spor_journal::{Cause, Draft, EventId};
use spor_projections::event::{Fact, NodeChanged, NodeRemoved, NodeWritten, Via};
use spor_projections::graph::Head;
use spor_projections::markdown::id_in;
use spor_projections::node::{self, Edit, Node, Value};
use spor_projections::{Graph, Tables};

use crate::redact::redact;
use crate::team::{self, Member};
use crate::text::one_line;
use crate::{Engine, Error, Result, lookup, refuse};
pub use create::{Correction, NewNode};
pub use identity::{Enrolled, NewPerson};
pub(crate) use take_over::texts_seen;
pub use update::{EdgeChange, IfExists, Put};

const MAX_ID_BYTES: usize = 160;

/// Whether we would give a node this id. It is a file name too, so it can never be a path.
pub fn is_id(id: &str) -> bool {
    id.len() <= MAX_ID_BYTES
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte))
}

#[derive(Clone)]
pub struct Batch<'e> {
    engine: &'e Engine,
    before: &'e Tables,
    after: Tables,
    facts: Vec<(Fact, Option<Cause>)>,
    via: Via,
    /// In a team, whose write this is.
    member: Option<Member>,
    /// The nodes that are only being put back as they were.
    restored: BTreeSet<String>,
    /// Whether folding is put off until [`Self::in_bulk`] ends.
    bulk: bool,
    /// What led to the events added from here on.
    pub cause: Option<Cause>,
    pub now: i64,
}

impl<'e> Batch<'e> {
    pub(crate) fn new(engine: &'e Engine, before: &'e Tables, via: Via) -> Self {
        Self {
            engine,
            before,
            after: before.clone(),
            facts: Vec::new(),
            via,
            member: engine.member(),
            restored: BTreeSet::new(),
            bulk: false,
            cause: None,
            now: engine.clock.now(),
        }
    }

    /// The graph with the batch's changes so far.
    pub fn graph(&self) -> Result<Graph<'_>> {
        Ok(Graph::of(&self.after)?)
    }

    pub fn require(&self, id: &str) -> Result<Rc<Head>> {
        lookup::require(&self.graph()?, id)
    }

    pub fn actor(&self) -> &'e str {
        self.engine.actor()
    }

    pub(crate) fn is_typed_by_the_server(&self) -> bool {
        self.engine.server_types_captures()
    }

    /// Adds any event. The result names it as the cause of later ones.
    pub fn record(&mut self, fact: impl Into<Fact>) -> Result<Cause> {
        let fact = self.attributed(fact.into())?;
        if matches!(fact, Fact::CaptureQueued(_)) {
            self.engine.leave_work();
        }
        if !self.bulk {
            self.after.suppose([fact.clone()], self.now, self.engine.actor())?;
        }
        self.facts.push((fact, self.cause));
        Ok(self.last_event())
    }

    /// Makes many changes with one fold at the end, which is far quicker than one for each.
    /// None of them sees the others, so each must be to a node of its own.
    pub(crate) fn in_bulk(&mut self, changes: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let first = self.facts.len();
        self.bulk = true;
        let outcome = changes(self);
        self.bulk = false;
        let facts = self.facts[first..].iter().map(|(fact, _)| fact.clone());
        self.after.suppose(facts, self.now, self.engine.actor())?;
        outcome
    }

    /// The node that the batch has changed last.
    pub fn last_changed(&self) -> Option<String> {
        self.facts.iter().rev().find_map(|(fact, _)| Some(fact.node()?.0.to_owned()))
    }

    pub(crate) fn last_event(&self) -> Cause {
        Cause::InBatch(self.facts.len().saturating_sub(1))
    }

    /// Keeps what `step` does only if it passes the checks, so that one bad part need not sink a batch.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<Result<T, String>> {
        let mut trial = self.clone();
        match step(&mut trial).and_then(|outcome| trial.check().map(|()| outcome)) {
            Ok(outcome) => {
                *self = trial;
                Ok(Ok(outcome))
            }
            Err(error) if error.is_refusal() => Ok(Err(error.to_string())),
            Err(error) => Err(error),
        }
    }

    /// Writes a node as a whole, new or not.
    pub fn put(&mut self, mut node: Node) -> Result<String> {
        node.fields.iter_mut().for_each(|(_, value)| scrub(value));
        self.put_text(&node.render())
    }

    /// Writes a node's whole file, and gives its id.
    pub fn put_text(&mut self, text: &str) -> Result<String> {
        Node::parse(text)?;
        let text = redact(text).into_owned();
        let id = id_in(&text).map_err(|error| Error::Refused(format!("not a usable node: {error}")))?;
        let file = match self.graph()?.head(&id)? {
            Some(head) => self.writable_file(&head)?,
            None => self.file_for_new(&id)?,
        };
        if self.graph()?.text(&id)?.as_ref() != Some(&text) {
            self.record(NodeWritten { id: id.clone(), file, text, base: self.base(&id)?, via: self.via, git: None })?;
        }
        Ok(id)
    }

    /// Changes part of a node, and says whether that made any difference.
    pub fn edit(&mut self, id: &str, mut edits: Vec<Edit>) -> Result<bool> {
        self.writable_file(&*self.require(id)?)?;
        edits.iter_mut().try_for_each(scrub_edit)?;
        let text = self.graph()?.text(id)?.unwrap_or_default();
        if Node::parse(&node::apply_exactly(&text, &edits)?)? == Node::parse(&text)? {
            return Ok(false);
        }
        self.record(NodeChanged { id: id.to_owned(), edits, base: self.base(id)?, via: self.via })?;
        Ok(true)
    }

    pub fn remove(&mut self, id: &str) -> Result<()> {
        self.writable_file(&*self.require(id)?)?;
        self.record(NodeRemoved { id: id.to_owned(), base: self.base(id)?, via: self.via, git: None }).map(drop)
    }

    fn base(&self, id: &str) -> Result<Option<EventId>> {
        Ok(Graph::of(self.before)?.record(id)?.map(|record| record.event))
    }

    /// A file that is broken is left alone, so a change to its node would have nowhere to go.
    fn writable_file(&self, head: &Head) -> Result<String> {
        let (folder, file) = (&self.engine.home.folder, &head.trail.file);
        if folder.is_working_copy()
            && let Err(error) = folder.read(file).and_then(|text| text.as_deref().map(id_in).transpose())
        {
            refuse!("{}: {error}; mend that file first", folder.path().join(file).display());
        }
        Ok(file.clone())
    }

    fn file_for_new(&self, id: &str) -> Result<String> {
        if !is_id(id) {
            refuse!(
                "'{}' cannot be an id; use up to {MAX_ID_BYTES} lower-case letters, digits and dashes",
                one_line(id, 60)
            );
        }
        if self.file_is_taken(id)? {
            refuse!("{id}.md exists but does not hold the node '{id}'; `spor validate` says what is wrong with it");
        }
        Ok(format!("{id}.md"))
    }

    fn file_is_taken(&self, id: &str) -> Result<bool> {
        self.name_is_taken(&format!("{id}.md"))
    }

    fn name_is_taken(&self, file: &str) -> Result<bool> {
        let graph = self.graph()?;
        let on_its_way_out = || Ok::<_, Error>(graph.unwritten_files()?.iter().any(|lagging| lagging == file));
        let folder = &self.engine.home.folder;
        Ok(graph.node_in_file(file)?.is_some()
            || (folder.is_working_copy() && folder.path().join(file).symlink_metadata().is_ok() && !on_its_way_out()?))
    }

    fn check(&self) -> Result<()> {
        let (before, after) = (Graph::of(self.before)?, self.graph()?);
        let changed: BTreeSet<&str> = self.facts.iter().filter_map(|(fact, _)| Some(fact.node()?.0)).collect();
        if let Some(member) = self.member.as_ref().filter(|_| self.engine.hosting().is_some()) {
            authority::Authority { member, before: &before, after: &after }.check(&changed)?;
        }
        for id in changed.into_iter().filter(|id| !self.restored.contains(*id)) {
            let Some(new) = after.node(id)? else { continue };
            let old = before.node(id)?;
            checks::check(&after, old.as_ref(), &new)?;
            // The rules are those in force before the batch, or a schema could wave itself through.
            gates::Gates { engine: self.engine, registry: before.registry(), graph: &after, via: self.via }
                .check(old.as_ref(), &new)?;
        }
        Ok(())
    }

    pub(crate) fn into_checked_drafts(self) -> Result<Vec<Draft>> {
        self.check()?;
        if self.engine.home.is_replica() {
            return team::as_proposal(&self, self.engine.proposal_made());
        }
        Ok(self.facts.iter().map(|(fact, cause)| fact.draft(self.now, self.actor(), *cause)).collect())
    }
}

fn scrub(value: &mut Value) {
    let texts = match value {
        Value::Text(text) => std::slice::from_mut(text),
        Value::List(items) => items,
    };
    texts.iter_mut().for_each(|text| *text = redact(text).into_owned());
}

/// A name can be what marks its value as a secret.
fn scrub_named(name: &str, text: &mut String) {
    *text = redact(text).into_owned();
    if crate::redact::first_secret(&format!("{name}: {text}")).is_some() {
        "[redacted]".clone_into(text);
    }
}

fn scrub_edit(edit: &mut Edit) -> Result<()> {
    match edit {
        Edit::Set { key, .. } | Edit::Unset { key } if !node::is_field_name(key) || key.eq_ignore_ascii_case("id") => {
            refuse!("'{}' is not a field that can be set", one_line(key, 60))
        }
        Edit::Set { key, value } => {
            scrub(value);
            if let Value::Text(text) = value {
                scrub_named(key, text);
            }
        }
        Edit::Body(body) => *body = redact(body).into_owned(),
        Edit::AddEdge(edge) => edge.attributes.iter_mut().for_each(|(name, text)| scrub_named(name, text)),
        Edit::Unset { .. } | Edit::RemoveEdge { .. } => {}
    }
    Ok(())
}
