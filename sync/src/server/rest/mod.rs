//! The JSON routes, for scripts and for clients that keep no replica.

mod agents;
mod capture;
mod claims;
mod costs;
mod graph;
mod identity;
mod nodes;
mod recall;
mod tokens;
mod writes;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::Value;
use spor_engine::refuse;
use spor_engine::replies::given;
use spor_engine::write::is_id;

use super::{ApiError, Hub};

type Reply = Result<Json<Value>, ApiError>;
type Created = Result<(StatusCode, Json<Value>), ApiError>;

pub fn routes() -> Router<Arc<Hub>> {
    let reads = [graph::routes(), nodes::routes(), recall::routes(), identity::routes()];
    let writes =
        [writes::routes(), capture::routes(), claims::routes(), costs::routes(), tokens::routes(), agents::routes()];
    reads.into_iter().chain(writes).fold(Router::new(), Router::merge)
}

fn created(reply: Value) -> (StatusCode, Json<Value>) {
    (StatusCode::CREATED, Json(reply))
}

/// A flag in a query, as in `all=1`.
fn is_on(flag: &Option<String>) -> bool {
    matches!(flag.as_deref(), Some("1" | "true"))
}

/// The name of a project or a repo, if one is given.
fn slug(typed: &Option<String>) -> spor_engine::Result<Option<String>> {
    match given(typed) {
        Some(slug) if !is_id(slug) => refuse!("a project or a repo is named in lower-case letters, digits and dashes"),
        slug => Ok(slug.map(str::to_owned)),
    }
}
