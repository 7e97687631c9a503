//! Sharing a graph over git: commit, fetch, merge, push.
//!
//! Each step leaves a state that the next run starts from, and no writer waits while we wait for the network.

mod remote;
pub(crate) mod verdict;

use spor_journal::Snapshot;
use spor_projections::Graph;
use spor_projections::conflict::CONFLICT;
use spor_projections::event::{Fact, NodeRemoved, Via};
use spor_projections::git::{Authorship, Obstacle, Repository, is_private};
use spor_projections::graph::Facet;
use spor_projections::node::blob_id;

use crate::engine::PATIENCE;
use crate::ports::Git;
use crate::redact::{first_secret, redact};
use crate::writer::Writer;
use crate::{Caller, Check, Engine, Result, refuse};
use remote::Remote;

/// How often we start again because someone else pushed, or wrote here, in the middle.
const ROUNDS: usize = 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Share<'a> {
    /// Becomes the remote.
    pub url: Option<&'a str>,
    /// Whether to take in what the remote has, or only push.
    pub pull: bool,
    pub allow_secrets: bool,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Shared {
    pub remote: String,
    pub branch: String,
    /// Node files that came, went or changed here.
    pub pulled: usize,
    pub pushed: bool,
    pub nodes: u64,
    /// Every conflict that waits for review.
    pub conflicts: Vec<String>,
}

impl Engine {
    pub fn share(&self, git: &dyn Git, share: Share<'_>) -> Result<Shared> {
        let home = &self.home;
        if !home.may_commit {
            refuse!("the graph at {} is part of another repository; commit and push it there", home.dir.display());
        }
        let has_repository = home.dir.join(".git").exists();
        if !(home.exists() || has_repository || share.pull) {
            refuse!("there is no graph at {} to push; `spor init` makes one", home.dir.display());
        }
        match share.url {
            Some(url) => remote::require_reachable(git, &home.dir, url)?,
            None if has_repository && Remote::of(git, &home.dir)?.url().is_some() => {}
            None => refuse!(
                "the graph has no remote; name one once, as in `spor {} git@example.com:team/graph.git`",
                if share.pull { "sync" } else { "push" }
            ),
        }
        let _one_at_a_time = self.job_lock("sync", Caller::Person)?;
        let repository = self.commit_everything()?;
        let (remote, flag) = (Remote::of(git, &home.dir)?, home.store.dir().join("syncing"));
        if let Ok(began) = flag.metadata().and_then(|flag| flag.modified()) {
            repository.clear_locks_of_dead_transfer(&remote.name, began)?;
        }
        fs_err::write(&flag, "\n")?;
        let shared = self.share_with(&remote, repository.head().unwrap_or_default(), share);
        fs_err::remove_file(flag)?;
        shared
    }

    /// `checked` is the commit that is looked through first, before anything is merged.
    fn share_with(&self, remote: &Remote<'_>, mut checked: String, share: Share<'_>) -> Result<Shared> {
        let earlier_url = remote.url();
        share.url.map(|url| remote.set_url(Some(url))).transpose()?;
        if let Err(error) = remote.fetch().and_then(|()| self.require_fit_to_send(remote, &checked, share)) {
            // Or a plain `git push` would send what we would not.
            share.url.map(|_| remote.set_url(earlier_url.as_deref())).transpose()?;
            return Err(error);
        }
        let mut shared = Shared { remote: redact(&remote.url().unwrap_or_default()).into_owned(), ..Shared::default() };
        for _ in 0..ROUNDS {
            let repository = self.commit_everything()?;
            let Some(local) = repository.branch() else {
                refuse!("the graph is on no branch; run `git -C {} switch <branch>`", self.home.dir.display())
            };
            shared.branch = remote.branch_for(&local)?;
            let tip = remote.tip(&shared.branch);
            if let Some(tip) = tip.as_ref().filter(|tip| repository.head().as_ref() != Some(tip)) {
                if !(share.pull || repository.holds(tip)?) {
                    refuse!("{} has changes that this graph lacks; `spor sync` merges them and pushes", shared.remote);
                }
                let Some(pulled) = self.merge(tip, &format!("Merge {}/{}\n", remote.name, shared.branch))? else {
                    continue;
                };
                shared.pulled += pulled;
            }
            let head = self.commit_everything()?.head().unwrap_or_default();
            if tip.as_ref() != Some(&head) {
                if std::mem::replace(&mut checked, head.clone()) != head {
                    self.require_fit_to_send(remote, &head, share)?;
                }
                if let Err(error) = remote.push(&head, &shared.branch) {
                    if remote.fetch().is_ok() && remote.tip(&shared.branch) != tip {
                        continue;
                    }
                    return Err(error);
                }
                shared.pushed = true;
            }
            remote.follow(&local, &shared.branch)?;
            (shared.nodes, shared.conflicts) = self
                .read(Check::Nodes(&[]), |graph| Ok((graph.totals()?.nodes, graph.listed(Facet::Kind, CONFLICT)?)))?;
            return Ok(shared);
        }
        refuse!(
            "the graph or its remote changed during each of {ROUNDS} tries; nothing is lost, so run `spor sync` again"
        )
    }

    fn commit_everything(&self) -> Result<Repository> {
        if let Some(operation) = self.home.git_operation() {
            refuse!(
                "a git {operation} is in progress in {}; finish or abort it, and `spor sync` will do the merging",
                self.home.dir.display()
            );
        }
        if let Some((obstacle, cure)) = self.home.obstacle_to_commits() {
            refuse!("nothing can be committed, as {obstacle}; {cure}");
        }
        self.restore()?;
        Ok(Repository::init(&self.home.folder)?)
    }

    /// Looks through every commit that the remote lacks: a file that was deleted since would be sent all the same.
    fn require_fit_to_send(&self, remote: &Remote<'_>, commit: &str, share: Share<'_>) -> Result<()> {
        let unsent = remote.unsent(commit)?;
        let afresh = format!(
            "to start a git history of the nodes alone, move {} away and push again (the journal keeps their past)",
            self.home.dir.join(".git").display()
        );
        if let Some((_, path)) = unsent.iter().find(|(_, path)| is_private(path)) {
            refuse!("the graph's git history holds {path}, which must stay on this machine; {afresh}");
        }
        let repository = Repository::init(&self.home.folder)?;
        for (object, path) in unsent.iter().filter(|(_, path)| !share.allow_secrets && path != "nodes") {
            let text = hex::decode(object).ok().and_then(|blob| repository.blob_text(blob.try_into().ok()?));
            if let Some(kind) = text.as_deref().and_then(first_secret) {
                refuse!(
                    "a version of {path} in git seems to hold a secret ({kind}); erase its node with `spor forget`, or \
                     pass --allow-secrets if it is none"
                );
            }
        }
        Ok(())
    }

    /// Gives the number of node files that changed, or `None` if a change made here has to be committed first.
    fn merge(&self, theirs: &str, message: &str) -> Result<Option<usize>> {
        let _no_commits = self.job_lock("drain", Caller::Person)?;
        let repository = Repository::init(&self.home.folder)?;
        let by = Authorship { author: self.actor(), committer: self.actor(), time: self.clock.now(), message };
        let mut writer = self.mending_views(|| Writer::open(self, Check::AllFiles))?;
        let (graph, home) = (Graph::of(&writer.views)?, self.home.dir.display());
        let Some(merge) = repository.merge(theirs, &graph, &by)? else { return Ok(Some(0)) };
        match repository.obstacle_to(&merge)? {
            None => {}
            Some(Obstacle::Uncommitted(_)) if graph.has_uncommitted_changes()? => return Ok(None),
            Some(Obstacle::Uncommitted(path)) => {
                refuse!(
                    "the remote changed {path}, which has changes in {home} that we cannot commit; mend, commit or move that file"
                )
            }
            Some(Obstacle::Private(path)) => {
                refuse!(
                    "the remote holds {path}, which would replace this machine's own; take it out there with `git rm -r --cached`"
                )
            }
            Some(Obstacle::NotAFile(path)) => {
                refuse!(
                    "the remote changed {path}, which is not a plain file; look at it, and merge it with `git pull` in {home}"
                )
            }
        }
        repository.check_out(&merge, writer.lock(), &by)?;
        let files = repository.node_files_in(&merge);
        // An empty folder is otherwise taken for a lost one, and written again.
        let mut removals = Vec::new();
        if self.home.folder.names()?.is_empty() {
            for id in graph.ids()? {
                let base = graph.record(&id)?.map(|record| record.event);
                let removed = Fact::from(NodeRemoved { id, base, via: Via::File, git: None });
                removals.push(removed.draft(by.time, by.author, None));
            }
        }
        drop(graph);
        let events = writer.append(removals)?;
        writer.project(&events)?;
        Ok(Some(files.len()))
    }

    /// What sets the ids made here apart from other people's. `None` in a graph that has no remote.
    pub(crate) fn id_suffix(&self) -> Result<Option<String>> {
        // A team's server hands out ids, unless it cannot be asked.
        let is_cut_off = self.remote().is_some() && self.contact().problem.is_some();
        // A graph that is about to get a repository of its own is not shared through one that it happens to lie in.
        let has_repository = !self.home.may_commit || self.home.dir.join(".git").exists();
        let has_remote = || Repository::around(&self.home.folder).ok().flatten().is_some_and(|git| git.has_remote());
        if !(is_cut_off || (self.home.folder.is_working_copy() && has_repository && has_remote())) {
            return Ok(None);
        }
        let replica = Snapshot::open(&self.home.store, PATIENCE)?.map(|log| log.replica()).unwrap_or_default();
        // With the person too, as a copied home has the same replica.
        Ok(Some(format!("-{}", hex::encode(&blob_id(&format!("{replica:?} {}", self.actor()))[..3]))))
    }
}
