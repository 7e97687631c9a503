//! Keeps the index in step with the nodes.

use std::collections::HashMap;

use itertools::{EitherOrBoth, Itertools};

use super::analysis::{expand, without_accents, words};
use super::document::{DOCUMENTS, Document, TermKey, term_key};
use super::postings::{self, Posting};
use crate::Result;
use crate::graph::RECORDS;
use crate::node::Node;
use crate::tables::Tables;

/// Gathers the changes of one run of events, so that each block of postings is written once.
#[derive(Default)]
pub(crate) struct Indexer {
    /// Stemming is most of the work, and words repeat.
    known_words: HashMap<String, WordKeys>,
    changes: HashMap<TermKey, Vec<Posting>>,
    growth: i32,
}

struct WordKeys {
    parts: Vec<TermKey>,
    wholes: Vec<TermKey>,
}

impl Indexer {
    /// Puts `node` in place of whatever is indexed under `id`; `None` takes it out.
    pub fn replace(&mut self, tables: &mut Tables, id: &str, node: Option<&Node>) -> Result<()> {
        let Some(record) = tables.get(&RECORDS, id)? else { return Ok(()) };
        let number = record.trail.number;
        let old = tables.get(&DOCUMENTS, number.to_be_bytes())?;
        let new = node.map(|node| self.document(node));
        if old == new {
            return Ok(());
        }
        self.growth += i32::from(new.is_some()) - i32::from(old.is_some());

        let [before, after] = [&old, &new].map(|side| side.as_ref().map(Document::strengths).unwrap_or_default());
        for change in before.into_iter().merge_join_by(after, |a, b| a.0.cmp(&b.0)) {
            let (term, strength) = match change {
                EitherOrBoth::Both(before, after) if before == after => continue,
                EitherOrBoth::Both(_, after) | EitherOrBoth::Right(after) => after,
                EitherOrBoth::Left((term, _)) => (term, 0.0),
            };
            self.changes.entry(term).or_default().push(Posting::new(number, strength));
        }
        match new {
            Some(document) => tables.put(&DOCUMENTS, number.to_be_bytes(), &document),
            None => tables.remove(&DOCUMENTS, number.to_be_bytes()),
        }
        Ok(())
    }

    pub fn finish(self, tables: &mut Tables) -> Result<()> {
        for (term, changes) in self.changes.into_iter().sorted_unstable_by_key(|(term, _)| *term) {
            postings::write(tables, term, changes)?;
        }
        postings::add_to_node_count(tables, self.growth)
    }

    fn document(&mut self, node: &Node) -> Document {
        let title = self.keys(node.title());
        let mut summary = self.keys(node.summary());
        for label in node.list("tags").iter().chain(node.list("paths")) {
            summary.extend(self.keys(label));
        }
        // An id is a type's prefix and, mostly, the title again. Only what it adds counts.
        let slug = node.id().split_once('-').map_or(node.id(), |(_, slug)| slug);
        let slug = self.keys(&slug.replace('-', " "));
        summary.extend(slug.into_iter().filter(|key| !title.contains(key)));
        let body = self.keys(&node.body);
        Document::new(node.id(), node.stamp(), [title, summary, body])
    }

    /// Whole identifiers come last, where they interrupt no phrase.
    fn keys(&mut self, text: &str) -> Vec<TermKey> {
        let (mut parts, mut wholes) = (Vec::with_capacity(text.len() / 8), Vec::new());
        for word in words(&without_accents(text)) {
            let keys = match self.known_words.get(word) {
                Some(keys) => keys,
                None => self.known_words.entry(word.to_owned()).or_insert(WordKeys::of(word)),
            };
            parts.extend(&keys.parts);
            wholes.extend(&keys.wholes);
        }
        parts.append(&mut wholes);
        parts
    }
}

impl WordKeys {
    fn of(word: &str) -> Self {
        let expansion = expand(word);
        let keys = |terms: &[String]| terms.iter().map(|term| term_key(term)).collect();
        Self { parts: keys(&expansion.parts), wholes: keys(&expansion.wholes) }
    }
}
