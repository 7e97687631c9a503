//! Making new commits, trees and tags in place of those that hold some text.

use std::collections::{BTreeSet, HashMap};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::{Kind, Write};

use crate::{Error, Result};

/// What is to become of one version of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Keep,
    /// It holds the text, but is not ours to change.
    Report,
    Drop,
    Replace(String),
}

pub trait Censor {
    fn file(&self, name: &str, text: &str) -> Ruling;
    fn message(&self, text: &str) -> String;
}

pub(super) struct Rewriter<'a> {
    repo: &'a gix::Repository,
    censor: &'a dyn Censor,
    /// From each commit, tag and tree that was met to the one that takes its place, which may be itself.
    successors: HashMap<ObjectId, ObjectId>,
    blobs: HashMap<(ObjectId, BString), Option<ObjectId>>,
    /// The old and the new id of each commit that changed.
    pub commits: Vec<(String, String)>,
    /// The blobs that must not outlive the rewrite.
    pub condemned: BTreeSet<ObjectId>,
    pub reported: BTreeSet<String>,
}

impl<'a> Rewriter<'a> {
    pub fn new(repo: &'a gix::Repository, censor: &'a dyn Censor) -> Self {
        let (successors, blobs, commits, condemned, reported) = Default::default();
        Self { repo, censor, successors, blobs, commits, condemned, reported }
    }

    /// What takes the place of `tip`. The same history always gives the same ids, so an interrupted rewrite can be redone.
    pub fn successor(&mut self, tip: ObjectId) -> Result<ObjectId> {
        // A history is too long to recurse through.
        let mut waiting = vec![tip];
        while let Some(id) = waiting.pop() {
            if self.successors.contains_key(&id) {
                continue;
            }
            // A shallow clone, like a reflog, names commits that it does not have.
            let found = self.repo.try_find_object(id)?.map(gix::Object::detach);
            let successor = match found {
                Some(object) if object.kind == Kind::Tree => self.tree(id)?,
                Some(object) if object.kind != Kind::Blob => {
                    let (header, message) = object.data.split_once_str("\n\n").unwrap_or((&object.data, b""));
                    let unmet = header.lines().filter_map(link).map(|(_, linked)| linked);
                    let unmet: Vec<_> = unmet.filter(|linked| !self.successors.contains_key(linked)).collect();
                    if !unmet.is_empty() {
                        waiting.extend([id].into_iter().chain(unmet));
                        continue;
                    }
                    self.relink(id, object.kind, header, &message.to_str_lossy())?
                }
                _ => id,
            };
            self.successors.insert(id, successor);
        }
        Ok(self.successors[&tip])
    }

    /// A commit or a tag. Its other header lines keep their bytes, but for signatures, which would no longer hold.
    fn relink(&mut self, id: ObjectId, kind: Kind, header: &[u8], message: &str) -> Result<ObjectId> {
        let censored = self.censor.message(message);
        if censored == message && header.lines().filter_map(link).all(|(_, linked)| self.successors[&linked] == linked)
        {
            return Ok(id);
        }
        let is_signature = |line: &[u8]| ["gpgsig", "mergetag", " "].iter().any(|start| line.starts_with_str(start));
        let mut bytes = Vec::new();
        for line in header.lines().filter(|line| !is_signature(line)) {
            match link(line) {
                Some((name, linked)) => bytes.extend(format!("{name} {}", self.successors[&linked]).bytes()),
                None => bytes.extend(line),
            }
            bytes.push(b'\n');
        }
        bytes.extend(format!("\n{censored}").bytes());
        let new = self.repo.objects.write_buf(kind, &bytes).map_err(|error| Error::Git(error.to_string()))?;
        if kind == Kind::Commit {
            self.commits.push((id.to_string(), new.to_string()));
        }
        Ok(new)
    }

    fn tree(&mut self, id: ObjectId) -> Result<ObjectId> {
        let old: gix::objs::Tree = self.repo.find_tree(id)?.decode()?.into();
        let mut new = gix::objs::Tree::empty();
        for entry in &old.entries {
            let oid = match entry.mode {
                mode if mode.is_tree() => Some(self.successor(entry.oid)?).filter(|tree| !tree.is_empty_tree()),
                mode if mode.is_commit() => Some(entry.oid),
                _ => self.blob(entry.oid, entry.filename.as_ref())?,
            };
            new.entries.extend(oid.map(|oid| gix::objs::tree::Entry { oid, ..entry.clone() }));
        }
        Ok(if new == old { id } else { self.repo.write_object(&new)?.detach() })
    }

    /// `None` if the file goes.
    pub fn blob(&mut self, id: ObjectId, name: &BStr) -> Result<Option<ObjectId>> {
        let key = (id, name.to_owned());
        if let Some(known) = self.blobs.get(&key) {
            return Ok(*known);
        }
        let bytes = self.repo.try_find_object(id)?.map(|blob| blob.detach().data).unwrap_or_default();
        let successor = match self.censor.file(&name.to_str_lossy(), &bytes.to_str_lossy()) {
            Ruling::Keep => Some(id),
            Ruling::Report => {
                self.reported.insert(name.to_string());
                Some(id)
            }
            Ruling::Drop => None,
            Ruling::Replace(text) => Some(self.repo.write_blob(text)?.detach()),
        };
        if successor != Some(id) && !bytes.is_empty() {
            self.condemned.insert(id);
        }
        self.blobs.insert(key, successor);
        Ok(successor)
    }
}

/// A header line by which a commit or a tag points at another object.
fn link(line: &[u8]) -> Option<(&str, ObjectId)> {
    let (name, id) = line.to_str().ok()?.split_once(' ')?;
    ["tree", "parent", "object"].contains(&name).then_some((name, id.parse().ok()?))
}
