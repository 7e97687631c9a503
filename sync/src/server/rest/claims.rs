//! The queue, and claims on its work. Here a claim is the person's, whichever of their sessions asks.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use spor_engine::leases::{Action, Holder, why_finished};
use spor_engine::queue::Filter;
use spor_engine::replies::{bounded, given};
use spor_engine::{Check, Denial, Engine, Result, lookup};

use super::{Reply, slug};
use crate::server::{Caller, Hub};

const BEGUN: [&str; 3] = ["active", "in-progress", "in_progress"];

/// The body of every verb.
#[derive(Deserialize)]
struct Terms {
    session: Option<String>,
    dispatch: Option<String>,
    #[serde(default)]
    ms: i64,
}

pub fn routes() -> Router<Arc<Hub>> {
    let verb = |action: fn(&Terms) -> Action| {
        post(move |caller: Caller, Path(id): Path<String>, Json(terms): Json<Terms>| {
            act(caller, id, action(&terms), terms)
        })
    };
    Router::new()
        .route("/v1/queue", get(queue))
        .route("/v1/nodes/{id}/claim", verb(|_| Action::Claim { force: false }))
        .route("/v1/nodes/{id}/renew", verb(|_| Action::Renew))
        .route("/v1/nodes/{id}/extend", verb(|terms| Action::Extend { ms: terms.ms }))
        .route("/v1/nodes/{id}/reserve", verb(|_| Action::Reserve))
        .route("/v1/nodes/{id}/release", verb(|_| Action::Release { force: false }))
}

async fn act(caller: Caller, id: String, action: Action, Terms { session, dispatch, .. }: Terms) -> Reply {
    let acted = caller.run(move |engine, caller| {
        let own = caller.holder();
        let holder = Holder { session: session.or(own.session), dispatch, ..own };
        let revision = || engine.rehearse(|batch| batch.revision(&id));
        let (before, mut reply) = (revision()?, engine.lease(&id, &holder, action)?.to_json());
        match action {
            Action::Claim { .. } | Action::Release { .. } if before == revision()? => reply["edge"] = "skipped".into(),
            Action::Claim { .. } => reply["edge"] = "added".into(),
            Action::Release { .. } => reply["edge"] = "removed".into(),
            _ => {}
        }
        Ok(reply)
    });
    acted.await.map(Json)
}

/// Marking work as begun claims it too. Gives the lease, or who has it instead.
pub fn claim_if_begun(engine: &Engine, caller: &Caller, id: &str) -> Result<Option<Value>> {
    let is_begun = engine.read(Check::Nodes(&[]), |graph| {
        let node = lookup::require(graph, id)?;
        let is_work = graph.registry().is_queueable(node.kind()) && why_finished(&node).is_none();
        Ok(is_work && node.status().is_some_and(|status| BEGUN.contains(&status)))
    })?;
    match is_begun.then(|| engine.lease(id, &caller.holder(), Action::Claim { force: false })).transpose() {
        Err(error) if error.denial() == Some(Denial::AlreadyClaimed) => {
            let holder = engine.leases().into_iter().find(|lease| lease.node_id == id).map(|lease| lease.to_json());
            Ok(Some(json!({"error": "already_claimed", "holder": holder})))
        }
        claimed => Ok(claimed?.and_then(|outcome| outcome.lease).map(|lease| lease.to_json())),
    }
}

#[derive(Deserialize)]
struct Asked {
    project: Option<String>,
    assignee: Option<String>,
    #[serde(rename = "type")]
    types: Option<String>,
    exclude_type: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

async fn queue(caller: Caller, Query(asked): Query<Asked>) -> Reply {
    let list =
        |text: &Option<String>| given(text).into_iter().flat_map(|it| it.split(',')).map(str::to_owned).collect();
    let filter = Filter {
        assignee: given(&asked.assignee).map(str::to_owned),
        types: list(&asked.types),
        exclude_types: list(&asked.exclude_type),
        ..caller.queue_filter(slug(&asked.project)?)
    };
    let limit = bounded(asked.limit, 20, 100);
    caller.read(move |engine, graph| engine.queue_page(graph, &filter, asked.offset, limit)).await.map(Json)
}
