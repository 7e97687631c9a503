//! Claims on work. A lease is the state of one machine, or of a team's server. It never enters the journal.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spor_journal::FileLock;
use spor_projections::git::name_and_email;
use spor_projections::graph::Head;
use spor_projections::node::blob_id;

use crate::engine::PATIENCE;
use crate::home::replace_json;
use crate::ports::{iso, when};
use crate::redact::redact;
use crate::team::Team;
use crate::text::one_line;
use crate::{Check, Engine, Result, deny, lookup, presence, refuse};

const MINUTE_MS: i64 = 60_000;
pub(crate) const DEFAULT_MS: i64 = 45 * MINUTE_MS;
pub const LONGEST_MS: i64 = 8 * 60 * MINUTE_MS;
const RESERVATION_MS: i64 = 48 * 60 * MINUTE_MS;
/// A lease that ends later than this was made before the clock was set back, and would never lapse.
const BELIEVABLE_MS: i64 = RESERVATION_MS + LONGEST_MS;
const FILE: &str = "leases.json";

/// Who is asking. All of a machine's agents write as one person, so only a session tells them apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub session: Option<String>,
    /// A file in the store that the holder's process keeps locked. Its leases end when it does.
    pub presence: Option<PathBuf>,
    /// Set by a client to which a claim is the person's, whichever of their sessions asks.
    #[serde(default)]
    pub any_session: bool,
    /// Tells one such client's dispatch from another.
    #[serde(default)]
    pub dispatch: Option<String>,
}

impl Holder {
    pub fn of(session: Option<&str>) -> Self {
        let session = session.map(|name| one_line(&redact(name), 120)).filter(|name| !name.is_empty());
        Self { session, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub node_id: String,
    /// As `Name <email>`.
    pub actor: String,
    pub holder: Holder,
    pub claimed_at: i64,
    pub expires: i64,
    pub reserved: bool,
}

impl Lease {
    pub fn name(&self) -> &str {
        name_and_email(&self.actor).0
    }

    pub fn is_held_by(&self, holder: &Holder) -> bool {
        self.holder.session == holder.session
    }

    pub fn is_of(&self, actor: &str) -> bool {
        name_and_email(&self.actor).1.eq_ignore_ascii_case(name_and_email(actor).1)
    }

    /// "claimed by Name (session s1) until 2027-01-04 12:45".
    pub fn describe(&self) -> String {
        let session = self.holder.session.as_ref().map_or(String::new(), |session| format!(" (session {session})"));
        let verb = if self.reserved { "reserved" } else { "claimed" };
        format!("{verb} by {}{session} until {}", self.name(), when(self.expires))
    }

    pub fn to_json(&self) -> Value {
        json!({
            "node_id": self.node_id, "by": name_and_email(&self.actor).1, "by_name": self.name(),
            "expires": self.expires, "expires_at": iso(self.expires), "session": self.holder.session,
            "claimed_at": iso(self.claimed_at),
        })
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Action {
    Claim { force: bool },
    Renew,
    Extend { ms: i64 },
    Reserve,
    Release { force: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// `claimed`, `renewed`, `extended`, `reserved`, `released`, or `skipped` if there was nothing to release.
    pub status: String,
    pub id: String,
    pub lease: Option<Lease>,
    pub capped: bool,
}

impl Outcome {
    pub fn to_json(&self) -> Value {
        let mut json =
            json!({"ok": true, "status": self.status, "id": self.id, "lease": self.lease.as_ref().map(Lease::to_json)});
        if self.capped {
            json["capped_to_max"] = true.into();
            json["claim_ttl_max_ms"] = LONGEST_MS.into();
        }
        json
    }
}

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

impl Engine {
    /// Whether a lease is this engine's person's. On one machine they all are.
    pub fn owns(&self, lease: &Lease) -> bool {
        matches!(self.team, Team::Alone) || lease.is_of(self.actor())
    }

    /// What an action makes of the live lease on `id`, if there is one.
    pub(crate) fn rule_on(&self, id: &str, held: Option<Lease>, holder: &Holder, action: Action) -> Result<Outcome> {
        let now = self.clock.now();
        let outcome = |status: &str, lease| Outcome { status: status.into(), id: id.to_owned(), lease, capped: false };
        let until = |lease: Lease, expires: i64| {
            let expires = if lease.reserved { expires } else { expires.max(lease.expires) };
            let mut bound = if lease.reserved { holder.clone() } else { lease.holder };
            bound.session = holder.session.clone().or(bound.session);
            Some(Lease { expires, reserved: false, holder: bound, ..lease })
        };
        // A reservation is the person's, and waits for whichever of their sessions comes back to it.
        let is_own =
            |lease: &Lease| self.owns(lease) && (lease.reserved || holder.any_session || lease.is_held_by(holder));
        let differ = |one: &Option<String>, two: &Option<String>| one.is_some() && two.is_some() && one != two;
        let may_claim_again = |Lease { holder: theirs, reserved, .. }: &Lease| match holder.any_session {
            _ if *reserved => true,
            true => !differ(&theirs.session, &holder.session) && !differ(&theirs.dispatch, &holder.dispatch),
            // Two callers without a session cannot be told apart, so neither may claim over the other.
            false => holder.session.is_some(),
        };
        Ok(match (action, held) {
            (Action::Claim { .. }, Some(mut lease)) if is_own(&lease) && may_claim_again(&lease) => {
                lease.holder.dispatch = holder.dispatch.clone().or(lease.holder.dispatch);
                outcome("claimed", until(lease, now + DEFAULT_MS))
            }
            (Action::Claim { force: false }, Some(lease)) => deny!(
                AlreadyClaimed,
                "{id} is already {}; {}pick other work, or take it over with `spor claim {id} --force`",
                lease.describe(),
                if is_own(&lease) { "renew it if that is you, " } else { "" }
            ),
            (Action::Claim { .. }, _) => {
                let (node_id, actor, holder) = (id.to_owned(), self.actor().to_owned(), holder.clone());
                let lease =
                    Lease { node_id, actor, holder, claimed_at: now, expires: now + DEFAULT_MS, reserved: false };
                outcome("claimed", Some(lease))
            }
            (Action::Release { .. }, None) => outcome("skipped", None),
            (Action::Release { force }, Some(lease)) if force || is_own(&lease) => outcome("released", None),
            (Action::Release { .. }, Some(lease)) => {
                deny!(AlreadyClaimed, "{id} is {}; `spor release {id} --force` ends that claim", lease.describe())
            }
            (_, None) => deny!(LeaseLost, "there is no claim on {id}, or it has lapsed; `spor claim {id}` takes it"),
            (_, Some(lease)) if !is_own(&lease) => {
                deny!(LeaseLost, "{id} is {}, and only that session can keep it; pick other work", lease.describe())
            }
            (Action::Renew, Some(lease)) => outcome("renewed", until(lease, now + DEFAULT_MS)),
            (Action::Extend { ms: ..=0 }, _) => {
                refuse!("a claim can only be extended by a time above zero, such as 2h")
            }
            (Action::Extend { ms }, Some(lease)) => {
                Outcome { capped: ms > LONGEST_MS, ..outcome("extended", until(lease, now + ms.min(LONGEST_MS))) }
            }
            (Action::Reserve, Some(lease)) => {
                let holder = Holder { presence: None, ..lease.holder.clone() };
                outcome("reserved", Some(Lease { expires: now + RESERVATION_MS, reserved: true, holder, ..lease }))
            }
        })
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

/// Why a node is no longer work, as words to follow its id.
pub fn why_finished(node: &Head) -> Option<String> {
    let standing = &node.standing;
    let superseded = standing.superseded_by.as_ref().map(|by| format!("is superseded by {by}"));
    let resolved = standing.resolved_by.as_ref().map(|by| format!("is resolved by {by}"));
    let closed = standing.dead_status.then(|| format!("is {}", node.status().unwrap_or("closed")));
    superseded.or(resolved).or(closed)
}

/// `30s`, `45m`, `2h`, `1d`, or bare milliseconds.
pub fn parse_duration(text: &str) -> Result<i64> {
    let text = text.trim().to_lowercase();
    let units = [("ms", 1), ("s", 1_000), ("m", MINUTE_MS), ("h", 60 * MINUTE_MS), ("d", 24 * 60 * MINUTE_MS), ("", 1)];
    let millis = units.into_iter().find_map(|(unit, millis)| {
        let count: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
        (count.is_finite() && count > 0.0).then(|| (count * millis as f64).ceil() as i64)
    });
    match millis {
        Some(millis) => Ok(millis),
        None => refuse!("'{}' is not a duration; write 30s, 45m, 2h, 1d or milliseconds", one_line(&text, 40)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn units_of_time_agree(hours in 1..10_000_i64) {
            for text in [format!(" {hours}H "), format!("{}m", hours * 60), format!("{}s", hours * 3_600)] {
                prop_assert_eq!(parse_duration(&text).ok(), Some(hours * 3_600_000));
            }
        }

        #[test]
        fn a_duration_is_above_zero(text in "-?[0-9.e]{0,8}(inf|nan)?[a-z]{0,2}") {
            prop_assert!(parse_duration(&text).ok().is_none_or(|millis| millis > 0));
        }
    }
}
