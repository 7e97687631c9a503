//! Handing work to an agent in the background: what it is told, what stands in the way, and the record of its run.
//!
//! Starting the process is the caller's business.

mod prompt;
mod runs;

use std::rc::Rc;

use spor_projections::Graph;
use spor_projections::graph::Head;

use crate::leases::why_finished;
use crate::text::one_line;
use crate::{Engine, Result, lookup, refuse};
pub use prompt::{Assignment, Depth};
pub use runs::{End, Run};

#[derive(Clone, Debug)]
pub enum Task {
    Text(String),
    Node(Rc<Head>),
    Backfill,
}

/// A reason not to dispatch.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Guard {
    pub reason: String,
    pub force_lifts: bool,
}

impl Task {
    /// A lone word in the shape of an id must name a node, so that a slip does not start an agent on nonsense.
    pub fn from_words(graph: &Graph<'_>, words: &str) -> Result<Self> {
        let words = words.trim();
        if words.is_empty() {
            refuse!("the task is empty; give it in words, or a node's id, or --from-queue");
        }
        if lookup::names_a_node(graph, words)? || (crate::write::is_id(words) && words.contains('-')) {
            return lookup::require(graph, words).map(Self::Node);
        }
        Ok(Self::Text(crate::redact::redact(words).into_owned()))
    }

    pub fn node(&self) -> Option<&Rc<Head>> {
        match self {
            Self::Node(node) => Some(node),
            _ => None,
        }
    }

    /// What its run is called, unless the user says.
    pub fn name(&self, slug: &str) -> String {
        match self {
            Self::Node(node) => node.id().to_owned(),
            Self::Text(text) => one_line(&text.split_whitespace().take(8).collect::<Vec<_>>().join(" "), 60),
            Self::Backfill => format!("backfill-{slug}"),
        }
    }

    /// The named profile, else the one on the node's assignment to an agent, else that agent's own.
    pub fn profile(&self, graph: &Graph<'_>, named: Option<&str>) -> Result<Option<Rc<Head>>> {
        let mut chosen = named.map(str::to_owned);
        for edge in self.node().iter().flat_map(|node| &node.edges).filter(|edge| edge.kind == "assigned") {
            if chosen.is_none() && graph.head(&edge.to)?.is_some_and(|assignee| assignee.kind() == "agent") {
                let on_edge = edge.attributes.iter().find(|(name, _)| name == "profile").map(|(_, id)| id.clone());
                let own = graph.links(&edge.to)?.into_iter().find(|link| link.is_to("uses-profile"));
                chosen = on_edge.or(own.map(|link| link.other));
            }
        }
        match chosen.map(|id| lookup::require(graph, &id)).transpose()? {
            Some(node) if node.kind() != "profile" => {
                refuse!("{} is not a profile; `spor query --type profile` lists them", node.id())
            }
            profile => Ok(profile),
        }
    }
}

impl Engine {
    /// What stands in the way of a run called `name`. It holds only for as long as [`Engine::claims`] is locked.
    pub fn dispatch_guards(&self, task: &Task, name: &str, claiming: bool) -> Vec<Guard> {
        let (node, liftable) = (task.node(), |reason| Guard { reason, force_lifts: true });
        let finished = node.and_then(|node| Some(liftable(format!("{} {}", node.id(), why_finished(node)?))));
        let for_a_person =
            node.filter(|node| node.list("requires").iter().any(|need| need.eq_ignore_ascii_case("human")));
        let for_a_person = for_a_person.map(|node| Guard {
            reason: format!("{} has `requires: human`; take that off the node if an agent may do it", node.id()),
            force_lifts: false,
        });
        let same_work = |run: &Run| run.name == name || node.is_some_and(|node| run.is_on(node.id()));
        let running = self.runs_in_flight().into_iter().find(same_work);
        let running =
            running.map(|run| liftable(format!("'{}' is already in flight, as run {}", run.name, run.number)));
        let lease = self.leases().into_iter().find(|lease| node.is_some_and(|node| node.id() == lease.node_id));
        let claimed = lease.filter(|lease| claiming && !lease.reserved && running.is_none());
        let claimed = claimed.map(|lease| liftable(format!("{} is already {}", lease.node_id, lease.describe())));
        [finished, for_a_person, running, claimed].into_iter().flatten().collect()
    }
}
