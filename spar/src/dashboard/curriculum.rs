//! The concepts, weakest first, each opening onto what went wrong.

use maud::{Markup, html};

use crate::fact::Kind;
use crate::page::Text;
use crate::record::WAITS;
use crate::stats::{Concept, Incident};
use crate::text::shell_word;

/// Of each concept. It keeps the file small after years of use.
const INCIDENTS_SHOWN: usize = 20;

pub fn section(concepts: &[Concept]) -> Markup {
    html! {
        section {
            h2 { "Curriculum" }
            p.aside { "Concepts by weakness. The top row is what to learn next." }
            @if concepts.is_empty() {
                p.panel.empty { "No gaps yet. They appear here as your predictions miss." }
            } @else {
                .panel.concepts {
                    @for row in concepts { (concept(row)) }
                }
            }
        }
    }
}

/// It starts closed, so that a glance at the page gives away no answer that is about to be asked for.
fn concept(row: &Concept) -> Markup {
    // A leading space keeps a name such as `--force` from being read as a flag, and makes no other concept.
    let word =
        shell_word(&if row.concept.starts_with('-') { format!(" {}", row.concept) } else { row.concept.clone() });
    html! {
        details data-word=(word) {
            summary {
                span.name {
                    bdi { (Text(&row.concept)) }
                    @if row.focused { " " span.tag { "in focus" } }
                }
                span.count { strong { (row.open) } " open of " (row.total) }
                span.box {
                    span.meter style={ "--full:" (format!("{:.0}%", row.mean_box * 100.0 / WAITS.len() as f64)) } {}
                    "box " (format!("{:.1}", row.mean_box))
                }
            }
            ol { @for row in row.incidents.iter().take(INCIDENTS_SHOWN) { (incident(row)) } }
            @if row.incidents.len() > INCIDENTS_SHOWN {
                p.aside { (row.incidents.len() - INCIDENTS_SHOWN) " earlier, in " code { "spar stats --json" } }
            }
            p.aside { "To get more of it: " code.command { "spar focus " (word) } }
        }
    }
}

fn incident(row: &Incident) -> Markup {
    html! {
        li {
            p.aside {
                (Text(&row.id)) " · " (row.day)
                @if !row.project.is_empty() { " · " bdi { (Text(&row.project)) } }
                @if row.kind == Kind::TypoBug { " · a typo" }
                " · box " (row.standing.box_number) @if row.open { ", open" } " · due " (row.standing.due)
            }
            dl {
                div { dt { "You thought" } dd dir="auto" { (Text(&row.your_model)) } }
                div.truth { dt { "What was true" } dd dir="auto" { (Text(&row.reality)) } }
            }
        }
    }
}
