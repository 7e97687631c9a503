//! Whether a node still counts: superseded, resolved, dead or live.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Graph, Head, Link};
use crate::Result;
use crate::node::Header;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub superseded_by: Option<String>,
    pub resolved_by: Option<String>,
    pub dead_status: bool,
}

impl Standing {
    pub fn is_live(&self) -> bool {
        !self.dead_status && self.superseded_by.is_none()
    }

    /// Live, and nothing has resolved it.
    pub fn is_open(&self) -> bool {
        self.is_live() && self.resolved_by.is_none()
    }
}

/// Whether an edge of this type bears on the standing or the blocking of its ends.
pub(crate) fn bears_on_standing(kind: &str) -> bool {
    matches!(kind, "supersedes" | "resolves" | "answers" | "blocks")
}

impl Graph<'_> {
    /// The links at `id` that bear on standing. Most nodes have none, and are asked for them several times.
    fn standing_links(&self, id: &str) -> Result<Rc<[Link]>> {
        if let Some(links) = self.standing_links.borrow().get(id) {
            return Ok(links.clone());
        }
        let links: Rc<[Link]> = self.links_of_kinds(id, bears_on_standing)?.into();
        self.standing_links.borrow_mut().insert(id.to_owned(), links.clone());
        Ok(links)
    }

    fn linked_by_standing(&self, id: &str, wanted: impl Fn(&Link) -> bool) -> Result<Vec<(Link, Rc<Head>)>> {
        self.ends(self.standing_links(id)?.iter().filter(|link| wanted(link)).cloned())
    }

    /// Reads only headers and links, never a stored standing, so the order of updates cannot matter.
    pub(crate) fn work_out_standing(&self, node: &Header) -> Result<Standing> {
        Ok(Standing {
            superseded_by: self.superseder(node.id())?,
            resolved_by: self.resolvers(node)?.first().map(|resolver| resolver.id().to_owned()),
            dead_status: self.registry().has_dead_status(node),
        })
    }

    fn superseder(&self, id: &str) -> Result<Option<String>> {
        Ok(self.linked_by_standing(id, |link| link.is_from("supersedes"))?.pop().map(|(link, _)| link.other))
    }

    /// The nodes that resolve or answer this one and are in a state to do so.
    pub fn resolvers(&self, node: &Header) -> Result<Vec<Rc<Head>>> {
        let settles = |link: &Link| link.is_from("resolves") || (link.is_from("answers") && node.kind() == "question");
        let mut resolvers = Vec::new();
        for (_, source) in self.linked_by_standing(node.id(), settles)? {
            if self.registry().can_resolve(&source) && self.superseder(source.id())?.is_none() {
                resolvers.push(source);
            }
        }
        Ok(resolvers)
    }

    /// The open nodes that this one waits for.
    pub fn blockers(&self, id: &str) -> Result<Vec<Rc<Head>>> {
        let sources = self.linked_by_standing(id, |link| link.is_from("blocks"))?.into_iter().map(|(_, source)| source);
        Ok(sources.filter(|source| source.standing.is_open()).collect())
    }

    /// How many live nodes wait for this one, directly or through others, counting no further than `limit`.
    pub fn blocking(&self, id: &str, limit: usize) -> Result<usize> {
        let mut reached = BTreeSet::new();
        let mut frontier = vec![id.to_owned()];
        while let Some(from) = frontier.pop().filter(|_| reached.len() < limit) {
            for (link, target) in self.linked_by_standing(&from, |link| link.is_to("blocks"))? {
                if target.standing.is_live() && link.other != id && reached.insert(link.other.clone()) {
                    frontier.push(link.other);
                }
            }
        }
        Ok(reached.len().min(limit))
    }

    /// `start` and what lies within `hops` of it along the links that `follow` picks.
    pub fn reach(
        &self,
        start: impl IntoIterator<Item = String>,
        hops: usize,
        follow: impl Fn(&Link) -> bool,
    ) -> Result<BTreeSet<String>> {
        spread(start, hops, |id| Ok(self.links(id)?.into_iter().filter(&follow).map(|link| link.other).collect()))
    }

    /// Like [`Self::reach`], where `follow` picks among the links that bear on standing.
    pub(super) fn reach_by_standing(
        &self,
        start: BTreeSet<String>,
        hops: usize,
        follow: impl Fn(&Link) -> bool,
    ) -> Result<BTreeSet<String>> {
        let followed =
            |links: &[Link]| links.iter().filter(|link| follow(link)).map(|link| link.other.clone()).collect();
        spread(start, hops, |id| Ok(followed(&self.standing_links(id)?)))
    }
}

fn spread(
    start: impl IntoIterator<Item = String>,
    hops: usize,
    neighbours: impl Fn(&str) -> Result<Vec<String>>,
) -> Result<BTreeSet<String>> {
    let mut reached: BTreeSet<String> = start.into_iter().collect();
    let mut frontier: Vec<String> = reached.iter().cloned().collect();
    for _ in 0..hops {
        let mut next = Vec::new();
        for id in frontier {
            next.extend(neighbours(&id)?.into_iter().filter(|other| reached.insert(other.clone())));
        }
        if next.is_empty() {
            break;
        }
        frontier = next;
    }
    Ok(reached)
}
