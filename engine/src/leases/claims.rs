//! The leases in force, and the file that keeps them on one machine.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spor_journal::FileLock;
use spor_projections::node::blob_id;

use super::{Action, Holder, LONGEST_MS, Lease, Outcome, RESERVATION_MS, why_finished};
use crate::engine::PATIENCE;
use crate::home::replace_json;
use crate::{Check, Engine, Result, lookup, presence, refuse};

/// A lease that ends later than this was made before the clock was set back, and would never lapse.
const BELIEVABLE_MS: i64 = RESERVATION_MS + LONGEST_MS;
const FILE: &str = "leases.json";

/// The live leases, locked: whatever is chosen while this is held cannot be claimed by anyone else.
pub struct Claims<'e> {
    pub(crate) engine: &'e Engine,
    leases: Vec<Lease>,
    _lock: FileLock,
}

impl Engine {
    /// The leases that have neither run out nor lost their holder.
    pub fn leases(&self) -> Vec<Lease> {
        let (store, now) = (self.home.store.dir(), self.clock.now());
        if let Some(mut leases) = self.team_leases() {
            leases.retain(|lease| lease.expires > now);
            return leases;
        }
        // Leases are disposable, so a file that cannot be read holds none.
        let mut leases = self.saved_leases().unwrap_or_default();
        let is_alive =
            |holder: &Holder| holder.presence.as_ref().is_none_or(|file| presence::is_present(&store.join(file)));
        leases.retain(|lease| lease.expires > now && lease.expires <= now + BELIEVABLE_MS && is_alive(&lease.holder));
        leases
    }

    /// `None` unless the file is there and holds what was saved.
    fn saved_leases(&self) -> Option<Vec<Lease>> {
        let saved: Saved = serde_json::from_slice(&std::fs::read(self.home.store.dir().join(FILE)).ok()?).ok()?;
        (saved.checksum == checksum(&saved.leases)).then(|| serde_json::from_value(saved.leases).ok())?
    }

    pub(crate) fn damaged_leases(&self) -> Option<PathBuf> {
        Some(self.home.store.dir().join(FILE)).filter(|file| file.exists() && self.saved_leases().is_none())
    }

    pub fn claims(&self) -> Result<Claims<'_>> {
        let lock = self.home.store.named_lock("leases", PATIENCE)?;
        Ok(Claims { engine: self, leases: self.leases(), _lock: lock })
    }

    pub fn lease(&self, id: &str, holder: &Holder, action: Action) -> Result<Outcome> {
        let head = self.read(Check::Nodes(&[id]), |graph| lookup::require(graph, id))?;
        if let (Action::Claim { .. }, Some(reason)) = (action, why_finished(&head)) {
            refuse!("{id} {reason}, so there is nothing to claim; `spor next` lists open work");
        }
        self.lease_in_team(id, holder, action).unwrap_or_else(|| self.claims()?.apply(id, holder, action))
    }

    /// Marks this process as alive for as long as the file stays open, and gives the [`Holder::presence`] for it.
    pub fn announce(&self, name: &str) -> Result<(PathBuf, File)> {
        // Under the lock, so that a file which is about to be locked is not swept away as a dead process's.
        let _claims = self.claims()?;
        let (store, mark) = (self.home.store.dir(), Path::new("holders").join(name));
        fs_err::create_dir_all(store.join("holders"))?;
        for entry in fs_err::read_dir(store.join("holders"))? {
            let path = entry?.path();
            if !presence::is_present(&path) {
                fs_err::remove_file(path)?;
            }
        }
        let file = presence::announce(&store.join(&mark))?;
        Ok((mark, file))
    }
}

impl Claims<'_> {
    pub fn apply(&mut self, id: &str, holder: &Holder, action: Action) -> Result<Outcome> {
        if let Some(outcome) = self.engine.lease_in_team(id, holder, action) {
            return outcome;
        }
        let held = self.leases.iter().find(|lease| lease.node_id == id).cloned();
        let done = self.engine.rule_on(id, held, holder, action)?;
        self.leases.retain(|lease| lease.node_id != id);
        self.leases.extend(done.lease.clone());
        self.save().map(|()| done)
    }

    /// Ends a session's claims. Its reservations stay.
    pub(crate) fn release_all(&mut self, holder: &Holder) -> Result<()> {
        if self.engine.remote().is_some() {
            return self.engine.release_on_server(holder);
        }
        self.leases.retain(|lease| lease.reserved || !lease.is_held_by(holder));
        self.save()
    }

    /// Ends the claims whose saved text `is_unwanted`.
    pub(crate) fn end_those(&mut self, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
        self.leases.retain(|lease| !is_unwanted(&json!(lease).to_string()));
        self.save()
    }

    fn save(&self) -> Result<()> {
        let leases = json!(self.leases);
        let saved = Saved { checksum: checksum(&leases), leases };
        Ok(replace_json(&self.engine.home.store.dir().join(FILE), &saved)?)
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    leases: Value,
    checksum: String,
}

fn checksum(leases: &Value) -> String {
    hex::encode(blob_id(&leases.to_string()))
}
