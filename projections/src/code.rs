//! The view of the code: linked commits and their files, how far each repo was scanned, and which nodes it has left behind.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use spor_journal::{Event, EventId};

use crate::event::{CodeScanned, CommitRead, Fact, Freshness, NodeChanged, Via};
use crate::graph::rewind::note_freshness;
use crate::graph::{Facet, Head, Scope};
use crate::node::{Edit, Header, Value};
use crate::tables::{Table, key};
use crate::{Graph, Result, Tables};

/// By sha, with the event that read it.
const COMMITS: Table<(CommitRead, EventId)> = Table::new("code.commits");
/// Shas, by path and then newest first.
const FILES: Table<String> = Table::new("code.files");
/// By node and link: every link that we have made, so that one which a person removes stays removed.
const LINKS_MADE: Table<()> = Table::new("code.links_made");
/// By project and top folder.
const CHECKOUTS: Table<Checkout> = Table::new("code.checkouts");
/// The latest of any checkout, by project.
const SCANS: Table<CodeScanned> = Table::new("code.scans");
pub(crate) const FRESHNESS: Table<Freshness> = Table::new("code.freshness");

pub const STATED: &str = "commits";
pub const INFERRED: &str = "inferred_commits";
const SHORTEST_SHA: usize = 7;
/// A busy file has thousands, and a hook has no time for them.
const COMMITS_PER_FILE: usize = 24;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    /// As of its last scan.
    pub stamp: Option<String>,
    /// A hook's notice that no scan has answered yet.
    pub notice: Option<EventId>,
}

/// An entry of `commits` or `inferred_commits`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitLink<'a> {
    /// As the file has it.
    pub entry: &'a str,
    /// The node's own stamp, if the entry names none.
    pub repo: Option<&'a str>,
    pub sha: String,
    pub inferred: bool,
}

impl CommitLink<'_> {
    /// Either may be abbreviated.
    pub fn is(&self, sha: &str) -> bool {
        self.sha.starts_with(sha) || sha.starts_with(&self.sha)
    }

    pub fn is_in(&self, scope: &Scope) -> bool {
        self.repo.is_none_or(|repo| scope.stamps.contains(&repo.to_lowercase()))
    }
}

pub fn is_sha(text: &str) -> bool {
    (SHORTEST_SHA..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Header {
    /// Stated links first.
    pub fn commit_links(&self) -> impl Iterator<Item = CommitLink<'_>> {
        let entries =
            [STATED, INFERRED].into_iter().flat_map(|key| self.list(key).iter().map(move |entry| (key, entry)));
        entries.filter_map(|(key, entry)| {
            let (repo, sha) =
                entry.rsplit_once('@').map_or((self.stamp(), entry.as_str()), |(repo, sha)| (Some(repo.trim()), sha));
            let sha = sha.trim().to_lowercase();
            is_sha(&sha).then_some(CommitLink { entry, repo, sha, inferred: key == INFERRED })
        })
    }

    /// The files, folders and globs in `paths`, as git spells them.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.list("paths")
            .iter()
            .map(|path| path.replace('\\', "/").trim_start_matches("./").trim_matches('/').to_owned())
    }
}

pub(crate) fn apply(tables: &mut Tables, event: &Event, fact: &Fact) -> Result<()> {
    match fact {
        Fact::CommitNoticed(noticed) => {
            let at = key([&noticed.project, &noticed.checkout]);
            tables.update(&CHECKOUTS, at, |checkout| checkout.notice = Some(event.id))?;
        }
        Fact::CodeScanned(scan) => {
            let checkout = Checkout { stamp: Some(scan.stamp.clone()), notice: None };
            tables.put(&CHECKOUTS, key([&scan.project, &scan.checkout]), &checkout);
            tables.put(&SCANS, scan.project.as_str(), scan);
        }
        Fact::CommitRead(commit) => {
            let age = format!("{:016x}", i64::MAX - commit.time.max(0));
            commit.paths.iter().for_each(|path| tables.put(&FILES, key([path, &age, &commit.sha]), &commit.sha));
            tables.put(&COMMITS, commit.sha.as_str(), &(commit.clone(), event.id));
        }
        Fact::FreshnessChanged(changed) => set_freshness(tables, event, &changed.id, &changed.freshness),
        Fact::NodeRemoved(removed) if tables.contains(&FRESHNESS, &removed.id)? => {
            set_freshness(tables, event, &removed.id, &Freshness::default());
        }
        Fact::NodeChanged(NodeChanged { id, edits, via: Via::Upkeep, .. }) => {
            for edit in edits {
                if let Edit::Set { key: field, value: Value::List(entries) } = edit
                    && [STATED, INFERRED].contains(&field.as_str())
                {
                    entries.iter().for_each(|entry| tables.put(&LINKS_MADE, key([id, entry]), &()));
                }
            }
        }
        _ => {}
    }
    Ok(())
}

fn set_freshness(tables: &mut Tables, event: &Event, id: &str, freshness: &Freshness) {
    note_freshness(tables, event, id, freshness);
    if *freshness == Freshness::default() {
        tables.remove(&FRESHNESS, id)
    } else {
        tables.put(&FRESHNESS, id, freshness)
    }
}

impl Graph<'_> {
    pub fn freshness(&self, id: &str) -> Result<Freshness> {
        Ok(self.tables().get(&FRESHNESS, id)?.unwrap_or_default())
    }

    /// The ids of the nodes that a scan has noted anything about.
    pub fn assessed(&self) -> Result<Vec<String>> {
        self.tables().names_in(&FRESHNESS)
    }

    /// The id of each node, of any repo, that has exactly this in `paths` or links to a commit that changed it.
    pub fn ids_touching(&self, path: &str) -> Result<Vec<String>> {
        let mut ids = self.listed(Facet::Path, path)?;
        ids.extend(self.listed(Facet::Glob, path)?);
        for sha in self.tables().values(&FILES, key([path]))? {
            ids.extend(self.linked_to_commit(&sha?)?.iter().map(|head| head.id().to_owned()));
        }
        Ok(ids)
    }

    pub fn checkout(&self, project: &str, top: &str) -> Result<Checkout> {
        Ok(self.tables().get(&CHECKOUTS, key([project, top]))?.unwrap_or_default())
    }

    pub fn last_scan(&self, project: &str) -> Result<Option<CodeScanned>> {
        self.tables().get(&SCANS, project)
    }

    /// The commit whose sha starts with these digits, and the event that read it.
    pub fn commit_read(&self, digits: &str) -> Result<Option<(CommitRead, EventId)>> {
        self.tables().values(&COMMITS, digits)?.next().transpose()
    }

    /// Whether the node had this entry after some linking of ours.
    pub fn had_link(&self, id: &str, entry: &str) -> Result<bool> {
        self.tables().contains(&LINKS_MADE, key([id, entry]))
    }

    /// The nodes that link to a commit, in id order.
    pub fn linked_to_commit(&self, sha: &str) -> Result<Vec<Rc<Head>>> {
        let mut listed = self.listed_under(Facet::Commit, sha.get(..SHORTEST_SHA).unwrap_or(sha))?;
        listed.retain(|(digits, _)| digits.starts_with(sha) || sha.starts_with(digits));
        let ids: std::collections::BTreeSet<String> = listed.into_iter().map(|(_, id)| id).collect();
        ids.iter().filter_map(|id| self.head(id).transpose()).collect()
    }

    /// The nodes whose latest linked commits changed a file. The link says which repo's file that is.
    pub(crate) fn committed_to(&self, path: &str, scope: Option<&Scope>) -> Result<Vec<Rc<Head>>> {
        let mut heads = Vec::new();
        for sha in self.tables().values(&FILES, key([path]))?.take(COMMITS_PER_FILE) {
            let sha = sha?;
            let here = |link: CommitLink<'_>| link.is(&sha) && scope.is_none_or(|scope| link.is_in(scope));
            heads.extend(self.linked_to_commit(&sha)?.into_iter().filter(|head| head.commit_links().any(here)));
        }
        Ok(heads)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::event::{FreshnessChanged, NodeWritten};

    fn node(number: u8, link: &str) -> Fact {
        let id = format!("dec-{number}");
        let text = format!("---\nid: {id}\ntype: decision\ntitle: T\nsummary: S\ncommits: [{link}]\n---\n");
        NodeWritten { file: format!("{id}.md"), id, text, base: None, via: Via::Command, git: None }.into()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(48))]

        #[test]
        fn a_commit_anchors_its_node_in_any_order_and_spelling(
            sha in "[0-9a-f]{40}", digits in 7..=40usize, upper: bool, read_first: bool, cut in 0..=3usize,
        ) {
            let written = if upper { sha[..digits].to_uppercase() } else { sha[..digits].to_owned() };
            let read = CommitRead { sha, time: 1, paths: vec!["src/a.rs".into()] };
            let freshness = Freshness { unmerged: Some("spike".into()), ..Freshness::default() };
            let mut facts =
                [node(1, &format!("shop@{written}")), FreshnessChanged { id: "dec-1".into(), freshness }.into(), read.into()];
            if read_first {
                facts.reverse();
            }
            let (mut whole, mut split) = (Tables::in_memory(), Tables::in_memory());
            whole.suppose(facts.clone(), 0, "").unwrap();
            for part in [&facts[..cut], &facts[cut..]] {
                split.suppose(part.to_vec(), 0, "").unwrap();
            }
            for tables in [&whole, &split] {
                let graph = Graph::of(tables).unwrap();
                let found = |repo| graph.about_file("src/a.rs", Some(&graph.repo_scope(repo).unwrap())).unwrap().len();
                prop_assert_eq!((found("shop"), found("blog")), (1, 0));
                prop_assert!(graph.freshness("dec-1").unwrap().unmerged.is_some());
            }
        }
    }
}
