//! The team's server. A [`Hub`] holds what its requests share, and each door is a set of routes onto the engine.

mod caller;
mod committer;
mod error;
mod founding;
mod hub;
mod log;
mod replicas;
mod rest;
pub mod tokens;
mod upkeep;

use std::sync::Arc;

use axum::Router;

pub use caller::Caller;
pub use error::ApiError;
pub use hub::{Hub, Wiring};
pub use log::Log;

/// Answers on `listener` until the process is asked to stop, and then finishes the requests in hand.
/// `doors` are further routes, from crates that this one does not know.
pub fn serve(hub: Arc<Hub>, listener: std::net::TcpListener, doors: Router<Arc<Hub>>) -> std::io::Result<()> {
    let upkeep = upkeep::Upkeep::start(&hub)?;
    let app = replicas::routes().merge(rest::routes()).merge(doors).with_state(hub);
    listener.set_nonblocking(true)?;
    let served = tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(async {
        use axum::serve::ListenerExt;
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
        axum::serve(listener, app).with_graceful_shutdown(asked_to_stop()?).await
    });
    upkeep.finish();
    served
}

fn asked_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}
