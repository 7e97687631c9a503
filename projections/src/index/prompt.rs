//! A prompt as weighted terms. It is always plain text: no character is an operator.

use std::collections::HashSet;

use itertools::Itertools;

use super::analysis::{expand, is_unspaced, without_accents, words};
use super::document::{TermKey, term_key};
use super::postings;
use super::vocabulary::is_everyday;
use crate::Result;
use crate::tables::Tables;

/// Of a long prompt, this many bytes are read at each end: the request is there, around what was pasted.
const END_BYTES: usize = 2048;
/// Each term costs a lookup.
const MOST_TERMS: usize = 96;
/// Rarity is judged as if the graph had this many more nodes on other subjects. Without them a word
/// in the only node of a graph would count as common.
const IMAGINED_NODES: f32 = 100.0;
const EVERYDAY_WEIGHT: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Everyday,
    Word,
    /// Spelled as only names are: `S3`, `JWT`, `retry_count`.
    Name,
    /// An identifier in one piece. Its parts are terms too.
    Whole,
}

pub(super) struct Term {
    pub text: String,
    pub key: TermKey,
    pub kind: Kind,
    /// The number of nodes that hold it.
    pub holders: u32,
    /// What a full-strength match is worth: its rarity, times the stress that the prompt puts on it.
    pub weight: f32,
}

impl Term {
    /// Whether it says what the prompt is about.
    pub fn is_subject(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Name)
    }

    /// Half of the pairs in unspaced text straddle two words, so an unknown one is half a word.
    pub fn words(&self) -> f32 {
        if self.holders == 0 && self.text.starts_with(is_unspaced) { 0.5 } else { 1.0 }
    }
}

pub(super) struct Prompt {
    /// Distinct, in key order.
    pub terms: Vec<Term>,
    /// Neighbours in the text, as sorted places in `terms`.
    pub pairs: Vec<(usize, usize)>,
    /// The number of nodes searched.
    pub nodes: u32,
    /// Which first bytes the keys have, which spares most of a node's terms the search.
    first_bytes: [bool; 256],
}

impl Prompt {
    pub fn read(tables: &Tables, text: &str) -> Result<Self> {
        let nodes = postings::node_count(tables)?;
        let mentions = mentions(text);
        let mut terms = Vec::new();
        let by_key = kept(&mentions).into_iter().map(|mention| (term_key(&mention.0), mention));
        for (key, (text, kind)) in by_key.sorted_by_key(|(key, _)| *key).dedup_by(|a, b| a.0 == b.0) {
            let holders = postings::holder_count(tables, key)?;
            let repeats = mentions.iter().filter(|(other, _)| other == text).count();
            let emphasis = match kind {
                Kind::Everyday => EVERYDAY_WEIGHT,
                // Saying a word twice stresses it; a log that says it fifty times does no more.
                _ => (repeats.min(3) as f32).sqrt(),
            };
            terms.push(Term {
                text: text.clone(),
                key,
                kind: *kind,
                holders,
                weight: rarity(nodes, holders) * emphasis,
            });
        }
        let mut first_bytes = [false; 256];
        terms.iter().for_each(|term| first_bytes[usize::from(term.key[0])] = true);
        let mut prompt = Self { terms, pairs: Vec::new(), nodes, first_bytes };
        let in_order = mentions.iter().filter(|(_, kind)| *kind != Kind::Whole);
        let places = in_order.map(|(text, _)| prompt.place_of(term_key(text)));
        let pairs = places.tuple_windows().filter_map(|(first, second)| first.zip(second));
        prompt.pairs = pairs.filter(|(first, second)| first != second).sorted().dedup().collect();
        Ok(prompt)
    }

    pub fn place_of(&self, key: TermKey) -> Option<usize> {
        if !self.first_bytes[usize::from(key[0])] {
            return None;
        }
        let key = u32::from_be_bytes(key);
        self.terms.binary_search_by_key(&key, |term| u32::from_be_bytes(term.key)).ok()
    }

    pub fn weight(&self) -> f32 {
        self.terms.iter().map(|term| term.weight).sum()
    }
}

/// The inverse document frequency, in nats.
fn rarity(nodes: u32, holders: u32) -> f32 {
    ((nodes as f32 + IMAGINED_NODES) / (holders as f32 + 0.5)).ln()
}

/// Every term of the text, in order.
fn mentions(text: &str) -> Vec<(String, Kind)> {
    let (start, rest) = text.split_at(text.floor_char_boundary(END_BYTES));
    let ends = match rest.ceil_char_boundary(rest.len().saturating_sub(END_BYTES)) {
        0 => text.to_owned(),
        end => format!("{start} {}", &rest[end..]),
    };
    let mut mentions = Vec::new();
    for word in words(&without_accents(&ends)) {
        let expansion = expand(word);
        let kind = if is_spelled_as_name(word) { Kind::Name } else { Kind::Word };
        let mut parts_are_everyday = true;
        for part in expansion.parts {
            let everyday = is_everyday(&part);
            parts_are_everyday &= everyday;
            mentions.push((part, if everyday { Kind::Everyday } else { kind }));
        }
        // `get_file` names something although its parts do not.
        let whole = if kind == Kind::Name && parts_are_everyday { Kind::Name } else { Kind::Whole };
        mentions.extend(expansion.wholes.into_iter().map(|text| (text, whole)));
    }
    mentions
}

fn is_spelled_as_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
        && word.chars().skip(1).any(|c| c.is_uppercase() || c.is_ascii_digit() || matches!(c, '_' | '.' | '+' | '#'))
}

/// The distinct terms nearest to the two ends.
fn kept(mentions: &[(String, Kind)]) -> Vec<&(String, Kind)> {
    let mut seen = HashSet::new();
    let from_the_ends = mentions.iter().interleave(mentions.iter().rev());
    from_the_ends.filter(|(text, _)| seen.insert(text)).take(MOST_TERMS).collect()
}
