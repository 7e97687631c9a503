//! Which stamps mean the same repo, and which repos make up a project.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Facet, Graph, Head};
use crate::Result;
use crate::node::Header;

/// A set of repos, as every stamp that names one of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// One per repo: its node's id, or its slug if it has no node.
    pub keys: BTreeSet<String>,
    pub stamps: BTreeSet<String>,
}

impl Scope {
    /// An unstamped node is in no scope.
    pub fn contains(&self, node: &Header) -> bool {
        node.stamp().is_some_and(|stamp| self.stamps.contains(stamp))
    }

    /// Whether a node is this scope's own, or nobody's.
    pub fn admits(&self, node: &Header) -> bool {
        node.stamp().is_none() || self.contains(node)
    }
}

impl Graph<'_> {
    /// The repo node that has `stamp` as its id or among its slugs.
    pub fn repo(&self, stamp: &str) -> Result<Option<Rc<Head>>> {
        Ok(self.heads_listed(Facet::RepoName, stamp)?.into_iter().next())
    }

    /// The same for all the stamps of one repo.
    pub fn repo_key(&self, stamp: &str) -> Result<String> {
        Ok(self.repo(stamp)?.map_or_else(|| stamp.to_owned(), |repo| repo.id().to_owned()))
    }

    /// The project node that a repo node is grouped under.
    pub fn project_of(&self, repo: &Head) -> Result<Option<Rc<Head>>> {
        let groups = self.linked(repo.id(), |link| link.is_to("grouped-under"))?;
        Ok(groups.into_iter().map(|(_, group)| group).find(|group| group.kind() == "project"))
    }

    /// What a token covers: a project's repos, a repo node alone, or for a slug its repo's whole group.
    pub fn scope(&self, token: &str) -> Result<Scope> {
        let project = match self.repo(token)? {
            Some(repo) if repo.id() != token => self.project_of(&repo)?,
            Some(_) => None,
            None => self.head(token)?.filter(|head| head.kind() == "project"),
        };
        let mut keys = BTreeSet::new();
        if let Some(project) = project {
            let members = self.linked(project.id(), |link| link.is_from("grouped-under"))?;
            keys.extend(members.into_iter().filter(|(_, member)| member.kind() == "repo").map(|(link, _)| link.other));
        }
        if keys.is_empty() {
            return self.repo_scope(token);
        }
        self.scope_of_keys(keys)
    }

    /// One repo, under all its names.
    pub fn repo_scope(&self, stamp: &str) -> Result<Scope> {
        self.scope_of_keys(BTreeSet::from([self.repo_key(stamp)?]))
    }

    fn scope_of_keys(&self, keys: BTreeSet<String>) -> Result<Scope> {
        let mut stamps = keys.clone();
        for key in &keys {
            for slug in self.repo(key)?.iter().flat_map(|repo| repo.repo_slugs()) {
                if self.repo_key(slug)? == *key {
                    stamps.insert(slug.to_owned());
                }
            }
        }
        Ok(Scope { keys, stamps })
    }

    /// Whether a norm binds a session in `slug`: by its selectors if it has any, else by its stamp.
    pub fn norm_applies(&self, norm: &Header, slug: &str) -> Result<bool> {
        if !norm.has_selectors() {
            return Ok(norm.stamp().is_none() || self.scope(slug)?.contains(norm));
        }
        let (repo, key) = (self.repo(slug)?, self.repo_key(slug)?);
        let tags = repo.as_ref().map_or(&[][..], |repo| repo.list("tags"));
        let mut applies =
            norm.list("applies_to_tags").iter().any(|tag| tags.iter().any(|own| own.eq_ignore_ascii_case(tag)));
        for other in norm.list("applies_to_repos") {
            applies |= self.repo_key(other)? == key;
        }
        for project in norm.list("applies_to_projects") {
            applies |= self.scope(project)?.keys.contains(&key);
        }
        Ok(applies)
    }
}

impl Header {
    pub const SELECTORS: [&str; 3] = ["applies_to_tags", "applies_to_repos", "applies_to_projects"];

    pub fn has_selectors(&self) -> bool {
        Self::SELECTORS.iter().any(|selector| !self.list(selector).is_empty())
    }

    /// A repo node's slugs, oldest first. One that lists none goes by the slug in its id.
    pub fn repo_slugs(&self) -> Vec<&str> {
        match self.list("slugs") {
            [] => self.id().strip_prefix("repo-").into_iter().collect(),
            slugs => slugs.iter().map(String::as_str).collect(),
        }
    }
}
