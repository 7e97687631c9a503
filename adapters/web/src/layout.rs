//! What surrounds every page: the document, the bar at its top, and the notices under that.

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};
use spor_engine::ports::local;
use spor_engine::text::one_line;

use crate::page::{Page, Section, View};
use crate::sign_in::SIGN_OUT;
use crate::{Response, assets, guard, parts};

const SECTIONS: [(Section, &str, &str); 6] = [
    (Section::Project, "/", "Project"),
    (Section::Browse, "/nodes", "Browse"),
    (Section::Queue, "/queue", "Queue"),
    (Section::Review, "/review", "Review"),
    (Section::Timeline, "/timeline", "Timeline"),
    (Section::Cost, "/cost", "Cost"),
];

const MOMENTS: [(&str, &str); 3] =
    [("Yesterday", "yesterday"), ("A week ago", "7 days ago"), ("A month ago", "1 month ago")];

fn document(status: StatusCode, title: &str, body: Markup) -> Response {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (one_line(title, 120)) " · Spor" }
                link rel="stylesheet" href=(*assets::STYLE_ADDRESS);
                link rel="icon" href=(assets::ICON_PATH);
            }
            body { (body) }
        }
    };
    guard::response(status, "text/html; charset=utf-8", markup.into_string())
}

fn brand() -> Markup {
    html! { img src=(assets::ICON_PATH) alt="" width="26" height="26"; "Spor" }
}

/// A page for someone who is not let in, which therefore shows nothing of the graph.
pub fn lone_card(status: StatusCode, title: &str, body: Markup) -> Response {
    document(status, title, html! { main.lone { a.brand href="/" { (brand()) } div.card { (body) } } })
}

/// A plain page that says what went wrong. Words between backticks are shown as code.
pub fn error_page(status: StatusCode, message: &str) -> Response {
    let title = status.canonical_reason().unwrap_or("Error");
    lone_card(status, title, html! { h1 { (title) } p { (parts::sentence(message)) } })
}

/// `done` is what the visitor's last change came to.
pub fn around(page: &Page<'_>, view: View, done: Option<&str>) -> Response {
    let body = html! {
        a.skip href="#content" { "Skip to the content" }
        header.bar {
            div.inner {
                a.brand href=(page.link("/")) { (brand()) }
                (sections(page, view.section))
                form.find role="search" action="/nodes" {
                    (parts::hidden(&page.link("/nodes")))
                    input type="search" name="q" placeholder="Search" aria-label="Search" accesskey="/";
                }
                (moment_picker(page))
                @if let Some(person) = page.visit.person {
                    form.person method="post" action=(SIGN_OUT) {
                        span { (one_line(person, 24)) }
                        button { "Sign out" }
                    }
                }
            }
        }
        @if let Some(time) = page.moment() {
            div.then role="status" {
                "As of " strong { (local(time).strftime("%a %-d %b %Y, %H:%M:%S")) } ". Nothing can be changed here. "
                a href=(page.here().without("at")) { "Back to now" }
            }
        }
        main #content {
            @if let Some(done) = done { p.notice.good role="status" { (parts::sentence(done)) } }
            (view.body)
        }
    };
    document(view.status, &view.title, body)
}

fn sections(page: &Page<'_>, current: Option<Section>) -> Markup {
    let follows_project = |section| matches!(section, Section::Project | Section::Queue);
    let project = page.get("project").filter(|project| *project != "*" && current.is_some_and(follows_project));
    html! {
        nav aria-label="Sections" {
            @for (section, path, name) in SECTIONS {
                a href=(page.link(path).with_any("project", project.filter(|_| follows_project(section))))
                    aria-current=[(current == Some(section)).then_some("page")] { (name) }
            }
        }
    }
}

fn moment_picker(page: &Page<'_>) -> Markup {
    let here = page.here().without("at");
    let shown = local(page.now()).strftime("%Y-%m-%dT%H:%M").to_string();
    html! {
        details.menu.moment {
            summary.button { @if page.moment().is_some() { "As of then" } @else { "As of now" } }
            div.popover {
                form.stack action=(here.path) {
                    (parts::hidden(&here))
                    label {
                        "Show this page as it was at" input type="datetime-local" name="at" value=(shown) required;
                    }
                    button.primary { "Go back in time" }
                }
                @for (name, at) in MOMENTS {
                    a href=(here.clone().with("at", at)) { (name) }
                }
            }
        }
    }
}
