//! The pages that show a graph in a browser, and the forms that mend it. They are rendered here and have no script.
//!
//! [`respond`] answers one request of a [`Visit`]. It knows no socket and no credentials, so a door goes in front
//! of it: [`LocalDoor`] for one person's machine, or [`sign_in`] for a team. [`listen`] or [`routes`] runs the
//! two on threads that may block, since an [`Engine`] stays on the thread that made it.

mod actions;
mod address;
mod assets;
mod diff;
pub mod guard;
mod layout;
mod listener;
mod local;
mod page;
mod pages;
mod parts;
mod prose;
mod sign_in;
#[cfg(test)]
mod testing;

use std::path::PathBuf;

pub use axum::http::StatusCode;
use maud::html;
use spor_engine::Engine;
use spor_engine::lasting::{LastPast, Recent, WatchedFolder};
use spor_engine::ledger::Budget;
use spor_engine::queue::Listing;
use spor_engine::text::one_line;
use spor_projections::compile::Outlook;

use address::{Address, Fields};
use guard::Cookie;
pub use layout::error_page;
pub use listener::{listen, routes};
pub use local::{Knock, LocalDoor};
use page::{Page, View};
pub use sign_in::{Arrival, sign_in};

pub type Request = axum::http::Request<axum::body::Bytes>;
pub type Response = axum::http::Response<String>;

/// What a change came to, on its way to the page that follows it.
const DONE: Cookie<'_> = Cookie { name: "spor-done", attributes: "SameSite=Strict; Max-Age=60" };
/// A cookie holds 4 KB, and a character takes up to 8 hex digits.
const DONE_CHARS: usize = 400;

/// Who is asking, and of which graph.
pub struct Visit<'a> {
    /// Changes are made as its actor.
    pub engine: &'a Engine,
    pub settings: &'a Settings,
    pub kept: &'a Kept,
    /// The name of whoever signed in, who is then offered to sign out.
    pub person: Option<&'a str>,
}

/// What a hook would take from its folder and its configuration.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Its slug is the project shown first; without one, the largest is.
    pub outlook: Outlook,
    /// Stored briefings to serve in that project besides its own.
    pub briefings: Vec<String>,
    pub front_days: u32,
    /// The top of the work tree, and where the paths in a prompt start.
    pub root: PathBuf,
    pub cwd: PathBuf,
    /// The caps to show costs against.
    pub budget: Budget,
}

/// What lasts from one request to the next. Make one for each graph.
#[derive(Default)]
pub struct Kept {
    folder: WatchedFolder,
    past: LastPast,
    queue: Recent<Listing>,
}

/// Answers a request from someone who has been let in.
pub fn respond(visit: &Visit<'_>, request: &Request) -> Response {
    if let Some(response) = assets::asset(request).or_else(|| guard::refusal_of_foreign_write(request)) {
        return response;
    }
    let segments = address::segments(request.uri().path());
    let path: Vec<&str> = segments.iter().map(String::as_str).collect();
    if !guard::only_reads(request) {
        return change(visit, &path, &Fields::parse(request.body()));
    }
    let query = Fields::parse(request.uri().query().unwrap_or_default().as_bytes());
    let page = Page::new(visit, Address { path: address::on_this_site(request.uri().path()).to_owned(), query });
    let view = pages::show(&page, &path).unwrap_or_else(|error| View::of_error(visit.engine, &error, html! {}));
    match DONE.read(request) {
        Some(done) => DONE.clear(layout::around(&page, view, Some(&done))),
        None => layout::around(&page, view, None),
    }
}

fn change(visit: &Visit<'_>, path: &[&str], form: &Fields) -> Response {
    match actions::perform(visit.engine, path, form) {
        None => error_page(StatusCode::NOT_FOUND, "no form posts to this address"),
        Some(Ok(done)) => {
            let queued = if visit.engine.take_queued() { "; it goes to the server when that is back" } else { "" };
            DONE.set(&(one_line(&done.message, DONE_CHARS) + queued), guard::redirect(&done.next))
        }
        Some(Err(error)) => {
            let typed = html! {
                p.quiet { "Nothing was changed." }
                @if let Some(text) = form.get("text") {
                    label { "What you wrote" textarea rows="8" readonly { (text) } }
                }
            };
            layout::around(&Page::new(visit, Address::of("/")), View::of_error(visit.engine, &error, typed), None)
        }
    }
}
