//! One request to a model's HTTP API. Each API is an [`Api`] value.

pub(crate) mod anthropic;
mod errors;
pub(crate) mod openai;

use std::io::Read;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::Url;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use serde_json::Value;

use crate::{Failure, MAX_REPLY_BYTES, Reply};

/// Local servers are given dummy keys such as `x`, and hiding those would garble every message.
const SHORTEST_REAL_KEY: usize = 8;

pub(crate) struct Api {
    /// The endpoint, below `/v1`.
    route: &'static str,
    key_header: &'static str,
    key_prefix: &'static str,
    fill: fn(RequestBuilder, model: &str, prompt: &str) -> RequestBuilder,
    read: fn(&Value) -> Result<Reply, Failure>,
}

pub(crate) fn ask(
    api: &Api,
    url: &str,
    key: Option<&str>,
    model: &str,
    prompt: &str,
    timeout: Duration,
) -> Result<Reply, Failure> {
    let url = endpoint(parse_url(url)?, api.route);
    let key = key.unwrap_or_default().trim();
    // Set on the request, the timeout also covers reading the body.
    let mut request = client(&url)?.post(url).timeout(timeout);
    if !key.is_empty() {
        let mut value = HeaderValue::from_str(&format!("{}{key}", api.key_prefix))
            .map_err(|_| Failure::permanent("the API key holds a control character"))?;
        value.set_sensitive(true);
        request = request.header(api.key_header, value);
    }
    let answer = send((api.fill)(request, model, prompt), timeout);
    answer.and_then(|body| (api.read)(&body)).map_err(|mut failure| {
        // Servers quote a key that they reject.
        if key.len() >= SHORTEST_REAL_KEY {
            failure.message = failure.message.replace(key, "[key]");
        }
        failure
    })
}

/// The message leaves the URL out, since it may hold a password.
pub(crate) fn parse_url(url: &str) -> Result<Url, Failure> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Failure::permanent("the model's URL is not an http:// or https:// address"))
}

fn endpoint(mut url: Url, route: &str) -> Url {
    let path = url.path().trim_end_matches('/');
    let base = path.strip_suffix(route).unwrap_or(path);
    // Gateways put their own prefix before the version, and some number it differently.
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_complete = base != path || base.split('/').any(is_version);
    let path = format!("{base}{}{route}", if is_complete { "" } else { "/v1" });
    url.set_path(&path);
    url
}

fn client(url: &Url) -> Result<Client, Failure> {
    let mut builder = Client::builder()
        .user_agent(concat!("spor/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry the prompt, and `x-api-key`, to a server that nobody configured.
        .redirect(Policy::none())
        .retry(reqwest::retry::never());
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // A local model must work on a machine that has no certificate store.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| Failure::permanent(errors::with_causes(&error)))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn send(request: RequestBuilder, timeout: Duration) -> Result<Value, Failure> {
    let mut response = request.send().map_err(|error| errors::of_transport(error, timeout))?;
    let mut bytes = Vec::new();
    let read = response.by_ref().take(MAX_REPLY_BYTES as u64 + 1).read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    if !response.status().is_success() {
        return Err(errors::of_response(response.status(), response.headers(), &text));
    }
    read.map_err(|error| match error.downcast::<reqwest::Error>() {
        Ok(error) => errors::of_transport(error, timeout),
        Err(error) => Failure::transient(errors::with_causes(&error)),
    })?;
    if bytes.len() > MAX_REPLY_BYTES {
        return Err(Failure::too_long());
    }
    match serde_json::from_str::<Value>(&text) {
        Ok(body) if body["error"].is_null() => Ok(body),
        // Gateways report some errors with status 200.
        Ok(_) => Err(errors::of_response(response.status(), response.headers(), &text)),
        Err(_) => Err(Failure::transient(format!("the reply is not JSON: {}", text.trim()))),
    }
}

fn count(tokens: &Value) -> u64 {
    tokens.as_u64().unwrap_or(0)
}
