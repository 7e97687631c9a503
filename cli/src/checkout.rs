//! The engine's code port, filled with the git repository around the current folder.

use std::collections::{HashMap, HashSet};

use spor_engine::code::{Checkout, Code, Commit, Extent, Followed, Message, Step, Stored, Trunk};
use spor_engine::{Caller, Check, Drained, Error, Result};
use spor_workspace::{Activation, CodeRepo, Version, Workspace};

use crate::context::Context;

pub struct Git<'a> {
    repo: CodeRepo,
    workspace: &'a Workspace,
}

impl<'a> Git<'a> {
    /// `None` outside git.
    pub fn of(workspace: &'a Workspace) -> Option<Self> {
        Some(Self { repo: workspace.code_repo()?, workspace })
    }
}

impl Context {
    /// Unasked, we look only at a repo that has opted in. One that git cannot read holds up no other work.
    pub fn drain_code(&self, caller: Caller, extent: Extent, drained: &mut Drained) -> Result<()> {
        if caller == Caller::Background && self.site.workspace.activation != Activation::Enabled {
            return Ok(());
        }
        match self.follow_code(caller, extent, &mut drained.code) {
            Err(Error::Refused(reason)) => drained.failures.push(format!("could not read the code repo: {reason}")),
            followed => followed?,
        }
        Ok(())
    }

    /// Brings links and freshness up to date with the repo that we are in, if we are in one.
    pub fn follow_code(&self, caller: Caller, extent: Extent, followed: &mut Followed) -> Result<()> {
        let workspace = &self.site.workspace;
        let Some(git) = Git::of(workspace) else { return Ok(()) };
        let Some(project) = self.engine.read(Check::AllFiles, |graph| Ok(self.project_here(graph)))? else {
            return Ok(());
        };
        let inference = &workspace.config.infer_commits;
        let checkout = Checkout {
            code: &git,
            project,
            top: self.site.checkout(),
            infer_from: inference.enabled.then_some(inference.threshold),
        };
        self.engine.follow_code(&checkout, caller, extent, followed)
    }
}

fn answer<T>(outcome: spor_workspace::Result<T>) -> Result<T> {
    outcome.map_err(|error| Error::Refused(error.to_string()))
}

fn commits(found: spor_workspace::Result<Vec<spor_workspace::Commit>>) -> Result<Vec<Commit>> {
    let commit = |spor_workspace::Commit { sha, time, subject, node_ids, paths }| Commit {
        sha,
        time: time.as_millisecond(),
        subject,
        node_ids,
        paths,
    };
    Ok(answer(found)?.into_iter().map(commit).collect())
}

impl Code for Git<'_> {
    fn stamp(&self) -> String {
        self.workspace.head_stamp().unwrap_or_default()
    }

    fn head(&self) -> Result<Option<String>> {
        answer(self.repo.head())
    }

    fn branch(&self) -> Option<String> {
        self.workspace.branch()
    }

    fn trunk(&self) -> Result<Trunk> {
        let name = answer(self.repo.default_branch())?;
        Ok(Trunk { tips: answer(name.as_deref().map_or(Ok(Vec::new()), |name| self.repo.tips_of(name)))?, name })
    }

    fn recent_commits(&self, limit: usize) -> Result<Vec<Commit>> {
        commits(self.repo.recent_commits(limit))
    }

    fn commits_with_trailers(&self, after: Option<&str>) -> Result<Vec<Commit>> {
        commits(self.repo.commits_with_trailers(after))
    }

    fn commits(&self, shas: &[&str]) -> Result<Vec<Commit>> {
        commits(self.repo.commits(shas))
    }

    fn abandoned(&self, shas: &[&str]) -> Result<HashSet<String>> {
        answer(self.repo.abandoned(shas)).map(HashSet::from_iter)
    }

    fn ancestry(&self, tips: &[String], except: &[String]) -> Result<Vec<(String, i64)>> {
        Ok(answer(self.repo.ancestry(tips, except))?
            .into_iter()
            .map(|(sha, time)| (sha, time.as_millisecond()))
            .collect())
    }

    fn mainline(&self) -> Result<Vec<(String, i64)>> {
        Ok(answer(self.repo.mainline())?.into_iter().map(|(sha, time)| (sha, time.as_millisecond())).collect())
    }

    fn latest_steps(&self, count: usize) -> Result<Vec<Step>> {
        answer(self.repo.latest_steps(count))
    }

    fn branches(&self) -> Result<Vec<(String, String)>> {
        answer(self.repo.branches())
    }

    fn branch_start(&self, name: &str) -> Result<Option<String>> {
        answer(self.repo.branch_start(name))
    }

    fn is_merged(&self, sha: &str) -> Result<bool> {
        answer(self.repo.is_merged(sha))
    }

    fn messages(&self) -> Result<Vec<Message>> {
        let message = |spor_workspace::Message { sha, time, is_merge, subject, body }| Message {
            sha,
            time: time.as_millisecond(),
            is_merge,
            subject,
            body,
        };
        Ok(answer(self.repo.messages())?.into_iter().map(message).collect())
    }

    fn first_added(&self, folders: &[&str]) -> Result<HashMap<String, i64>> {
        Ok(answer(self.repo.first_added(folders))?
            .into_iter()
            .map(|(path, time)| (path, time.as_millisecond()))
            .collect())
    }

    fn files(&self) -> Result<Vec<String>> {
        answer(self.repo.files())
    }

    fn uncommitted(&self) -> Result<Vec<String>> {
        answer(self.repo.changed_files(spor_workspace::Changes::Uncommitted))
    }

    fn changed_since(&self, sha: &str) -> Result<Option<Vec<(String, String)>>> {
        match self.repo.changed_since(sha) {
            Err(spor_workspace::Error::UnknownRevision(_)) => Ok(None),
            changes => answer(changes).map(Some),
        }
    }

    fn stored(&self, wanted: &[(&str, &str)]) -> Result<Vec<Option<Stored>>> {
        let stored =
            |object: spor_workspace::Object| if object.is_file { Stored::File(object.id) } else { Stored::Folder };
        Ok(answer(self.repo.objects(wanted))?.into_iter().map(|object| object.map(stored)).collect())
    }

    fn contents(&self, ids: &[&str]) -> Result<Vec<String>> {
        answer(self.repo.contents(ids))
    }

    fn exists(&self, path: &str) -> bool {
        self.workspace.root.join(path).symlink_metadata().is_ok()
    }

    /// Git stores a symlink's target, not the text behind it, so the two cannot be compared.
    fn text(&self, path: &str) -> Option<String> {
        let is_link = self.workspace.root.join(path).is_symlink();
        self.repo.text(path, Version::WorkTree).ok().flatten().filter(|_| !is_link)
    }
}
