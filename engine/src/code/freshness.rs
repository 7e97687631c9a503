//! Which nodes the code has left behind. Only a change of verdict is recorded.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use spor_journal::Snapshot;
use spor_projections::Graph;
use spor_projections::event::{Baseline, CommitRead, Freshness, FreshnessChanged, Outdated};
use spor_projections::graph::{Facet, Head};
use spor_projections::queue::score::DAY_MS;

use super::branches::Branches;
use super::drift::{Anchor, Fate, History};
use super::{Followed, Scan};
use crate::brief::quote;
use crate::{Check, Result};

/// A node to be assessed.
struct Subject {
    head: Head,
    /// Its linked commits, oldest first.
    commits: Vec<CommitRead>,
    before: Freshness,
    after: Freshness,
    check_files: bool,
    check_branch: bool,
}

impl Scan<'_> {
    pub(super) fn assess_freshness(&self, followed: &mut Followed) -> Result<()> {
        let subjects = self.engine.read_log(Check::Nodes(&[]), |graph, log| self.subjects(graph, log))?;
        let mut subjects = subjects.unwrap_or_default();
        self.assess_files(subjects.iter_mut().filter(|subject| subject.check_files).collect())?;
        if subjects.iter().any(|subject| subject.check_branch) {
            let mut branches =
                Branches::of(self.checkout.code, &self.trunk, subjects.iter().map(|subject| &subject.head))?;
            for subject in subjects.iter_mut().filter(|subject| subject.check_branch) {
                branches.assess(&subject.head, &mut subject.after)?;
            }
        }
        let mut changes = Vec::new();
        for Subject { head, before, after, .. } in
            subjects.into_iter().filter(|subject| subject.before != subject.after)
        {
            let id = head.id().to_owned();
            match quote::doubts(&after) {
                doubts if doubts == quote::doubts(&before) => {}
                Some(doubts) => followed.marked.push((id.clone(), doubts)),
                None => followed.cleared.push(id.clone()),
            }
            changes.push(FreshnessChanged { id, freshness: after });
        }
        self.engine.record_all(self.cause, changes)
    }

    /// The project's nodes whose verdict may have changed.
    fn subjects(&self, graph: &Graph<'_>, log: &Snapshot) -> Result<Vec<Subject>> {
        let code = self.checkout.code;
        let changed_nodes = self.changed_nodes(graph, log)?;
        let scanned = self.last.as_ref().and_then(|last| last.head.as_deref());
        let changed_files = scanned.map(|sha| code.changed_since(sha)).transpose()?.flatten().map(with_their_folders);
        let trunk_moved = self.last.as_ref().is_none_or(|last| last.trunk != self.trunk.tips);
        let branch = code.branch();

        let mut subjects = Vec::new();
        let heads: Box<dyn Iterator<Item = spor_projections::Result<Head>>> = match (&changed_nodes, &changed_files) {
            (Some(nodes), Some(files)) => {
                let ids = within_reach(graph, nodes, files, branch.as_deref())?.into_iter();
                Box::new(ids.filter_map(|id| graph.head(&id).transpose()).map_ok(|head| Head::clone(&head)))
            }
            _ => Box::new(graph.heads("")?),
        };
        for head in heads {
            let head = head?;
            // With no stamp, nothing says which repo its files are in.
            if !self.scope.contains(&head) {
                continue;
            }
            let mut commits = Vec::new();
            for link in head.commit_links().filter(|link| link.is_in(&self.scope)) {
                commits.extend(graph.commit_read(&link.sha)?.map(|(commit, _)| commit));
            }
            commits.sort_by_key(|commit| commit.time);
            let before = graph.freshness(head.id())?;
            let changed = changed_nodes.as_ref().is_none_or(|ids| ids.contains(head.id()));
            let mut files = head.paths().chain(commits.iter().flat_map(|commit| commit.paths.iter().cloned()));
            let check_files = before.outdated.is_some()
                || files.any(|file| changed || changed_files.as_ref().is_none_or(|files| files.contains(&file)));
            let check_branch = match head.text("branch") {
                Some(own) => changed || branch.as_deref() == Some(own) || (trunk_moved && before.unmerged.is_some()),
                None => before.unmerged.is_some(),
            };
            drop(files);
            if check_files || check_branch {
                subjects.push(Subject { head, commits, after: before.clone(), before, check_files, check_branch });
            }
        }
        Ok(subjects)
    }

    fn assess_files(&self, mut subjects: Vec<&mut Subject>) -> Result<()> {
        if subjects.is_empty() {
            return Ok(());
        }
        let history = History::of(self.checkout.code, &self.head)?;
        let uncommitted: HashSet<String> = self.checkout.code.uncommitted()?.into_iter().collect();
        let anchors = subjects.iter_mut().map(|subject| subject.anchors(&history, &uncommitted)).collect_vec();
        let fates = history.fates(anchors.iter().flatten().unique().collect())?;
        for (subject, anchors) in subjects.into_iter().zip(&anchors) {
            // A backfilled node has its record's latest words, however much those changed after its date.
            let source = subject.head.text("source").filter(|_| subject.head.is_backfilled());
            subject.after.outdated = verdict(anchors, &fates, source);
        }
        Ok(())
    }
}

impl Subject {
    /// Each of the node's files, with the commit that shows it as the node knew it.
    fn anchors(&mut self, history: &History<'_>, uncommitted: &HashSet<String>) -> Vec<Anchor> {
        let (head, written_at) = (&self.head, written_at(&self.head));
        let mut files: BTreeMap<String, Option<&CommitRead>> = head.paths().map(|path| (path, None)).collect();
        let stated: HashSet<String> = files.keys().cloned().collect();
        for commit in self.commits.iter().filter(|commit| history.time_of(&commit.sha).is_some()) {
            files.extend(commit.paths.iter().map(|path| (path.clone(), Some(commit))));
        }
        let revised = head.trail.writes.iter().any(|(time, _)| *time > head.trail.created_at);

        // Later, neither clocks nor git can tell which changes were the node's own work, so it is noted now.
        let baseline = &mut self.after.baseline;
        baseline.take_if(|baseline| baseline.written_at != written_at);
        if baseline.is_none() && (revised || !stated.is_empty()) && history.at(written_at) == history.head {
            let uncommitted = files.keys().filter(|path| uncommitted.contains(*path)).cloned().collect();
            *baseline = Some(Baseline { written_at, commit: history.head.to_owned(), uncommitted });
        }
        let noted = baseline.as_ref().filter(|baseline| history.time_of(&baseline.commit).is_some());
        let start = noted.map_or_else(|| history.at(written_at), |baseline| &baseline.commit);
        // A noted commit that this history lacks was squashed or rebased, so the node's own work comes later.
        let is_unfinished = |path: &String| {
            baseline.as_ref().is_some_and(|baseline| noted.is_none() || baseline.uncommitted.contains(path))
        };

        let anchor = |(path, commit): (String, Option<&CommitRead>)| {
            let node_is_newer = |commit: &CommitRead| {
                (revised || stated.contains(&path))
                    && (commit.sha == start || Some(commit.time) < history.time_of(start))
            };
            match commit.filter(|commit| !node_is_newer(commit)) {
                Some(commit) => Anchor { commit: commit.sha.clone(), unfinished: false, path },
                None => Anchor { commit: start.to_owned(), unfinished: is_unfinished(&path), path },
            }
        };
        files.into_iter().map(anchor).collect()
    }
}

/// Every node whose verdict these changes can bear on, so that a scan after one write does not read the whole graph.
fn within_reach(
    graph: &Graph<'_>,
    changed_nodes: &HashSet<String>,
    changed_files: &HashSet<String>,
    branch: Option<&str>,
) -> Result<BTreeSet<String>> {
    let mut ids: BTreeSet<String> = changed_nodes.iter().cloned().chain(graph.assessed()?).collect();
    for file in changed_files {
        ids.extend(graph.ids_touching(file)?);
    }
    if let Some(branch) = branch {
        ids.extend(graph.listed(Facet::Branch, branch)?);
    }
    Ok(ids)
}

/// When someone last stood by the node: its last change by command, or else its date.
fn written_at(head: &Head) -> i64 {
    let dated = head.instant("date").map(|day| day + DAY_MS);
    let first_seen = head.trail.created_at;
    // A date that was moved forward by hand counts from that edit.
    let own = dated
        .map_or(first_seen, |end| end.min(if end - DAY_MS > first_seen { head.trail.updated_at } else { first_seen }));
    let revised = head.trail.writes.last().map(|(time, _)| *time).filter(|time| *time > first_seen);
    revised.map_or(own, |time| time.max(own))
}

/// A node is doubtful once half of its files are gone or rewritten.
fn verdict(anchors: &[Anchor], fates: &HashMap<&Anchor, Fate>, source: Option<&str>) -> Option<Outdated> {
    let known = anchors.iter().filter_map(|anchor| Some((anchor, *fates.get(anchor)?))).collect_vec();
    let is_lost = |(anchor, fate): &&(&Anchor, Fate)| {
        *fate == Fate::Gone || (*fate != Fate::Intact && source != Some(&anchor.path))
    };
    let lost = known.iter().filter(is_lost).collect_vec();
    let (anchor, fate) = lost.first().filter(|_| lost.len() * 2 >= known.len())?;
    Some(Outdated { path: crate::redact::redact(&anchor.path).into_owned(), gone: *fate == Fate::Gone })
}

fn with_their_folders(changes: Vec<(String, String)>) -> HashSet<String> {
    let paths = changes.iter().flat_map(|(old, new)| [old, new]);
    let ends = paths.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]).chain([path.as_str()]));
    ends.map(str::to_owned).collect()
}
