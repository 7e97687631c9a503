//! Beside a node: its fields, its provenance and its commits.

use itertools::Itertools;
use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::text::one_line;
use spor_engine::why::{Provenance, call_line};
use spor_projections::Graph;
use spor_projections::code::{INFERRED, STATED};
use spor_projections::event::Via;
use spor_projections::node::Value;

use crate::page::Page;
use crate::parts::{self, amount, fact};
use crate::prose::Prose;

/// These have places of their own on the page.
const SHOWN_ELSEWHERE: [&str; 12] = [
    "id",
    "type",
    "title",
    "summary",
    "status",
    "repo",
    "project",
    "author",
    "authored_via",
    "session",
    STATED,
    INFERRED,
];
const ROWS: usize = 30;
const FILES_PER_COMMIT: usize = 3;

pub fn all(page: &Page<'_>, graph: &Graph<'_>, found: &Provenance) -> Result<Markup> {
    let (node, prose) = (&found.node, Prose::new(page, graph));
    let browse =
        |name: &str, value: &str| html! { a href=(page.link("/nodes").with(name, value)) { (one_line(value, 80)) } };
    let head = graph.head(node.id())?;
    let fields = node.fields.iter().filter(|(key, _)| !SHOWN_ELSEWHERE.contains(&key.as_str()));
    let fields = fields.map(|(key, value)| match value {
        Value::Text(text) => (key, one_line(text, 300)),
        Value::List(items) => (key, one_line(&items.join(", "), 300)),
    });
    Ok(html! {
        h2.eyebrow { "Details" }
        dl.facts {
            (fact("Project", node.stamp().map(|stamp| browse("project", stamp))))
            (fact("Author", head.as_ref().and_then(|head| head.author()).map(|name| browse("author", name))))
            @for (key, text) in fields.filter(|(_, text)| !text.is_empty()).take(ROWS) {
                (fact(&one_line(&key.replace('_', " "), 40), Some(prose.linked(&text))))
            }
        }
        h2.eyebrow { "Provenance" }
        (provenance(page, found))
        @if node.commit_links().next().is_some() { h2.eyebrow { "Commits" } (commits(graph, found)?) }
    })
}

fn provenance(page: &Page<'_>, found: &Provenance) -> Markup {
    let first = found.revisions.first();
    let origin = first.map(|first| match first.via {
        Via::Capture => "Captured",
        Via::Correction => "Recorded as a correction",
        Via::Command => "Written by a command",
        Via::Distillation => "Distilled by a model",
        Via::Backfill => "Backfilled from the repo",
        Via::Upkeep => "Made by Spor itself",
        Via::File => "Found as a file",
    });
    let served = match found.served.times {
        0 => html! { "Never to an agent" },
        times => html! { (amount(times, "time")) ", last on " (parts::when(found.served.last_at)) },
    };
    let line = |text: &str| one_line(text, 300);
    html! {
        dl.facts {
            (fact("Origin", origin))
            (fact("When", first.map(|first| parts::when(first.event.envelope.time))))
            (fact("Session", found.session().map(line)))
            (fact("Host", found.asked.as_ref().and_then(|asked| asked.host.as_deref()).map(line)))
            (fact("Transcript", found.transcript.as_deref().map(line)))
            (fact("Typed from", found.capture.as_ref().map(|capture| line(&capture.body))))
            @for call in found.calls.iter().take(ROWS) { (fact("Model", Some(line(&call_line(call))))) }
            // Only today's count is kept.
            (fact("Shown", page.moment().is_none().then_some(served)))
        }
    }
}

fn commits(graph: &Graph<'_>, found: &Provenance) -> Result<Markup> {
    Ok(html! {
        ul.commits {
            @for link in found.node.commit_links().take(ROWS) {
                li {
                    code { @if let Some(repo) = link.repo { (one_line(repo, 40)) "@" } (link.sha[..7]) }
                    @if link.inferred { " " span.tag { "inferred" } }
                    @if let Some((commit, _)) = graph.commit_read(&link.sha)? {
                        p.summary {
                            (commit.paths.iter().take(FILES_PER_COMMIT).map(|path| one_line(path, 100)).join(", "))
                            @if commit.paths.len() > FILES_PER_COMMIT {
                                " and " (commit.paths.len() - FILES_PER_COMMIT) " more"
                            }
                        }
                    }
                }
            }
        }
    })
}
