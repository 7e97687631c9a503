//! The queue: open work in order, each item with its reasons, and the work that is blocked.

use itertools::Itertools;
use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::queue::{Filter, Listing};
use spor_engine::text::one_line;
use spor_projections::Graph;
use spor_projections::graph::{Facet, Portion};
use spor_projections::queue::{Item, Readiness};

use super::projects;
use crate::page::{Page, Section, View};
use crate::parts::{self, amount, figure};
use crate::prose::Prose;

const PAGE: usize = 25;
const BLOCKERS_SHOWN: usize = 5;
const EVERY_PROJECT: &str = "*";
const TABS: [(&str, &str); 4] =
    [("all", "Open"), ("agent", "For agents"), ("person", "For people"), ("blocked", "Blocked")];

pub fn show(page: &Page<'_>) -> Result<View> {
    let (tab, from) = (page.query().choice("show", &TABS.map(|(tab, _)| tab))?, page.offset()?);
    let project =
        page.get("project").or(page.visit.settings.outlook.slug.as_deref()).filter(|name| *name != EVERY_PROJECT);
    page.read(Portion::Nodes, |graph, _| {
        let (count, list) = match tab {
            "blocked" => blocked(page, graph, project, from)?,
            _ => ranked(page, graph, project, tab, from)?,
        };
        let (first, groups) = (page.here().without("from"), graph.groups()?);
        let every = [("Every project", EVERY_PROJECT)].into_iter().chain(projects(&groups).map(|name| (name, name)));
        let body = html! {
            div.heading {
                h1 { "Queue" }
                (parts::menu(
                    project.unwrap_or("Every project"),
                    every.map(|(name, value)| (name.to_owned(), first.clone().with("project", value))),
                ))
            }
            (parts::tabs(&first, "show", &TABS, tab))
            (list)
            (parts::offset_pager(page, PAGE, count)?)
        };
        Ok(View::new(Section::Queue, "Queue", body))
    })
}

fn ranked(
    page: &Page<'_>,
    graph: &Graph<'_>,
    project: Option<&str>,
    tab: &str,
    from: usize,
) -> Result<(usize, Markup)> {
    let engine = page.engine;
    let filter = Filter {
        project: project.map(str::to_owned),
        readiness: match tab {
            "agent" => vec![Readiness::Agent],
            "person" => vec![Readiness::Human],
            _ => Vec::new(),
        },
        front_days: page.visit.settings.front_days,
        limit: Some(from + PAGE),
        ..Filter::default()
    };
    let inputs = (&filter, engine.actor(), engine.leases(), engine.runs_in_flight());
    let listing = page.visit.kept.queue.reusing("queue", (engine, graph), inputs, || engine.queue(graph, &filter))?;
    let (queue, items) = (&listing.queue, listing.queue.items.get(from..).unwrap_or_default());
    let hidden = queue.hidden.iter().map(|(reason, count)| format!("{} {reason}", figure(*count as u64))).join(", ");
    let broken_policy = queue.policy.as_ref().and_then(|policy| Some((&policy.id, policy.error.as_ref()?)));
    let list = html! {
        p.count {
            (amount(queue.count as u64, "item")) ", most pressing first"
            @if !hidden.is_empty() { " · Not shown: " (hidden) }
        }
        @if let Some((policy, error)) = broken_policy {
            p.notice.warn { (parts::sentence(&format!("the queue policy `{policy}` was not applied: {error}"))) }
        }
        @if items.is_empty() {
            (parts::empty("Nothing to do here", match tab {
                "agent" => "`spor ready <id>` marks a piece of work as ready for an agent",
                "person" => "questions, captures and work that is assigned to a person show here",
                _ => "open tasks, issues and questions show here. `spor add` records one",
            }))
        } @else {
            ol.list.card.ranked {
                @for (place, item) in (from + 1..).zip(items) { (row(page, graph, &listing, place, item)?) }
            }
        }
    };
    Ok((queue.count, list))
}

fn row(page: &Page<'_>, graph: &Graph<'_>, listing: &Listing, place: usize, item: &Item) -> Result<Markup> {
    let prose = Prose::new(page, graph);
    let Some(head) = graph.head(&item.id)? else { return Ok(html! {}) };
    Ok(html! {
        li {
            span.place { (place) }
            div {
                a.title href=(page.node_link(&item.id)) { (parts::title_of(&head)) }
                p.reasons { (prose.linked(&one_line(&item.why, 600))) }
                div.meta {
                    (parts::badges(graph, &head)?)
                    @if let Some(priority) = &item.priority {
                        span.tag.warn[priority == "p1"] { (one_line(priority, 10)) }
                    }
                    @if item.suggest != "do" { span.tag.good { "suggested: " (item.suggest) } }
                    @for run in listing.runs_on(item) { span.tag.good { "in flight as run " (run.number) } }
                    @if let Some(project) = &item.project { span { (one_line(project, 60)) } }
                }
            }
            span.score title="Score" { (format!("{:.2}", item.score)) }
        }
    })
}

fn blocked(page: &Page<'_>, graph: &Graph<'_>, project: Option<&str>, from: usize) -> Result<(usize, Markup)> {
    let ids: Vec<String> = match project {
        Some(project) => {
            let stamps = graph.scope(project)?.stamps;
            stamps.iter().map(|stamp| graph.listed(Facet::Blocked, stamp)).flatten_ok().try_collect()?
        }
        None => graph.listed_under(Facet::Blocked, "")?.into_iter().map(|(_, id)| id).collect(),
    };
    let mut rows = Vec::new();
    for id in ids.iter().skip(from).take(PAGE) {
        let (Some(head), blockers) = (graph.head(id)?, graph.blockers(id)?) else { continue };
        let waits = html! {
            p.waits {
                b { "Waits for " }
                @for (place, blocker) in blockers.iter().take(BLOCKERS_SHOWN).enumerate() {
                    @if place > 0 { ", " } (parts::mention(page, graph, blocker.id())?)
                }
                @if blockers.len() > BLOCKERS_SHOWN {
                    " and " (figure((blockers.len() - BLOCKERS_SHOWN) as u64)) " more"
                }
            }
        };
        rows.push(parts::node_row(page, graph, &head, waits)?);
    }
    let list = html! {
        p.count { (amount(ids.len() as u64, "item")) " that cannot start yet" }
        @if rows.is_empty() {
            (parts::empty("Nothing is blocked", "`spor edge <id> blocks <other>` says that one waits for another"))
        }
        @else { ol.list.card { @for row in rows { (row) } } }
    };
    Ok((ids.len(), list))
}
