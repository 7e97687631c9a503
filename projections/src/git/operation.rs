//! Noticing that git is at work in the folder. Hooks ask too, so this only looks at files.

use std::path::{Path, PathBuf};

use spor_journal::Store;

use crate::markdown::Folder;

const UNFINISHED: &[(&str, &str)] = &[
    ("MERGE_HEAD", "merge"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

/// There while we commit, so that our own `index.lock` is not taken for someone else's.
pub(super) fn committing_flag(store: &Store) -> PathBuf {
    store.dir().join("committing")
}

pub(super) fn work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().skip(1).find(|dir| dir.join(".git").exists())
}

/// The name of the git operation that has the files half way between two states, if one has.
pub fn operation_in_progress(folder: &Folder, store: &Store) -> Option<&'static str> {
    let top = work_tree(folder.path())?;
    let dot_git = top.join(".git");
    let linked =
        std::fs::read_to_string(&dot_git).ok().and_then(|link| Some(top.join(link.strip_prefix("gitdir:")?.trim())));
    let git_dir = linked.unwrap_or(dot_git);
    let unfinished = UNFINISHED.iter().find(|(file, _)| git_dir.join(file).exists()).map(|(_, name)| *name);
    // Looked at before and after, as our commit may start or end in between.
    let ours = || committing_flag(store).exists();
    unfinished.or_else(|| {
        (!ours() && git_dir.join("index.lock").exists() && !ours()).then_some("command (.git/index.lock exists)")
    })
}
