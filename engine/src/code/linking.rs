//! Writing commits into the `commits` and `inferred_commits` of their nodes.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use spor_journal::Cause;
use spor_projections::Graph;
use spor_projections::code::{CommitLink, INFERRED, STATED, is_sha};
use spor_projections::event::{CommitRead, Via};
use spor_projections::graph::{Facet, Head};
use spor_projections::node::{Edit, Value};

use super::inference::Evidence;
use super::{Checkout, Commit, Followed, Scan, Trunk};
use crate::redact::redact;
use crate::write::Batch;
use crate::{Check, Engine, Result};

/// Looked at by every scan, because a node can arrive after its commit: distilled later, or pulled.
const RECENT_COMMITS: usize = 30;
const LINKS_PER_FIELD: usize = 40;
/// A commit that changes more is a sweep, and says nothing about any one file.
const FILES_PER_COMMIT: usize = 50;
/// Each node that joins a batch has the whole batch checked again.
const NODES_PER_WRITE: usize = 32;

#[derive(Clone, Copy)]
struct Link<'c> {
    commit: &'c Commit,
    inferred: bool,
}

/// By node, newest first.
type Links<'c> = BTreeMap<String, Vec<Link<'c>>>;

/// What a checkout's `Spor:` trailers name.
#[derive(Debug, Default)]
pub struct Trailers {
    /// Each node with a link that a scan would give it.
    pub unlinked: Vec<(String, String)>,
    /// Ids that no node has ever had.
    pub unknown: Vec<String>,
}

impl Engine {
    /// Looks at all of history, and changes nothing.
    pub fn survey_trailers(&self, checkout: &Checkout<'_>) -> Result<Trailers> {
        let Some(head) = checkout.code.head()? else { return Ok(Trailers::default()) };
        let commits = checkout.code.commits_with_trailers(None)?;
        self.look(|graph| {
            let (scope, trunk) = (graph.repo_scope(&checkout.project)?, Trunk::default());
            let scan = Scan { engine: self, checkout, scope, head: head.clone(), trunk, last: None, cause: None };
            let mut trailers = Trailers::default();
            for (id, links) in scan.missing_links(graph, &commits)? {
                trailers.unlinked.extend(links.iter().rev().map(|link| (id.clone(), scan.entry(link.commit))));
            }
            for id in commits.iter().flat_map(|commit| &commit.node_ids).unique() {
                trailers.unknown.extend(graph.record(id)?.is_none().then(|| id.clone()));
            }
            Ok(trailers)
        })
    }
}

impl Batch<'_> {
    /// Links a commit that is known only by someone's word.
    pub fn link_commit(&mut self, id: &str, repo: &str, sha: &str) -> Result<()> {
        let node = self.require(id)?;
        if node.commit_links().any(|link| !link.inferred && link.is(sha)) {
            return Ok(());
        }
        let stated = node.list(STATED);
        let entries =
            [&stated[stated.len().saturating_sub(LINKS_PER_FIELD - 1)..], &[format!("{repo}@{sha}")]].concat();
        self.edit(id, vec![Edit::set(STATED, Value::List(entries))]).map(drop)
    }
}

impl Scan<'_> {
    pub(super) fn link_commits(&self, followed: &mut Followed) -> Result<()> {
        let code = self.checkout.code;
        let scanned = self.last.as_ref().and_then(|last| last.head.as_deref());
        let mut commits = code.recent_commits(RECENT_COMMITS)?;
        if scanned != Some(&self.head) {
            commits.extend(code.commits_with_trailers(scanned)?);
        }
        let commits: Vec<Commit> = commits.into_iter().unique_by(|commit| commit.sha.clone()).collect();
        let links = self.engine.look(|graph| self.missing_links(graph, &commits))?;
        self.read_commits(&links)?;

        let earlier = self.engine.look(|graph| {
            let heads = links.keys().filter_map(|id| graph.head(id).transpose()).collect::<Result<Vec<_>, _>>()?;
            Ok(heads.iter().flat_map(|head| head.commit_links().map(|link| link.sha)).collect_vec())
        })?;
        let abandoned = code.abandoned(&earlier.iter().map(String::as_str).collect_vec())?;
        for nodes in links.iter().collect_vec().chunks(NODES_PER_WRITE) {
            let ids = nodes.iter().map(|(id, _)| id.as_str()).collect_vec();
            followed.linked.extend(self.engine.write(Check::Nodes(&ids), Via::Upkeep, |batch| {
                let mut made = Vec::new();
                for (id, links) in nodes {
                    match batch.attempt(|batch| self.add_links(batch, id, links, &abandoned))? {
                        Ok(entries) => made.extend(entries.into_iter().map(|entry| ((*id).clone(), entry))),
                        Err(reason) => self.engine.reporter.warn(&format!("could not link a commit: {reason}")),
                    }
                }
                Ok(made)
            })?);
        }
        Ok(())
    }

    fn entry(&self, commit: &Commit) -> String {
        format!("{}@{}", self.checkout.project, commit.sha)
    }

    fn missing_links<'c>(&self, graph: &Graph<'_>, commits: &'c [Commit]) -> Result<Links<'c>> {
        let evidence = self.checkout.infer_from.map(|least| Evidence::gather(self, graph, least)).transpose()?;
        let mut links = Links::new();
        for commit in commits {
            let inferred = commit.node_ids.is_empty();
            let ids = match &evidence {
                Some(evidence) if inferred => evidence.nodes_for(commit)?,
                _ => commit.node_ids.clone(),
            };
            ids.into_iter().for_each(|id| links.entry(id).or_default().push(Link { commit, inferred }));
        }
        let mut missing = Links::new();
        for (id, links) in links {
            let Some(head) = graph.head(&id)? else { continue };
            for link in links.into_iter().take(LINKS_PER_FIELD) {
                if !has(&head, link) && !graph.had_link(&id, &self.entry(link.commit))? {
                    missing.entry(id.clone()).or_default().push(link);
                }
            }
        }
        Ok(missing)
    }

    /// Records the files of the commits about to be linked, and of those that people have linked by hand.
    fn read_commits(&self, links: &Links<'_>) -> Result<()> {
        let unread = self.engine.look(|graph| {
            let stated = graph.listed_under(Facet::Commit, "")?.into_iter().map(|(digits, _)| digits);
            let mut unread = Vec::new();
            for digits in stated.dedup().chain(links.values().flatten().map(|link| link.commit.sha.clone())) {
                if is_sha(&digits) && graph.commit_read(&digits)?.is_none() {
                    unread.push(digits);
                }
            }
            Ok(unread)
        })?;
        let commits = self.checkout.code.commits(&unread.iter().map(String::as_str).collect_vec())?;
        let read = |Commit { sha, time, mut paths, .. }| {
            let is_sweep = paths.len() > FILES_PER_COMMIT;
            paths.retain(|path| !is_sweep && redact(path) == *path);
            CommitRead { sha, time, paths }
        };
        self.engine.record_all(self.cause, commits.into_iter().map(read).collect())
    }

    /// Gives the entries that it added.
    fn add_links(
        &self,
        batch: &mut Batch<'_>,
        id: &str,
        links: &[Link<'_>],
        abandoned: &HashSet<String>,
    ) -> Result<Vec<String>> {
        let (head, graph) = (batch.require(id)?, batch.graph()?);
        let links = links.iter().rev().filter(|link| !has(&head, **link)).collect_vec();
        let Some(newest) = links.last() else { return Ok(Vec::new()) };
        let cause = graph.commit_read(&newest.commit.sha)?.map(|(_, event)| Cause::Event(event));
        drop(graph);
        // An amend or a rebase replaces a commit, and so its link.
        let replaced = |link: &CommitLink<'_>| abandoned.contains(&link.sha);
        let replaced = head.commit_links().filter(replaced).map(|link| link.entry).collect_vec();
        let mut edits = Vec::new();
        for (field, gained) in [STATED, INFERRED]
            .map(|field| (field, links.iter().filter(move |link| link.inferred == (field == INFERRED))))
        {
            let kept = head.list(field).iter().filter(|entry| !replaced.contains(&entry.as_str())).cloned();
            let entries = kept.chain(gained.map(|link| self.entry(link.commit))).collect_vec();
            match &entries[entries.len().saturating_sub(LINKS_PER_FIELD)..] {
                _ if entries == head.list(field) => {}
                [] => edits.push(Edit::unset(field)),
                newest => edits.push(Edit::set(field, Value::List(newest.to_vec()))),
            }
        }
        batch.cause = cause;
        batch.edit(id, edits)?;
        Ok(links.iter().map(|link| self.entry(link.commit)).collect())
    }
}

fn has(node: &Head, link: Link<'_>) -> bool {
    node.commit_links().any(|stated| stated.is(&link.commit.sha))
}
