//! Lists that find nodes without reading the whole graph.
//!
//! A [`Facet`] lists ids under a value. A shelf holds whole heads, by [`Section`] and project and best
//! first, so that a briefing reads a few adjacent pages however large the graph is.

use std::rc::Rc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Graph, Head, Scope};
use crate::Result;
use crate::queue::{plain, score};
use crate::tables::{Table, Tables, key, key_parts};

/// By facet, value and id.
const LISTS: Table<()> = Table::new("catalogue.lists");
/// By section, place, rank and id.
const SHELVES: Table<Shelved> = Table::new("catalogue.shelves");
const SHELF_SIZES: Table<u64> = Table::new("catalogue.shelf_sizes");
/// Where each node is now, so that it can be taken out again.
const PLACES: Table<Places> = Table::new("catalogue.places");

/// More of the nodes that name a file than any hook shows.
const ANCHORED_NODES: usize = 32;

/// Beyond this many waiting nodes, a blocker's place on its shelf does not improve.
pub(crate) const BLOCKING_LIMIT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facet {
    Kind,
    /// Repo nodes, by id and by each slug.
    RepoName,
    /// By each file or folder in `paths`.
    Path,
    /// By the last part of each of those.
    FileName,
    /// By each pattern in `paths`.
    Glob,
    /// By each linked commit's hex digits.
    Commit,
    /// By the branch that a node was written on.
    Branch,
    /// Queueable nodes, by stamp.
    OpenWork,
    FinishedWork,
    /// Open work that waits for other work, by stamp.
    Blocked,
    /// Open work that only its priority and its age can raise, by stamp, each with its sketch.
    PlainWork,
    /// Live norms that couple files, under the empty value.
    Coupling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// Placed by target, where the others are placed by stamp.
    Corrections,
    Blockers,
    OpenWork,
    Norms,
    Decisions,
    Rejected,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shelved {
    pub head: Head,
    pub blocking: usize,
    pub blocked_by: Vec<String>,
}

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
struct Places {
    lists: Vec<ByteBuf>,
    /// The shelf's key, and the node's key on it.
    shelf: Option<(ByteBuf, ByteBuf)>,
}

/// Where a node belongs, worked out before anything is written.
#[derive(Default)]
pub(crate) struct Placement {
    places: Places,
    shelved: Option<Shelved>,
}

impl Facet {
    fn tag(self) -> &'static str {
        match self {
            Self::Kind => "kind",
            Self::RepoName => "repo",
            Self::Path => "path",
            Self::FileName => "name",
            Self::Glob => "glob",
            Self::Commit => "commit",
            Self::Branch => "branch",
            Self::OpenWork => "open",
            Self::FinishedWork => "finished",
            Self::Blocked => "blocked",
            Self::PlainWork => "plain",
            Self::Coupling => "coupling",
        }
    }
}

impl Section {
    fn shelf(self, place: &str) -> Vec<u8> {
        [key([place]), vec![self as u8]].concat()
    }
}

impl Graph<'_> {
    pub fn listed(&self, facet: Facet, value: &str) -> Result<Vec<String>> {
        Ok(self.scan_list(key([facet.tag(), value]))?.into_iter().map(|(_, id)| id).collect())
    }

    /// The value and id of each entry whose value starts with `prefix`.
    pub fn listed_under(&self, facet: Facet, prefix: &str) -> Result<Vec<(String, String)>> {
        self.scan_list([key([facet.tag()]), prefix.into()].concat())
    }

    /// Lends `visit` the value, the id and the further part of each entry under `value`, or else under any.
    pub(crate) fn each_listed(
        &self,
        facet: Facet,
        value: Option<&str>,
        mut visit: impl FnMut([&str; 3]),
    ) -> Result<()> {
        let prefix = value.map_or_else(|| key([facet.tag()]), |value| key([facet.tag(), value]));
        let entry = |key: &[u8], _: &[u8]| {
            if let Some([_, value, id, further]) = key_parts(key).collect_array() {
                visit([&value, &id, &further]);
            }
            Ok(())
        };
        self.tables.scan_with(&LISTS, prefix, entry)?.collect()
    }

    pub fn heads_listed(&self, facet: Facet, value: &str) -> Result<Vec<Rc<Head>>> {
        self.listed(facet, value)?.iter().filter_map(|id| self.head(id).transpose()).collect()
    }

    /// Like [`Self::anchored_to`], for a name as people type it: a bare one means that name in any folder.
    pub fn about_file(&self, path: &str, scope: Option<&Scope>) -> Result<Vec<Rc<Head>>> {
        self.anchored(path, !path.contains('/'), scope)
    }

    /// The latest nodes anchored to a file by a linked commit, or by `paths` that name it or a folder or glob
    /// that holds it: live ones first, then newest first.
    pub fn anchored_to(&self, path: &str, scope: Option<&Scope>) -> Result<Vec<Rc<Head>>> {
        self.anchored(path, false, scope)
    }

    fn anchored(&self, path: &str, in_any_folder: bool, scope: Option<&Scope>) -> Result<Vec<Rc<Head>>> {
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        let mut prefixes = [path].into_iter().chain(folders).map(|path| key([Facet::Path.tag(), path])).collect_vec();
        prefixes.extend(in_any_folder.then(|| key([Facet::FileName.tag(), path])));
        prefixes.push(key([Facet::Glob.tag()]));
        let ranked_id = |key: &[u8], _: &[u8]| {
            let Some([facet, value, id, stamp, rank]) = key_parts(key).collect_array() else { return Ok(None) };
            // Another repo's `src/main.rs` is another file.
            let ours = stamp.is_empty() || scope.is_none_or(|scope| scope.stamps.contains(&*stamp));
            let holds = ours && (facet != Facet::Glob.tag() || crate::glob::matches(&value, path));
            Ok(holds.then(|| (rank.into_owned(), id.into_owned())))
        };
        let mut ranked = Vec::new();
        for prefix in prefixes {
            ranked.extend(self.tables.scan_with(&LISTS, prefix, ranked_id)?.flatten_ok().collect::<Result<Vec<_>>>()?);
        }
        let best = ranked.into_iter().k_largest(ANCHORED_NODES).dedup();
        let mut heads = best.filter_map(|(_, id)| self.head(&id).transpose()).collect::<Result<Vec<_>>>()?;
        heads.extend(self.committed_to(path, scope)?);
        let mut heads = heads.into_iter().unique_by(|head| head.number()).collect_vec();
        heads.sort_by_key(|head| std::cmp::Reverse((head.standing.is_live(), head.trail.updated_at)));
        Ok(heads)
    }

    fn scan_list(&self, prefix: Vec<u8>) -> Result<Vec<(String, String)>> {
        let entry = |key: &[u8], _: &[u8]| {
            let mut parts = key_parts(key).skip(1);
            let mut part = || parts.next().unwrap_or_default().into_owned();
            Ok((part(), part()))
        };
        self.tables.scan_with(&LISTS, prefix, entry)?.collect()
    }

    /// Work comes most urgent first, all else newest first. The place `""` holds what has no stamp, and norms with selectors.
    pub fn shelf(&self, section: Section, place: &str) -> Result<impl Iterator<Item = Result<Shelved>>> {
        self.tables.values(&SHELVES, section.shelf(place))
    }

    pub fn shelf_size(&self, section: Section, place: &str) -> Result<u64> {
        Ok(self.tables.get(&SHELF_SIZES, section.shelf(place))?.unwrap_or(0))
    }

    pub(crate) fn placement(&self, id: &str) -> Result<Placement> {
        let Some(head) = self.head(id)? else { return Ok(Placement::default()) };
        let entry = |(facet, value): (Facet, String)| match facet {
            // With what it takes to pick the best few of a busy file's nodes without reading them.
            Facet::Path | Facet::FileName | Facet::Glob => {
                let rank = format!("{}{:08x}", u8::from(head.standing.is_live()), head.number());
                key([facet.tag(), &value, id, head.stamp().unwrap_or_default(), &rank]).into()
            }
            _ => key([facet.tag(), &value, id]).into(),
        };
        let mut lists = self.facets(&head).into_iter().map(entry).collect_vec();
        let Some(mut section) = self.section(&head) else {
            return Ok(Placement { places: Places { lists, shelf: None }, shelved: None });
        };
        let mut shelved = Shelved { head: Head::clone(&head), blocking: 0, blocked_by: Vec::new() };
        let date = head.instant("date").unwrap_or(head.trail.created_at);
        let rank = if section == Section::OpenWork {
            shelved.blocking = self.blocking(id, BLOCKING_LIMIT)?;
            shelved.blocked_by = self.blockers(id)?.iter().map(|blocker| blocker.id().to_owned()).collect();
            if !shelved.blocked_by.is_empty() {
                lists.push(entry((Facet::Blocked, head.stamp().unwrap_or_default().to_owned())));
            }
            let sketch = plain::sketch(self, &shelved);
            lists.extend(
                sketch
                    .map(|sketch| key([Facet::PlainWork.tag(), head.stamp().unwrap_or_default(), id, &sketch]).into()),
            );
            if shelved.blocking > 0 {
                section = Section::Blockers;
            }
            [-(score::upper_bound(&shelved) as i64), date]
        } else {
            [-date, -i64::from(head.number())]
        };
        let target = head.text("target").unwrap_or_default().to_lowercase().replace(' ', "");
        let shelf = section.shelf(match section {
            Section::Corrections => &target,
            Section::Norms if head.has_selectors() => "",
            _ => head.stamp().unwrap_or_default(),
        });
        let ordered = rank.map(|part| (part.cast_unsigned() ^ (1 << 63)).to_be_bytes());
        let slot = [&shelf, ordered.as_flattened(), id.as_bytes()].concat();
        Ok(Placement { places: Places { lists, shelf: Some((shelf.into(), slot.into())) }, shelved: Some(shelved) })
    }

    fn facets(&self, head: &Head) -> Vec<(Facet, String)> {
        let mut facets = vec![(Facet::Kind, head.kind().to_owned())];
        if head.kind() == "repo" {
            facets.extend(
                head.repo_slugs().into_iter().chain([head.id()]).map(|name| (Facet::RepoName, name.to_owned())),
            );
        }
        if self.registry().is_queueable(head.kind()) {
            let facet = if head.standing.is_open() { Facet::OpenWork } else { Facet::FinishedWork };
            facets.push((facet, head.stamp().unwrap_or_default().to_owned()));
        }
        if head.kind() == "norm" && head.standing.is_live() && !head.list("couples_when").is_empty() {
            facets.push((Facet::Coupling, String::new()));
        }
        for path in head.paths() {
            facets.push((if path.contains(['*', '?']) { Facet::Glob } else { Facet::Path }, path.to_owned()));
            facets.extend(path.rsplit_once('/').map(|(_, name)| (Facet::FileName, name.to_owned())));
        }
        facets.extend(head.text("branch").map(|branch| (Facet::Branch, branch.to_owned())));
        facets.extend(head.commit_links().map(|link| (Facet::Commit, link.sha)));
        facets
    }

    fn section(&self, head: &Head) -> Option<Section> {
        let (kind, standing) = (head.kind(), &head.standing);
        match kind {
            "decision" if head.status() == Some("rejected") => {
                standing.superseded_by.is_none().then_some(Section::Rejected)
            }
            _ if !standing.is_live() => None,
            "correction" => Some(Section::Corrections),
            "decision" => (head.status() != Some("proposed")).then_some(Section::Decisions),
            _ if self.registry().is_always_on(kind) => Some(Section::Norms),
            _ => (self.registry().is_queueable(kind) && standing.is_open()).then_some(Section::OpenWork),
        }
    }
}

impl Placement {
    pub(crate) fn store(self, tables: &mut Tables, id: &str) -> Result<()> {
        let old = tables.get(&PLACES, id)?.unwrap_or_default();
        if old != self.places {
            old.lists.into_iter().for_each(|key| tables.remove(&LISTS, key.into_vec()));
            self.places.lists.iter().for_each(|key| tables.put(&LISTS, key.to_vec(), &()));
            if let Some((shelf, slot)) = old.shelf {
                tables.remove(&SHELVES, slot.into_vec());
                match tables.get(&SHELF_SIZES, &shelf)?.unwrap_or(0) {
                    0 | 1 => tables.remove(&SHELF_SIZES, shelf.into_vec()),
                    size => tables.put(&SHELF_SIZES, shelf.into_vec(), &(size - 1)),
                }
            }
            if let Some((shelf, _)) = &self.places.shelf {
                tables.update(&SHELF_SIZES, shelf, |size| *size += 1)?;
            }
            if self.places == Places::default() {
                tables.remove(&PLACES, id)
            } else {
                tables.put(&PLACES, id, &self.places)
            }
        }
        if let (Some((_, slot)), Some(shelved)) = (self.places.shelf, self.shelved) {
            tables.put(&SHELVES, slot.into_vec(), &shelved);
        }
        Ok(())
    }
}
