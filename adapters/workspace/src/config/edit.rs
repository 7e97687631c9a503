//! Changing one setting in one file.

use std::path::PathBuf;

use serde::Serialize;

use super::cascade::{self, REPO_FILE};
use super::document::{self, Document, Object};
use super::layer::anchor_paths;
use crate::files::{self, Readers};
use crate::{Error, Guard, Key, Kind, Result, Source, Workspace};

/// Which file to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// `config.json` in the personal home.
    User,
    /// `spor/config.json` in the XDG config folder.
    Global,
    /// `.spor.json` at the root.
    Repo,
}

/// The outcome of a change. The [`Workspace`] that made it still shows the old values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    pub file: PathBuf,
    /// False when the file already said so; it was then left untouched.
    pub changed: bool,
    /// The new value stays without effect until [`Workspace::trust`] approves it.
    pub needs_trust: bool,
}

impl Workspace {
    pub fn config_file(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::User => cascade::user_file(&self.personal_home),
            Scope::Global => cascade::global_file(&self.env, &self.cwd),
            Scope::Repo => self.root.join(REPO_FILE),
        }
    }

    /// Checks `text` against the key's type and stores it. `name` may be an entry of a map.
    pub fn set(&self, scope: Scope, name: &str, text: &str) -> Result<Edit> {
        let (key, entry) = Key::address(name)?;
        if scope == Scope::Repo && key.guard == Guard::Secret {
            return Err(Error::SecretInRepo(key.name));
        }
        let kind = match (key.kind, entry) {
            (Kind::MapOf(entry_kind), Some(_)) => *entry_kind,
            (kind, _) => kind,
        };
        let refuse = |cause| Error::BadValue { key: name.to_owned(), cause };
        let mut value = kind.parse(text).map_err(refuse)?;
        // A repo's file is shared between machines, so its paths stay as they were typed.
        if scope != Scope::Repo {
            anchor_paths(kind, &mut value, &self.cwd, &self.env);
        }
        let path = path_of(key, entry);
        let mut edit = self.change(scope, |object| document::insert(object, &path, value))?;
        if scope == Scope::Repo && key.guard != Guard::Open {
            let after = Self::resolve(&self.cwd, &self.env);
            edit.needs_trust = !after.cascade.takes(key, &Source::Repo(edit.file.clone()));
        }
        Ok(edit)
    }

    /// Removes a setting. An unknown name is accepted if the file has it, to clear a typo.
    pub fn unset(&self, scope: Scope, name: &str) -> Result<Edit> {
        let address = Key::address(name);
        let path = match &address {
            Ok((key, entry)) => path_of(key, *entry),
            Err(_) => name.split('.').collect(),
        };
        let file = self.config_file(scope);
        let edit = if file.exists() {
            self.change(scope, |object| {
                let _ = document::remove(object, &path) || document::remove(object, &[name]);
            })?
        } else {
            Edit { file, changed: false, needs_trust: false }
        };
        if edit.changed { Ok(edit) } else { address.map(|_| edit) }
    }

    fn change(&self, scope: Scope, apply: impl FnOnce(&mut Object)) -> Result<Edit> {
        let file = self.config_file(scope);
        let _lock = files::lock_folder(files::folder_of(&file))?;
        let mut document = Document::read(&file)?.unwrap_or_default();
        let before = document.object.clone();
        apply(&mut document.object);
        let changed = document.object != before;
        if changed {
            let readers = if scope == Scope::Repo { Readers::Everyone } else { Readers::Owner };
            files::replace(&file, &document.render(), readers)?;
        }
        Ok(Edit { file, changed, needs_trust: false })
    }
}

fn path_of<'a>(key: &Key, entry: Option<&'a str>) -> Vec<&'a str> {
    key.name.split('.').chain(entry).collect()
}
