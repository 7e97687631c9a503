//! How a failure looks to a client.

use axum::Json;
use axum::body::to_bytes;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde_json::json;
use spor_engine::redact::redact;
use spor_engine::text::one_line;
use spor_engine::{Denial, Error};

#[derive(Clone, Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
    /// In seconds.
    pub retry_after: Option<u64>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), retry_after: None }
    }

    /// The cause goes to the log, as it may name the server's files.
    pub fn internal(cause: &dyn std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the server failed; its log has the cause")
    }

    pub(super) async fn no_such_route() -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", "there is no such route")
    }

    /// The router refuses a method, a parameter or a body in plain text. Clients read only JSON.
    pub(super) async fn in_our_form(response: Response) -> Response {
        let is_json = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
        if is_json || !response.status().is_client_error() {
            return response;
        }
        if response.status() == StatusCode::METHOD_NOT_ALLOWED {
            let error = Self::new(response.status(), "method_not_allowed", "this route does not take that method");
            return error.into_response();
        }
        let said = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        Self::from(Error::Refused(one_line(&redact(&String::from_utf8_lossy(&said)), 300))).into_response()
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let (status, code) = match &error {
            Error::Storage(cause) => return Self::internal(cause),
            Error::Refused(_) => (StatusCode::UNPROCESSABLE_ENTITY, "invalid_node"),
            Error::Denied(Denial::NotFound, _) => (StatusCode::NOT_FOUND, "not_found"),
            Error::Denied(Denial::Forbidden, _) => (StatusCode::FORBIDDEN, "forbidden"),
            Error::Denied(Denial::Conflict, _) => (StatusCode::CONFLICT, "conflict"),
            Error::Denied(Denial::TransitionDenied, _) => (StatusCode::CONFLICT, "transition_denied"),
            Error::Denied(Denial::AlreadyClaimed, _) => (StatusCode::CONFLICT, "already_claimed"),
            Error::Denied(Denial::LeaseLost, _) => (StatusCode::CONFLICT, "lease_lost"),
            Error::Denied(Denial::TooLarge, _) => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Error::Denied(Denial::Unavailable, _) => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        };
        // A refusal may quote what was sent.
        Self::new(status, code, redact(&error.to_string()))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let error = json!({"code": self.code, "message": self.message, "details": []});
        let pause = self.retry_after.map(|seconds| (RETRY_AFTER, seconds.to_string()));
        let scheme = (self.status == StatusCode::UNAUTHORIZED).then(|| (WWW_AUTHENTICATE, "Bearer".to_owned()));
        (self.status, AppendHeaders(pause.into_iter().chain(scheme)), Json(json!({"error": error}))).into_response()
    }
}
