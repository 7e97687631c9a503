//! Whether the graph has anything to say about a prompt.
//!
//! Some node shares a word or two with almost any prompt. What gives an unrelated prompt away is
//! the rest of its words, which no node is about.

use serde::Serialize;

use super::matching::{Field, Match};
use super::prompt::{Kind, Prompt};

/// A larger graph offers chance more nodes to match, and rarer words to match them by. Each grows with
/// the logarithm of the number of nodes, so the bar is this factor times its square.
const BAR: f32 = 0.054;
/// Unfamiliar words imagined in every prompt, so that one familiar word does not vouch for it.
const DOUBT: f32 = 0.5;
/// Chance also grows with the prompt, which starts to matter beyond this many subject terms.
const USUAL_SUBJECTS: f32 = 16.0;
/// With more everyday words than this around it, a lone ordinary word is part of the chat.
const TERSE: usize = 2;

/// Why a search was found relevant or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Gate {
    /// How much the graph is about the prompt's subject terms, on average, from 0 to 1.
    pub familiarity: f32,
    /// The best text score times the square of `familiarity`.
    pub evidence: f32,
    /// The evidence needed.
    pub bar: f32,
    /// One node holds all that the prompt is about. A prompt of a word or two cannot reach the bar otherwise.
    pub covered: bool,
}

impl Gate {
    /// `peaks` has, for each term, the most that any node is about it.
    pub(super) fn new(prompt: &Prompt, peaks: &[f32]) -> Self {
        let subjects = prompt.terms.iter().zip(peaks).filter(|(term, _)| term.is_subject());
        let count: f32 = subjects.clone().map(|(term, _)| term.words()).sum();
        let sum = subjects.fold(0.0, |sum, (_, peak)| sum + peak);
        let size = (prompt.nodes as f32 + 1.0).ln().powi(2);
        let length = (count / USUAL_SUBJECTS).max(1.0).sqrt();
        Self { familiarity: sum / (count + DOUBT), bar: BAR * size * length, ..Self::default() }
    }

    /// Takes one node's match into account. `trust` is below 1 for a node of another project.
    pub(super) fn weigh(&mut self, prompt: &Prompt, found: &Match, trust: f32) {
        let subjects = || prompt.terms.iter().zip(found.fields()).filter(|(term, _)| term.is_subject());
        if subjects().all(|(_, field)| field.is_none()) {
            return;
        }
        self.evidence = self.evidence.max(found.score() * trust * self.familiarity.powi(2));

        let terse = prompt.terms.iter().filter(|term| term.kind == Kind::Everyday).count() <= TERSE;
        let has_name = subjects().any(|(term, _)| term.kind == Kind::Name);
        let holds = |field| has_name || (terse && field != Field::Body);
        self.covered |= trust >= 1.0 && subjects().all(|(_, field)| field.is_some_and(holds));
    }

    pub fn is_open(&self) -> bool {
        self.covered || self.evidence >= self.bar
    }
}
