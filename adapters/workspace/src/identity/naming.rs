//! Choosing the slug for a checkout that the register cannot vouch for.

use std::path::Path;

use super::Claim;
use super::fingerprint::Fingerprints;
use super::register::{Entry, Standing};
use super::slug::{slug_of_folder, with_suffix};
use super::stamp::Stamp;
use crate::is_slug;

pub(super) struct Newcomer<'a> {
    pub path: &'a str,
    pub stamp: &'a Stamp,
    pub fingerprints: &'a Fingerprints,
}

/// A project that the newcomer might belong to.
struct Known<'a> {
    slug: &'a str,
    folder_name: Option<String>,
    fingerprints: &'a Fingerprints,
}

impl Newcomer<'_> {
    pub fn choose_slug(&self, entries: &[Entry], claims: impl FnOnce() -> Vec<Claim>) -> String {
        let (own, others): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| self.was(entry));
        // A marker that has been removed has no more say.
        let earlier = own.into_iter().find(|entry| entry.standing != Standing::Marked);
        // A name given before there were any fingerprints was a guess, and is checked once there are.
        if let Some(earlier) = earlier
            && (!earlier.fingerprints.is_empty() || self.fingerprints.is_empty())
        {
            return earlier.slug.clone();
        }

        let on_this_machine = others.iter().map(|entry| Known {
            slug: &entry.slug,
            folder_name: Some(slug_of_folder(Path::new(&entry.path))),
            fingerprints: &entry.fingerprints,
        });
        if let Some(slug) = self.recognise(&on_this_machine.collect::<Vec<_>>()) {
            return slug;
        }
        let claims: Vec<_> = (claims().into_iter())
            .filter(|(slug, _)| is_slug(slug))
            .map(|(slug, fingerprints)| (slug, Fingerprints(fingerprints)))
            .collect();
        let in_graph: Vec<_> =
            (claims.iter()).map(|(slug, fingerprints)| Known { slug, folder_name: None, fingerprints }).collect();
        if let Some(slug) = self.recognise(&in_graph) {
            return slug;
        }

        let is_taken = |slug: &str| {
            let holds = |entry: &Entry| !entry.fingerprints.is_empty() || entry.is_present();
            let differs = |claim: &Known| claim.fingerprints.comparable_with(self.fingerprints);
            others.iter().any(|entry| entry.slug == slug && holds(entry))
                || in_graph.iter().any(|claim| claim.slug == slug && differs(claim))
        };
        let mut slug = earlier.map_or_else(|| self.folder_name(), |entry| entry.slug.clone());
        while is_taken(&slug) {
            // From the oldest root where there is one, so that every clone gets the same suffix.
            slug = with_suffix(&slug, self.fingerprints.0.first().map_or(self.path, String::as_str));
        }
        slug
    }

    /// Whether an entry records this very copy, here or before a move, or the empty folder in
    /// which it was made.
    fn was(&self, entry: &Entry) -> bool {
        if entry.path == self.path {
            entry.stamp.birth == self.stamp.birth || entry.fingerprints.is_empty()
        } else {
            entry.stamp.birth == self.stamp.birth && !entry.is_present()
        }
    }

    /// The best match: by remote before history, and among equals the one of the same name.
    fn recognise(&self, known: &[Known]) -> Option<String> {
        let name = self.folder_name();
        let matches = known.iter().filter_map(|other| {
            let same_name = other.slug == name || other.folder_name.as_ref() == Some(&name);
            let by_remote = self.fingerprints.share_remote(other.fingerprints);
            let by_history = self.fingerprints.share_history(other.fingerprints, same_name);
            (by_remote || by_history).then_some(((!by_remote, !same_name), other.slug))
        });
        matches.min_by_key(|(rank, _)| *rank).map(|(_, slug)| slug.to_owned())
    }

    fn folder_name(&self) -> String {
        slug_of_folder(Path::new(self.path))
    }
}
