//! What a replica remembers of its dealings with the server. None of it is needed to rebuild the graph.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Member;
use crate::engine::PATIENCE;
use crate::home::replace_json;
use crate::leases::Lease;
use crate::{Engine, Home, Result};

/// How old a replica may be before a hook starts a pull.
const FRESH_FOR: Duration = Duration::from_secs(30);

/// Times are by the wall clock.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Contact {
    /// When the replica last had all of the server's events.
    pub synced_at: Option<i64>,
    /// Why the last attempt failed, if it did.
    pub problem: Option<String>,
    /// The server has asked to be left alone until then.
    pub paused_until: i64,
    /// The server did not answer, so no command waits for it until then.
    pub silent_until: i64,
    /// By credential.
    pub members: BTreeMap<String, Member>,
    pub leases: Vec<Lease>,
    pub types_captures: bool,
}

impl Home {
    fn contact_file(&self) -> PathBuf {
        self.store.dir().join("contact.json")
    }

    pub fn contact(&self) -> Contact {
        serde_json::from_slice(&std::fs::read(self.contact_file()).unwrap_or_default()).unwrap_or_default()
    }

    fn pull_mark(&self) -> PathBuf {
        self.store.dir().join("pull-tried")
    }

    /// Whether nobody has tried to pull for a while. One `stat`.
    pub fn is_stale(&self) -> bool {
        let age = self.pull_mark().metadata().and_then(|mark| mark.modified()).map(|time| time.elapsed());
        !matches!(age, Ok(Ok(age)) if age < FRESH_FOR)
    }

    pub fn note_pull_tried(&self) -> Result<()> {
        self.store.create()?;
        Ok(fs_err::File::create(self.pull_mark())?.file().set_modified(SystemTime::now())?)
    }
}

impl Engine {
    pub fn contact(&self) -> Contact {
        self.remote().map(|_| self.home.contact()).unwrap_or_default()
    }

    pub(crate) fn update_contact(&self, change: impl FnOnce(&mut Contact)) -> Result<()> {
        let _lock = self.home.store.named_lock("contact", PATIENCE)?;
        let mut contact = self.home.contact();
        change(&mut contact);
        Ok(replace_json(&self.home.contact_file(), &contact)?)
    }
}
