//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::Tables;
use crate::event::{Fact, NodeWritten, Via};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The event for a new node file with these header lines.
pub fn written(id: &str, header: &str, body: &str) -> Fact {
    let text = format!("---\nid: {id}\n{header}\n---\n\n{body}\n");
    NodeWritten { id: id.into(), file: format!("{id}.md"), text, base: None, via: Via::File, git: None }.into()
}

pub fn tables_of(facts: impl IntoIterator<Item = Fact>) -> Tables {
    let mut tables = Tables::in_memory();
    tables.suppose(facts, 0, "tester").unwrap();
    tables
}
