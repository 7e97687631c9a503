//! Listing and counting nodes by any mix of type, status, project and author, without reading them.
//!
//! Nodes that agree in all of those form a [`Group`]. Groups are few, so a listing merges the ones that it wants.

use std::ops::Bound;

use itertools::Itertools;

use super::{Graph, Head};
use crate::Result;
use crate::tables::{Table, Tables, decode, key, key_parts};

/// By group.
const SIZES: Table<u64> = Table::new("browse.sizes");
/// Ids, by group and [`Rank`].
const MEMBERS: Table<String> = Table::new("browse.members");

/// What a node lacks is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Group {
    pub kind: String,
    /// As [`Head::state`] gives it.
    pub status: String,
    pub project: String,
    pub author: String,
    pub machine_written: bool,
}

/// A node's place in a listing, which is by its date, newest first.
pub type Rank = [u8; 12];

impl Group {
    pub fn of(head: &Head) -> Self {
        Self {
            kind: head.kind().to_owned(),
            status: head.state().unwrap_or_default().to_lowercase(),
            project: head.stamp().unwrap_or_default().to_owned(),
            author: head.author().unwrap_or_default().to_owned(),
            machine_written: head.is_machine_written(),
        }
    }

    fn key(&self) -> Vec<u8> {
        key([&self.kind, &self.status, &self.project, &self.author, if self.machine_written { "machine" } else { "" }])
    }

    fn in_key(key: &[u8]) -> Self {
        let mut parts = key_parts(key);
        let mut part = || parts.next().unwrap_or_default().into_owned();
        Self { kind: part(), status: part(), project: part(), author: part(), machine_written: !part().is_empty() }
    }
}

/// Keeps the lists in step as a node's head changes.
pub(super) fn replace(tables: &mut Tables, old: Option<&Head>, new: Option<&Head>) -> Result<()> {
    let member = |group: &[u8], head: &Head| {
        let date = head.instant("date").unwrap_or(head.trail.created_at);
        [group, &(date ^ i64::MAX).to_be_bytes(), &(!head.number()).to_be_bytes()].concat()
    };
    if let Some(old) = old {
        let group = Group::of(old).key();
        tables.remove(&MEMBERS, member(&group, old));
        match tables.get(&SIZES, &group)?.unwrap_or(0) {
            0 | 1 => tables.remove(&SIZES, group),
            size => tables.put(&SIZES, group, &(size - 1)),
        }
    }
    let Some(new) = new else { return Ok(()) };
    let group = Group::of(new).key();
    tables.put(&MEMBERS, member(&group, new), &new.id().to_owned());
    tables.update(&SIZES, group, |size| *size += 1)
}

impl Graph<'_> {
    /// Every group that has a node, with how many.
    pub fn groups(&self) -> Result<Vec<(Group, u64)>> {
        self.tables.scan_with(&SIZES, "", |key, size| Ok((Group::in_key(key), decode(size)?)))?.collect()
    }

    /// The first `limit` ids of these groups, from the rank `from` on.
    pub fn members<'g>(
        &self,
        groups: impl IntoIterator<Item = &'g Group>,
        from: Rank,
        limit: usize,
    ) -> Result<Vec<(Rank, String)>> {
        let member = |key: &[u8], id: &[u8]| Ok((key.last_chunk().copied().unwrap_or_default(), decode(id)?));
        let list = |group: &Group| {
            let [start, end] = [from, [u8::MAX; 12]].map(|rank| [&group.key()[..], &rank].concat());
            self.tables.range_with(&MEMBERS, start, Bound::Included(end), member)
        };
        let lists: Vec<_> = groups.into_iter().map(list).try_collect()?;
        let comes_first = |one: &Result<(Rank, String)>, other: &Result<(Rank, String)>| match (one, other) {
            (Ok(one), Ok(other)) => one.0 < other.0,
            (one, _) => one.is_err(),
        };
        lists.into_iter().kmerge_by(comes_first).take(limit).collect()
    }
}
