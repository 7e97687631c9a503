//! Agents, which write on their owner's behalf with tokens of their own.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use spor_engine::leases::Holder;
use spor_engine::redact::redact;
use spor_engine::team::owners;
use spor_engine::text::{kebab, one_line};
use spor_engine::write::NewNode;
use spor_engine::{Check, Engine, Result, deny, lookup, refuse};
use spor_projections::DAY_MS;
use spor_projections::event::Via;
use spor_projections::graph::Facet;
use spor_projections::node::Edge;

use super::tokens::{self, Terms};
use super::{Created, Reply, created, is_on};
use crate::server::tokens::{Grant, YEAR_MS};
use crate::server::{Caller, Hub};

const LONGEST_RUN_MS: i64 = 7 * DAY_MS;

pub fn routes() -> Router<Arc<Hub>> {
    Router::new()
        .route("/v1/agents", get(list).post(create))
        .route("/v1/agents/session", post(bind_session))
        .route("/v1/agents/{id}/token", post(make_token))
        .route("/v1/agents/{id}/tokens", get(list_tokens))
        .route("/v1/agents/{id}/tokens/{prefix}", delete(revoke_token))
}

#[derive(Deserialize)]
struct NewAgent {
    label: String,
    id: Option<String>,
    pubkey: Option<String>,
}

async fn create(caller: Caller, Json(NewAgent { label, id, pubkey }): Json<NewAgent>) -> Created {
    let made = caller.run(move |engine, Caller { member, .. }| {
        let words = kebab(&redact(&label), 48);
        if words.is_empty() {
            refuse!("an agent needs a label with a letter or a digit in it, such as ci");
        }
        let id = id.unwrap_or_else(|| format!("agent-{words}"));
        let key = pubkey.iter().filter(|key| !key.trim().is_empty()).map(|key| ("pubkey".into(), key.trim().into()));
        let new = NewNode {
            kind: "agent".into(),
            text: format!("{label}, an agent that acts for {}", member.name),
            title: Some(label),
            id: Some(id.clone()),
            fields: key.chain([("status".into(), "active".into())]).collect(),
            edges: vec![Edge::new("owned-by", &member.person)],
            project: None,
        };
        let mut reply = engine.write(Check::Nodes(&[]), Via::Command, |batch| {
            // Tokens name their agent by id, so a removed agent's would work again.
            if batch.graph()?.record(&id)?.is_some() {
                deny!(Conflict, "the id {id} is or has been in use; choose another label or id");
            }
            batch.add(&new).and_then(|id| Ok(batch.outcome(&id, "created")?.to_json()))
        })?;
        (reply["owner"], reply["pubkey"]) = (json!(member.person), json!(pubkey));
        Ok(reply)
    });
    made.await.map(created)
}

#[derive(Deserialize)]
struct Whose {
    all: Option<String>,
}

async fn list(caller: Caller, Query(Whose { all }): Query<Whose>) -> Reply {
    let listed = caller.run(move |engine, caller| {
        if is_on(&all) {
            caller.require_admin(engine, "lists everyone's agents")?;
        }
        engine.read(Check::Nodes(&[]), |graph| {
            let mut rows = Vec::new();
            for agent in graph.heads_listed(Facet::Kind, "agent")? {
                let owners = owners(graph, agent.id())?;
                if is_on(&all) || owners.contains(&caller.member.person) {
                    let (id, status) = (agent.id(), agent.status().unwrap_or("active"));
                    rows.push(json!({"id": id, "label": agent.title(), "owner": owners.first(), "status": status}));
                }
            }
            Ok(json!({"count": rows.len(), "agents": rows}))
        })
    });
    listed.await.map(Json)
}

#[derive(Deserialize)]
struct AgentTerms {
    #[serde(default)]
    standing: bool,
    session: Option<String>,
    #[serde(flatten)]
    terms: Terms,
}

async fn make_token(caller: Caller, Path(id): Path<String>, Json(asked): Json<AgentTerms>) -> Created {
    let made = caller.run(move |engine, caller| {
        if !require_own(engine, caller, &id)? {
            refuse!("{id} is retired, so a token of its would not work; run `spor set-status {id} active` first");
        }
        let longest_ms = if asked.standing { YEAR_MS } else { LONGEST_RUN_MS };
        let grant = asked.terms.grant(engine, &caller.member.person, longest_ms)?;
        let session = Holder::of(asked.session.as_deref()).session;
        let mut reply = tokens::issue(engine, caller, &Grant { agent: Some(id), session, ..grant })?;
        (reply["owner"], reply["expires_at"]) = (reply["person"].clone(), reply["expires"].clone());
        reply["standing"] = asked.standing.into();
        Ok(reply)
    });
    made.await.map(created)
}

async fn list_tokens(caller: Caller, Path(id): Path<String>) -> Reply {
    let listed = caller.run(move |engine, caller| {
        require_own(engine, caller, &id)?;
        tokens::list(engine, caller, |grant| grant.agent.as_ref() == Some(&id))
    });
    listed.await.map(Json)
}

async fn revoke_token(caller: Caller, Path((id, prefix)): Path<(String, String)>) -> Reply {
    let revoked = caller.run(move |engine, caller| {
        require_own(engine, caller, &id)?;
        tokens::revoke(caller, &prefix, |grant| grant.agent.as_ref() == Some(&id))
    });
    revoked.await.map(Json)
}

/// Says whether the agent is still in service.
fn require_own(engine: &Engine, caller: &Caller, id: &str) -> Result<bool> {
    caller.require_person("manage tokens")?;
    engine.read(Check::Nodes(&[]), |graph| {
        let agent = lookup::require(graph, id)?;
        if agent.kind() != "agent" {
            deny!(NotFound, "{} is not an agent; `spor agent list` shows yours", one_line(id, 120));
        }
        if !owners(graph, id)?.contains(&caller.member.person) {
            deny!(Forbidden, "{id} acts for someone else, and only they manage its tokens");
        }
        Ok(agent.standing.is_open())
    })
}

#[derive(Deserialize)]
struct Binding {
    session: String,
}

async fn bind_session(caller: Caller, Json(Binding { session }): Json<Binding>) -> Reply {
    let bound = caller.run(move |_, Caller { hub, member, token_hash }| {
        let Some(agent) = &member.agent else { deny!(Forbidden, "only an agent's token is bound to a session") };
        let Some(session) = Holder::of(Some(&session)).session else { refuse!("the `session` is empty") };
        hub.tokens().change(token_hash, |grant| match grant {
            Some(Grant { session: Some(other), .. }) if other != session => {
                deny!(Conflict, "this token is bound to another session already")
            }
            grant => Ok(grant.map(|grant| Grant { session: Some(session.clone()), ..grant })),
        })?;
        Ok(json!({"ok": true, "agent": agent, "session": session, "unchanged": member.session.is_some()}))
    });
    bound.await.map(Json)
}
