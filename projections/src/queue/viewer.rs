//! Who is looking at the queue: what they have muted, and what they have been writing to.

use std::rc::Rc;

use super::score::DAY_MS;
use crate::Result;
use crate::git::name_and_email;
use crate::graph::{Facet, Graph, Head};
use crate::node::parse_instant;
use crate::tables::{Table, Tables};

#[derive(Clone, Debug, Default)]
pub struct Viewer {
    pub person: Option<Rc<Head>>,
    /// Whose writes make up the front.
    pub email: String,
    /// How far back they count. Zero turns the signal off.
    pub front_days: u32,
    /// In a team, a question that is routed to someone is theirs alone.
    pub in_team: bool,
}

impl Viewer {
    /// The viewer who writes as `actor`, with their person node if the graph has one.
    pub fn acting_as(graph: &Graph<'_>, actor: &str, front_days: u32) -> Result<Self> {
        let email = name_and_email(actor).1;
        let person = graph.person_with_email(email)?;
        Ok(Self { person, email: email.to_owned(), front_days, in_team: false })
    }

    /// Whether the node is a question that went to someone else.
    pub fn is_passed_over_by(&self, node: &Head) -> bool {
        let is_viewer = |id: &str| self.person.as_ref().is_some_and(|person| person.id() == id);
        self.in_team && node.routed_to().next().is_some() && !node.routed_to().any(is_viewer)
    }

    pub(super) fn counts_as_lately(&self, time: i64, now: i64) -> bool {
        self.front_days > 0 && now - time < i64::from(self.front_days) * DAY_MS
    }

    pub fn front(&self, node: &Head, now: i64) -> u64 {
        let recent = node.trail.writes.iter().filter(|(time, _)| self.counts_as_lately(*time, now));
        recent.filter(|(_, actor)| name_and_email(actor).1.eq_ignore_ascii_case(&self.email)).count() as u64
    }

    /// Each mute is a node id or a repo, with an optional `@date` at which it lapses.
    pub fn has_muted(&self, graph: &Graph<'_>, node: &Head, now: i64) -> Result<bool> {
        for mute in self.person.iter().flat_map(|person| person.list("queue_mute")) {
            let (target, until) =
                mute.split_once('@').map_or((mute.as_str(), None), |(target, until)| (target.trim(), Some(until)));
            if until.is_none_or(|until| parse_instant(until).is_ok_and(|until| now < until))
                && (target == node.id() || graph.repo_scope(target)?.contains(node))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Who last wrote with these views, for hooks, which cannot afford to read git's configuration.
const OWNER: Table<String> = Table::new("cache.owner");

impl Tables {
    pub fn owner(&self) -> Result<String> {
        Ok(self.get(&OWNER, "")?.unwrap_or_default())
    }

    pub fn remember_owner(&mut self, actor: &str) -> Result<()> {
        if self.owner()? != actor {
            self.put(&OWNER, "", &actor.to_owned());
        }
        Ok(())
    }
}

impl Graph<'_> {
    pub fn person_with_email(&self, email: &str) -> Result<Option<Rc<Head>>> {
        let mut people = self.heads_listed(Facet::Kind, "person")?.into_iter();
        Ok(people.find(|person| person.text("email").is_some_and(|theirs| theirs.eq_ignore_ascii_case(email))))
    }
}

impl Head {
    /// The people that a question was put to.
    pub fn routed_to(&self) -> impl Iterator<Item = &str> {
        let routes = self.edges.iter().filter(|edge| edge.kind == "routed-to" && self.kind() == "question");
        routes.map(|edge| edge.to.as_str())
    }

    /// Whether its `wake` date is still to come.
    pub fn is_dormant(&self, now: i64) -> bool {
        self.instant("wake").is_some_and(|wake| now < wake)
    }
}
