//! Erasing a node, for the secret that got in.
//!
//! The journal is erased last. Until then it holds both the request and the text to look for, so a
//! drain can finish whatever a crash has left, and each step can be done again.

mod censor;
mod files;
mod reissue;
mod search;
mod team;
mod traces;

use std::collections::BTreeSet;
use std::path::PathBuf;

use spor_journal::{Cause, FileLock, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{Fact, ForgetBegun, ForgetFinished, NodeForgotten, NodeRemoved, NodeWritten, Via};
use spor_projections::git::{Repository, Ruling};

use crate::engine::PATIENCE;
use crate::writer::Writer;
use crate::{Caller, Check, Drained, Engine, Result, lookup, refuse};
use search::Found;

/// What forgetting a node does, and what it leaves.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Forgetting {
    /// The node that was named.
    pub id: String,
    /// The node, with the captures that it came from or became, its conflicts and its own briefing.
    pub nodes: BTreeSet<String>,
    /// How many event bodies are erased.
    pub events: usize,
    /// Stored briefings that lose the lines which quote it.
    pub briefings: BTreeSet<String>,
    /// From the home.
    pub files_deleted: Vec<PathBuf>,
    pub files_edited: Vec<PathBuf>,
    pub rewrites_git: bool,
    /// Known once it is done.
    pub commits_rewritten: usize,
    /// Git remotes, which keep their copy of the history.
    pub remotes: Vec<String>,
    /// Other nodes, files and repositories that hold some of the text and are left alone.
    pub text_survives_in: BTreeSet<String>,
    /// Other nodes that name it in some revision.
    pub id_survives_in: BTreeSet<String>,
    /// Whether it is a team's server that erases it, and then every replica.
    pub on_the_server: bool,
}

impl Engine {
    /// What [`Self::forget`] would do.
    pub fn plan_forgetting(&self, id: &str) -> Result<Forgetting> {
        self.take_inbox()?;
        if let Some(remote) = self.remote() {
            return self.plan_on_replica(remote, id);
        }
        let found = self.read_log(Check::AllFiles, |graph, log| {
            let is_draft = graph.tables().held_drafts()?.iter().any(|draft| draft.id == id);
            if graph.record(id)?.is_none() && !graph.is_forgotten(id)? && !is_draft {
                lookup::require(graph, id)?;
            }
            self.require_right_to_forget(graph, id)?;
            let mut ids = search::heirs(graph, log, id)?;
            ids.insert(id.to_owned());
            let strays = self.strays(graph, &ids)?.into_iter().map(|stray| stray.text).collect::<Vec<_>>();
            let found = Found::search(graph, log, ids, &strays)?;
            found.traces.ids.iter().try_for_each(|id| self.require_right_to_forget(graph, id)).map(|()| found)
        })?;
        let Some(found) = found else { refuse!("there is no graph at {} to forget from", self.home.dir.display()) };
        if let Some(operation) = self.home.git_operation() {
            refuse!("a git {operation} is in progress in {}; finish it first", self.home.dir.display());
        }
        Ok(Forgetting { id: id.to_owned(), ..self.outline(&found, &found.rule_on_files(&self.home)?)? })
    }

    /// Erases the nodes of a plan. They are no longer served once this has begun, even if it then fails.
    pub fn forget(&self, plan: &Forgetting) -> Result<Forgetting> {
        if let Some(remote) = self.remote() {
            return self.forget_on_replica(remote, plan);
        }
        let _locks = self.keep_drains_out(Caller::Person)?;
        self.write(Check::AllFiles, Via::Command, |batch| {
            let strays = self.strays(&batch.graph()?, &plan.nodes)?;
            // Only so that the journal has their text, should a drain have to finish the work.
            for stray in strays {
                batch.record(stray)?;
            }
            for id in &plan.nodes {
                batch.record(NodeForgotten::of(id))?;
                let base = batch.graph()?.record(id)?.filter(|record| record.text.is_some()).map(|record| record.event);
                if base.is_some() {
                    batch.record(NodeRemoved { id: id.clone(), base, via: Via::Command, git: None })?;
                }
            }
            batch.record(ForgetBegun { ids: plan.nodes.iter().cloned().collect() })
        })?;
        let done = self.erase_half_forgotten()?;
        Ok(Forgetting { id: plan.id.clone(), files_deleted: plan.files_deleted.clone(), ..done.unwrap_or_default() })
    }

    /// The drain's part: a `forget` that was cut short.
    pub fn finish_forgetting(&self, caller: Caller, drained: &mut Drained) -> Result<()> {
        if self.read(Check::Nodes(&[]), |graph| {
            Ok(graph.half_forgotten()?.is_empty() && graph.tables().erasure_due()?.is_none())
        })? {
            return Ok(());
        }
        let Some(_locks) = self.keep_drains_out(caller)? else { return Ok(()) };
        match self.follow_erasures().and_then(|()| self.erase_half_forgotten()) {
            Ok(done) => drained.done.extend(done.map(|_| "finished an interrupted `spor forget`".to_owned())),
            Err(error) => drained.failures.push(format!("could not finish `spor forget`: {error}")),
        }
        Ok(())
    }

    /// A model call in flight would write the text down again, and a commit would race the rewrite.
    fn keep_drains_out(&self, caller: Caller) -> Result<Option<(FileLock, FileLock)>> {
        let Some(model) = self.job_lock("model", caller)? else { return Ok(None) };
        Ok(self.job_lock("drain", caller)?.map(|drain| (model, drain)))
    }

    fn erase_half_forgotten(&self) -> Result<Option<Forgetting>> {
        let search = |graph: &Graph<'_>, log: &Snapshot| match graph.half_forgotten()? {
            ids if ids.is_empty() => Ok(None),
            ids => Found::search(graph, log, ids.into_iter().collect(), &[]).map(Some),
        };
        let Some(found) = self.read_log(Check::AllFiles, search)?.flatten() else { return Ok(None) };
        let (mut done, commits) = self.purge_copies(&found)?;

        // Searched again under the lock, for what has been appended since.
        let writer = loop {
            let writer = self.mending_views(|| Writer::open(self, Check::AllFiles))?;
            if self.hosting().is_none() || writer.views.erasure_due()?.is_none() {
                break writer;
            }
            // What another server has erased must not come back in a briefing that we issue anew.
            drop(writer);
            self.follow_erasures()?;
        };
        let (erased, shared, batch) = {
            let (graph, log) = (Graph::of(&writer.views)?, writer.snapshot()?);
            let found = search(&graph, &log)?.unwrap_or(found);
            done.events = found.events.len();
            let draft = |fact: Fact, cause| fact.draft(self.clock.now(), self.actor(), cause);
            let notice = self.hosting().map(|_| found.notice());
            let mut batch = Vec::from_iter(notice.clone().map(|notice| draft(notice.into(), None)));
            let finished = ForgetFinished { erased: found.events.len() as u64, commits };
            batch.push(draft(finished.into(), notice.is_some().then_some(Cause::InBatch(0))));
            batch.extend(found.reissues(&graph, &log)?);
            (found.events.keys().copied().collect(), notice.map(|notice| notice.events).unwrap_or_default(), batch)
        };
        writer.erase(&erased, &shared, batch)?;
        self.read(Check::AllFiles, |_| Ok(()))?;
        self.leave_work();
        Ok(Some(done))
    }

    /// Erases all that is outside the journal. Gives the old and the new id of each commit that it rewrote.
    fn purge_copies(&self, found: &Found) -> Result<(Forgetting, Vec<(String, String)>)> {
        if let Some(operation) = self.home.git_operation() {
            refuse!(
                "a git {operation} is in progress in {}; finish it, then run `spor drain`",
                self.home.dir.display()
            );
        }
        let is_unwanted = |lease: &str| found.traces.out_of_lines(lease) != lease;
        self.end_team_claims(&is_unwanted).unwrap_or_else(|| self.claims()?.end_those(is_unwanted))?;
        let rulings = found.rule_on_files(&self.home)?;
        let mut done = self.outline(found, &rulings)?;
        let lock = self.home.store.lock(PATIENCE)?;
        rulings.iter().try_for_each(|(path, ruling)| files::carry_out(&lock, path, ruling))?;
        drop(lock);

        let mut commits = Vec::new();
        if let Some(repository) = self.own_repository()? {
            let purged = repository.purge(&self.home.store, &found.rules())?;
            done.text_survives_in.extend(purged.reported.iter().map(|file| format!("{file} in the git history")));
            done.text_survives_in
                .extend(purged.incomplete.then(|| "git objects that a linked work tree or a kept pack needs".into()));
            commits = purged.commits;
        }
        done.commits_rewritten = commits.len();
        Ok((done, commits))
    }

    /// Versions of these nodes that the graph lacks: a draft that waits, or a file that came back after a forget.
    fn strays(&self, graph: &Graph<'_>, ids: &BTreeSet<String>) -> Result<Vec<NodeWritten>> {
        let drafts = graph.tables().held_drafts()?;
        let mut strays = Vec::new();
        for id in ids {
            let file = format!("{id}.md");
            if graph.contains(id)? || graph.node_in_file(&file)?.is_some() {
                continue;
            }
            let draft = drafts.iter().find(|draft| draft.id == *id).map(|draft| draft.text.clone());
            let text = draft.or_else(|| self.home.folder.read(&file).ok().flatten());
            strays.extend(text.map(|text| NodeWritten {
                id: id.clone(),
                file,
                text,
                base: None,
                via: Via::File,
                git: None,
            }));
        }
        Ok(strays)
    }

    /// We rewrite no history that is not the graph's own.
    fn own_repository(&self) -> Result<Option<Repository>> {
        let is_ours = self.home.may_commit && self.home.dir.join(".git").exists();
        Ok(if is_ours { Repository::around(&self.home.folder)? } else { None })
    }

    fn outline(&self, found: &Found, rulings: &[(PathBuf, Ruling)]) -> Result<Forgetting> {
        let repository = if self.home.is_replica() { None } else { Repository::around(&self.home.folder)? };
        let mut outline = Forgetting {
            nodes: found.traces.ids.clone(),
            events: found.events.len(),
            briefings: found.reissued.iter().filter(|id| found.is_briefing(id)).cloned().collect(),
            rewrites_git: self.own_repository()?.is_some(),
            text_survives_in: found.copies.clone(),
            id_survives_in: found.mentions.clone(),
            ..Forgetting::default()
        };
        if let Some(repository) = repository.filter(|_| outline.rewrites_git || !self.home.may_commit) {
            outline.remotes = repository.remote_names();
            let theirs = "any commit of it in the code repo that holds this graph".to_owned();
            outline.text_survives_in.extend((!outline.rewrites_git).then_some(theirs));
        }
        for (path, ruling) in rulings {
            let shown = path.strip_prefix(&self.home.dir).unwrap_or(path).to_owned();
            if path.is_symlink() && *ruling == Ruling::Drop {
                outline.text_survives_in.insert(fs_err::canonicalize(path)?.display().to_string());
            }
            match ruling {
                Ruling::Drop => outline.files_deleted.push(shown),
                Ruling::Replace(_) => outline.files_edited.push(shown),
                Ruling::Report | Ruling::Keep => drop(outline.text_survives_in.insert(shown.display().to_string())),
            }
        }
        Ok(outline)
    }
}
