//! Reading nodes and their past.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use spor_engine::code::blame::blame;
use spor_engine::replies::{bounded, given};
use spor_engine::reports::ChangeFilter;
use spor_engine::{Check, Result, refuse};
use spor_projections::code::is_sha;
use spor_projections::registry::describe::describe;

use super::{Reply, is_on, slug};
use crate::server::{Caller, Hub};

pub fn routes() -> Router<Arc<Hub>> {
    Router::new()
        .route("/v1/nodes/{id}", get(node))
        .route("/v1/nodes/batch", post(several))
        .route("/v1/nodes/{id}/history", get(history))
        .route("/v1/nodes/{id}/history/{sha}", get(revision))
        .route("/v1/changes", get(changes))
        .route("/v1/commits/{sha}", get(commit))
        .route("/v1/schema", get(schema))
}

/// The parameters of all these routes.
#[derive(Deserialize)]
struct Asked {
    limit: Option<usize>,
    since: Option<String>,
    project: Option<String>,
    repo: Option<String>,
    code: Option<String>,
}

#[derive(Deserialize)]
struct Several {
    #[serde(default)]
    ids: Vec<String>,
    cursor: Option<String>,
}

async fn node(caller: Caller, Path(id): Path<String>) -> Reply {
    caller.read(move |engine, graph| engine.node_reply(graph, &id)).await.map(Json)
}

async fn several(caller: Caller, Json(Several { ids, cursor }): Json<Several>) -> Reply {
    caller.run(move |engine, _| engine.nodes_reply(&ids, given(&cursor))).await.map(Json)
}

async fn history(caller: Caller, Path(id): Path<String>, Query(asked): Query<Asked>) -> Reply {
    caller.run(move |engine, _| Ok(engine.history(&id)?.to_json(bounded(asked.limit, 50, 200)))).await.map(Json)
}

async fn revision(caller: Caller, Path((id, sha)): Path<(String, String)>) -> Reply {
    caller.run(move |engine, _| engine.history(&id)?.redacted().revision_json(&digits(&sha)?)).await.map(Json)
}

async fn changes(caller: Caller, Query(asked): Query<Asked>) -> Reply {
    let (since, project) = (given(&asked.since).map(str::to_owned), slug(&asked.project)?);
    let filter = ChangeFilter { since, project, limit: bounded(asked.limit, 100, 500) };
    caller.run(move |engine, _| Ok(engine.changes(Check::Nodes(&[]), filter)?.to_json())).await.map(Json)
}

async fn commit(caller: Caller, Path(sha): Path<String>, Query(asked): Query<Asked>) -> Reply {
    let (sha, repo) = (digits(&sha)?, slug(&asked.repo)?);
    let found =
        caller.read(move |_, graph| Ok(json!({"sha": sha, "matches": blame(graph, &sha, repo.as_deref(), None)?})));
    found.await.map(Json)
}

async fn schema(caller: Caller, Query(asked): Query<Asked>) -> Reply {
    caller.read(move |_, graph| Ok(json!(describe(graph, is_on(&asked.code))?))).await.map(Json)
}

pub fn digits(sha: &str) -> Result<String> {
    if is_sha(sha.trim()) { Ok(sha.trim().to_lowercase()) } else { refuse!("a `sha` is 7 to 64 hex digits") }
}
