//! Claims on work. A lease is the state of one machine, or of a team's server. It never enters the journal.

mod claims;
mod rules;

use std::path::PathBuf;

pub use claims::Claims;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spor_projections::git::name_and_email;
use spor_projections::graph::Head;
use spor_projections::{DAY_MS, MINUTE_MS};

use crate::ports::{iso, when};
use crate::redact::redact;
use crate::text::one_line;
use crate::{Result, refuse};

pub(crate) const DEFAULT_MS: i64 = 45 * MINUTE_MS;
pub const LONGEST_MS: i64 = 8 * 60 * MINUTE_MS;
const RESERVATION_MS: i64 = 48 * 60 * MINUTE_MS;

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
    let units = [("ms", 1), ("s", 1_000), ("m", MINUTE_MS), ("h", 60 * MINUTE_MS), ("d", DAY_MS), ("", 1)];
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
