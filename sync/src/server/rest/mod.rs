//! The JSON routes, for scripts and for clients that keep no replica.

mod agents;
mod identity;
mod tokens;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::Value;

use super::{ApiError, Hub};

type Reply = Result<Json<Value>, ApiError>;
type Created = Result<(StatusCode, Json<Value>), ApiError>;

pub fn routes() -> Router<Arc<Hub>> {
    [identity::routes(), tokens::routes(), agents::routes()].into_iter().fold(Router::new(), Router::merge)
}

fn created(reply: Value) -> (StatusCode, Json<Value>) {
    (StatusCode::CREATED, Json(reply))
}

/// A flag in a query, as in `all=1`.
fn is_on(flag: &Option<String>) -> bool {
    matches!(flag.as_deref(), Some("1" | "true"))
}
