//! What the team's model calls have cost.

use std::sync::Arc;

use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use spor_engine::ledger::{ALL_TIME, Filter};
use spor_projections::event::Call;

use super::Reply;
use crate::server::{Caller, Hub};
use crate::wire::{self, CostRequest};

pub fn routes() -> Router<Arc<Hub>> {
    Router::new().route(wire::CALLS, post(keep)).route(wire::COSTS, post(report))
}

#[derive(Deserialize)]
struct Calls {
    calls: Vec<Call>,
}

async fn keep(caller: Caller, Json(Calls { calls }): Json<Calls>) -> Reply {
    caller.run(move |engine, _| Ok(json!({"kept": engine.keep_members_calls(calls)?}))).await.map(Json)
}

async fn report(caller: Caller, Json(CostRequest { from, to, project, by }): Json<CostRequest>) -> Reply {
    let within = |time: i64| time.clamp(ALL_TIME.start, ALL_TIME.end);
    let filter = Filter { span: from.map_or(ALL_TIME.start, within)..to.map_or(ALL_TIME.end, within), project };
    caller.run(move |engine, _| Ok(json!(engine.costs(&filter, by)?))).await.map(Json)
}
