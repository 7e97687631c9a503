//! Making, listing and revoking people's tokens.

use std::sync::Arc;

use axum::extract::Path;
use axum::routing::{delete, get};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use spor_engine::ports::iso;
use spor_engine::redact::redact;
use spor_engine::team::Member;
use spor_engine::text::one_line;
use spor_engine::write::NewPerson;
use spor_engine::{Check, Engine, Result, deny, refuse};
use spor_projections::Graph;
use spor_projections::event::Via;

use super::{Created, Reply, created};
use crate::server::tokens::{Grant, YEAR_MS, expiry, hash_of};
use crate::server::{Caller, Hub};

const SHOWN_DIGITS: usize = 12;
const FEWEST_DIGITS: usize = 8;

pub fn routes() -> Router<Arc<Hub>> {
    Router::new()
        .route("/v1/me/tokens", get(list_own).post(make_own))
        .route("/v1/me/tokens/{prefix}", delete(revoke_own))
        .route("/v1/admin/tokens", get(list_all).post(invite))
        .route("/v1/admin/tokens/{prefix}", delete(revoke_any))
}

#[derive(Deserialize)]
pub struct Terms {
    expires: Option<String>,
    label: Option<String>,
}

impl Terms {
    /// A grant that lasts as long as was asked, or else `longest_ms`.
    pub fn grant(&self, engine: &Engine, person: &str, longest_ms: i64) -> Result<Grant> {
        let created = engine.clock.now();
        let expires = expiry(self.expires.as_deref(), created, longest_ms)?;
        let label = self.label.as_deref().map(|label| one_line(&redact(label), 120)).filter(|label| !label.is_empty());
        Ok(Grant { person: person.to_owned(), label, created, expires, ..Grant::default() })
    }
}

/// Names a person, or gives what it takes to make one.
#[derive(Deserialize)]
struct Invitation {
    person: Option<String>,
    name: Option<String>,
    email: Option<String>,
    id: Option<String>,
    #[serde(flatten)]
    terms: Terms,
}

async fn make_own(caller: Caller, Json(terms): Json<Terms>) -> Created {
    let made = caller.run(move |engine, caller| {
        caller.require_person("make tokens")?;
        issue(engine, caller, &terms.grant(engine, &caller.member.person, YEAR_MS)?)
    });
    made.await.map(created)
}

async fn invite(caller: Caller, Json(invitation): Json<Invitation>) -> Created {
    let made = caller.run(move |engine, caller| {
        caller.require_admin(engine, "makes tokens for others")?;
        let Invitation { person, name, email, id, terms } = invitation;
        // First, so that bad terms leave no person behind.
        let grant = terms.grant(engine, "", YEAR_MS)?;
        let person = match (person, email) {
            (Some(person), None) => person,
            (None, email @ Some(_)) => {
                let new = NewPerson { name, email, id };
                engine.write(Check::Nodes(&[]), Via::Command, |batch| batch.enrol(&new))?.id
            }
            _ => refuse!("give either a `person`, or a `name` and an `email`"),
        };
        if engine.read(Check::Nodes(&[]), |graph| Member::of(graph, &person, ""))?.is_none() {
            deny!(NotFound, "there is no person '{}'; `spor person list` shows who there is", one_line(&person, 120));
        }
        issue(engine, caller, &Grant { person, ..grant })
    });
    made.await.map(created)
}

async fn list_own(caller: Caller) -> Reply {
    let listed = caller.run(|engine, caller| {
        caller.require_person("list tokens")?;
        list(engine, caller, |grant| grant.person == caller.member.person && grant.agent.is_none())
    });
    listed.await.map(Json)
}

async fn list_all(caller: Caller) -> Reply {
    let listed = caller.run(|engine, caller| {
        caller.require_admin(engine, "lists everyone's tokens")?;
        list(engine, caller, |_| true)
    });
    listed.await.map(Json)
}

async fn revoke_own(caller: Caller, Path(prefix): Path<String>) -> Reply {
    let revoked = caller.run(move |_, caller| {
        caller.require_person("revoke tokens")?;
        revoke(caller, &prefix, |grant| grant.person == caller.member.person)
    });
    revoked.await.map(Json)
}

async fn revoke_any(caller: Caller, Path(prefix): Path<String>) -> Reply {
    let revoked = caller.run(move |engine, caller| {
        caller.require_admin(engine, "revokes others' tokens")?;
        revoke(caller, &prefix, |_| true)
    });
    revoked.await.map(Json)
}

pub fn issue(engine: &Engine, caller: &Caller, grant: &Grant) -> Result<Value> {
    let token = caller.hub.tokens().issue(grant)?;
    let mut reply = engine.read(Check::Nodes(&[]), |graph| describe(graph, &hash_of(&token), grant, grant.created))?;
    reply["token"] = token.into();
    Ok(reply)
}

pub fn list(engine: &Engine, caller: &Caller, wanted: impl Fn(&Grant) -> bool) -> Result<Value> {
    let mut grants = caller.hub.tokens().starting_with("")?;
    grants.retain(|(_, grant)| wanted(grant));
    grants.sort_by_key(|(_, grant)| grant.created);
    let rows = engine.read(Check::Nodes(&[]), |graph| {
        grants.iter().map(|(hash, grant)| describe(graph, hash, grant, engine.clock.now())).collect::<Result<Vec<_>>>()
    })?;
    Ok(json!({"count": rows.len(), "tokens": rows}))
}

/// A token that the caller may not revoke looks absent.
pub fn revoke(caller: &Caller, prefix: &str, may: impl Fn(&Grant) -> bool) -> Result<Value> {
    let prefix = prefix.trim().to_lowercase();
    if prefix.len() < FEWEST_DIGITS || !prefix.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        refuse!("name a token by {FEWEST_DIGITS} or more hex digits of its hash; `spor token list` shows them");
    }
    let mut found = caller.hub.tokens().starting_with(&prefix)?;
    found.retain(|(_, grant)| may(grant));
    match found.as_slice() {
        [] => deny!(NotFound, "there is no such token; `spor token list` shows yours"),
        [(hash, _)] => caller.hub.tokens().change(hash, |_| Ok(None))?,
        _ => deny!(Conflict, "several tokens start with those digits; give more of them"),
    }
    Ok(json!({"revoked": true, "hash_prefix": found[0].0[..SHOWN_DIGITS]}))
}

fn describe(graph: &Graph<'_>, hash: &str, grant: &Grant, now: i64) -> Result<Value> {
    let (name, email) = Member::of(graph, &grant.person, "")?.map(|member| (member.name, member.email)).unzip();
    Ok(json!({
        "hash_prefix": hash[..SHOWN_DIGITS], "person": grant.person, "name": name, "email": email,
        "agent": grant.agent, "session": grant.session, "label": grant.label, "created": iso(grant.created),
        "expires": iso(grant.expires), "expired": grant.expires <= now,
    }))
}
