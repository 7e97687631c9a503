//! What a replica remembers of its dealings with the server. None of it is needed to rebuild the graph.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use spor_projections::Tables;

use super::Member;
use crate::engine::PATIENCE;
use crate::home::{read_json, replace_json};
use crate::leases::Lease;
use crate::text::counted;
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
    pub token_refused: bool,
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
        read_json(&self.contact_file())
    }

    /// What a session on a replica should pass on to its user, as nothing else would tell them.
    pub fn notice(&self, tables: &Tables) -> Result<Option<String>> {
        if !self.is_replica() {
            return Ok(None);
        }
        let letters = tables.dead_letters()?.len();
        let troubles = [
            self.contact().token_refused.then(|| "rejects this machine's token, so this may be out of date".to_owned()),
            (letters > 0).then(|| format!("refused {} made here", counted(letters, "change"))),
        ];
        let troubles = troubles.into_iter().flatten().reduce(|one, two| format!("{one}, and {two}"));
        Ok(troubles.map(|troubles| format!("Spor: the team's server {troubles}. The user can run `spor doctor`.")))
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
