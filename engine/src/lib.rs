//! Spor's use cases. The command line and the hooks are thin doors onto these calls.
//!
//! An [`Engine`] works on one [`Home`]. [`Engine::read`] runs a query on views that are current with
//! both the journal and the files. [`Engine::write`] runs a command on a [`write::Batch`], checks it,
//! appends it and projects it. [`Engine::drain`] does what was left for later, and [`brief`] writes
//! what an agent is told.
//!
//! The engine knows no terminal, host payload or config file. What it needs of the world is in [`ports`].

pub mod analytics;
pub mod backfill;
mod backup;
pub mod brief;
pub mod code;
pub mod dispatch;
pub mod distill;
mod drain;
mod engine;
mod error;
pub mod explore;
pub mod forget;
pub mod health;
pub mod history;
mod home;
pub mod lasting;
pub mod leases;
pub mod ledger;
pub mod lookup;
pub mod model;
pub mod moment;
mod past;
pub mod ports;
mod presence;
pub mod queue;
mod rebuild;
mod recovery;
pub mod redact;
pub mod replies;
pub mod reports;
pub mod share;
mod take_in;
pub mod team;
#[cfg(test)]
mod testing;
pub mod text;
pub mod undo;
mod upkeep;
pub mod why;
pub mod write;
mod writer;

pub use backup::Imported;
pub use drain::{Caller, Drained};
pub use engine::{Check, Engine};
pub use error::{Denial, Error, Result};
pub use home::{Home, remove_files_older_than};
pub use upkeep::{Verified, read_folder};
