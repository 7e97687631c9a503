//! What an agent is told: the briefing at the start of a session, the digest on a prompt, and a node's neighbourhood.
//!
//! None of it calls a model. Node text reaches the agent only through [`quote`], as quoted data with its author.

mod digest;
mod listing;
mod named;
mod neighbourhood;
pub mod quote;
mod save;
mod session;
mod stored;
mod subject;

use std::collections::HashSet;
use std::rc::Rc;

use spor_projections::graph::Head;

pub use digest::{Prompt, digest, is_slash_command};
pub use listing::listing;
pub(crate) use named::by_id as nodes_named;
pub use neighbourhood::{render_digest, render_full};
pub use save::{Saved, skeleton};
pub use session::{Session, briefing, briefing_within};
pub use subject::{Subject, compile};

/// Hosts cut what a hook prints at about 10 KB. This leaves room for their envelope and its escapes.
pub const BUDGET_BYTES: usize = 8_800;

/// Text for an agent, and the nodes quoted in it.
#[derive(Clone, Debug, Default)]
pub struct Injection {
    pub text: String,
    pub nodes: Vec<Rc<Head>>,
}

/// What a session's context already holds. A node that has changed since counts as not said.
#[derive(Clone, Debug, Default)]
pub struct Said {
    pub in_briefing: HashSet<String>,
    pub since: HashSet<String>,
}

impl Said {
    pub fn holds(&self, node: &Head) -> bool {
        let key = Self::key(node);
        self.in_briefing.contains(&key) || self.since.contains(&key)
    }

    pub fn key(node: &Head) -> String {
        format!("{}@{}", crate::text::one_line(node.id(), 200), node.trail.revisions)
    }
}
