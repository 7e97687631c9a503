//! From a socket to the synchronous functions that answer.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;

use crate::{Request, Response, error_page};

/// The largest node, with every byte of it percent-encoded.
const FORM_BYTES: usize = 4 << 20;

/// Reads each request whole, and has `answer` deal with it on a thread that may block. It takes every path.
pub fn router(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Router {
    let answer = Arc::new(answer);
    Router::new().fallback(move |request: axum::extract::Request| async move {
        let (head, body) = request.into_parts();
        let Ok(body) = axum::body::to_bytes(body, FORM_BYTES).await else {
            return error_page(StatusCode::PAYLOAD_TOO_LARGE, "a form may hold up to 4 MB");
        };
        let answered = tokio::task::spawn_blocking(move || answer(&Request::from_parts(head, body))).await;
        answered.unwrap_or_else(|_| error_page(StatusCode::INTERNAL_SERVER_ERROR, "this page met a fault in Spor"))
    })
}

/// Serves until the process ends.
pub fn listen(listener: TcpListener, router: Router) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}
