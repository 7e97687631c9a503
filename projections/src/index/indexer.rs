//! Keeps the index in step with the nodes, in three steps. The costly one needs no tables, so another thread can do it.

use foldhash::{HashMap, HashMapExt};
use itertools::{EitherOrBoth, Itertools};
use smallvec::SmallVec;

use super::analysis::{expand, without_accents, words};
use super::document::{DOCUMENTS, Document, TermKey, term_key};
use super::postings::{self, Posting};
use crate::Result;
use crate::node::Header;
use crate::tables::Tables;

/// About 30 MB of them.
const MOST_KNOWN_WORDS: usize = 250_000;

/// All that the index reads of a node.
#[derive(PartialEq, Eq)]
pub(crate) struct Wording<'n> {
    id: &'n str,
    stamp: Option<&'n str>,
    title: &'n str,
    summary: &'n str,
    labels: [&'n [String]; 2],
    body: &'n str,
}

/// What is indexed under a node's number, and what is to take its place.
pub(crate) struct Rewording<'n> {
    number: u32,
    old: Option<Document>,
    new: Option<Wording<'n>>,
}

#[derive(Default)]
pub(crate) struct Indexer {
    /// Stemming is most of the work, and words repeat. Most entries fit in the map itself, which spares cache misses.
    known_words: HashMap<SmallVec<[u8; 16]>, WordKeys>,
}

/// The changes of one run of events, gathered so that each block of postings is written once.
pub(crate) struct IndexChanges {
    documents: Vec<(u32, Option<Document>)>,
    postings: Vec<(TermKey, Vec<Posting>)>,
    growth: i32,
}

struct WordKeys {
    parts: SmallVec<[TermKey; 4]>,
    wholes: Box<[TermKey]>,
}

impl<'n> Wording<'n> {
    pub fn of(header: &'n Header, body: &'n str) -> Self {
        let labels = [header.list("tags"), header.list("paths")];
        Self { id: header.id(), stamp: header.stamp(), title: header.title(), summary: header.summary(), labels, body }
    }
}

impl<'n> Rewording<'n> {
    /// `None` takes the node out of the index.
    pub fn of(tables: &Tables, number: u32, new: Option<Wording<'n>>) -> Result<Self> {
        Ok(Self { number, old: tables.get(&DOCUMENTS, number.to_be_bytes())?, new })
    }
}

impl Indexer {
    pub fn analyse(&mut self, mut rewordings: Vec<Rewording<'_>>) -> IndexChanges {
        if self.known_words.len() > MOST_KNOWN_WORDS {
            self.known_words.clear();
        }
        // So that each term's postings come out in order.
        rewordings.sort_unstable_by_key(|rewording| rewording.number);
        let (mut documents, mut growth) = (Vec::new(), 0);
        let mut postings: HashMap<TermKey, Vec<Posting>> = HashMap::new();
        for Rewording { number, old, new } in rewordings {
            let new = new.map(|wording| self.document(&wording));
            if old == new {
                continue;
            }
            growth += i32::from(new.is_some()) - i32::from(old.is_some());
            let [before, after] = [&old, &new].map(|side| side.as_ref().map(Document::strengths).unwrap_or_default());
            for change in before.into_iter().merge_join_by(after, |a, b| a.0.cmp(&b.0)) {
                let (term, strength) = match change {
                    EitherOrBoth::Both(before, after) if before == after => continue,
                    EitherOrBoth::Both(_, after) | EitherOrBoth::Right(after) => after,
                    EitherOrBoth::Left((term, _)) => (term, 0.0),
                };
                postings.entry(term).or_default().push(Posting::new(number, strength));
            }
            documents.push((number, new));
        }
        let postings = postings.into_iter().sorted_unstable_by_key(|(term, _)| *term).collect();
        IndexChanges { documents, postings, growth }
    }

    fn document(&mut self, wording: &Wording<'_>) -> Document {
        let title = self.keys(wording.title);
        let mut summary = self.keys(wording.summary);
        for label in wording.labels.into_iter().flatten() {
            summary.extend(self.keys(label));
        }
        // An id is a type's prefix and, mostly, the title again. Only what it adds counts.
        let slug = wording.id.split_once('-').map_or(wording.id, |(_, slug)| slug);
        let slug = self.keys(&slug.replace('-', " "));
        summary.extend(slug.into_iter().filter(|key| !title.contains(key)));
        let body = self.keys(wording.body);
        Document::new(wording.id, wording.stamp, [title, summary, body])
    }

    /// Whole identifiers come last, where they interrupt no phrase.
    fn keys(&mut self, text: &str) -> Vec<TermKey> {
        let (mut parts, mut wholes) = (Vec::with_capacity(text.len() / 8), Vec::new());
        for word in words(&without_accents(text)) {
            let keys = match self.known_words.get(word.as_bytes()) {
                Some(keys) => keys,
                None => self.known_words.entry(word.as_bytes().into()).or_insert(WordKeys::of(word)),
            };
            parts.extend(&keys.parts);
            wholes.extend(&keys.wholes);
        }
        parts.append(&mut wholes);
        parts
    }
}

impl IndexChanges {
    pub fn store(self, tables: &mut Tables) -> Result<()> {
        for (number, document) in self.documents {
            match document {
                Some(document) => tables.put(&DOCUMENTS, number.to_be_bytes(), &document),
                None => tables.remove(&DOCUMENTS, number.to_be_bytes()),
            }
        }
        for (term, changes) in self.postings {
            postings::write(tables, term, changes)?;
        }
        postings::add_to_node_count(tables, self.growth)
    }
}

impl WordKeys {
    fn of(word: &str) -> Self {
        let expansion = expand(word);
        let key = |term: &String| term_key(term);
        Self { parts: expansion.parts.iter().map(key).collect(), wholes: expansion.wholes.iter().map(key).collect() }
    }
}
