//! Searching the journal for all that holds a node's text.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use spor_journal::{Event, EventId, Snapshot};
use spor_projections::Graph;
use spor_projections::conflict::CONFLICT;
use spor_projections::event::{Fact, OUTBOX};
use spor_projections::node::{Edit, Node};

use super::censor::each_string;
use super::traces::{Phrase, Traces};
use crate::Result;
use crate::distill::PENDING;
use crate::history::{causes, revisions};
use crate::why::calls_behind;

#[derive(Debug, Default)]
pub(super) struct Found {
    pub traces: Traces,
    /// The names that the nodes' files have had.
    pub files: BTreeSet<String>,
    /// The starts of the model calls that wrote the nodes.
    pub calls: BTreeSet<EventId>,
    /// The events whose bodies go, by position.
    pub events: BTreeMap<u64, Event>,
    /// Other nodes that get their revisions anew: briefings that quote the text, and nodes whose commit message does.
    pub reissued: BTreeSet<String>,
    /// Other nodes with some of the text in some revision. They are their authors' to change.
    pub copies: BTreeSet<String>,
    /// Other nodes that have the id in some revision.
    pub mentions: BTreeSet<String>,
    briefings: HashSet<String>,
    /// Captures that are gone and had the text, and conflicts that keep another version of it.
    belongings: BTreeSet<String>,
}

impl Found {
    /// Starts from `ids`, and adds the captures that they came from, their conflicts and their own briefings.
    /// `strays` are further versions of their files.
    pub fn search(graph: &Graph<'_>, log: &Snapshot, mut ids: BTreeSet<String>, strays: &[String]) -> Result<Self> {
        loop {
            let mut found = Self { traces: Traces::of(ids.clone()), ..Self::default() };
            strays.iter().for_each(|text| found.traces.learn(text));
            let mut more = BTreeSet::new();
            for id in &ids {
                found.files.insert(format!("{id}.md"));
                more.extend(found.read_node(graph, log, id)?);
            }
            if more.is_subset(&ids) {
                found.read_others(graph, log)?;
                more = std::mem::take(&mut found.belongings);
            }
            if more.is_subset(&ids) {
                return Ok(found);
            }
            ids.extend(more);
        }
    }

    pub fn is_briefing(&self, id: &str) -> bool {
        self.briefings.contains(id)
    }

    /// Learns every revision of a node, and gives the nodes that must go with it.
    fn read_node(&mut self, graph: &Graph<'_>, log: &Snapshot, id: &str) -> Result<Vec<String>> {
        let briefing = format!("brief-{id}");
        let mut more = Vec::from_iter(graph.record(&briefing)?.map(|_| briefing));
        if graph.record(id)?.is_none() {
            return Ok(more);
        }
        for revision in revisions(graph, log, id)? {
            // A briefing's words are other nodes'.
            let own_words = revision.text.filter(|text| !is_of_kind(text, "briefing") || self.traces.ids.len() == 1);
            own_words.iter().for_each(|text| self.traces.learn(text));
            self.calls.extend(calls_behind(log, &revision.event)?.iter().map(|call| call.id));
            // A change that only moved an edge to the capture's heir took none of its words.
            let sources = causes(log, &revision.event)?.into_iter().filter(|_| takes_words(&revision.event));
            more.extend(sources.filter_map(|cause| capture_in(&cause)));
            if let Some(Fact::NodeWritten(written)) = Fact::of(&revision.event) {
                self.files.insert(written.file);
            }
        }
        Ok(more)
    }

    fn read_others(&mut self, graph: &Graph<'_>, log: &Snapshot) -> Result<()> {
        let (mut shared, mut suspects) = (HashSet::<Phrase>::new(), Vec::new());
        for event in log.after(0)? {
            let event = event?;
            let fact = Fact::of(&event);
            if let Some(Fact::NodeWritten(written)) = &fact
                && is_of_kind(&written.text, "briefing")
            {
                self.briefings.insert(written.id.clone());
            }
            match fact.as_ref().and_then(Fact::node) {
                Some((id, _)) if self.traces.ids.contains(id) => drop(self.events.insert(event.position, event)),
                other => {
                    let text = text_of(&event, fact.as_ref());
                    if let Some((id, _)) = other.filter(|(id, _)| !self.is_briefing(id)) {
                        shared.extend(self.weigh_other_node(graph, &event, id, &text)?);
                    }
                    if self.holds_traces(fact.as_ref(), &text) {
                        suspects.push((event, fact, text));
                    }
                }
            }
        }
        self.traces.give_up(&shared);
        for (event, fact, text) in suspects {
            if !self.holds_traces(fact.as_ref(), &text) {
                continue;
            }
            match fact.as_ref().and_then(Fact::node) {
                Some((id, _)) if event.envelope.stream != OUTBOX => drop(self.reissued.insert(id.to_owned())),
                _ => drop(self.events.insert(event.position, event)),
            }
        }
        for id in &self.reissued {
            self.events.extend(revisions(graph, log, id)?.into_iter().map(|old| (old.event.position, old.event)));
        }
        Ok(())
    }

    /// Gives the phrases that another node has too.
    fn weigh_other_node(&mut self, graph: &Graph<'_>, event: &Event, id: &str, text: &str) -> Result<HashSet<Phrase>> {
        let phrases = self.traces.found_in(text);
        if self.traces.is_copy(&phrases) {
            let is_spent = capture_in(event).is_some() && !graph.contains(id)?;
            if is_spent { &mut self.belongings } else { &mut self.copies }.insert(id.to_owned());
        }
        if self.traces.are_named_by(text) {
            let conflict = Node::parse(text).ok().filter(|node| node.kind() == CONFLICT);
            if conflict.is_some_and(|node| node.text("target").is_some_and(|target| self.traces.ids.contains(target))) {
                self.belongings.insert(id.to_owned());
            }
            self.mentions.insert(id.to_owned());
        }
        Ok(phrases)
    }

    fn holds_traces(&self, fact: Option<&Fact>, text: &str) -> bool {
        let Some(fact) = fact else { return self.traces.are_in(text) };
        match (fact, fact.node()) {
            (_, Some((id, _))) => {
                (self.is_briefing(id) && self.traces.are_in(text))
                    || fact.git_origin().is_some_and(|git| self.traces.are_in(&git.subject))
            }
            // A draft may have an edge to the node, as any node may.
            (Fact::DraftHeld(draft), _) => self.traces.ids.contains(&draft.id) || self.traces.are_held_by(text),
            // These hold names of sessions, models and paths, and never prose.
            (Fact::SessionEnded(_) | Fact::SessionDistilled(_) | Fact::CallStarted(_) | Fact::FilesTouched(_), _) => {
                false
            }
            (Fact::FilesWritten(_) | Fact::FilesCommitted(_) | Fact::ForgetFinished(_) | Fact::NodeForgotten(_), _) => {
                false
            }
            (Fact::CommitNoticed(_) | Fact::CommitRead(_) | Fact::CodeScanned(_) | Fact::SourcesRead(_), _) => false,
            (Fact::ProposalMade(_) | Fact::ProposalAccepted(_) | Fact::DeadLetterSettled(_), _) => false,
            (Fact::ReplicaStarted(_) | Fact::BodiesErased(_), _) => false,
            (Fact::NodeSeen(seen), _) => {
                self.traces.ids.contains(&seen.id) || (self.is_briefing(&seen.id) && self.traces.are_in(text))
            }
            (Fact::FreshnessChanged(changed), _) => self.traces.ids.contains(&changed.id),
            (Fact::CaptureQueued(capture), _) => self.traces.ids.contains(&capture.node),
            _ => self.traces.are_in(text),
        }
    }
}

/// The nodes that a capture has become.
pub(super) fn heirs(graph: &Graph<'_>, log: &Snapshot, id: &str) -> Result<BTreeSet<String>> {
    let mut heirs = BTreeSet::new();
    let Some(&(first, _)) = graph.revisions(id)?.first() else { return Ok(heirs) };
    if log.at(first)?.as_ref().and_then(capture_in).is_none() {
        return Ok(heirs);
    }
    for event in log.after(first)? {
        let event = event?;
        if let Some(Fact::NodeWritten(written)) = Fact::of(&event)
            && written.base.is_none()
            && causes(log, &event)?
                .iter()
                .filter_map(Fact::of)
                .any(|cause| cause.node().is_some_and(|(node, _)| node == id))
        {
            heirs.insert(written.id);
        }
    }
    Ok(heirs)
}

fn is_of_kind(text: &str, kind: &str) -> bool {
    text.contains(kind) && Node::parse(text).is_ok_and(|node| node.kind() == kind)
}

/// The id of the untyped capture that an event wrote.
fn capture_in(event: &Event) -> Option<String> {
    match Fact::of(event)? {
        Fact::NodeWritten(written) if is_of_kind(&written.text, PENDING) => Some(written.id),
        _ => None,
    }
}

fn takes_words(event: &Event) -> bool {
    match Fact::of(event) {
        Some(Fact::NodeChanged(changed)) => changed.edits.iter().any(|edit| matches!(edit, Edit::Body(_))),
        fact => matches!(fact, Some(Fact::NodeWritten(written)) if written.base.is_none()),
    }
}

/// All the text in an event's body, but for the commit that it was taken in from.
fn text_of(event: &Event, fact: Option<&Fact>) -> String {
    match fact {
        None => String::from_utf8_lossy(event.body.as_deref().unwrap_or_default()).into_owned(),
        Some(Fact::NodeWritten(written)) => written.text.clone(),
        Some(Fact::NodeRemoved(_)) => String::new(),
        Some(fact) => {
            let mut text = String::new();
            each_string(&mut serde_json::json!(fact), &mut |part| text.extend([part, "\n"]));
            text
        }
    }
}
