//! One event of the journal.

use axum::http::StatusCode;
use maud::{Markup, html};
use serde_json::{Value, json};
use spor_engine::history::{self, summary};
use spor_engine::text::one_line;
use spor_engine::{Error, Result};
use spor_journal::{Event, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{Fact, Via};

use super::timeline::event_link;
use crate::diff::diff;
use crate::page::{Page, Section, View};
use crate::parts::{self, fact};
use crate::prose::Prose;

pub fn show(page: &Page<'_>, digits: &str) -> Result<View> {
    page.read_present(|graph, log| {
        let missing = |why: &str| Ok(View::problem(StatusCode::NOT_FOUND, "No such event", why, html! {}));
        let Some(log) = log else { return missing("the journal is empty") };
        match history::find_event(log, digits) {
            Ok(event) if event.position > page.last_position() => missing("it had not happened yet"),
            Ok(event) if !page.shows_stream(&event.envelope.stream) => missing("that one is the server's own"),
            Ok(event) => Ok(View::new(Section::Timeline, summary(&event), body(page, graph, log, &event)?)),
            Err(Error::Refused(why)) => missing(&why),
            Err(error) => Err(error),
        }
    })
}

fn body(page: &Page<'_>, graph: &Graph<'_>, log: &Snapshot, event: &Event) -> Result<Markup> {
    let (envelope, known, prose) = (&event.envelope, Fact::of(event), Prose::new(page, graph));
    let changed = known.as_ref().and_then(Fact::node);
    let can_undo = match changed {
        Some((_, via)) => !matches!(via, Via::File | Via::Upkeep),
        None => matches!(known, Some(Fact::ChangeUndone(_) | Fact::DraftJudged(_) | Fact::DraftHeld(_))),
    };
    let place = format!("{} in the journal, {} in its {} stream", event.position, envelope.sequence, envelope.stream);
    let cause = history::cause(log, event)?;
    Ok(html! {
        div.heading {
            div { p.eyebrow { "Event · " (envelope.kind) } h1.long { (prose.linked(&summary(event))) } }
            div.actions {
                a.button.small href=(page.link("/").with("at", event.id.short())) { "As of here" }
                @if can_undo { (parts::undo(page, &event.id)) }
            }
        }
        section.card {
            dl.facts {
                (fact("When", Some(parts::when(envelope.time))))
                (fact("Who", Some(one_line(&envelope.actor, 200)).filter(|actor| !actor.is_empty())))
                (fact("Cause", cause.map(|cause| html! { (event_link(page, &cause)) " " (summary(&cause)) })))
                (fact("Place", Some(place)))
                (fact("Id", Some(html! { code { (event.id) } })))
                @if changed.is_none() {
                    @for (name, value) in json!(known).as_object().into_iter().flatten() {
                        (fact(name, field(&prose, value)))
                    }
                }
            }
        }
        @if let Some((id, _)) = changed { (change(page, graph, log, event, id)?) }
    })
}

fn field(prose: &Prose<'_>, value: &Value) -> Option<Markup> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    (!value.is_null()).then(|| prose.linked(&one_line(&text, 4000)))
}

fn change(page: &Page<'_>, graph: &Graph<'_>, log: &Snapshot, event: &Event, id: &str) -> Result<Markup> {
    // An event from elsewhere may have had no effect.
    let revisions = if graph.record(id)?.is_some() { history::revisions(graph, log, id)? } else { Vec::new() };
    let Some(place) = revisions.iter().position(|revision| revision.event.id == event.id) else { return Ok(html! {}) };
    let before = revisions[..place].last().and_then(|revision| revision.text.as_deref());
    Ok(html! {
        section.card {
            header { h2 { "What changed in " a href=(page.node_link(id)) { (one_line(id, 160)) } } }
            (diff(before.unwrap_or_default(), revisions[place].text.as_deref().unwrap_or_default()))
        }
    })
}
