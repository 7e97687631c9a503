//! For each term, the nodes that hold it and how strongly.
//!
//! | Key | Value |
//! |---|---|
//! | empty | the number of nodes indexed |
//! | term | the number of nodes that hold it |
//! | term, block | three bytes a node, in order: its place in the block, and the strength |
//!
//! A block is a fixed range of node numbers. That keeps a change to one node small, and makes the
//! bytes independent of the order of changes.

use std::ops::Bound;

use super::document::TermKey;
use crate::Result;
use crate::tables::{Table, Tables};

const POSTINGS: Table<u32> = Table::new("index.postings");
const BLOCK: u32 = 4096;

type Entry = [u8; 3];

/// A node's new strength for some term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Posting {
    number: u32,
    /// In 255ths. Zero takes the node off the list.
    level: u8,
}

impl Posting {
    pub fn new(number: u32, strength: f32) -> Self {
        Self { number, level: (strength * 255.0).ceil() as u8 }
    }
}

pub(super) fn node_count(tables: &Tables) -> Result<u32> {
    Ok(tables.get(&POSTINGS, "")?.unwrap_or(0))
}

pub(super) fn holder_count(tables: &Tables, term: TermKey) -> Result<u32> {
    Ok(tables.get(&POSTINGS, term)?.unwrap_or(0))
}

pub(super) fn add_to_node_count(tables: &mut Tables, change: i32) -> Result<()> {
    add_to_count(tables, &[], change)
}

/// Tells `visit` the number and strength of each holder, newest block first, and stops after the
/// block that reaches `limit`. Gives the number visited.
pub(super) fn read(tables: &Tables, term: TermKey, limit: usize, mut visit: impl FnMut(u32, f32)) -> Result<usize> {
    let (newest, oldest) = (block_key(term, u32::MAX), block_key(term, 0));
    let blocks = tables.range_with(&POSTINGS, newest, Bound::Included(oldest), |key, bytes| {
        let first = key.last_chunk().map_or(0, |block| !u32::from_be_bytes(*block)) * BLOCK;
        let entries: &[Entry] = bytes.as_chunks().0;
        for entry in entries {
            visit(first + u32::from(place(entry)), f32::from(entry[2]) / 255.0);
        }
        Ok(entries.len())
    })?;
    let mut visited = 0;
    for length in blocks {
        visited += length?;
        if visited >= limit {
            break;
        }
    }
    Ok(visited)
}

/// Of two changes to one node, the later wins.
pub(super) fn write(tables: &mut Tables, term: TermKey, mut changes: Vec<Posting>) -> Result<()> {
    changes.sort_by_key(|change| change.number);
    let mut growth = 0;
    for changes in changes.chunk_by(|a, b| a.number / BLOCK == b.number / BLOCK) {
        let key = block_key(term, changes[0].number / BLOCK);
        let stored = tables.with_bytes(&POSTINGS, &key, |bytes| bytes.as_chunks().0.to_vec())?;
        let mut entries = stored.unwrap_or_default();
        growth -= entries.len() as i32;
        changes.iter().for_each(|change| apply(&mut entries, *change));
        growth += entries.len() as i32;
        if entries.is_empty() {
            tables.remove(&POSTINGS, key);
        } else {
            tables.put_bytes(&POSTINGS, key, entries.as_flattened());
        }
    }
    add_to_count(tables, &term, growth)
}

fn apply(entries: &mut Vec<Entry>, Posting { number, level }: Posting) {
    let wanted = (number % BLOCK) as u16;
    let [high, low] = wanted.to_be_bytes();
    let found = match entries.last() {
        // A new node, and all of a replay.
        Some(last) if place(last) < wanted => Err(entries.len()),
        _ => entries.binary_search_by_key(&wanted, place),
    };
    match (found, level) {
        (Ok(at), 0) => _ = entries.remove(at),
        (Ok(at), _) => entries[at] = [high, low, level],
        (Err(_), 0) => {}
        (Err(at), _) => entries.insert(at, [high, low, level]),
    }
}

fn add_to_count(tables: &mut Tables, key: &[u8], change: i32) -> Result<()> {
    if change != 0 {
        match tables.get(&POSTINGS, key)?.unwrap_or(0).saturating_add_signed(change) {
            0 => tables.remove(&POSTINGS, key),
            count => tables.put(&POSTINGS, key, &count),
        }
    }
    Ok(())
}

fn place(entry: &Entry) -> u16 {
    u16::from_be_bytes([entry[0], entry[1]])
}

/// Inverted, so that the newest block sorts first.
fn block_key(term: TermKey, block: u32) -> Vec<u8> {
    [term, (!block).to_be_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const TERM: TermKey = [0, 0, 0, 255];

    fn levels(tables: &Tables, limit: usize) -> BTreeMap<u32, u8> {
        let mut levels = BTreeMap::new();
        let note = |number, strength: f32| _ = levels.insert(number, (strength * 255.0).round() as u8);
        read(tables, TERM, limit, note).unwrap();
        levels
    }

    /// Few numbers, on both sides of the edges of blocks, so that changes often meet.
    fn posting() -> impl Strategy<Value = Posting> {
        (1..4u32, 0..4u32, prop_oneof![Just(0), any::<u8>()])
            .prop_map(|(block, step, level)| Posting { number: block * BLOCK - 2 + step, level })
    }

    #[test]
    fn a_bounded_read_keeps_the_newest_nodes() {
        let mut tables = Tables::in_memory();
        let numbers = [1, BLOCK, 9 * BLOCK, 9 * BLOCK + 1];
        write(&mut tables, TERM, numbers.map(|number| Posting::new(number, 0.5)).into()).unwrap();
        write(&mut tables, [0, 0, 1, 0], vec![Posting::new(7, 0.5)]).unwrap();
        assert!(levels(&tables, 2).into_keys().eq([9 * BLOCK, 9 * BLOCK + 1]));
        assert!(levels(&tables, 100).into_keys().eq(numbers));
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn any_batches_give_the_bytes_of_the_final_list(batches in vec(vec(posting(), 0..8), 0..6)) {
            let mut model: BTreeMap<_, _> = batches.concat().iter().map(|p| (p.number, p.level)).collect();
            model.retain(|_, level| *level > 0);
            let mut tables = Tables::in_memory();
            for batch in batches {
                write(&mut tables, TERM, batch).unwrap();
            }
            prop_assert_eq!(&levels(&tables, usize::MAX), &model);
            prop_assert_eq!(holder_count(&tables, TERM).unwrap() as usize, model.len());

            let mut at_once = Tables::in_memory();
            let last = model.into_iter().map(|(number, level)| Posting { number, level });
            write(&mut at_once, TERM, last.collect()).unwrap();
            prop_assert!(tables.differences(&at_once).unwrap().is_empty());
        }
    }
}
