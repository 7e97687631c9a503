//! Makes one model call, and says what it cost.
//!
//! A [`Backend`] is a shell command, a coding agent run headless, or an HTTP API.
//! [`Backend::complete`] sends it a prompt and blocks until there is a [`Reply`] or a [`Failure`].
//! It never retries: every attempt costs money, so the caller counts and schedules them.
//!
//! ```
//! use std::{path::Path, time::Duration};
//! use spor_models::Backend;
//!
//! let backend = Backend::Command("read word; echo \"$word, $word\"".into());
//! let reply = backend.complete("hello\n", Path::new("."), Duration::from_secs(60))?;
//! assert_eq!(reply.text, "hello, hello\n");
//! # Ok::<(), spor_models::Failure>(())
//! ```

mod backend;
mod command;
mod group;
mod http;
mod outcome;
mod process;

pub use backend::Backend;
pub use outcome::{Failure, Reply};
pub use spor_hosts::headless::Usage;

/// Set to `1` for every command we start, so that the hooks it fires know to do nothing.
pub const RECURSION_GUARD: &str = "SPOR_DISTILLING";

/// The most that a backend may send back. More is a failure, not a shortened reply.
pub const MAX_REPLY_BYTES: usize = 16 << 20;
