//! Who a token stands for.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use super::Reply;
use crate::server::{Caller, Hub};

pub fn routes() -> Router<Arc<Hub>> {
    Router::new().route("/v1/me", get(me))
}

async fn me(caller: Caller) -> Reply {
    let identity = caller.run(|engine, caller @ Caller { member, hub, .. }| {
        Ok(json!({
            "person": member.person, "name": member.name, "email": member.email, "bound": true,
            "is_admin": caller.is_admin(engine)?, "org": hub.org()?, "agent": member.agent, "session": member.session,
        }))
    });
    identity.await.map(Json)
}
