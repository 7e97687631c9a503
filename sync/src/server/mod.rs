//! The team's server. A [`Hub`] holds what its requests share, and each door is a set of routes onto the engine.

mod admission;
mod caller;
mod committer;
mod error;
mod founding;
mod hub;
mod log;
mod monitoring;
mod replicas;
mod rest;
mod sweep;
pub mod tokens;
mod upkeep;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::from_fn_with_state;

pub use admission::{Limits, MCP};
pub use caller::Caller;
pub use error::ApiError;
pub use hub::{Hub, Wiring};
pub use log::Log;

/// How long the requests in hand get to finish, once the process is asked to stop.
const GRACE: Duration = Duration::from_secs(30);

/// Answers on `listener` until the process is asked to stop, and then finishes the requests in hand.
/// `doors` are further routes, from crates that this one does not know.
pub fn serve(
    hub: Arc<Hub>,
    listener: std::net::TcpListener,
    limits: Limits,
    doors: Router<Arc<Hub>>,
) -> std::io::Result<()> {
    let (upkeep, metrics) = (upkeep::Upkeep::start(&hub)?, monitoring::Metrics::new());
    let app = (replicas::routes().merge(rest::routes()).merge(monitoring::routes(metrics.clone())).merge(doors))
        .fallback(ApiError::no_such_route)
        .layer(from_fn_with_state(admission::Admission::new(hub.clone(), limits), admission::admit))
        .layer(from_fn_with_state(metrics, monitoring::observe))
        .with_state(hub);
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        use axum::serve::ListenerExt;
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
        let (stop, countdown) = (asked_to_stop()?, asked_to_stop()?);
        let serving = axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>());
        let out_of_time = async {
            countdown.await;
            tracing::info!("stopping");
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! { served = serving.with_graceful_shutdown(stop) => served, () = out_of_time => Ok(()) }
    });
    // Whatever still runs has no client. A model's call stays pending, as after a crash.
    runtime.shutdown_timeout(Duration::from_secs(1));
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
