//! The briefing index, and the ranker that reads it.
//!
//! The fold hands each changed node to an `Indexer`, which keeps two tables: a node's terms in
//! order, and the nodes that hold each term. [`search`] ranks nodes against a prompt and says whether
//! any is worth showing unasked. `docs/recall.md` has the method and its measurements.

mod analysis;
mod document;
mod explain;
mod gate;
mod indexer;
mod matching;
mod postings;
mod prompt;
mod ranking;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use analysis::terms;
pub use gate::Gate;
pub(crate) use indexer::{Indexer, Rewording, Wording};
pub use matching::{Field, PhraseShare, TermShare};
pub use ranking::{EdgeShare, Hit, Parts, Query, Ranking, search};
