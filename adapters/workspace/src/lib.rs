//! Where Spor is running: its configuration, whether the repo has opted in, which project this
//! is, and what the code's git history says.
//!
//! [`Workspace::resolve`] turns a folder and an [`Env`] into a [`Workspace`]. It only reads a few
//! small files, and it never fails: what is wrong is listed as [`Problem`]s. From there:
//!
//! - [`Config`] holds the typed settings. [`KEYS`] is the one table behind parsing, validation and
//!   [`Workspace::settings`], [`Workspace::set`] and [`Workspace::unset`].
//! - [`Workspace::trust`] approves the commands, servers and paths that a repo's own file names.
//! - [`Workspace::project`] and [`Workspace::remember_project`] give the project's slug.
//! - [`CodeRepo`] asks the `git` program about commits and files. It is too slow for a hook.
//!
//! ```
//! use spor_workspace::{Activation, Env, Workspace};
//!
//! let folder = tempfile::tempdir()?;
//! let env = Env::from_pairs([("HOME", folder.path().join("home"))]);
//! Workspace::resolve(folder.path(), &env).link("shop")?;
//!
//! let workspace = Workspace::resolve(folder.path(), &env);
//! assert_eq!(workspace.activation, Activation::Enabled);
//! assert_eq!(workspace.project(Vec::new), "shop");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkout;
mod code;
mod config;
mod credentials;
mod env;
mod error;
mod files;
mod git;
mod identity;
mod marker;
mod opt_in;
mod problem;
mod trust;
mod workspace;
mod worktree;

pub use code::{Changes, CodeRepo, Commit, Message, Object, Version};
pub use config::edit::{Edit, Scope};
pub use config::keys::{Guard, KEYS, Key};
pub use config::kind::Kind;
pub use config::listing::{Setting, Source};
pub use config::typed::*;
pub use credentials::{Credential, Credentials, Tenant, server_address};
pub use env::Env;
pub use error::{Error, Result};
pub use files::{Readers, replace as replace_file};
pub use git::run_git;
pub use identity::slug::{is_slug, slug_of};
pub use identity::{Claim, Project};
pub use opt_in::Activation;
pub use problem::Problem;
pub use trust::Approval;
pub use workspace::Workspace;

/// The same cases on every run, and no files left behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
