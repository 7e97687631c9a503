//! Tokens. Only a hash of each is stored, so a copy of the server's data lets nobody in.

use serde::{Deserialize, Serialize};
use spor_engine::team::{Member, State, acts_for};
use spor_engine::{Check, Engine, Result, refuse};
use spor_projections::DAY_MS;
use spor_projections::node::parse_instant;

const KEY_PREFIX: &str = "token/";
const TOKEN_PREFIX: &str = "spor_pat_";
pub const YEAR_MS: i64 = 365 * DAY_MS;

/// What a token allows. Times are milliseconds since the epoch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub person: String,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub label: Option<String>,
    pub created: i64,
    pub expires: i64,
}

pub struct Tokens<'s>(pub(super) &'s dyn State);

/// A token has 256 random bits, so a fast hash is enough.
pub fn hash_of(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_hex().to_string()
}

/// When a token made `now` ends, from `30d` or a date. Without either, it lasts as long as it may.
pub fn expiry(typed: Option<&str>, now: i64, longest_ms: i64) -> Result<i64> {
    let Some(typed) = typed.map(str::trim) else { return Ok(now + longest_ms) };
    let days = typed.strip_suffix(['d', 'D']).and_then(|days| days.parse::<u32>().ok());
    match days.map(|days| now + i64::from(days) * DAY_MS).or_else(|| parse_instant(typed).ok()) {
        Some(end) if end > now && end <= now + longest_ms => Ok(end),
        _ => refuse!("a token expires within {} days from now; give days such as 7d, or a date", longest_ms / DAY_MS),
    }
}

impl Tokens<'_> {
    /// The grants whose hash starts with these digits, each with its hash.
    pub fn starting_with(&self, digits: &str) -> Result<Vec<(String, Grant)>> {
        let read = |(key, stored): (String, Vec<u8>)| {
            Some((key.strip_prefix(KEY_PREFIX)?.to_owned(), serde_json::from_slice(&stored).ok()?))
        };
        Ok(self.0.list(&format!("{KEY_PREFIX}{digits}"))?.into_iter().filter_map(read).collect())
    }

    /// The only time that the token itself is seen.
    pub fn issue(&self, grant: &Grant) -> Result<String> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(std::io::Error::other)?;
        let token = format!("{TOKEN_PREFIX}{}", hex::encode(random));
        self.change(&hash_of(&token), |_| Ok(Some(grant.clone()))).map(|()| token)
    }

    /// Changes or, with `None`, revokes the grant of the token with this hash.
    pub fn change(&self, hash: &str, change: impl Fn(Option<Grant>) -> Result<Option<Grant>>) -> Result<()> {
        self.0.update(&format!("{KEY_PREFIX}{hash}"), &mut |stored| {
            let grant = change(stored.and_then(|stored| serde_json::from_slice(&stored).ok()))?;
            Ok(grant.map(|grant| serde_json::json!(grant).to_string().into_bytes()))
        })
    }

    /// Who a token stands for now. `None` if it is unknown, revoked or expired, or its person or agent is gone.
    pub fn holder(&self, engine: &Engine, token: &str, door: &str) -> Result<Option<Member>> {
        let stored = self.0.get(&format!("{KEY_PREFIX}{}", hash_of(token)))?;
        let grant = stored.and_then(|stored| serde_json::from_slice::<Grant>(&stored).ok());
        let Some(Grant { person, agent, session, .. }) = grant.filter(|grant| grant.expires > engine.clock.now())
        else {
            return Ok(None);
        };
        engine.follow_shared_log()?;
        engine.read(Check::Nodes(&[]), |graph| {
            if let Some(agent) = &agent
                && !acts_for(graph, agent, &person)?
            {
                return Ok(None);
            }
            let member = Member::of(graph, &person, door)?;
            Ok(member.map(|member| Member { agent: agent.clone(), session: session.clone(), ..member }))
        })
    }
}
