//! The same tools over streamable HTTP.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use crate::Enter;
use crate::server::Server;

/// Answers one request, whose token the caller has checked. Nothing is kept, so any server can take the next.
pub async fn answer(request: Request, enter: Enter) -> Response {
    // A page that rebinds a name to this server has no token to send, so any host name will do.
    let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    (config.legacy_session_mode, config.json_response) = (false, true);
    let server = Server::sharing_threads(enter);
    let service =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
    service.handle(request).await.map(Body::new)
}
