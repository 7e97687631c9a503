//! How a failure looks to a client.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use spor_engine::{Denial, Error};

#[derive(Clone, Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    /// The cause goes to the log, as it may name the server's files.
    pub fn internal(cause: &dyn std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the server failed; its log has the cause")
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
        Self::new(status, code, error.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let error = json!({"code": self.code, "message": self.message, "details": [self.message]});
        (self.status, Json(json!({"error": error}))).into_response()
    }
}
