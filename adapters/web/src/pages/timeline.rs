//! The journal, newest first.

use itertools::Itertools;
use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::history::{describe, summary};
use spor_engine::ports::{iso, local};
use spor_journal::{Event, Snapshot};
use spor_projections::event::{Fact, GRAPH, LEDGER, LOCAL};

use crate::page::{Page, Section, View};
use crate::parts;
use crate::prose::Prose;

const PAGE: usize = 50;
/// One stream can be silent for a long stretch of the journal, and a page reads no more of it than this.
const EVENTS_READ: u64 = 4_000;
const TABS: [(&str, &str); 4] = [(GRAPH, "Changes"), (LEDGER, "Model calls"), (LOCAL, "Activity"), ("all", "All")];

pub fn show(page: &Page<'_>) -> Result<View> {
    let stream = page.query().choice("stream", &TABS.map(|(stream, _)| stream))?;
    let tabs = TABS.into_iter().filter(|(stream, _)| *stream == "all" || page.shows_stream(stream)).collect_vec();
    let from = page.query().number("from")?.unwrap_or(u64::MAX);
    // A server's word that it took a proposal comes before each change, and adds nothing to it.
    let in_tab = |event: &Event| event.envelope.stream == stream && event.envelope.kind != "proposal.accepted";
    let wanted = |event: &Event| page.shows_stream(&event.envelope.stream) && (stream == "all" || in_tab(event));
    page.engine.take_inbox()?;
    page.read_present(|graph, log| {
        let found = log.map(|log| stretch(log, from.min(page.last_position()), wanted)).transpose()?;
        let (events, next) = found.unwrap_or_default();
        let (first, prose) = (page.here().without("from"), Prose::new(page, graph));
        let day = |event: &Event| local(event.envelope.time).strftime("%A, %-d %B %Y").to_string();
        let body = html! {
            h1 { "Timeline" }
            (parts::tabs(&first, "stream", &tabs, stream))
            @if events.is_empty() && next.is_some() {
                (parts::empty("None in this stretch of the journal", "there may be some further back"))
            } @else if events.is_empty() {
                (parts::empty(
                    "Nothing has happened yet",
                    "every change, model call and session is recorded here as it happens",
                ))
            }
            @for (day, events) in &events.iter().chunk_by(|event| day(event)) {
                h2.day { (day) }
                ol.list.card.events { @for event in events { (row(page, &prose, event)) } }
            }
            (parts::pager(
                page.get("from").map(|_| ("Latest", first.clone())),
                next.map(|next| ("Earlier", first.clone().with("from", next))),
            ))
        };
        Ok(View::new(Section::Timeline, "Timeline", body))
    })
}

/// The wanted events from a position backwards, and the position at which to go on.
fn stretch(log: &Snapshot, from: u64, wanted: impl Fn(&Event) -> bool) -> Result<(Vec<Event>, Option<u64>)> {
    let last = from.min(log.head()?.map_or(0, |head| head.position));
    let unread = last.saturating_sub(EVENTS_READ);
    let mut events: Vec<Event> = match last {
        0 => Vec::new(),
        _ => log.range(unread + 1..=last)?.rev().filter_ok(wanted).take(PAGE + 1).try_collect()?,
    };
    let next = if events.len() > PAGE { events.pop().map(|event| event.position) } else { Some(unread) };
    Ok((events, next.filter(|next| *next > 0)))
}

fn row(page: &Page<'_>, prose: &Prose<'_>, event: &Event) -> Markup {
    let (envelope, fact) = (&event.envelope, Fact::of(event));
    let via = fact.as_ref().and_then(Fact::node).map(|(_, via)| via.name());
    html! {
        li data-stream=(envelope.stream) {
            time datetime=(iso(envelope.time)) { (local(envelope.time).strftime("%H:%M")) }
            div {
                p { (prose.linked(&fact.as_ref().map_or_else(|| summary(event), describe))) }
                div.meta {
                    span.tag { (via.unwrap_or(&envelope.kind)) }
                    span { (parts::name_of(&envelope.actor)) }
                }
            }
            div.actions {
                (event_link(page, event))
                a.button.small href=(page.link("/").with("at", event.id.short())) { "As of here" }
            }
        }
    }
}

pub fn event_link(page: &Page<'_>, event: &Event) -> Markup {
    html! { a.hash href=(page.link(format!("/events/{}", event.id.short()))) { (event.id.short()[..8]) } }
}
