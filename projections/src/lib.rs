//! Spor's vocabulary, and everything that is derived from its events.
//!
//! A [`Fact`](event::Fact) is the body of an event. [`Tables::fold`] turns events into views, which
//! [`ViewsWriter`] keeps in redb and [`Views`] reads. [`Graph`] answers questions about
//! [`Node`](node::Node)s; [`queue`] ranks open work; [`markdown`] keeps `nodes/` and its git history in step.
//!
//! Nothing here reads the clock, the network or a config file, and nothing calls a model.

pub mod code;
pub mod compile;
pub mod conflict;
mod error;
pub mod event;
mod fold;
mod forgotten;
pub mod git;
pub mod glob;
pub mod graph;
pub mod index;
pub mod ledger;
pub mod lint;
pub mod markdown;
pub mod node;
mod parallel;
pub mod platform;
mod plural;
pub mod program;
pub mod queue;
pub mod registry;
mod replay;
mod scripts;
mod staged;
pub mod tables;
pub mod team;
#[cfg(test)]
mod testing;
mod units;
mod views;
pub mod work;

pub use error::{Error, Result};
pub use fold::Progress;
pub use graph::Graph;
pub use plural::counted;
pub use scripts::Scripts;
pub use tables::Tables;
pub use units::{DAY_MS, MINUTE_MS};
pub use views::{Views, ViewsWriter, guarded, views_path};
