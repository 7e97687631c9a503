//! Where each project is checked out on this machine, for `spor repos` and dispatch.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::register::{Register, Standing};
use crate::{Edit, Error, Result, Scope, Workspace, is_slug, marker};

impl Workspace {
    /// Slug to folder: the remembered checkouts that still exist, overruled by `dispatch.repos`.
    pub fn repos(&self) -> BTreeMap<String, PathBuf> {
        let mut repos = self.config.dispatch.repos.clone();
        for entry in Register::of(&self.personal_home).entries() {
            if entry.standing != Standing::Displaced && entry.is_present() {
                repos.entry(entry.slug).or_insert_with(|| entry.path.into());
            }
        }
        repos
    }

    /// Says where a project is checked out, in the user config's `dispatch.repos`.
    pub fn add_repo(&self, slug: &str, folder: &Path) -> Result<Edit> {
        let key = config_key(slug)?;
        let folder = self.env.locate(folder, &self.cwd);
        if !folder.is_dir() {
            return Err(Error::NotAFolder(folder));
        }
        self.set(Scope::User, &key, &folder.to_string_lossy())
    }

    /// Forgets a project's checkouts, both added and remembered. Says whether there were any.
    pub fn remove_repo(&self, slug: &str) -> Result<bool> {
        let was_added = self.unset(Scope::User, &config_key(slug)?)?.changed;
        let register = Register::of(&self.personal_home);
        let mut remembered = register.entries();
        remembered.retain(|entry| entry.slug == slug);
        if !remembered.is_empty() {
            let _lock = register.lock()?;
            remembered.iter().try_for_each(|entry| register.remove(entry))?;
        }
        Ok(was_added || !remembered.is_empty())
    }
}

fn config_key(slug: &str) -> Result<String> {
    if is_slug(slug) { Ok(format!("dispatch.repos.{slug}")) } else { Err(marker::bad_slug(slug)) }
}
