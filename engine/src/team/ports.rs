//! What team mode needs from the world.

use std::time::Duration;

use spor_journal::{Cursor, EventId, Sealed};

use super::{Page, Request, Submission};
use crate::Result;
use crate::forget::Forgetting;
use crate::leases::{Action, Holder, Outcome};

/// A replica's way to its server.
pub trait Remote {
    /// The server's address, as people know it.
    fn name(&self) -> &str;
    /// Tells this token from others, and gives nothing of it away.
    fn credential(&self) -> String;
    /// `unhurried` allows a slow link or a large page far more time than a person would wait for a command.
    fn exchange(&self, request: &Request, unhurried: bool) -> Result<Page, Fault>;
    fn lease(&self, id: &str, holder: &Holder, action: Action) -> Result<Outcome>;
    fn forget(&self, id: &str, only_plan: bool) -> Result<Forgetting>;
}

/// Why a server gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("cannot be reached ({0})")]
    Unreachable(String),
    #[error("did not answer in time")]
    Silent,
    #[error("is busy, and asks for a pause of {} s", .0.as_secs())]
    Busy(Duration),
    #[error("does not accept the token ({0}); `spor join` stores a new one")]
    Unauthorised(String),
    #[error("failed ({0})")]
    Failed(String),
}

/// A server's small records outside the journal: tokens and leases.
pub trait State: Send + Sync {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>>;
    /// In key order.
    fn list(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>>;
    /// Changes one record, durably, with nobody else in between. `None` is no record. An error changes nothing.
    /// `change` runs again if another server got there first.
    fn update(&self, key: &str, change: &mut dyn FnMut(Option<Vec<u8>>) -> Result<Option<Vec<u8>>>) -> Result<()>;
}

/// One log for several servers. It holds every stream but `local`, and each server's journal follows it.
pub trait SharedLog: Send + Sync {
    /// Its last event, whose position counts within this log.
    fn last(&self) -> Result<Option<Cursor>>;
    /// The next events after `known`: none at its end, and `None` if `known` is not in it.
    fn after(&self, known: Option<Cursor>) -> Result<Option<Vec<Sealed>>>;
    /// Keeps other servers from appending, until the turn is dropped or its holder dies.
    fn take_turn(&self) -> Result<Box<dyn Turn>>;
    /// Rids the storage of erased bodies, if there are any and it can be done now.
    fn vacuum(&self) -> Result<()>;
}

pub trait Turn {
    /// Appends `events` to a log of `length` events, and erases the bodies of `erased`: durably, and all or nothing.
    fn append(&mut self, length: u64, events: &[Sealed], erased: &[EventId]) -> Result<()>;
}

/// The queue in front of a server's one writer.
pub trait Committer: Send + Sync {
    /// Waits until the submissions are durable or refused, and gives a verdict on each.
    fn submit(&self, submissions: Vec<Submission>) -> Result<Vec<Result<()>>>;
}
