//! Finding the git checkout around a folder by reading `.git`, with no subprocess.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::files;

#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    /// The top level of this work tree.
    pub top: PathBuf,
    /// The top level of the main checkout: `top`, unless this is a linked worktree of one.
    pub main: PathBuf,
    /// Where this work tree's `HEAD` is.
    git_dir: PathBuf,
    /// What all work trees of the repository share: refs, objects and config.
    pub common_dir: PathBuf,
}

impl Checkout {
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    pub fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let git_dir = if fs::metadata(&dot_git).ok()?.is_dir() {
            dot_git
        } else {
            let pointer = read(&dot_git)?;
            files::real(&top.join(pointer.strip_prefix("gitdir:")?.trim()))
        };
        if !git_dir.join("HEAD").is_file() {
            return None;
        }
        // A submodule's `.git` is a pointer too, but only a linked worktree has a `commondir`.
        let shared = read(&git_dir.join("commondir")).map(|to| files::real(&git_dir.join(to.trim())));
        let main = shared.as_deref().and_then(main_checkout_of).unwrap_or_else(|| top.to_owned());
        let common_dir = shared.unwrap_or_else(|| git_dir.clone());
        Some(Self { top: top.to_owned(), main, git_dir, common_dir })
    }

    /// The folder that stands for the repository, the same from each of its work trees.
    pub fn anchor(&self) -> &Path {
        let of_bare_repo = self.git_dir != self.common_dir && self.main == self.top;
        if of_bare_repo { &self.common_dir } else { &self.main }
    }

    /// Where a path of this work tree is in the main checkout. Other paths stay as they are.
    pub fn in_main(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.top).map_or_else(|_| path.to_owned(), |rest| self.main.join(rest))
    }

    /// Text that changes whenever `HEAD` does, however the refs are stored.
    pub fn head_stamp(&self) -> String {
        let head = read(&self.git_dir.join("HEAD")).unwrap_or_default();
        let Some(name) = head.trim().strip_prefix("ref: ") else { return head.trim().to_owned() };
        let written =
            |file: PathBuf| Some(file.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos());
        let tip = read(&self.common_dir.join(name)).unwrap_or_else(|| {
            let tables = [&self.common_dir, &self.git_dir].map(|dir| dir.join("reftable/tables.list"));
            let stores = tables.into_iter().chain([self.common_dir.join("packed-refs")]);
            stores.filter_map(written).max().unwrap_or(0).to_string()
        });
        format!("{name} {}", tip.trim())
    }

    pub fn branch(&self) -> Option<String> {
        let head = read(&self.git_dir.join("HEAD"))?;
        let branch = head.trim().strip_prefix("ref: refs/heads/")?;
        // The reftable format leaves this placeholder in `HEAD`.
        (branch != ".invalid").then(|| branch.to_owned())
    }
}

fn main_checkout_of(common_dir: &Path) -> Option<PathBuf> {
    if common_dir.ends_with(".git") {
        return Some(files::folder_of(common_dir).to_owned());
    }
    // A submodule's repository lies in its parent's `.git/modules`, and points back at its files.
    let work_tree = config_values(common_dir, "worktree").into_iter().next()?;
    Some(files::real(&common_dir.join(work_tree)))
}

/// The values of every `name = value` line in a repository's own config, whatever the section.
pub(crate) fn config_values(common_dir: &Path, name: &str) -> Vec<String> {
    let config = read(&common_dir.join("config")).unwrap_or_default();
    config
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| key.trim().eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim().trim_matches('"').to_owned())
        .collect()
}

fn read(file: &Path) -> Option<String> {
    files::read_text(file).ok().flatten()
}
