//! What every door onto the pages must do: headers, cookies, and the check that a write came from our own form.

use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{Method, StatusCode};

use crate::address::on_this_site;
use crate::{Request, Response, error_page};

/// No script at all, and nothing from elsewhere.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 8] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // Under `no-referrer`, browsers would leave the origin out of our own forms' posts.
    ("referrer-policy", "same-origin"),
    // A link in a node must not make the browser look its host up.
    ("x-dns-prefetch-control", "off"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Every response is made here, and so has the protective headers.
pub fn response(status: StatusCode, content_type: &'static str, body: String) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    for (name, value) in HEADERS.into_iter().chain([("content-type", content_type)]) {
        response.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}

/// It never leads off this site.
pub fn redirect(target: &str) -> Response {
    let mut response = response(StatusCode::SEE_OTHER, "text/plain", String::new());
    response.headers_mut().extend(HeaderValue::from_str(on_this_site(target)).map(|to| (header::LOCATION, to)));
    response
}

pub(crate) fn header<'r>(request: &'r Request, name: &str) -> Option<&'r str> {
    request.headers().get(name)?.to_str().ok()
}

pub(crate) fn only_reads(request: &Request) -> bool {
    [Method::GET, Method::HEAD].contains(request.method())
}

/// The refusal of anything but a read, or a POST that the browser says came from one of our pages.
pub fn refusal_of_foreign_write(request: &Request) -> Option<Response> {
    if only_reads(request) {
        return None;
    }
    if request.method() != Method::POST {
        return Some(error_page(StatusCode::METHOD_NOT_ALLOWED, "these pages take only GET and POST"));
    }
    // A proxy may rewrite the Host, so the browser's own word goes first. It gives that over HTTPS and on loopback.
    let is_ours = match (header(request, "sec-fetch-site"), header(request, "origin"), header(request, "host")) {
        (Some(site), ..) => site == "same-origin",
        (None, Some(origin), Some(host)) => {
            origin.split_once("://").is_some_and(|(_, theirs)| theirs.eq_ignore_ascii_case(host))
        }
        _ => false,
    };
    (!is_ours).then(|| error_page(StatusCode::FORBIDDEN, "changes are taken only from the forms on these pages"))
}

/// A cookie that no script can read. Its value travels as hex, so it may be any text.
#[derive(Clone, Copy)]
pub struct Cookie<'a> {
    pub name: &'a str,
    /// Such as `SameSite=Strict`.
    pub attributes: &'a str,
}

impl Cookie<'_> {
    pub fn read(self, request: &Request) -> Option<String> {
        let lines = request.headers().get_all(header::COOKIE).into_iter();
        // Another program on this host may have set a cookie that is not ASCII.
        let mut pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let value = pairs.find_map(|pair| pair.trim_ascii().strip_prefix(self.name.as_bytes())?.strip_prefix(b"="))?;
        String::from_utf8(hex::decode(value).ok()?).ok()
    }

    pub fn set(self, value: &str, mut response: Response) -> Response {
        let line = format!("{}={}; Path=/; HttpOnly; {}", self.name, hex::encode(value), self.attributes);
        response.headers_mut().extend(HeaderValue::from_str(&line).into_iter().map(|line| (header::SET_COOKIE, line)));
        response
    }

    pub fn clear(self, response: Response) -> Response {
        Cookie { attributes: "SameSite=Strict; Max-Age=0", ..self }.set("", response)
    }
}
