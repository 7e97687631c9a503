//! Knowing a node's text again wherever it was copied to, though it was cut short, quoted or wrapped on the way.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hasher};

use itertools::Itertools;
use spor_projections::node::{Node, Value};

/// This many words in a row are taken for a copy.
const PHRASE_WORDS: usize = 4;
/// Less than this is too likely to be met by chance.
const LEAST_BYTES: usize = 6;
/// A word of letters alone is taken for a secret from this length.
const LONG_WORD_BYTES: usize = 14;
/// Only a word's start counts, so that a long one is known when it has been cut.
const WORD_CHARS: usize = 24;
/// Another node that shares this many phrases is said to hold the text.
const PHRASES_OF_A_COPY: usize = 4;

/// Fields that place a node, and say nothing.
const BOOKKEEPING: &[&str] = &[
    "id",
    "type",
    "repo",
    "project",
    "date",
    "status",
    "priority",
    "author",
    "session",
    "branch",
    "branch_commit",
    "commits",
    "inferred_commits",
    "paths",
    "tags",
    "target",
    "pin",
    "exclude",
    "version",
    "wake",
];

/// The hashes of some words in a row.
pub(super) type Phrase = Vec<u64>;

#[derive(Clone, Debug, Default)]
pub(super) struct Traces {
    pub ids: BTreeSet<String>,
    phrases: HashSet<Phrase>,
    /// The phrases that look like a key or a password.
    tokens: HashSet<Phrase>,
}

impl Traces {
    pub fn of(ids: BTreeSet<String>) -> Self {
        Self { ids, ..Self::default() }
    }

    /// Learns one version of a node's file.
    pub fn learn(&mut self, file: &str) {
        let Ok(node) = Node::parse(file) else { return };
        let says_something =
            |key: &str| !BOOKKEEPING.contains(&key) && !["_by", "_at", "_via"].iter().any(|end| key.ends_with(end));
        let values = node.fields.iter().filter(|(key, _)| says_something(key)).flat_map(|(_, value)| match value {
            Value::Text(text) => std::slice::from_ref(text),
            Value::List(items) => items,
        });
        let attributes = node.edges.iter().flat_map(|edge| &edge.attributes).map(|(_, value)| value);
        for line in values.chain(attributes).chain([&node.body]).flat_map(|text| text.lines()) {
            self.phrases.extend(phrases_of(line));
            let chunks = line.split(|c: char| c.is_whitespace() || "=:@\"'`".contains(c));
            for token in chunks.chain(line.split(is_break)).filter(|token| looks_secret(token)) {
                self.tokens.extend(phrases_of(token));
                self.phrases.extend(phrases_of(token));
            }
        }
    }

    /// Stops looking for phrases that other nodes have a right to.
    pub fn give_up(&mut self, shared: &HashSet<Phrase>) {
        self.phrases.retain(|phrase| !shared.contains(phrase));
    }

    /// An id is often made of the node's first words, but a mention of it is not a copy of the text.
    pub fn found_in(&self, text: &str) -> HashSet<Phrase> {
        let words = words(&self.ids.iter().fold(text.to_owned(), |text, id| text.replace(id, " ")));
        let runs = (1..=PHRASE_WORDS).flat_map(|length| words.windows(length));
        runs.filter_map(|run| self.phrases.get(run)).cloned().collect()
    }

    /// Whether another node that has these phrases has them by more than chance.
    pub fn is_copy(&self, found: &HashSet<Phrase>) -> bool {
        !found.is_disjoint(&self.tokens) || found.len() >= PHRASES_OF_A_COPY.min(self.phrases.len()).max(1)
    }

    pub fn are_held_by(&self, text: &str) -> bool {
        !self.found_in(text).is_empty()
    }

    pub fn are_named_by(&self, text: &str) -> bool {
        let in_an_id = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        let stands_alone =
            |(at, id): (usize, &str)| !text[..at].ends_with(in_an_id) && !text[at + id.len()..].starts_with(in_an_id);
        self.ids.iter().any(|id| text.match_indices(id.as_str()).any(stands_alone))
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.are_named_by(text) || self.are_held_by(text)
    }
}

fn is_break(c: char) -> bool {
    !c.is_alphanumeric()
}

fn words(text: &str) -> Vec<u64> {
    let hash = |word: &str| {
        let mut hasher = DefaultHasher::new();
        word.chars().flat_map(char::to_lowercase).take(WORD_CHARS).for_each(|c| hasher.write_u32(c.into()));
        hasher.finish()
    };
    let mut words: Vec<String> = Vec::new();
    for word in text.split(is_break).filter(|word| !word.is_empty()) {
        words.push(word.to_owned());
        // A date is one word, or "on" and any date would be four in a row.
        let digits = |word: &String, count| word.len() == count && word.bytes().all(|byte| byte.is_ascii_digit());
        if matches!(&words[..], [.., year, month, day] if digits(year, 4) && digits(month, 2) && digits(day, 2)) {
            let date = words.split_off(words.len() - 3).concat();
            words.push(date);
        }
    }
    words.iter().map(|word| hash(word)).collect()
}

/// Every run of words in a line, or the whole of a short one.
fn phrases_of(line: &str) -> Vec<Phrase> {
    let words = words(line);
    if words.is_empty() || line.trim_matches(is_break).len() < LEAST_BYTES {
        return Vec::new();
    }
    words.windows(PHRASE_WORDS.min(words.len())).map(<[u64]>::to_vec).unique().collect()
}

fn looks_secret(token: &str) -> bool {
    let token = token.trim_matches(is_break);
    let (digits, letters) = (token.contains(char::is_numeric), token.contains(char::is_alphabetic));
    (digits && (letters || !token.contains(is_break))) || token.len() >= LONG_WORD_BYTES
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn traces(body: &str) -> Traces {
        let mut traces = Traces::of(["dec-the-vault".to_owned()].into());
        traces.learn(&format!("---\nid: dec-the-vault\ntype: decision\nrepo: storefront\n---\n\n{body}\n"));
        traces
    }

    #[test]
    fn chance_words_and_longer_ids_are_no_trace() {
        let traces = traces("On 2027-03-10 the vault was opened with a key.");
        assert!(traces.are_in("see dec-the-vault.") && traces.are_in("> THE VAULT was\n> opened wi…"));
        assert!(!traces.are_in("dec-the-vault-2 is a decision of storefront on 2027-03-10 about the vault"));
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn a_key_is_known_among_any_other_words(
            key in "[a-zA-Z]{2,9}[0-9][-_]?[a-zA-Z0-9]{3,40}",
            written in ("\\PC{0,20}[ =:]", "[ .,]\\PC{0,20}"),
            copied in ("\\PC{0,20}[ =\"/]", "[ \"…]\\PC{0,20}"),
        ) {
            let traces = traces(&format!("{} {key} {}", written.0, written.1));
            let copy = format!("{}{key}{}", copied.0, copied.1);
            prop_assert!(traces.are_held_by(&copy));
        }
    }
}
