//! What a server's requests share.

use std::sync::Arc;

use spor_engine::model::Models;
use spor_engine::team::{Hosting, Member, State, Team};
use spor_engine::write::{Batch, NewNode};
use spor_engine::{Engine, Home, Result};
use spor_projections::compile::Outlook;
use spor_projections::event::Origin;

use super::committer::Queue;
use super::tokens::Tokens;
use crate::store::Stores;

/// The adapters that a server's engines work with. An engine stays on one thread, so each thread makes its own.
pub trait Wiring: Send + Sync + 'static {
    fn engine(&self, home: Home) -> Engine;
    fn models(&self) -> Box<dyn Models + '_>;
    fn has_a_model(&self) -> bool;
    /// How to search, by the server's settings.
    fn outlook(&self, project: Option<String>) -> Outlook;
    /// How long a person's own writes raise work in their queue.
    fn front_days(&self) -> u32;
}

pub struct Hub {
    pub home: Home,
    pub wiring: Arc<dyn Wiring>,
    hosting: Hosting,
}

impl Hub {
    /// Catches the home up, and starts the thread that commits members' writes.
    pub fn open(home: Home, stores: Stores, wiring: Arc<dyn Wiring>) -> Result<Arc<Self>> {
        let Stores { state, log } = stores;
        let hosting = Hosting { state, log, committer: None, types_captures: wiring.has_a_model() };
        let unqueued = Self { home: home.clone(), wiring: wiring.clone(), hosting: hosting.clone() };
        unqueued.engine().open_for_serving()?;
        let committer = Arc::new(Queue::start(move || unqueued.engine())?);
        Ok(Arc::new(Self { home, wiring, hosting: Hosting { committer: Some(committer), ..hosting } }))
    }

    /// The server's own engine, which writes for nobody and with every authority.
    pub fn engine(&self) -> Engine {
        self.wiring.engine(self.home.clone()).in_team(Team::Server(self.hosting.clone()))
    }

    /// A member's engine that takes the writers' lock itself, for work that is more than one batch.
    pub fn unqueued_engine(&self, member: Member) -> Engine {
        self.engine().in_team(Team::Server(Hosting { committer: None, ..self.hosting.clone() })).as_member(member)
    }

    /// Adds a node. If it is `untyped` and there is a model, the model gives it its type.
    pub fn add(&self, batch: &mut Batch<'_>, new: &NewNode, untyped: bool) -> Result<String> {
        if !(untyped && self.hosting.types_captures) {
            return batch.add(new);
        }
        let (folder, project) = (self.home.dir.display().to_string(), new.project.clone().unwrap_or_default());
        batch.capture(new, Origin { folder, project, host: None, session: None })
    }

    pub(super) fn state(&self) -> &dyn State {
        self.hosting.state.as_ref()
    }

    pub fn tokens(&self) -> Tokens<'_> {
        Tokens(self.state())
    }
}
