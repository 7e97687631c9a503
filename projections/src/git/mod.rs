//! The git repository round `nodes/`: its history going in, our commits going out.

mod checkout;
mod commit;
mod damage;
mod history;
mod merge;
mod operation;
mod purge;
mod rewrite;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gix::ObjectId;

use crate::markdown::write::replace;
use crate::markdown::{Folder, is_node_file};
use crate::{Error, Result};
pub use checkout::Obstacle;
pub use commit::Authorship;
pub use damage::damage;
pub use history::{FileChange, Revision};
pub use merge::Merge;
pub use operation::{is_changing_files, obstacle_to_commits, operation_in_progress};
pub use purge::{Purged, files_under};
pub use rewrite::{Censor, Ruling};

/// What a graph home keeps for this machine alone.
const PRIVATE: &[&str] = &[
    "/store/",
    "/journal/",
    "/cache/",
    "/outbox/",
    "/auth/",
    "/remotes/",
    "/config.json",
    ".spor-writing",
    "/.git-init*/",
];

/// Whether a path from the top of a graph's repository is one that must never be shared.
pub fn is_private(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or(path);
    PRIVATE.iter().any(|pattern| pattern.trim_matches('/').eq_ignore_ascii_case(first))
}

pub const FALLBACK_IDENTITY: &str = "spor <spor@localhost>";

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        Self::Git(error.to_string())
    }
}

pub struct Repository {
    repo: gix::Repository,
    folder: Folder,
    /// The folder's path from the top of the work tree.
    prefix: PathBuf,
}

impl Repository {
    /// The repository that the folder lies in, if any.
    pub fn around(folder: &Folder) -> Result<Option<Self>> {
        let Some(top) = operation::work_tree(folder.path()) else { return Ok(None) };
        let prefix = folder.path().strip_prefix(top).unwrap_or(folder.path()).to_owned();
        Ok(Some(Self { repo: gix::open(top)?, folder: folder.clone(), prefix }))
    }

    /// Makes the folder's parent a repository unless it is one, and keeps private files out of it.
    pub fn init(folder: &Folder) -> Result<Self> {
        let home = folder.path().parent().unwrap_or(folder.path());
        if !home.join(".git").exists() {
            // Made aside and moved in, so that a crash cannot leave half a repository.
            let aside = tempfile::Builder::new().prefix(".git-init").tempdir_in(home)?;
            gix::init(aside.path())?;
            if let Err(error) = fs_err::rename(aside.path().join(".git"), home.join(".git"))
                && !home.join(".git").exists()
            {
                return Err(error.into());
            }
        }
        let repository =
            Self::around(folder)?.ok_or_else(|| Error::Git(format!("no repository at {}", home.display())))?;
        repository.exclude_private_files()?;
        Ok(repository)
    }

    /// In `info/exclude`, because an existing home's `.gitignore` is its owner's.
    fn exclude_private_files(&self) -> Result<()> {
        let path = self.repo.common_dir().join("info/exclude");
        let mut lines = std::fs::read(&path).unwrap_or_default();
        let listed = String::from_utf8_lossy(&lines).into_owned();
        for pattern in PRIVATE.iter().filter(|pattern| !listed.lines().any(|line| line == **pattern)) {
            lines.extend(format!("\n{pattern}").bytes());
        }
        if lines.len() > listed.len() {
            lines.push(b'\n');
            fs_err::create_dir_all(self.repo.common_dir().join("info"))?;
            replace(&path, &lines, true)?;
        }
        Ok(())
    }

    pub fn head(&self) -> Option<String> {
        self.repo.head_id().ok().map(|id| id.to_string())
    }

    /// `None` if HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        Some(self.repo.head_name().ok()??.shorten().to_string())
    }

    pub fn has_remote(&self) -> bool {
        !self.repo.remote_names().is_empty()
    }

    /// The full id and the time, in milliseconds, of the commit that `revision` names.
    pub fn find_commit(&self, revision: &str) -> Option<(String, i64)> {
        let commit = self.repo.rev_parse_single(revision).ok()?.object().ok()?.peel_to_commit().ok()?;
        Some((commit.id.to_string(), commit.time().ok()?.seconds * 1000))
    }

    /// The node files directly inside `folder` in a commit's tree.
    fn files_in(&self, commit: Option<&gix::Commit<'_>>, folder: &Path) -> Result<BTreeMap<String, ObjectId>> {
        self.files_of_tree(self.subtree(commit, folder)?)
    }

    fn subtree(&self, commit: Option<&gix::Commit<'_>>, folder: &Path) -> Result<Option<ObjectId>> {
        let Some(commit) = commit else { return Ok(None) };
        let entry = commit.tree()?.lookup_entry_by_path(folder)?;
        Ok(entry.filter(|entry| entry.mode().is_tree()).map(|entry| entry.object_id()))
    }

    fn files_of_tree(&self, tree: Option<ObjectId>) -> Result<BTreeMap<String, ObjectId>> {
        let Some(tree) = tree else { return Ok(BTreeMap::new()) };
        let tree = self.repo.find_tree(tree)?;
        let blobs = tree.decode()?.entries.into_iter().filter(|entry| entry.mode.is_blob());
        Ok(blobs
            .map(|entry| (entry.filename.to_string(), entry.oid.to_owned()))
            .filter(|(name, _)| is_node_file(name))
            .collect())
    }
}

/// Who git would say is writing in this graph, as `Name <email>`.
pub fn identity(folder: &Folder) -> String {
    let configured = || match Repository::around(folder).ok().flatten() {
        Some(repository) => {
            repository.repo.author()?.ok().map(|author| (author.name.to_string(), author.email.to_string()))
        }
        None => {
            let config = gix::config::File::from_globals().ok()?;
            // As gix does once there is a repository, so that the first write has the same author as the second.
            let setting = |variable: &str, key: &str| {
                std::env::var(variable).ok().or_else(|| Some(config.string(key)?.to_string()))
            };
            Some((setting("GIT_AUTHOR_NAME", "user.name")?, setting("GIT_AUTHOR_EMAIL", "user.email")?))
        }
    };
    configured().map_or_else(|| FALLBACK_IDENTITY.to_owned(), |(name, email)| format!("{name} <{email}>"))
}

/// The name and the address in `Name <email>`.
pub fn name_and_email(actor: &str) -> (&str, &str) {
    actor.rsplit_once('<').map_or((actor.trim(), ""), |(name, email)| (name.trim(), email.trim_end_matches('>')))
}
