//! Questions about the code's own git repository.

mod archive;
mod commits;
mod contents;
mod history;
mod merged;

use std::path::{Component, Path};

pub use self::archive::Message;
pub use self::commits::Commit;
pub use self::contents::{Changes, Version};
pub use self::history::Object;
use crate::git::Git;
use crate::{Env, Error, Result, Workspace};

/// A work tree, read through the `git` program. Paths are relative to its top level.
#[derive(Clone, Debug)]
pub struct CodeRepo {
    git: Git,
}

impl Workspace {
    /// `None` outside git.
    pub fn code_repo(&self) -> Option<CodeRepo> {
        self.in_git.then(|| CodeRepo::at(&self.root, &self.env))
    }
}

impl CodeRepo {
    /// `root` is the work tree's top level. Nothing runs until the first question.
    pub fn at(root: &Path, env: &Env) -> Self {
        Self { git: Git::at(root, env) }
    }

    /// The full sha of the commit that a revision names: `HEAD~2`, a tag, a prefix, `:/text`.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        let unknown = || Error::UnknownRevision(revision.to_owned());
        // Peeled in a second step, because `:/text` would take the suffix as part of its text.
        let object = match self.object(revision.trim()) {
            // Git dies on some revisions, like `@{9}`. If it can still read HEAD, blame those.
            Err(Error::Git { .. }) if self.head().is_ok() => None,
            found => found?,
        };
        self.object(&format!("{}^{{commit}}", object.ok_or_else(unknown)?))?.ok_or_else(unknown)
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        self.object("HEAD")
    }

    fn object(&self, name: &str) -> Result<Option<String>> {
        let found = self.git.call(&[&LOOK_UP[..], &[name]].concat()).answer()?;
        Ok(found.filter(|sha| sha.bytes().all(|byte| byte.is_ascii_hexdigit())))
    }
}

const LOOK_UP: [&str; 4] = ["rev-parse", "--verify", "--quiet", "--end-of-options"];

/// Keeps the user's diff drivers and settings out of what we parse.
const PLAIN_DIFF: [&str; 4] = ["--no-ext-diff", "--no-textconv", "--no-color", "--no-relative"];

/// The fields of `-z` output.
fn fields(output: &str) -> impl Iterator<Item = &str> {
    output.split_terminator('\0')
}

/// A path in git's spelling, if it stays within the work tree.
fn repo_path(path: &str) -> Result<String> {
    let parts = Path::new(path).components().filter(|part| *part != Component::CurDir);
    let names = parts.map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    (names.collect::<Option<Vec<_>>>())
        .filter(|names| !names.is_empty() && !path.contains('\0'))
        .map(|names| names.join("/"))
        .ok_or_else(|| Error::OutsideRepo(path.to_owned()))
}

/// What a command that reads `--stdin` is fed.
fn lines_of(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned() + "\n").collect()
}
