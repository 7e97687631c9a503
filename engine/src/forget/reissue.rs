//! A body is erased whole. What else it said, and others still need, is appended again without the traces.

use spor_journal::{Cause, Draft, Event, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{Fact, GitOrigin, NodeRemoved, NodeWritten};

use super::search::Found;
use crate::Result;
use crate::history::revisions;

impl Found {
    /// Each keeps its time, its actor and its cause.
    pub fn reissues(&self, graph: &Graph<'_>, log: &Snapshot) -> Result<Vec<Draft>> {
        let again = |event: &Event, fact: Fact| {
            let envelope = &event.envelope;
            fact.draft(envelope.time, &envelope.actor, envelope.cause.map(Cause::Event))
        };
        let mut drafts: Vec<Draft> =
            self.events.values().filter_map(|event| Some(again(event, self.still_needed(Fact::of(event)?)?))).collect();
        for id in &self.reissued {
            let file = graph.record(id)?.map(|record| record.trail.file).unwrap_or_default();
            // A removed node's file name may be another's by now.
            let file =
                if graph.node_in_file(&file)?.is_none_or(|holder| holder == *id) { file } else { format!(".{file}") };
            let mut last_text = None;
            for revision in revisions(graph, log, id)? {
                let origin = Fact::of(&revision.event).and_then(|fact| fact.git_origin().cloned());
                let git = origin.map(|git| GitOrigin { subject: self.traces.out_of_lines(&git.subject), ..git });
                let text = match revision.text {
                    Some(text) if self.is_briefing(id) => self.traces.out_of_briefing(&text),
                    text => text,
                };
                if std::mem::replace(&mut last_text, text.clone()) == text {
                    continue;
                }
                let (id, file, via) = (id.clone(), file.clone(), revision.via);
                let fact = match text {
                    Some(text) => NodeWritten { id, file, text, base: None, via, git }.into(),
                    None => NodeRemoved { id, base: None, via, git }.into(),
                };
                drafts.push(again(&revision.event, fact));
            }
        }
        Ok(drafts)
    }

    /// Without these, finished work would be done again, and costs and other nodes' counts would be lost.
    fn still_needed(&self, mut fact: Fact) -> Option<Fact> {
        let clean = |text: &mut String| *text = self.traces.out_of_lines(text);
        match &mut fact {
            Fact::WorkDone(done) => clean(&mut done.outcome),
            Fact::ProposalRefused(refused) => clean(&mut refused.reason),
            Fact::CallFinished(call) => call.error.iter_mut().for_each(clean),
            Fact::CallsImported(imported) => imported.calls.iter_mut().flat_map(|call| &mut call.error).for_each(clean),
            Fact::ContextServed(served) => served.nodes.retain(|id| !self.traces.ids.contains(id)),
            _ => return None,
        }
        Some(fact)
    }
}
