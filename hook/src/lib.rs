//! The events that an agent's host calls.
//!
//! [`main`] is all of `spor-hook`, and the one place that fails open: whatever happens, it exits 0
//! within its deadline. [`respond`] turns one [`Invocation`] and its payload into the line to print.
//!
//! A hook reads the views, leaves its events in the inbox, prints and exits. It never waits for a model
//! or the network, and starts a drain for anything slow. [`Site`] is its view of where it runs, which
//! the command line shares.

mod call;
mod code;
mod compaction;
mod fail_open;
mod invocation;
mod launch;
mod memory;
mod nudge;
mod post_tool;
mod prompt;
mod session_end;
mod session_start;
mod site;

pub use call::{Error, respond};
pub use fail_open::{main, survive_file_size_limit};
pub use invocation::Invocation;
pub use launch::Launcher;
pub use memory::forget_old_sessions;
pub use site::Site;
