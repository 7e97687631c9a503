//! Searching and browsing, narrowed by type, status, project, author and origin.

use itertools::Itertools;
use maud::{Markup, html};
use spor_engine::text::one_line;
use spor_engine::{Result, lookup, refuse};
use spor_projections::Graph;
use spor_projections::graph::{Group, Portion, Rank};

use super::tally;
use crate::page::{Page, Section, View};
use crate::parts::{self, amount, figure};

const PAGE: usize = 30;
/// The best matches, which the filters then narrow.
const SEARCH_DEPTH: usize = 300;
const VALUES_SHOWN: usize = 8;
const VALUES_OFFERED: usize = 100;

/// A parameter, its heading, and a group's value for it.
type Filter = (&'static str, &'static str, fn(&Group) -> &str);

const FILTERS: [Filter; 5] = [
    ("type", "Type", |group| &group.kind),
    ("status", "Status", |group| or_none(&group.status)),
    ("project", "Project", |group| or_none(&group.project)),
    ("author", "Author", |group| or_none(&group.author)),
    ("origin", "Origin", |group| if group.machine_written { "distilled" } else { "recorded" }),
];

fn or_none(value: &str) -> &str {
    if value.is_empty() { "none" } else { value }
}

/// One page of ids, and the groups of all that could be listed.
struct Found {
    groups: Vec<(Group, u64)>,
    ids: Vec<String>,
    /// Where the next page starts.
    next: Option<String>,
}

pub fn show(page: &Page<'_>) -> Result<View> {
    page.read(Portion::Nodes, |graph, _| {
        page.get("type").map(|kind| lookup::known_type(graph, kind)).transpose()?;
        page.query().choice("origin", &["distilled", "recorded"])?;
        let words = page.get("q");
        let found = words.map_or_else(|| listed(page, graph), |words| searched(page, graph, words))?;
        let count: u64 = found.groups.iter().filter(|(group, _)| admits(page, group, "")).map(|(_, size)| size).sum();
        let first = page.here().without("from");
        let is_narrowed = FILTERS.iter().any(|(name, ..)| page.get(name).is_some());
        let body = html! {
            h1 { @if words.is_some() { "Search" } @else { "Browse" } }
            form.row role="search" action="/nodes" {
                (parts::hidden(&first.clone().without("q")))
                input #q type="search" name="q" value=[words]
                    placeholder="Search titles, summaries and bodies" aria-label="Words to search for";
                button.primary { "Search" }
            }
            div.browse {
                div {
                    p.count {
                        (amount(count, "node")) @if words.is_some() { ", best match first" } @else { ", newest first" }
                        @if is_narrowed {
                            " · " a href=(page.link("/nodes").with_any("q", words)) { "Clear the filters" }
                        }
                    }
                    @if found.ids.is_empty() { (nothing(words.is_some(), is_narrowed)) } @else {
                        ol.list.card {
                            @for id in &found.ids {
                                (parts::node_row(page, graph, &*lookup::require(graph, id)?, html! {})?)
                            }
                        }
                    }
                    (parts::pager(
                        page.get("from").map(|_| ("First page", first.clone())),
                        found.next.as_ref().map(|next| ("More", first.clone().with("from", next))),
                    ))
                }
                aside.filters aria-label="Filters" { @for filter in FILTERS { (choices(page, &found.groups, filter)) } }
            }
        };
        Ok(View::new(Section::Browse, words.unwrap_or("Browse"), body))
    })
}

/// Whether a group passes every filter but the one named `except`.
fn admits(page: &Page<'_>, group: &Group, except: &str) -> bool {
    let mut others = FILTERS.iter().filter(|(name, ..)| *name != except);
    others.all(|(name, _, value)| page.get(name).is_none_or(|wanted| wanted.eq_ignore_ascii_case(value(group))))
}

fn listed(page: &Page<'_>, graph: &Graph<'_>) -> Result<Found> {
    let mut from = Rank::default();
    if page.get("from").is_some_and(|digits| hex::decode_to_slice(digits, &mut from).is_err()) {
        refuse!("'from' names no place in the list; start again from its first page");
    }
    let groups = graph.groups()?;
    let wanted = groups.iter().map(|(group, _)| group).filter(|group| admits(page, group, ""));
    let members = graph.members(wanted, from, PAGE + 1)?;
    let next = members.get(PAGE).map(|(rank, _)| hex::encode(rank));
    Ok(Found { ids: members.into_iter().map(|(_, id)| id).take(PAGE).collect(), next, groups })
}

fn searched(page: &Page<'_>, graph: &Graph<'_>, words: &str) -> Result<Found> {
    let from = page.offset()?;
    let outlook = page.outlook(page.get("project").or(page.visit.settings.outlook.slug.as_deref()));
    let hits = outlook.search(graph, words, SEARCH_DEPTH)?.hits.into_iter().map(|(_, head)| head);
    // An id finds its node, even one of a type that is not indexed.
    let heads = graph.head(words)?.into_iter().chain(hits).unique_by(|head| head.number()).collect_vec();
    let groups = heads.iter().map(|head| (Group::of(head), 1)).collect_vec();
    let mut ids = heads.iter().zip(&groups).filter(|(_, (group, _))| admits(page, group, "")).skip(from);
    let shown = ids.by_ref().take(PAGE).map(|(head, _)| head.id().to_owned()).collect();
    let next = ids.next().map(|_| (from + PAGE).to_string());
    Ok(Found { ids: shown, next, groups })
}

fn choices(page: &Page<'_>, groups: &[(Group, u64)], (name, heading, value): Filter) -> Markup {
    let is_chosen = |value: &str| page.get(name).is_some_and(|chosen| chosen.eq_ignore_ascii_case(value));
    let mut values = tally(groups.iter().filter(|(group, _)| admits(page, group, name)), value);
    if let Some(place) = values.iter().position(|(value, _)| is_chosen(value)).filter(|place| *place >= VALUES_SHOWN) {
        values.swap(place, VALUES_SHOWN - 1);
    }
    let choice = |(value, count): &(&str, u64)| {
        let address = page.here().without("from").with_any(name, Some(value).filter(|value| !is_chosen(value)));
        html! {
            a href=(address) aria-current=[is_chosen(value).then_some("true")] {
                span { (one_line(value, 60)) } small { (figure(*count)) }
            }
        }
    };
    html! {
        @if !values.is_empty() {
            section {
                h2.eyebrow { (heading) }
                @for value in values.iter().take(VALUES_SHOWN) { (choice(value)) }
                @if values.len() > VALUES_SHOWN {
                    details {
                        summary { "More" }
                        @for value in values.iter().take(VALUES_OFFERED).skip(VALUES_SHOWN) { (choice(value)) }
                    }
                }
            }
        }
    }
}

fn nothing(is_search: bool, is_narrowed: bool) -> Markup {
    match (is_search, is_narrowed) {
        (_, true) => parts::empty("Nothing passes these filters", "clear one of them to see more"),
        (true, _) => parts::empty("Nothing matches", "try fewer words, or other ones"),
        _ => parts::empty(
            "The memory is empty",
            "record something with `spor add`, or read a repo's past with `spor backfill`",
        ),
    }
}
