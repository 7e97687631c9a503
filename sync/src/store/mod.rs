//! Where a server keeps what is not in its home's journal.

mod redb;

use std::sync::Arc;

use spor_engine::team::{SharedLog, State};
use spor_engine::{Home, Result};

#[derive(Clone)]
pub struct Stores {
    pub state: Arc<dyn State>,
    /// `None` if the home's own journal is the team's log.
    pub log: Option<Arc<dyn SharedLog>>,
}

impl Stores {
    /// Everything in the home, for one server.
    pub fn in_home(home: &Home) -> Result<Self> {
        Ok(Self { state: Arc::new(redb::RedbState::open(&home.store)?), log: None })
    }
}
