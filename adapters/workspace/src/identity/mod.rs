//! Which project a folder belongs to.

mod fingerprint;
mod naming;
mod register;
mod repos;
pub(crate) mod slug;
mod stamp;

use std::path::{Path, PathBuf};

use self::fingerprint::Fingerprints;
use self::naming::Newcomer;
use self::register::{Entry, Register, Standing};
use self::stamp::Stamp;
use crate::checkout::Checkout;
use crate::{Result, Workspace, files};

/// A repo node of the graph: its slug and its fingerprints.
pub type Claim = (String, Vec<String>);

/// A project as this machine remembers it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub slug: String,
    /// `root:<sha>` and `remote:<host/path>`, for the project's repo node. Empty outside git, and
    /// for a part of a monorepo, which must not claim the whole repository.
    pub fingerprints: Vec<String>,
}

/// The folder that gives a project its identity.
struct Site<'a> {
    folder: PathBuf,
    /// Present when the project is the whole repository.
    checkout: Option<&'a Checkout>,
    marked: Option<&'a str>,
}

impl Workspace {
    /// The project's slug. Writes nothing. Only for a checkout that is not remembered as it now
    /// stands does this run `git` or call `claims`.
    pub fn project(&self, claims: impl FnOnce() -> Vec<Claim>) -> String {
        let site = self.site();
        if let Some(slug) = site.marked {
            return slug.to_owned();
        }
        let register = Register::of(&self.personal_home);
        let (path, stamp) = (site.folder.to_string_lossy(), Stamp::of(&site.folder, site.checkout));
        if let Some(entry) = register.derived(&path).filter(|entry| entry.stamp == stamp) {
            return entry.slug;
        }
        let fingerprints = &self.fingerprints(&site).unwrap_or_default();
        Newcomer { path: &path, stamp: &stamp, fingerprints }.choose_slug(&register.entries(), claims)
    }

    /// Like [`Workspace::project`], but also records the answer in the personal home, creating
    /// it if need be. That reserves the slug, and makes later calls cheap.
    pub fn remember_project(&self, claims: impl FnOnce() -> Vec<Claim>) -> Result<Project> {
        let site = self.site();
        let register = Register::of(&self.personal_home);
        let (path, stamp) = (site.folder.to_string_lossy(), Stamp::of(&site.folder, site.checkout));
        let remembered = match site.marked {
            Some(slug) => register.marked(&path, slug),
            None => register.derived(&path),
        };
        let entry = match remembered.filter(|entry| entry.stamp == stamp) {
            Some(entry) => entry,
            None => self.register_site(&site, stamp, &register, claims)?,
        };
        Ok(Project { slug: entry.slug, fingerprints: entry.fingerprints.0 })
    }

    /// The project's folder, from the top of the work tree, if it is only a part of a monorepo.
    pub fn part(&self) -> Option<String> {
        let (site, checkout) = (self.site(), self.checkout.as_ref()?);
        let folder = site.folder.strip_prefix(&checkout.main);
        Some(folder.ok()?.to_str()?.to_owned()).filter(|folder| site.checkout.is_none() && !folder.is_empty())
    }

    fn register_site(
        &self,
        site: &Site,
        stamp: Stamp,
        register: &Register,
        claims: impl FnOnce() -> Vec<Claim>,
    ) -> Result<Entry> {
        let path = site.folder.to_string_lossy().into_owned();
        // Without a working git the repo is named like a plain folder, rather than not at all.
        let (fingerprints, stamp) = match self.fingerprints(site) {
            Ok(fingerprints) => (fingerprints, stamp),
            Err(_) => (Fingerprints::default(), stamp.provisional()),
        };
        let _lock = register.lock()?;
        let entries = register.entries();
        let newcomer = Newcomer { path: &path, stamp: &stamp, fingerprints: &fingerprints };
        let (slug, standing) = match site.marked {
            Some(slug) => (slug.to_owned(), Standing::Marked),
            None => (newcomer.choose_slug(&entries, claims), Standing::Derived),
        };
        let entry = Entry { path, slug, standing, fingerprints, stamp };

        for old in entries.iter().filter(|old| old.standing == standing) {
            let same_copy = old.stamp.birth == entry.stamp.birth;
            if old.path != entry.path && same_copy && !old.is_present() {
                register.remove(old)?;
            } else if old.path == entry.path && !same_copy && old.slug != entry.slug {
                register.write(&Entry { standing: Standing::Displaced, ..old.clone() })?;
            }
        }
        register.write(&entry)?;
        Ok(entry)
    }

    fn fingerprints(&self, site: &Site) -> Result<Fingerprints> {
        site.checkout.map_or(Ok(Fingerprints::default()), |repo| Fingerprints::of(repo, &self.env))
    }

    fn site(&self) -> Site<'_> {
        let named = || self.markers.iter().filter_map(|marker| Some((&marker.folder, marker.slug()?)));
        let Some(checkout) = &self.checkout else {
            let (folder, marked) = match named().next() {
                Some((folder, slug)) => (folder.as_path(), Some(slug)),
                None => (self.opted_in_folder().unwrap_or(&self.cwd), None),
            };
            return Site { folder: folder.to_owned(), checkout: None, marked };
        };
        // A marker above the top level belongs to something else, such as a submodule's parent.
        let nearest = named().find(|(folder, _)| folder.starts_with(&checkout.top) || **folder == checkout.main);
        let marked = nearest.map(|(_, slug)| slug);
        match nearest {
            Some((part, _)) if *part != checkout.top && *part != checkout.main => {
                Site { folder: checkout.in_main(part), checkout: None, marked }
            }
            _ => Site { folder: checkout.anchor().to_owned(), checkout: Some(checkout), marked },
        }
    }

    /// Outside git, the nearest opt-in file stands in for a top level. One in the user's home
    /// folder is a blanket setting, not a project.
    fn opted_in_folder(&self) -> Option<&Path> {
        let markers = self.markers.iter().map(|marker| marker.folder.as_path());
        let configs = self.cascade.repo_files().map(|file| files::folder_of(&file.path));
        let nearest = markers.chain(configs).max_by_key(|folder| folder.as_os_str().len())?;
        let home = self.env.user_home().map(files::real);
        home.is_none_or(|home| !home.starts_with(nearest)).then_some(nearest)
    }
}
