//! Who is asking.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use spor_engine::leases::Holder;
use spor_engine::queue::Filter;
use spor_engine::team::Member;
use spor_engine::{Check, Engine, Result, deny};
use spor_projections::Graph;

use super::tokens::hash_of;
use super::{ApiError, Hub};

/// The holder of a request's token.
#[derive(Clone)]
pub struct Caller {
    pub hub: Arc<Hub>,
    pub member: Member,
    pub token_hash: String,
}

impl Caller {
    pub(super) async fn bearing(hub: &Arc<Hub>, headers: &HeaderMap) -> Result<Self, ApiError> {
        let header = headers.get(AUTHORIZATION).and_then(|header| header.to_str().ok()?.split_once(' '));
        let token =
            header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim());
        let (asked, token, token_hash) = (hub.clone(), token.to_owned(), hash_of(token));
        let Some(member) = blocking(move || asked.tokens().holder(&asked.engine(), &token, "rest")).await? else {
            let message = "the token is missing, unknown, expired or revoked";
            return Err(ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message));
        };
        Ok(Self { hub: hub.clone(), member, token_hash })
    }

    /// Names the door that their writes are stamped with.
    pub fn through(mut self, door: &str) -> Self {
        door.clone_into(&mut self.member.door);
        self
    }

    pub fn is_admin(&self, engine: &Engine) -> Result<bool> {
        engine.read(Check::Nodes(&[]), |graph| self.member.is_admin(graph))
    }

    /// `deed` finishes "only an admin …".
    pub fn require_admin(&self, engine: &Engine, deed: &str) -> Result<()> {
        if self.is_admin(engine)? { Ok(()) } else { deny!(Forbidden, "only an admin {deed}") }
    }

    /// `deed` finishes "an agent cannot …".
    pub fn require_person(&self, deed: &str) -> Result<()> {
        if self.member.agent.is_none() { Ok(()) } else { deny!(Forbidden, "an agent cannot {deed}; its owner can") }
    }

    /// Runs `work` with an engine that reads and writes as this member.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(&Engine, &Self) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        blocking(move || work(&self.engine(), &self)).await
    }

    pub async fn read<T: Send + 'static>(
        self,
        query: impl Fn(&Engine, &Graph<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T, ApiError> {
        self.run(move |engine, _| engine.read(Check::Nodes(&[]), |graph| query(engine, graph))).await
    }

    pub fn engine(&self) -> Engine {
        self.hub.engine().as_member(self.member.clone())
    }

    /// Who they are to a claim. No process here lives and dies with their session, so the claim is the person's.
    pub fn holder(&self) -> Holder {
        Holder { session: self.member.session.clone(), any_session: true, ..Holder::default() }
    }

    /// Their whole queue, of one project or of all.
    pub fn queue_filter(&self, project: Option<String>) -> Filter {
        Filter { project, front_days: self.hub.wiring.front_days(), holder: self.holder(), ..Filter::default() }
    }
}

impl FromRequestParts<Arc<Hub>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Hub>) -> Result<Self, ApiError> {
        parts.extensions.get().cloned().ok_or_else(|| ApiError::internal(&"this route is not behind the token check"))
    }
}

pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T, ApiError> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(|panic| ApiError::internal(&panic))??)
}
