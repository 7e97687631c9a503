//! What waits for a person's verdict, and what models have written lately.

use maud::{Markup, html};
use spor_engine::distill::{Waiting, WaitingKind, waiting};
use spor_engine::text::one_line;
use spor_engine::{Result, lookup};
use spor_journal::Snapshot;
use spor_projections::Graph;
use spor_projections::conflict::{Clash, Conflict};
use spor_projections::event::{Fact, Via};
use spor_projections::graph::{Portion, Rank};
use spor_projections::node::Node;

use super::node::wording_fields;
use crate::diff::diff;
use crate::page::{Page, Section, View};
use crate::parts::{self, amount};
use crate::prose::Prose;

const PAGE: usize = 20;
const RECENT: usize = 15;

pub fn show(page: &Page<'_>) -> Result<View> {
    let from = page.offset()?;
    // Drafts and failed work are not nodes.
    page.read(Portion::Everything, |graph, log| {
        let items = waiting(graph)?;
        let body = html! {
            h1 { "Review" }
            @if items.is_empty() {
                (parts::empty(
                    "Nothing waits for you",
                    "conflicts, refused changes and failed work show here, and with `distill.review` on, so do distilled drafts",
                ))
            } @else {
                p.count { (amount(items.len() as u64, "item")) " waiting for a verdict" }
                @for item in items.iter().skip(from).take(PAGE) { (card(page, graph, item)?) }
            }
            (parts::offset_pager(page, PAGE, items.len())?)
            @if let Some(log) = log { (lately_distilled(page, graph, log)?) }
        };
        Ok(View::new(Section::Review, "Review", body))
    })
}

fn card(page: &Page<'_>, graph: &Graph<'_>, item: &Waiting) -> Result<Markup> {
    let node = item.text.as_deref().and_then(|text| Node::parse(text).ok()).unwrap_or_default();
    let conflict = Conflict::read(&node).filter(|_| item.kind == WaitingKind::Conflict);
    let (label, accept, reject) = match (item.kind, conflict.as_ref().map(|conflict| &conflict.clash)) {
        (WaitingKind::Draft, _) => ("Distilled draft", Some("Accept"), "Reject"),
        (WaitingKind::Capture, _) => ("Capture without a type", Some("Accept"), "Reject"),
        (WaitingKind::Schema, _) => ("Proposed schema", Some("Activate"), "Reject"),
        (WaitingKind::Conflict, Some(Clash::Removal)) => ("Conflict", Some("Remove the node"), "Keep it"),
        (WaitingKind::Conflict, Some(Clash::Whole)) => ("Conflict", Some("Keep both"), "Drop the other"),
        (WaitingKind::Conflict, _) => ("Conflict", Some("Take the other version"), "Keep what stands"),
        (WaitingKind::Refused, _) => ("Refused by the server", Some("Propose it again"), "Drop it"),
        (WaitingKind::Failed, _) => ("Failed model work", None, "Drop it"),
    };
    let prose = Prose::new(page, graph);
    let takes_a_type = matches!(item.kind, WaitingKind::Draft | WaitingKind::Capture);
    let types = type_choice(graph, if item.kind == WaitingKind::Draft { node.kind() } else { "task" });
    Ok(html! {
        article.card.waiting {
            p.eyebrow { (label) " · " code { (one_line(&item.id, 160)) } }
            h2 { (prose.linked(&one_line(&item.title, 200))) }
            @if let Some(other) = conflict.as_ref().and_then(|conflict| conflict.other.as_deref()) {
                p.legend { del { "what stands" } " " ins { "the other version" } }
                (diff(item.standing.as_deref().unwrap_or_default(), other))
            } @else if item.kind == WaitingKind::Refused {
                p.notice.bad { (parts::sentence(&item.summary)) }
                @if let Some(wanted) = &item.text {
                    p.legend { del { "what stands" } " " ins { "what you wrote" } }
                    (diff(&graph.text(node.id())?.unwrap_or_default(), wanted))
                }
            } @else {
                @if item.summary != item.title { p.quiet { (prose.linked(&one_line(&item.summary, 1000))) } }
                @if node.body.trim() != item.summary { div.prose { (prose.markdown(&node.body)) } }
            }
            @for edge in node.edges.iter().take(PAGE) {
                p.waits { b { (one_line(&edge.kind, 40)) " " } (parts::mention(page, graph, &edge.to)?) }
            }
            @if item.kind == WaitingKind::Failed { p.quiet { code { "spor drain" } " tries it again." } }
            @if page.may_write() {
                form.verdict method="post" action="/review" {
                    input type="hidden" name="id" value=(item.id);
                    @if let Some(accept) = accept { button.primary name="verdict" value="accept" { (accept) } }
                    @if takes_a_type { (types) }
                    button.danger name="verdict" value="reject" { (reject) }
                }
                @if item.kind == WaitingKind::Draft {
                    details.fold {
                        summary { "Correct it first" }
                        form.stack method="post" action="/review" {
                            input type="hidden" name="id" value=(item.id);
                            (wording_fields(&node))
                            div.verdict {
                                button.primary name="verdict" value="accept" { "Accept as corrected" } (types)
                            }
                        }
                    }
                }
            }
        }
    })
}

fn type_choice(graph: &Graph<'_>, chosen: &str) -> Markup {
    let types = graph.registry().node_types.iter().filter(|kind| kind.capturable || kind.name == chosen);
    html! {
        label.inline {
            "as" select name="type" { @for kind in types { option selected[kind.name == chosen] { (kind.name) } } }
        }
    }
}

fn lately_distilled(page: &Page<'_>, graph: &Graph<'_>, log: &Snapshot) -> Result<Markup> {
    let groups = graph.groups()?;
    let by_machine = groups.iter().map(|(group, _)| group).filter(|group| group.machine_written);
    let mut rows = Vec::new();
    for (_, id) in graph.members(by_machine, Rank::default(), RECENT)? {
        let first = graph.revisions(&id)?.first().map(|(position, _)| log.at(*position)).transpose()?.flatten();
        // A file that was found in the folder came with many others, and undoing that would take them all.
        let made_here = first
            .filter(|event| Fact::of(event).as_ref().and_then(Fact::node).is_some_and(|(_, via)| via != Via::File));
        let actions = html! {
            @if page.may_write() {
                div.actions {
                    a.button.small href={ (page.node_link(&id).with("open", "correct")) "#mend" } { "Correct" }
                    @if let Some(event) = made_here { (parts::undo(page, &event.id)) }
                }
            }
        };
        rows.push(parts::node_row(page, graph, &*lookup::require(graph, &id)?, actions)?);
    }
    Ok(html! {
        @if !rows.is_empty() {
            div.heading {
                h2 { "Lately written by a model" }
                a href=(page.link("/nodes").with("origin", "distilled")) { "See all" }
            }
            ol.list.card.with-actions { @for row in rows { (row) } }
        }
    })
}
