//! Proposals that the server refused. They keep their text until their author deals with them.

use std::collections::BTreeMap;

use itertools::Itertools;
use spor_journal::Cause;
use spor_projections::Graph;
use spor_projections::event::{DeadLetterSettled, Fact};
use spor_projections::node::{self, Edit};
use spor_projections::team::{DeadLetter, Proposed};

use crate::distill::{Verdict, Waiting, WaitingKind};
use crate::history::describe;
use crate::write::{Batch, texts_seen};
use crate::{Result, refuse};

pub(crate) fn dead_letters(graph: &Graph<'_>) -> Result<Vec<Waiting>> {
    let item = |letter: DeadLetter| {
        let facts = facts_of(&letter);
        Waiting {
            kind: WaitingKind::Refused,
            id: letter.proposal.short(),
            title: facts.iter().filter(|fact| fact.node().is_some()).map(describe).join("; "),
            summary: letter.reason,
            text: Some(proposed_texts(&facts).into_values().join("\n")).filter(|text| !text.is_empty()),
            standing: None,
        }
    };
    Ok(graph.tables().dead_letters()?.into_iter().map(item).collect())
}

fn facts_of(letter: &DeadLetter) -> Vec<Fact> {
    letter.events.iter().filter_map(Proposed::fact).collect()
}

/// `ours` on top of what others have changed since `seen`. Where both changed one part, ours stands.
fn on_top(seen: &str, ours: &str, now: &str) -> Option<String> {
    let merged = node::merge(seen, ours, now)?;
    Some(merged.clash.filter(|_| ours > now).map_or(merged.text, |(_, the_other_way)| the_other_way))
}

/// Each node as its author wanted it.
fn proposed_texts(facts: &[Fact]) -> BTreeMap<&str, String> {
    let mut texts = texts_seen(facts);
    for fact in facts {
        match fact {
            Fact::NodeWritten(written) => drop(texts.insert(&written.id, written.text.clone())),
            Fact::NodeChanged(changed) => {
                let text = texts.get(changed.id.as_str()).and_then(|text| node::apply(text, &changed.edits).ok());
                texts.extend(text.map(|text| (changed.id.as_str(), text)));
            }
            _ => {}
        }
    }
    texts
}

impl Batch<'_> {
    /// Accepting makes the changes again, on the graph as it is now.
    pub(crate) fn judge_dead_letter(&mut self, id: &str, verdict: Verdict<'_>) -> Result<String> {
        let letters = self.graph()?.tables().dead_letters()?;
        let Some(letter) = letters.into_iter().find(|letter| letter.proposal.short() == id) else {
            refuse!("there is no refused change {id}; `spor review` lists them")
        };
        self.cause = Some(Cause::Event(letter.proposal));
        self.record(DeadLetterSettled { proposal: letter.proposal })?;
        if verdict == Verdict::Reject {
            return Ok(format!("dropped {id}"));
        }
        // A new node whose id someone else has taken gets another, and never replaces theirs.
        let (mut renamed, facts) = (BTreeMap::new(), facts_of(&letter));
        let seen = texts_seen(&facts);
        for fact in facts.iter().cloned() {
            let now_called = |id: &String| renamed.get(id).unwrap_or(id).clone();
            match fact {
                Fact::NodeWritten(written) if written.base.is_none() && self.graph()?.contains(&written.id)? => {
                    let free = self.free_id_like(&written.id)?;
                    self.put_text(&node::apply(&written.text, &[Edit::set("id", &free)])?)?;
                    renamed.insert(written.id, free);
                }
                Fact::NodeWritten(written) => {
                    let others = seen.get(written.id.as_str()).zip(self.graph()?.text(&written.id)?);
                    let merged = others.and_then(|(seen, now)| on_top(seen, &written.text, &now));
                    self.put_text(merged.as_ref().unwrap_or(&written.text))?;
                }
                Fact::NodeChanged(changed) => drop(self.edit(&now_called(&changed.id), changed.edits)?),
                Fact::NodeRemoved(removed) => self.remove(&now_called(&removed.id))?,
                _ => {}
            }
        }
        Ok(format!("proposed {id} again{}", renamed.iter().map(|(old, new)| format!(", with {old} as {new}")).join("")))
    }
}
