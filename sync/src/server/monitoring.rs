//! What an operator sees: health, metrics, and a line of log for each request.
//!
//! A request is named by its route's pattern and never by its address, which can hold a node's id or a secret.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use serde_json::{Value, json};
use spor_engine::Check;

use super::admission::Person;
use super::caller::blocking;
use super::{ApiError, Hub};

const METHODS: [Method; 4] = [Method::GET, Method::POST, Method::DELETE, Method::HEAD];
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<3>, Counter>,
    seconds: Family<Labels<1>, Histogram>,
    gauges: [Gauge; 3],
}

impl Metrics {
    pub fn new() -> Arc<Self> {
        let (mut registry, requests) = (Registry::with_prefix("spor"), Family::default());
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 4.0, 8));
        let seconds = Family::new_with_constructor(buckets);
        registry.register("http_requests", "Requests answered", requests.clone());
        registry.register("http_request_duration_seconds", "Time taken to answer", seconds.clone());
        let gauges = [("nodes", "Nodes in the graph"), ("leases", "Live claims"), ("jobs", "Model work that waits")];
        let gauges = gauges.map(|(name, help)| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            gauge
        });
        Arc::new(Self { registry, requests, seconds, gauges })
    }

    async fn scrape(self: Arc<Self>, hub: Arc<Hub>) -> Result<Response, ApiError> {
        let counts = blocking(move || {
            let engine = hub.engine();
            let leases = engine.leases().len();
            engine.read(Check::Nodes(&[]), |graph| {
                Ok([graph.totals()?.nodes as usize, leases, graph.tables().jobs()?.len()])
            })
        });
        for (count, gauge) in counts.await?.into_iter().zip(&self.gauges) {
            gauge.set(count as i64);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .map_err(|error| ApiError::internal(&error))?;
        Ok(([(CONTENT_TYPE, OPEN_METRICS)], text).into_response())
    }
}

pub fn routes(metrics: Arc<Metrics>) -> Router<Arc<Hub>> {
    Router::new().route("/healthz", get(health)).route("/metrics", get(move |State(hub)| metrics.scrape(hub)))
}

/// Healthy if both the store of tokens and the graph can be read.
async fn health(State(hub): State<Arc<Hub>>) -> Result<Json<Value>, ApiError> {
    let checked = blocking(move || hub.org().and_then(|_| hub.is_founded())).await;
    let unwell = |_| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", "the server cannot read its data");
    checked.map(|_| Json(json!({"status": "ok"}))).map_err(unwell)
}

pub async fn observe(State(metrics): State<Arc<Metrics>>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let method = METHODS.iter().find(|known| *known == request.method()).map_or("other".into(), Method::to_string);
    let began = Instant::now();
    let response = next.run(request).await;
    let (status, took) = (response.status().as_u16(), began.elapsed());
    let person = response.extensions().get::<Person>().map(|person| person.0.as_str());
    tracing::info!(method, route, status, ms = took.as_micros() as f64 / 1000.0, person, "request");
    metrics.seconds.get_or_create(&[("route", route.clone())]).observe(took.as_secs_f64());
    metrics.requests.get_or_create(&[("route", route), ("method", method), ("status", status.to_string())]).inc();
    response
}
