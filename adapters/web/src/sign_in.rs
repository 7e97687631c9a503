//! The door of a team's server: a token, typed once and kept in a cookie.

use axum::http::StatusCode;
use maud::html;

use crate::address::{Fields, on_this_site};
use crate::guard::{self, Cookie};
use crate::{Request, Response, assets, layout, parts};

pub const SIGN_OUT: &str = "/sign-out";
pub const SIGN_IN: &str = "/sign-in";

/// Lax, so that a link to a node works from a chat or a tracker. Writes are guarded by their origin.
const TOKEN: Cookie<'_> = Cookie { name: "spor-token", attributes: "SameSite=Lax; Max-Age=2592000" };
const TOKEN_OVER_HTTPS: Cookie<'_> = Cookie { attributes: "SameSite=Lax; Max-Age=2592000; Secure", ..TOKEN };

pub enum Arrival<P> {
    SignedIn(P),
    /// An asset, the sign-in page, or the outcome of signing in or out.
    Answered(Response),
}

/// Finds out who is asking. `verify` gives a token's person or says why not; it is asked every time, so a token
/// that is revoked stops working at once.
pub fn sign_in<P>(request: &Request, verify: impl Fn(&str) -> Result<P, String>) -> Arrival<P> {
    if let Some(response) = assets::asset(request).or_else(|| guard::refusal_of_foreign_write(request)) {
        return Arrival::Answered(response);
    }
    let (path, reads) = (request.uri().path(), guard::only_reads(request));
    Arrival::Answered(match path {
        SIGN_OUT if !reads => TOKEN.clear(guard::redirect(SIGN_IN)),
        SIGN_IN if reads => form(StatusCode::OK, "/", None),
        SIGN_IN => {
            let fields = Fields::parse(request.body());
            let (token, next) = (fields.get("token").unwrap_or_default(), fields.get("next").unwrap_or_default());
            let is_https = guard::header(request, "origin").is_some_and(|origin| origin.starts_with("https:"));
            match verify(token) {
                Ok(_) => if is_https { TOKEN_OVER_HTTPS } else { TOKEN }.set(token, guard::redirect(next)),
                Err(reason) => form(StatusCode::UNAUTHORIZED, next, Some(&reason)),
            }
        }
        _ => match TOKEN.read(request).map(|token| verify(&token)).transpose() {
            Ok(Some(person)) => return Arrival::SignedIn(person),
            refused => {
                let next = request.uri().path_and_query().filter(|_| reads).map_or("/", |next| next.as_str());
                form(StatusCode::UNAUTHORIZED, next, refused.err().as_deref())
            }
        },
    })
}

fn form(status: StatusCode, next: &str, problem: Option<&str>) -> Response {
    let body = html! {
        h1 { "Sign in" }
        p.quiet { "Use the token that your team's administrator gave you." }
        @if let Some(problem) = problem { p.notice.bad role="alert" { (parts::sentence(problem)) } }
        form.stack method="post" action=(SIGN_IN) {
            input type="hidden" name="next" value=(on_this_site(next));
            label { "Token" input type="password" name="token" autocomplete="current-password" required autofocus; }
            button.primary { "Sign in" }
        }
    };
    layout::lone_card(status, "Sign in", body)
}
