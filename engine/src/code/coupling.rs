//! Norms that say "when these files change, those must too".

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;
use spor_projections::graph::{Facet, Head, Scope};
use spor_projections::{Graph, glob};

use crate::Result;

/// A changed file, under every name that a norm might know it by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changed {
    /// The name that it was changed under comes first.
    pub(super) names: Vec<String>,
}

impl Changed {
    /// `spellings` are its paths in the repo, with and without symlinks followed. `aliases` pairs prefixes that stand for each other.
    pub fn new(spellings: Vec<String>, aliases: &BTreeMap<String, String>) -> Option<Self> {
        let tidy = |prefix: &str| prefix.trim().trim_start_matches("./").trim_matches('/').to_owned();
        let swaps = aliases.iter().flat_map(|(one, other)| [(tidy(one), tidy(other)), (tidy(other), tidy(one))]);
        let swapped = spellings.iter().cartesian_product(swaps).filter_map(|(path, (from, to))| {
            let rest = path.strip_prefix(&from).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some(to + rest)
        });
        let names = spellings.iter().cloned().chain(swapped).unique().collect_vec();
        (!names.is_empty()).then_some(Self { names })
    }

    pub fn path(&self) -> &str {
        &self.names[0]
    }

    pub(super) fn matches(&self, pattern: &str) -> bool {
        self.names.iter().any(|name| glob::matches(pattern, name))
    }
}

/// A coupling norm, as seen from one repo.
pub(super) struct Coupling {
    pub norm: Rc<Head>,
    repo: Rc<Scope>,
    /// Whether its entries that name no repo mean this one.
    applies: bool,
}

impl Coupling {
    /// Every coupling norm in force, whichever repo it is for.
    pub fn all(graph: &Graph<'_>, project: &str) -> Result<Vec<Self>> {
        let repo = Rc::new(graph.repo_scope(project)?);
        let mut couplings = Vec::new();
        for norm in
            graph.heads_listed(Facet::Coupling, "")?.into_iter().filter(|norm| !norm.list("couples_also").is_empty())
        {
            let names = |key: &str, prefix: &str| {
                norm.list(key).iter().any(|name| repo.stamps.contains(name.strip_prefix(prefix).unwrap_or(name)))
            };
            // A stamp does not reach the other repos of its group: their `src/` is another folder.
            let applies = if norm.has_selectors() {
                names("applies_to_repos", "repo-")
                    || names("applies_to_projects", "proj-")
                    || graph.norm_applies(&norm, project)?
            } else {
                repo.admits(&norm)
            };
            couplings.push(Self { norm, repo: repo.clone(), applies });
        }
        Ok(couplings)
    }

    /// The glob or path of an entry, unless the entry names another repo.
    pub fn here<'e>(&self, entry: &'e str) -> Option<&'e str> {
        let (repo, pattern) = split_entry(entry);
        let is_ours =
            |repo: &str| [repo, repo.trim_start_matches("repo-")].iter().any(|name| self.repo.stamps.contains(*name));
        repo.is_none_or(is_ours).then_some(pattern)
    }

    /// Whether an entry that can set the norm off means this file.
    pub fn watches(&self, entry: &str, file: &Changed) -> bool {
        (self.applies || split_entry(entry).0.is_some())
            && self.here(entry).is_some_and(|pattern| file.matches(pattern))
    }

    pub fn is_triggered_by(&self, file: &Changed) -> bool {
        self.norm.list("couples_when").iter().any(|entry| self.watches(entry, file))
    }

    /// The targets in this repo that none of `changed` meets, and the targets in other repos.
    pub fn unmet_targets(&self, changed: &[Changed]) -> (Vec<String>, Vec<String>) {
        let is_met =
            |entry: &String| self.here(entry).is_some_and(|pattern| changed.iter().any(|file| file.matches(pattern)));
        self.norm
            .list("couples_also")
            .iter()
            .filter(|entry| !is_met(entry))
            .cloned()
            .partition(|entry| self.here(entry).is_some())
    }
}

/// `glob` or `<slug>:glob`.
fn split_entry(entry: &str) -> (Option<&str>, &str) {
    match entry.trim().split_once(':') {
        Some((repo, pattern)) if crate::write::is_id(repo) && !pattern.is_empty() => (Some(repo), pattern.trim_start()),
        _ => (None, entry.trim()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(64))]

        #[test]
        fn aliases_swap_whole_folders_both_ways(one in "[ab]{1,3}", other in "[cd]{1,3}(/e)?", name in "[f-h]{1,3}") {
            let aliases = BTreeMap::from([(format!("./{one}/"), other.clone())]);
            let names = |path: String| Changed::new(vec![path], &aliases).unwrap().names;
            let (here, there) = (format!("{one}/{name}"), format!("{other}/{name}"));
            prop_assert_eq!(names(here.clone()), [here.clone(), there.clone()]);
            prop_assert_eq!(names(there.clone()), [there, here]);
            prop_assert_eq!(names(format!("{one}{name}")).len(), 1);
        }

        #[test]
        fn only_a_slug_before_the_colon_names_a_repo(slug in "[a-z][a-z0-9-]{0,5}", pattern in "[a-z]/[a-z*:]{1,5}") {
            let entry = format!(" {slug}:{pattern} ");
            prop_assert_eq!(split_entry(&entry), (Some(slug.as_str()), pattern.as_str()));
            prop_assert_eq!(split_entry(&pattern), (None, pattern.as_str()));
        }
    }
}
