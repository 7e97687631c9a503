//! One node: what it says, what it is linked to, where it came from, and the forms that mend it.

mod facts;
mod forms;
mod links;
mod map;
mod revisions;

use axum::http::StatusCode;
use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::text::one_line;
use spor_engine::why::{self, Provenance};
use spor_projections::Graph;
use spor_projections::graph::{Head, Portion};

use crate::page::{Page, Section, View};
use crate::parts;
use crate::prose::Prose;
pub use forms::wording_fields;
pub use links::links;

const CORRECTIONS_SHOWN: usize = 10;

pub fn show(page: &Page<'_>, id: &str) -> Result<View> {
    page.read(Portion::Nodes, |graph, log| {
        let (Some(log), Some(_)) = (log, graph.record(id)?) else { return missing(page, graph, id) };
        let (found, head) = (why::trace(graph, log, id)?, graph.head(id)?);
        let (node, prose) = (&found.node, Prose::new(page, graph));
        // What `spor add` records has its text as both its summary and its body.
        let summary = parts::summary_of(node)
            .filter(|summary| !one_line(&node.body, 700).starts_with(summary.trim_end_matches('…')));
        let body = html! {
            header.node {
                div.meta {
                    @match &head { Some(head) => (parts::badges(graph, head)?), None => (parts::kind(node.kind())) }
                    code { (one_line(id, 200)) }
                }
                h1 dir="auto" { (parts::title_of(node)) }
                @if let Some(summary) = summary { p.lead dir="auto" { (summary) } }
            }
            (cautions(page, graph, head.as_deref(), &found)?)
            div.columns {
                div {
                    article.card.prose dir="auto" {
                        @if node.body.trim().is_empty() { p.quiet { "It says no more than its title and summary." } }
                        (prose.markdown(&node.body))
                    }
                    @if head.is_some() && page.may_write() { (forms::all(page, graph, node)?) }
                }
                aside.card { (facts::all(page, graph, &found)?) }
            }
            @if let Some(head) = &head { (map::draw(page, graph, head)?) }
            (revisions::list(page, &found)?)
        };
        Ok(View::new(Section::Browse, parts::title_of(node), body))
    })
}

/// Unlike the command line, this suggests no near id: finding one would mean reading them all.
fn missing(page: &Page<'_>, graph: &Graph<'_>, id: &str) -> Result<View> {
    let shown = one_line(id, 120).replace('`', "'");
    let why = match page.moment() {
        Some(_) => format!("there was no node `{shown}` at that time"),
        None if graph.is_forgotten(id)? => format!("the node `{shown}` was forgotten, and nothing of it is kept"),
        None => format!("there is no node `{shown}`"),
    };
    let search =
        html! { a.button href=(page.link("/nodes").with("q", shown.replace('-', " "))) { "Search for its words" } };
    Ok(View::problem(StatusCode::NOT_FOUND, "No such node", &why, search))
}

/// All that speaks against taking the node at its word.
fn cautions(page: &Page<'_>, graph: &Graph<'_>, head: Option<&Head>, found: &Provenance) -> Result<Markup> {
    let Some(head) = head else {
        return Ok(html! { p.notice.bad { b { "Removed. " } "This is what it last held." } });
    };
    let freshness = graph.freshness(head.id())?;
    let corrections = found.corrections.iter().filter(|(_, correction)| correction.standing.is_live());
    Ok(html! {
        @if let Some(successor) = graph.successor(head)? {
            p.notice.warn { b { "Superseded. " } "In force now: " (parts::mention(page, graph, successor.id())?) }
        }
        @if let Some(resolver) = &head.standing.resolved_by {
            p.notice.good { b { "Resolved " } "by " (parts::mention(page, graph, resolver)?) }
        }
        @if let Some(file) = &freshness.outdated {
            p.notice.warn {
                b { "May be outdated. " } code { (one_line(&file.path, 200)) }
                @if file.gone { " is gone." } @else { " was largely rewritten after this was recorded." }
            }
        }
        @if let Some(branch) = &freshness.unmerged {
            p.notice.warn { b { "Unmerged. " } "It was written on the branch " code { (one_line(branch, 200)) } "." }
        }
        @for (effect, correction) in corrections.take(CORRECTIONS_SHOWN) {
            p.notice {
                b {
                    @match *effect { "pins" => "Pinned. ", "excludes" => "Left out of briefings. ", _ => "Corrected. " }
                }
                (one_line(correction.summary(), 500)) " "
                a.hash href=(page.node_link(correction.id())) { (one_line(correction.id(), 80)) }
            }
        }
    })
}
