//! A node as the ranker sees it, so that a search reads no body and stems nothing but the prompt.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::tables::Table;

/// By big-endian node number.
pub(super) const DOCUMENTS: Table<Document> = Table::numbered("index.documents");

/// The weighted count at which a term has half of its full strength: BM25's `k1`.
const HALF_STRENGTH: f32 = 1.4;

/// Title, summary and body: the weight of a mention, the usual number of terms, and BM25's `b`.
///
/// The lengths are fixed, not averaged over the graph, so that one node never changes another's postings.
const FIELDS: [(f32, f32, f32); 3] = [(4.0, 5.0, 0.6), (2.0, 30.0, 0.6), (1.0, 170.0, 0.75)];

/// A term's hash. Among 500,000 terms, one unknown word in 8,000 is taken for a known one.
pub(super) type TermKey = [u8; 4];

pub(super) fn term_key(term: &str) -> TermKey {
    crc32fast::hash(term.as_bytes()).to_be_bytes()
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Document {
    pub id: String,
    pub stamp: Option<String>,
    fields: [ByteBuf; 3],
}

impl Document {
    pub fn new(id: &str, stamp: Option<&str>, fields: [Vec<TermKey>; 3]) -> Self {
        let fields = fields.map(|keys| keys.into_flattened().into());
        Self { id: id.to_owned(), stamp: stamp.map(str::to_owned), fields }
    }

    /// The terms of the title, the summary and the body, each in reading order.
    pub fn fields(&self) -> [&[TermKey]; 3] {
        self.fields.each_ref().map(|field| field.as_chunks().0)
    }

    /// How much the node is about a term that its fields hold so many times, from 0 towards 1 (BM25F).
    pub fn strength(&self, counts: [u32; 3]) -> f32 {
        let weighted: f32 = itertools::izip!(counts, self.fields(), FIELDS)
            .map(|(count, terms, (weight, usual, b))| {
                weight * count as f32 / (1.0 - b + b * terms.len() as f32 / usual)
            })
            .sum();
        weighted / (weighted + HALF_STRENGTH)
    }

    /// Each distinct term with its strength, in key order.
    pub fn strengths(&self) -> Vec<(TermKey, f32)> {
        let mentions = self
            .fields()
            .into_iter()
            .enumerate()
            .flat_map(|(field, keys)| keys.iter().map(move |key| (u32::from_be_bytes(*key), field as u8)));
        let mut mentions = mentions.collect_vec();
        mentions.sort_unstable_by_key(|(key, _)| *key);
        let of_term = |mentions: &[(u32, u8)]| {
            let mut counts = [0; 3];
            mentions.iter().for_each(|(_, field)| counts[usize::from(*field)] += 1);
            (mentions[0].0.to_be_bytes(), self.strength(counts))
        };
        mentions.chunk_by(|a, b| a.0 == b.0).map(of_term).collect()
    }
}
