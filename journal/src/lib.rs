//! An append-only log of content-addressed events, stored in redb.
//!
//! A [`Store`] is a private folder. Whoever holds its [`WriteLock`] may open the [`Journal`] and
//! append batches of [`Draft`]s, which become [`Event`]s. Everyone else reads a [`Snapshot`], or
//! drops drafts in the [`Inbox`] for the next writer. What a body means is the caller's business.
//!
//! ```
//! use spor_journal::{Draft, Journal, Store};
//! # let folder = tempfile::tempdir()?;
//! let store = Store::at(folder.path().join("store"));
//! let lock = store.lock(std::time::Duration::from_secs(5))?;
//! let journal = Journal::open(&lock)?;
//! let draft = Draft {
//!     stream: "diary".into(),
//!     time: 0,
//!     actor: "me".into(),
//!     kind: "woke".into(),
//!     version: 1,
//!     cause: None,
//!     body: b"early".to_vec(),
//! };
//! let appended = journal.append(vec![draft], None)?;
//! assert_eq!(journal.snapshot()?.head()?, Some(appended[0].cursor()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod backup;
mod copy;
pub mod database;
mod error;
mod event;
mod inbox;
mod log;
mod mend;
mod overlay;
#[cfg(test)]
mod power_cuts;
mod relay;
mod snapshot;
mod store;
mod verify;

pub use error::{Error, Result};
pub use event::{Cause, Cursor, Draft, Envelope, Event, EventId};
pub use inbox::Inbox;
pub use log::{Appending, Journal};
pub use mend::mend;
pub use relay::{Sealed, Stored};
pub use snapshot::Snapshot;
pub use store::{FileLock, Store, WriteLock};
pub use verify::Fault;
