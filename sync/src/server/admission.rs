//! What every request passes before a route sees it: its token, the rate limits, and the limits on its body.

use std::hash::Hash;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use super::{ApiError, Caller, Hub};
use crate::wire;

pub const MCP: &str = "/mcp";
const LARGEST_JSON: usize = 1 << 20;
/// A body up to this size is read before it is refused, as a client that is cut off while sending sees no answer.
const READ_ANYWAY: usize = 8 << 20;
/// Past this many, the keys that have been quiet are dropped.
const KEYS_KEPT: usize = 10_000;

/// A rate of zero is no limit.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub per_token_a_minute: u32,
    pub bad_tokens_a_minute: u32,
    pub body_timeout: Duration,
}

pub struct Admission {
    hub: Arc<Hub>,
    tokens: Rate<String>,
    /// Only bad tokens count against a peer, so nobody can lock out the members behind the same proxy.
    peers: Rate<IpAddr>,
    body_timeout: Duration,
}

/// The person whose token a request bore, for the log.
#[derive(Clone)]
pub struct Person(pub String);

impl Admission {
    pub fn new(hub: Arc<Hub>, limits: Limits) -> Arc<Self> {
        let (tokens, peers) = (Rate::new(limits.per_token_a_minute), Rate::new(limits.bad_tokens_a_minute));
        Arc::new(Self { hub, tokens, peers, body_timeout: limits.body_timeout })
    }

    async fn with_body_read(&self, request: Request, limit: usize) -> Result<Request<Bytes>, ApiError> {
        let ((head, body), most) = (request.into_parts(), limit.max(READ_ANYWAY));
        let too_large = || {
            let message = format!("a request to this route may hold up to {} MB", limit >> 20);
            ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
        };
        if body.size_hint().lower() > most as u64 {
            return Err(too_large());
        }
        match tokio::time::timeout(self.body_timeout, to_bytes(body, most)).await {
            Ok(Ok(bytes)) if bytes.len() <= limit => Ok(Request::from_parts(head, bytes)),
            Ok(_) => Err(too_large()),
            Err(_) => {
                let message = format!("the request's body did not arrive in {} s", self.body_timeout.as_secs());
                Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout", message))
            }
        }
    }

    async fn answer(&self, caller: Caller, request: Request, next: Next) -> Result<Response, ApiError> {
        self.tokens.check(&caller.token_hash)?;
        let (is_sync, is_mcp) = (request.uri().path() == wire::SYNC, request.uri().path() == MCP);
        let limit = if is_sync { wire::LARGEST_REQUEST } else { LARGEST_JSON };
        let mut request = self.with_body_read(request, limit).await?;
        request.extensions_mut().insert(caller);
        if is_mcp {
            return Ok(next.run(request.map(Body::from)).await);
        }
        if !is_sync {
            read_as_json(&mut request);
        }
        Ok(ApiError::in_our_form(next.run(request.map(Body::from)).await).await)
    }
}

pub async fn admit(
    State(admission): State<Arc<Admission>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    // The pages have their own sign-in, and health and metrics need none.
    if !request.uri().path().starts_with("/v1/") && request.uri().path() != MCP {
        let response = next.run(admission.with_body_read(request, READ_ANYWAY).await?.map(Body::from)).await;
        return Ok(response);
    }
    let caller = match Caller::bearing(&admission.hub, request.headers()).await {
        Err(error) if error.status == StatusCode::UNAUTHORIZED => {
            return admission.peers.check(&peer.ip()).and(Err(error));
        }
        caller => caller?,
    };
    let person = Person(caller.member.person.clone());
    let mut response = admission.answer(caller, request, next).await.into_response();
    response.extensions_mut().insert(person);
    Ok(response)
}

/// As `curl -d @file` sends it too: with another type, a byte order mark, or no body at all.
fn read_as_json(request: &mut Request<Bytes>) {
    request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let body = request.body_mut();
    match &body[..] {
        [] => *body = Bytes::from_static(b"{}"),
        [0xef, 0xbb, 0xbf, ..] => *body = body.slice(3..),
        _ => {}
    }
}

struct Rate<K: Hash + Eq + Clone>(Option<DefaultKeyedRateLimiter<K>>);

impl<K: Hash + Eq + Clone> Rate<K> {
    fn new(a_minute: u32) -> Self {
        Self(NonZeroU32::new(a_minute).map(|count| RateLimiter::keyed(Quota::per_minute(count))))
    }

    fn check(&self, key: &K) -> Result<(), ApiError> {
        let Some(limiter) = &self.0 else { return Ok(()) };
        if limiter.len() > KEYS_KEPT {
            limiter.retain_recent();
        }
        limiter.check_key(key).map_err(|later| {
            let seconds = later.wait_time_from(limiter.clock().now()).as_secs() + 1;
            let message = format!("too many requests; try again in {seconds} s");
            ApiError {
                retry_after: Some(seconds),
                ..ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message)
            }
        })
    }
}
