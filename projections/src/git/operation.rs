//! Noticing that git is at work in the folder. Hooks ask too, so this only looks at files.

use std::path::{Path, PathBuf};
use std::time::Duration;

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
const INDEX_LOCKED: &str = "command (.git/index.lock exists)";
/// No checkout takes this long.
const LOCK_ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// There while we commit, so that our own `index.lock` is not taken for someone else's.
pub(super) fn committing_flag(store: &Store) -> PathBuf {
    store.dir().join("committing")
}

pub(super) fn work_tree(folder: &Path) -> Option<&Path> {
    folder.ancestors().skip(1).find(|dir| dir.join(".git").exists())
}

fn git_dir(folder: &Folder) -> Option<PathBuf> {
    let top = work_tree(folder.path())?;
    let dot_git = top.join(".git");
    let linked =
        std::fs::read_to_string(&dot_git).ok().and_then(|link| Some(top.join(link.strip_prefix("gitdir:")?.trim())));
    Some(linked.unwrap_or(dot_git))
}

fn is_abandoned(lock: &Path) -> bool {
    let made = lock.metadata().and_then(|lock| lock.modified());
    // One from the future was made before the clock was set back.
    made.is_ok_and(|made| made.elapsed().unwrap_or_else(|ahead| ahead.duration()) > LOCK_ABANDONED_AFTER)
}

/// The name of the git operation that has begun and not ended, if there is one.
pub fn operation_in_progress(folder: &Folder, store: &Store) -> Option<&'static str> {
    let git_dir = git_dir(folder)?;
    let unfinished = UNFINISHED.iter().find(|(file, _)| git_dir.join(file).exists()).map(|(_, name)| *name);
    // Looked at before and after, as our commit may start or end in between.
    let ours = || committing_flag(store).exists();
    unfinished.or_else(|| (!ours() && git_dir.join("index.lock").exists() && !ours()).then_some(INDEX_LOCKED))
}

/// Whether git may have the files half way between two states. A lock that was left behind does not mean that.
pub fn is_changing_files(folder: &Folder, store: &Store) -> bool {
    operation_in_progress(folder, store).is_some_and(|operation| {
        operation != INDEX_LOCKED || !git_dir(folder).is_some_and(|dir| is_abandoned(&dir.join("index.lock")))
    })
}

/// What keeps us from committing until a person acts, and what they can do.
pub fn obstacle_to_commits(folder: &Folder, store: &Store) -> Option<(String, &'static str)> {
    let git_dir = git_dir(folder).filter(|_| !is_changing_files(folder, store))?;
    let head = std::fs::read_to_string(git_dir.join("HEAD")).ok()?;
    // A commit there would take its nodes with it at the next checkout.
    let Some(branch) = head.trim().strip_prefix("ref: ") else {
        return Some((format!("HEAD is detached in {}", git_dir.display()), "check out a branch there"));
    };
    // A power cut does this. The branch would pass for a new one, and a commit would leave its history behind.
    let tip = git_dir.join(branch);
    if tip.metadata().is_ok_and(|tip| tip.is_file() && tip.len() == 0) {
        let cure = "write the branch's last commit id into it; the last line of .git/logs/HEAD has it in second place";
        return Some((format!("{} is empty", tip.display()), cure));
    }
    let locks = ["index", "HEAD", branch].map(|name| git_dir.join(format!("{name}.lock")));
    // The next commit clears the locks of one of ours that died.
    let lock = locks.iter().find(|lock| is_abandoned(lock) && !committing_flag(store).exists())?;
    Some((format!("{} was left behind", lock.display()), "delete it if no git command is running"))
}
