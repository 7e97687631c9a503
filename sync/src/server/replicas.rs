//! The door for our own client.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use spor_engine::forget::Forgetting;
use spor_engine::leases::Outcome;
use spor_engine::{deny, refuse};

use super::{ApiError, Caller, Hub};
use crate::wire::{self, ForgetRequest, LeaseRequest};

pub fn routes() -> Router<Arc<Hub>> {
    Router::new()
        .route(wire::SYNC, post(exchange).layer(DefaultBodyLimit::max(wire::LARGEST_REQUEST)))
        .route(wire::LEASE, post(lease))
        .route(wire::FORGET, post(forget))
}

async fn exchange(caller: Caller, body: Bytes) -> Result<impl IntoResponse, ApiError> {
    let page = caller.through("sync").run(move |engine, _| match wire::decode(&body[..], wire::LARGEST_REQUEST) {
        Ok(request) => Ok(wire::encode(&engine.exchange_with_replica(request)?)),
        Err(error @ wire::Error::TooLarge(_)) => deny!(TooLarge, "{error}"),
        Err(error) => refuse!("{error}"),
    });
    Ok(([(CONTENT_TYPE, wire::CONTENT_TYPE)], page.await?))
}

async fn lease(caller: Caller, Json(request): Json<LeaseRequest>) -> Result<Json<Outcome>, ApiError> {
    let LeaseRequest { id, holder, action } = request;
    caller.through("sync").run(move |engine, _| engine.lease(&id, &holder, action).map(Json)).await
}

async fn forget(caller: Caller, Json(request): Json<ForgetRequest>) -> Result<Json<Forgetting>, ApiError> {
    let forgotten = caller.through("sync").run(move |_, caller| {
        let engine = caller.hub.unqueued_engine(caller.member.clone());
        let plan = engine.plan_forgetting(&request.id)?;
        if request.only_plan { Ok(plan) } else { engine.forget(&plan) }
    });
    forgotten.await.map(Json)
}
