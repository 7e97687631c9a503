//! From a socket to the synchronous functions that answer.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{MethodRouter, any};

use crate::sign_in::{SIGN_IN, SIGN_OUT};
use crate::{Request, Response, error_page};

/// The largest node, with every byte of it percent-encoded.
const FORM_BYTES: usize = 4 << 20;

/// Every path that is a page, a form or an asset.
const PATHS: [&str; 13] = [
    "/",
    "/assets/{name}",
    "/corrections",
    "/cost",
    "/events/{id}",
    "/nodes",
    "/nodes/{*rest}",
    "/queue",
    "/review",
    SIGN_IN,
    SIGN_OUT,
    "/timeline",
    "/undo",
];

/// Routes to merge with a server's others. Each request is read whole, and answered on a thread that may block.
pub fn routes<S: Clone + Send + Sync + 'static>(
    answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> Router<S> {
    let handler = handler(answer);
    PATHS.into_iter().fold(Router::new(), |router, path| router.route(path, handler.clone()))
}

fn handler<S: Clone + Send + Sync + 'static>(
    answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> MethodRouter<S> {
    let answer = Arc::new(answer);
    any(move |request: axum::extract::Request| async move {
        let (head, body) = request.into_parts();
        let Ok(body) = axum::body::to_bytes(body, FORM_BYTES).await else {
            return error_page(StatusCode::PAYLOAD_TOO_LARGE, "a form may hold up to 4 MB");
        };
        let answered = tokio::task::spawn_blocking(move || answer(&Request::from_parts(head, body))).await;
        answered.unwrap_or_else(|_| error_page(StatusCode::INTERNAL_SERVER_ERROR, "this page met a fault in Spor"))
    })
}

/// Gives `answer` every path, until the process ends.
pub fn listen(listener: TcpListener, answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> io::Result<()> {
    let router = Router::new().fallback(handler(answer));
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}
