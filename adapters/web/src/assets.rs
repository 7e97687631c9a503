//! The stylesheet and the icon, which are part of the binary.

use std::sync::LazyLock;

use axum::http::{HeaderValue, StatusCode, header};

use crate::{Request, Response, guard};

const STYLE: &str = concat!(
    include_str!("../assets/base.css"),
    include_str!("../assets/parts.css"),
    include_str!("../assets/pages.css"),
);
const ICON: &str = include_str!("../assets/icon.svg");

pub const ICON_PATH: &str = "/assets/icon.svg";

/// It changes with the stylesheet, which a browser may therefore keep.
pub static STYLE_ADDRESS: LazyLock<String> =
    LazyLock::new(|| format!("/assets/style.css?{}", &blake3::hash(STYLE.as_bytes()).to_hex()[..12]));

/// These need no sign-in, as the pages that refuse a visitor use them too.
pub fn asset(request: &Request) -> Option<Response> {
    let (content_type, body) = match request.uri().path() {
        "/assets/style.css" => ("text/css; charset=utf-8", STYLE),
        ICON_PATH => ("image/svg+xml", ICON),
        _ => return None,
    };
    let mut response = guard::response(StatusCode::OK, content_type, body.to_owned());
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("max-age=86400"));
    guard::only_reads(request).then_some(response)
}
