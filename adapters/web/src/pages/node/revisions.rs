//! A node's revisions, newest first, each with its diff.

use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::history::summary;
use spor_engine::text::one_line;
use spor_engine::why::Provenance;
use spor_projections::event::Via;

use crate::diff::diff;
use crate::page::Page;
use crate::pages::timeline::event_link;
use crate::parts::{self, amount};

const PAGE: usize = 10;

pub fn list(page: &Page<'_>, Provenance { revisions, origin, .. }: &Provenance) -> Result<Markup> {
    let from = page.offset()?;
    let text = |place: Option<usize>| place.and_then(|place| revisions[place].text.as_deref()).unwrap_or_default();
    Ok(html! {
        section.card #revisions {
            header { h2 { "History" } p { (amount(revisions.len() as u64, "revision")) } }
            ol.list.revisions {
                @for (place, revision) in revisions.iter().enumerate().rev().skip(from).take(PAGE) {
                    @let event = &revision.event;
                    li {
                        div.heading {
                            div {
                                p { b { (one_line(&revision.message, 200)) } }
                                div.meta {
                                    span.tag { (revision.via.name()) }
                                    span {
                                        (parts::name_of(&event.envelope.actor)) " · "
                                        (parts::when(event.envelope.time))
                                    }
                                    @if let Some(commit) = &revision.commit {
                                        span { "commit " code { (format!("{commit:.7}")) } }
                                    }
                                }
                            }
                            div.actions {
                                (event_link(page, event))
                                a.button.small href=(page.node_link(&revision.id).with("at", event.id.short())) {
                                    "As of here"
                                }
                                @if !matches!(revision.via, Via::File | Via::Upkeep) { (parts::undo(page, &event.id)) }
                            }
                        }
                        @if place == 0 && !origin.is_empty() {
                            ol.trail aria-label="What led to it" {
                                @for cause in origin.iter().take(PAGE) {
                                    li { (summary(cause)) " " (event_link(page, cause)) }
                                }
                            }
                        }
                        details open[place > 0] {
                            summary { @if place > 0 { "What changed" } @else { "As first written" } }
                            (diff(text(place.checked_sub(1)), text(Some(place))))
                        }
                    }
                }
            }
            (parts::offset_pager(page, PAGE, revisions.len())?)
        }
    })
}
