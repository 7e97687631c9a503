//! A member's connection to the team's server.

use std::cell::OnceCell;
use std::error::Error as _;
use std::io::Read;
use std::time::{Duration, SystemTime};

use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Method, StatusCode, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use spor_engine::forget::Forgetting;
use spor_engine::leases::{Action, Holder, Outcome};
use spor_engine::ledger::Costs;
use spor_engine::team::{Fault, Page, Remote, Request};
use spor_engine::text::one_line;
use spor_engine::{Denial, Error, Result, refuse};

use crate::wire::{self, CostRequest, ForgetRequest, LeaseRequest};

/// A large page on a slow link gets this many times the usual timeout.
const UNHURRIED: u32 = 20;
const TIME_FOR_AN_ERASURE: Duration = Duration::from_secs(600);
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
const LARGEST_ANSWER: u64 = 32 << 20;

pub struct Client {
    server: String,
    token: String,
    timeout: Duration,
    /// Made when first needed, as it starts a thread.
    http: OnceCell<reqwest::blocking::Client>,
}

/// Why a call came to nothing.
enum Failure {
    Fault(Fault),
    /// The server understood, and said no.
    Refusal(Error),
}

impl Client {
    /// Refuses an address that would show the token to the network.
    pub fn new(server: &str, token: &str, timeout: Duration) -> Result<Self> {
        let url = Url::parse(server).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let Some(url) =
            url.filter(|url| url.query().or(url.fragment()).or(url.password()).is_none() && url.username().is_empty())
        else {
            refuse!("that is not a server's address; write it as https://spor.example.com")
        };
        if url.scheme() == "http" && !is_loopback(&url) {
            refuse!("a token is sent over plain HTTP only to this machine; use https:// for {server}");
        }
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            refuse!("there is no usable token for {server}; run `spor join {server} <token>`");
        }
        Ok(Self { server: server.to_owned(), token: token.to_owned(), timeout, http: OnceCell::new() })
    }

    /// Calls a JSON route.
    pub fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: Option<&impl Serialize>) -> Result<T> {
        self.call_within(self.timeout, method, path, body)
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, path, None::<&()>)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.call(Method::POST, path, Some(body))
    }

    pub fn delete(&self, path: &str) -> Result<Value> {
        self.call(Method::DELETE, path, None::<&()>)
    }

    pub fn costs(&self, request: &CostRequest) -> Result<Costs> {
        self.call(Method::POST, wire::COSTS, Some(request))
    }

    /// Who the token stands for, or why the server cannot say.
    pub fn identity(&self) -> Result<Value, Fault> {
        let response =
            self.send(Method::GET, "/v1/me", self.timeout, |request| request).map_err(Failure::into_fault)?;
        read_json(response)
    }

    fn call_within<T: DeserializeOwned>(
        &self,
        timeout: Duration,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        let with_body = |request: RequestBuilder| if let Some(body) = body { request.json(body) } else { request };
        let mut answer = self.send(method.clone(), path, timeout, with_body);
        if let Err(Failure::Fault(Fault::Busy(pause))) = answer
            && pause <= timeout
        {
            std::thread::sleep(pause);
            answer = self.send(method, path, timeout, with_body);
        }
        answer.and_then(|response| read_json(response).map_err(Failure::Fault)).map_err(|failure| match failure {
            Failure::Fault(fault) => Error::Denied(Denial::Unavailable, format!("{} {fault}", self.server)),
            Failure::Refusal(error) => error,
        })
    }

    fn send(
        &self,
        method: Method,
        path: &str,
        timeout: Duration,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Failure> {
        let request = self.http()?.request(method, format!("{}{path}", self.server));
        let response = fill(request).bearer_auth(&self.token).timeout(timeout).send()?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let pause = response.headers().get(RETRY_AFTER).and_then(|value| retry_after(value.to_str().ok()?));
        let error = read_json::<Value>(response).unwrap_or_default()["error"].take();
        let message = one_line(error["message"].as_str().unwrap_or(&status.to_string()), 600);
        Err(match (status, pause) {
            (StatusCode::TOO_MANY_REQUESTS, _) | (StatusCode::SERVICE_UNAVAILABLE, Some(_)) => {
                Failure::Fault(Fault::Busy(pause.unwrap_or(DEFAULT_PAUSE).min(LONGEST_PAUSE)))
            }
            (StatusCode::UNAUTHORIZED, _) => Failure::Fault(Fault::Unauthorised(message)),
            _ if !status.is_client_error() || error.is_null() => Failure::Fault(Fault::Failed(message)),
            _ => Failure::Refusal(match serde_json::from_value(error["code"].clone()) {
                Ok(denial) => Error::Denied(denial, message),
                Err(_) => Error::Refused(message),
            }),
        })
    }

    fn http(&self) -> reqwest::Result<&reqwest::blocking::Client> {
        if let Some(http) = self.http.get() {
            return Ok(http);
        }
        // A redirect or, without TLS, a proxy would take the token somewhere that it was not stored for.
        let mut builder = reqwest::blocking::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("spor/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(self.timeout);
        if self.server.starts_with("http:") {
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let http = builder.build()?;
        Ok(self.http.get_or_init(|| http))
    }
}

impl Remote for Client {
    fn name(&self) -> &str {
        &self.server
    }

    fn credential(&self) -> String {
        hex::encode(&blake3::derive_key("spor: the name of a credential", self.token.as_bytes())[..8])
    }

    fn exchange(&self, request: &Request, unhurried: bool) -> Result<Page, Fault> {
        let timeout = if unhurried { self.timeout.saturating_mul(UNHURRIED) } else { self.timeout };
        let fill = |http: RequestBuilder| http.header(CONTENT_TYPE, wire::CONTENT_TYPE).body(wire::encode(request));
        let response = self.send(Method::POST, wire::SYNC, timeout, fill).map_err(Failure::into_fault)?;
        wire::decode(response, wire::LARGEST_PAGE).map_err(|error| Fault::Failed(error.to_string()))
    }

    fn lease(&self, id: &str, holder: &Holder, action: Action) -> Result<Outcome> {
        self.call(Method::POST, wire::LEASE, Some(&LeaseRequest { id: id.to_owned(), holder: holder.clone(), action }))
    }

    fn forget(&self, id: &str, only_plan: bool) -> Result<Forgetting> {
        self.call_within(
            TIME_FOR_AN_ERASURE,
            Method::POST,
            wire::FORGET,
            Some(&ForgetRequest { id: id.to_owned(), only_plan }),
        )
    }
}

impl Failure {
    fn into_fault(self) -> Fault {
        match self {
            Self::Fault(fault) => fault,
            Self::Refusal(error) => Fault::Failed(error.to_string()),
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let root = std::iter::successors(error.source(), |cause| (*cause).source()).last();
        let cause = root.map_or_else(|| error.to_string(), ToString::to_string);
        Self::Fault(if error.is_timeout() { Fault::Silent } else { Fault::Unreachable(cause) })
    }
}

fn read_json<T: DeserializeOwned>(response: Response) -> Result<T, Fault> {
    serde_json::from_reader(std::io::BufReader::new(response.take(LARGEST_ANSWER)))
        .map_err(|_| Fault::Failed("its answer is not that of a Spor server".into()))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

/// Seconds, or an HTTP date.
fn retry_after(text: &str) -> Option<Duration> {
    let until = || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.trim().parse().ok().map(Duration::from_secs).or_else(until)
}
