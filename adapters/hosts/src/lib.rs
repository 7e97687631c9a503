//! Translates between Spor and the coding agents that host it.
//!
//! - [`Host`] names an agent, and [`HookEvent`] a moment at which it calls us.
//! - [`Payload`] is what the host sent to a hook, in one shape for all hosts;
//!   [`Host::inject`] writes the answer in that host's dialect.
//! - [`transcript::read`] streams the conversation out of a session's record.
//! - [`headless`] describes how to ask a host for one model reply, and reads what it prints.
//! - [`install`] works out how a host's settings must change to run Spor or spar.
//! - [`SparHook`] is a moment at which a host calls spar, which may [`Host::deny`] a tool.
//!
//! This crate starts no process and reads no environment variable. It is linked into the hook, so
//! it has no start-up work either.
//!
//! ```
//! use spor_hosts::{HookEvent, Host, Payload};
//!
//! let payload = Payload::parse(Host::Copilot, br#"{"sessionId":"s1","prompt":" Why redb? "}"#)?;
//! assert_eq!(payload.prompt, "Why redb?");
//! assert_eq!(
//!     Host::Copilot.inject(HookEvent::Prompt, &payload, "No daemon."),
//!     r#"{"additionalContext":"<spor-context>\nNo daemon.\n</spor-context>"}"#,
//! );
//! # Ok::<(), spor_hosts::PayloadError>(())
//! ```

pub mod dispatch;
pub mod headless;
mod host;
mod inject;
pub mod install;
mod json;
mod patch;
mod payload;
mod repair;
mod spans;
mod spar;
mod tool;
pub mod transcript;

pub use host::{HookEvent, Host, UnknownHost};
pub use payload::{Payload, PayloadError, StartSource};
pub use spans::strip_injections;
pub use spar::SparHook;
pub use tool::{FileEdit, ToolUse, without_dots};
