//! What ties the graph to the code: coupling norms, linked commits, anchors and freshness.
//!
//! [`Engine::follow_code`] asks git, through the [`Code`] port, and records the answers. It is the drain's
//! work. [`coupling`] and [`reminders`] read only the views, so a hook can afford them.

pub mod blame;
mod branches;
pub mod check;
pub mod coupling;
mod drift;
mod freshness;
mod inference;
mod linking;
mod port;
pub mod reminders;

use std::collections::HashSet;
use std::time::Instant;

use spor_journal::{Cause, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{CodeScanned, Fact, Via};
use spor_projections::graph::Scope;
use spor_projections::node::blob_id;

use crate::{Caller, Check, Engine, Result};
pub use linking::Trailers;
pub use port::{Code, Commit, Message, Step, Stored, Trunk};

/// When only the graph has moved, a new mark is worth an event once it spares reading this many.
const EVENTS_BETWEEN_MARKS: u64 = 200;

/// A work tree of a project.
pub struct Checkout<'a> {
    pub code: &'a dyn Code,
    pub project: String,
    /// Its top folder.
    pub top: String,
    /// The evidence, from 0 to 1, on which a commit with no trailer is linked. `None` links none.
    pub infer_from: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// What changes to the code and the graph since the last scan can have touched.
    Changed,
    EveryNode,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Followed {
    /// Each node with a link that it gained.
    pub linked: Vec<(String, String)>,
    /// Nodes that were newly marked, each with its marks.
    pub marked: Vec<(String, String)>,
    pub cleared: Vec<String>,
}

impl Followed {
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let linked = self.linked.iter().map(|(id, link)| format!("linked {id} to {link}"));
        let marked = self.marked.iter().map(|(id, doubts)| format!("marked {id} ({doubts})"));
        linked.chain(marked).chain(self.cleared.iter().map(|id| format!("{id} is current again")))
    }
}

/// One pass over a checkout.
struct Scan<'a> {
    engine: &'a Engine,
    checkout: &'a Checkout<'a>,
    scope: Scope,
    head: String,
    trunk: Trunk,
    /// The project's last scan. `None` has everything looked at.
    last: Option<CodeScanned>,
    cause: Option<Cause>,
}

impl Engine {
    /// Links the checkout's new commits to their nodes, and works out which nodes its code has left behind.
    pub fn follow_code(
        &self,
        checkout: &Checkout<'_>,
        caller: Caller,
        mut extent: Extent,
        followed: &mut Followed,
    ) -> Result<()> {
        let job = format!("code-{:.12}", hex::encode(blob_id(&format!("{} {}", checkout.project, checkout.top))));
        let state =
            || Ok::<_, crate::Error>((checkout.code.stamp(), self.look(|graph| Ok(graph.totals()?.last_change))?));
        let (mut scanned, mut began) = (None, Instant::now());
        // A drain that found the lock taken has left its work to us, so we look again after unlocking.
        loop {
            let now = state()?;
            if now.1 == 0 || scanned.as_ref() == Some(&now) {
                return Ok(());
            }
            if scanned.take().is_some() && caller.rests_after(began) {
                began = Instant::now();
                continue;
            }
            let Some(_lock) = self.job_lock(&job, caller)? else { return Ok(()) };
            self.take_inbox()?;
            self.scan(checkout, &now.0, now.1, std::mem::replace(&mut extent, Extent::Changed), followed)?;
            scanned = Some(now);
        }
    }

    fn scan(
        &self,
        checkout: &Checkout<'_>,
        stamp: &str,
        through: u64,
        extent: Extent,
        followed: &mut Followed,
    ) -> Result<()> {
        let Checkout { code, project, top, .. } = checkout;
        let (known, last, scope) = self
            .look(|graph| Ok((graph.checkout(project, top)?, graph.last_scan(project)?, graph.repo_scope(project)?)))?;
        let moved = known.notice.is_some() || known.stamp.as_deref() != Some(stamp);
        if !moved && extent == Extent::Changed && last.as_ref().is_some_and(|last| last.through == through) {
            return Ok(());
        }
        let (head, trunk, cause) = (code.head()?, code.trunk()?, known.notice.map(Cause::Event));
        let mark = CodeScanned {
            project: project.clone(),
            checkout: top.clone(),
            stamp: stamp.to_owned(),
            head: head.clone(),
            trunk: trunk.tips.clone(),
            through,
        };
        let worth_marking = moved
            || last.as_ref().is_none_or(|last| {
                (&last.head, &last.trunk) != (&mark.head, &mark.trunk) || through > last.through + EVENTS_BETWEEN_MARKS
            });
        if let Some(head) = head {
            let last = last.filter(|_| extent == Extent::Changed);
            let scan = Scan { engine: self, checkout, scope, head, trunk, last, cause };
            scan.link_commits(followed)?;
            scan.assess_freshness(followed)?;
        }
        // Last, so that a scan which dies is done again.
        self.record_all(cause, Vec::from_iter(worth_marking.then_some(mark)))
    }

    fn look<T>(&self, query: impl Fn(&Graph<'_>) -> Result<T>) -> Result<T> {
        self.read(Check::Nodes(&[]), query)
    }

    fn record_all(&self, cause: Option<Cause>, facts: Vec<impl Into<Fact> + Clone>) -> Result<()> {
        if facts.is_empty() {
            return Ok(());
        }
        self.write(Check::Nodes(&[]), Via::Upkeep, |batch| {
            batch.cause = cause;
            facts.iter().try_for_each(|fact| batch.record(fact.clone()).map(drop))
        })
    }
}

impl Scan<'_> {
    /// The nodes that have changed since the last scan. `None` stands for all.
    fn changed_nodes(&self, graph: &Graph<'_>, log: &Snapshot) -> Result<Option<HashSet<String>>> {
        let Some(last) = &self.last else { return Ok(None) };
        let mut ids = HashSet::new();
        for event in log.range(last.through + 1..=graph.totals()?.last_change)? {
            ids.extend(Fact::of(&event?).as_ref().and_then(Fact::node).map(|(id, _)| id.to_owned()));
        }
        Ok(Some(ids))
    }
}

/// Whether a shell command may have made or brought in commits. A false alarm costs only a drain.
pub fn may_commit(command: &str) -> bool {
    const VERBS: [&str; 7] = ["commit", "merge", "cherry-pick", "revert", "rebase", "am", "pull"];
    command.replace("\\\n", " ").split(['\n', ';', '&', '|']).any(|simple| {
        let mut words = simple.split(|c: char| c.is_whitespace() || "\"'`()".contains(c));
        words.any(|word| word == "git" || word.ends_with("/git")) && words.any(|word| VERBS.contains(&word))
    })
}

#[cfg(test)]
mod tests {
    use super::may_commit;

    #[test]
    fn only_git_with_a_committing_verb_counts() {
        for command in
            ["git commit -m x", "cd a&&git -C 'b c' merge x", "/usr/bin/git am p", "sh -c \"git \\\n rebase\""]
        {
            assert!(may_commit(command), "{command}");
        }
        for command in ["git status", "git log | grep commit", "legit commit", "git merge-base a b", "echo commit git"]
        {
            assert!(!may_commit(command), "{command}");
        }
    }
}
