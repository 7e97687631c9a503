//! A cheap sign that a path still holds what it held when it was fingerprinted.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::slug::digest;
use crate::checkout::{self, Checkout};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    /// Names this very copy of a repository or folder. It survives a move, but not a new clone.
    pub birth: String,
    /// Changes when the fingerprints may have: a remote was edited, or history has arrived.
    state: String,
}

impl Stamp {
    pub fn of(folder: &Path, checkout: Option<&Checkout>) -> Self {
        match checkout {
            Some(Checkout { common_dir, .. }) => Self { birth: birth_of(common_dir), state: state_of(common_dir) },
            None => Self { birth: birth_of(folder), state: String::new() },
        }
    }

    /// Equal to no fresh stamp, so that the next call looks again.
    pub fn provisional(self) -> Self {
        Self { state: "provisional".into(), ..self }
    }

    /// Whether the copy that this stamp was taken of is still at `folder`.
    pub fn is_still_at(&self, folder: &Path) -> bool {
        self.birth == birth_of(folder) || self.birth == Self::of(folder, Checkout::at(folder).as_ref()).birth
    }
}

/// Inode numbers are reused at once, so the creation time goes with it. Where the file system
/// keeps none, a file that git writes only at `init` has the same age.
fn birth_of(folder: &Path) -> String {
    let Ok(found) = fs::metadata(folder) else { return format!("missing {}", folder.display()) };
    let created = found.created().or_else(|_| fs::metadata(folder.join("description"))?.modified());
    let age = created.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{}@{}", found.ino(), age.unwrap_or_default().as_nanos())
}

fn state_of(common_dir: &Path) -> String {
    let history = if common_dir.join("shallow").exists() {
        "shallow"
    } else if has_branches(common_dir) || has_packed_refs(common_dir) || is_detached(common_dir) {
        "whole"
    } else {
        "unborn"
    };
    let remotes = checkout::config_values(common_dir, "url").join("\n");
    format!("{history} {}", digest(remotes.as_bytes()))
}

fn has_branches(common_dir: &Path) -> bool {
    match fs::read_dir(common_dir.join("refs/heads")) {
        Ok(mut branches) => branches.next().is_some(),
        // The reftable format. Its first table, named for update 1 alone, holds only `HEAD`.
        Err(_) => fs::read_to_string(common_dir.join("reftable/tables.list"))
            .is_ok_and(|tables| tables.lines().any(|table| !table.starts_with("0x000000000001-0x000000000001"))),
    }
}

/// A clone of an empty repository may have the file, holding only its header.
fn has_packed_refs(common_dir: &Path) -> bool {
    const LONGER_THAN_THE_HEADER: u64 = 64;
    fs::metadata(common_dir.join("packed-refs")).is_ok_and(|file| file.len() > LONGER_THAN_THE_HEADER)
}

fn is_detached(common_dir: &Path) -> bool {
    fs::read(common_dir.join("HEAD")).is_ok_and(|head| !head.starts_with(b"ref:"))
}
