//! Team mode. The server's log is the truth, and each member reads a replica of it.
//!
//! A member's write is appended to their own journal as a [`Proposal`], and shows there at once. [`Engine::sync`]
//! takes it to the server, where [`Engine::commit_group`] checks it as any write and answers it. The server's other
//! doors put their writes through that same call.

mod bounded;
mod claims;
mod commit;
mod contact;
mod dead_letters;
mod import;
mod ports;
mod proposal;
mod replica;
mod serving;
pub(crate) mod shared;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spor_projections::Graph;
use spor_projections::event::{ProposalMade, Proposer};
use spor_projections::lint::ROOT_ID;

use crate::text::one_line;
use crate::{Engine, Result};
pub use commit::Submission;
pub use contact::Contact;
pub(crate) use dead_letters::dead_letters;
pub use import::BroughtOver;
pub use ports::{Committer, Fault, Remote, SharedLog, State, Turn};
pub(crate) use proposal::as_proposal;
pub use proposal::{Change, MOST_CHANGES, MOST_PROPOSAL_BYTES, MOST_PROPOSALS, Page, Proposal, Request};
pub use replica::{Effort, Synced};
pub use shared::{is_shared, shared_events, shared_tip};

/// An engine's part in a team.
#[derive(Clone, Default)]
pub enum Team {
    #[default]
    Alone,
    Replica(Rc<dyn Remote>),
    Server(Hosting),
}

/// What a server's engines have in common.
#[derive(Clone)]
pub struct Hosting {
    pub state: Arc<dyn State>,
    /// The log of several servers. Without one, this home's journal is the team's.
    pub log: Option<Arc<dyn SharedLog>>,
    /// Without one, a write takes the writers' lock for itself.
    pub committer: Option<Arc<dyn Committer>>,
    /// Whether there is a model to give captures their type.
    pub types_captures: bool,
}

/// Who a token stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// The id of their person node.
    pub person: String,
    pub name: String,
    pub email: String,
    /// The agent that writes on the person's behalf, and its session.
    pub agent: Option<String>,
    pub session: Option<String>,
    /// How they came: `sync`, `rest`, `mcp`, `web` or `capture`.
    pub door: String,
}

impl Member {
    /// `None` if there is no such person.
    pub fn of(graph: &Graph<'_>, person: &str, door: &str) -> Result<Option<Self>> {
        let plain = |text: &str| one_line(&text.replace(['<', '>'], " "), 120);
        Ok(graph.head(person)?.filter(|head| head.kind() == "person").map(|head| Self {
            person: person.to_owned(),
            name: plain(head.text("name").unwrap_or(head.title())),
            email: plain(head.text("email").unwrap_or(person)),
            agent: None,
            session: None,
            door: door.to_owned(),
        }))
    }

    pub fn actor(&self) -> String {
        format!("{} <{}>", self.name, self.email)
    }

    /// Tokens share a machine's outbox. A person may send their agents' proposals, and an agent only its own.
    pub(crate) fn may_send(&self, proposer: &Proposer) -> bool {
        self.person == proposer.person && (self.agent.is_none() || self.agent == proposer.agent)
    }

    /// An agent does not inherit its owner's authority.
    pub fn is_admin(&self, graph: &Graph<'_>) -> Result<bool> {
        Ok(self.agent.is_none() && admins(graph)?.contains(&self.person))
    }
}

/// The people who steward the root.
pub fn admins(graph: &Graph<'_>) -> Result<BTreeSet<String>> {
    let stewards = graph.linked(ROOT_ID, |link| link.is_from("stewards"))?.into_iter();
    Ok(stewards.filter(|(_, head)| head.kind() == "person").map(|(link, _)| link.other).collect())
}

/// The people that an agent acts for. There should be one.
pub fn owners(graph: &Graph<'_>, agent: &str) -> Result<BTreeSet<String>> {
    Ok(graph.links(agent)?.into_iter().filter(|link| link.is_to("owned-by")).map(|link| link.other).collect())
}

/// Whether `agent` is in service, and `person`'s.
pub fn acts_for(graph: &Graph<'_>, agent: &str, person: &str) -> Result<bool> {
    let is_there = graph.head(agent)?.is_some_and(|head| head.kind() == "agent" && head.standing.is_open());
    Ok(is_there && owners(graph, agent)?.contains(person))
}

impl Engine {
    pub fn hosting(&self) -> Option<&Hosting> {
        if let Team::Server(hosting) = &self.team { Some(hosting) } else { None }
    }

    pub fn remote(&self) -> Option<&dyn Remote> {
        if let Team::Replica(remote) = &self.team { Some(remote.as_ref()) } else { None }
    }

    /// On whose behalf this engine writes. A replica knows once it has reached its server.
    pub fn member(&self) -> Option<Member> {
        self.member.clone().or_else(|| self.contact().members.remove(&self.remote()?.credential()))
    }

    pub(crate) fn proposal_made(&self) -> ProposalMade {
        let proposer = self.member().map(|Member { person, agent, session, .. }| Proposer { person, agent, session });
        ProposalMade { proposer, credential: self.remote().map(Remote::credential).unwrap_or_default() }
    }

    pub fn server_types_captures(&self) -> bool {
        self.remote().is_some() && self.contact().types_captures
    }
}
