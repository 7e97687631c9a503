//! The small pieces that pages are made of.

use itertools::Itertools;
use maud::{Markup, Render, html};
use spor_engine::Result;
use spor_engine::ports::{iso, local};
use spor_engine::text::{one_line, printable};
use spor_projections::Graph;
use spor_projections::git::name_and_email;
use spor_projections::graph::Head;
use spor_projections::node::Header;

use crate::address::Address;
use crate::page::Page;

const CUT_TITLE_WORDS: usize = 10;
const SHORT_SUMMARY_BYTES: usize = 120;

/// Text in which nothing is hidden or reordered.
pub fn visible(text: &str) -> String {
    printable(&text.replace('\r', ""))
}

/// One of the engine's messages as a sentence, with what it puts between backticks as code.
pub fn sentence(message: &str) -> Markup {
    let mut text = one_line(message, 600);
    let first_word = text.split(' ').next().unwrap_or_default();
    // An id keeps its case.
    if !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        text[..1].make_ascii_uppercase();
    }
    html! {
        @for (place, part) in text.split('`').enumerate() { @if place % 2 == 1 { code { (part) } } @else { (part) } }
        @if !text.ends_with(['.', '?', '!', '…']) { "." }
    }
}

pub fn figure(count: u64) -> String {
    count.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// "1 node", "5,000 nodes".
pub fn amount(count: u64, noun: &str) -> String {
    spor_engine::text::counted(count, noun).replacen(&count.to_string(), &figure(count), 1)
}

pub fn when(millis: i64) -> Markup {
    html! { time datetime=(iso(millis)) { (local(millis).strftime("%-d %b %Y, %H:%M")) } }
}

pub fn name_of(actor: &str) -> String {
    one_line(name_and_email(actor).0, 60)
}

/// A title that is only a short summary's first words, as `spor add` makes them, gives way to the whole sentence.
pub fn title_of(node: &Header) -> String {
    let (title, summary) = (node.text("title").unwrap_or(node.id()), node.summary());
    let is_cut_short = title.split(' ').count() >= CUT_TITLE_WORDS && summary.starts_with(title);
    one_line(if is_cut_short && summary.len() <= SHORT_SUMMARY_BYTES { summary } else { title }, 200)
}

/// The summary, unless it only says the title again.
pub fn summary_of(node: &Header) -> Option<String> {
    let bare = |text: &str| text.trim_end_matches(['.', '…']).to_owned();
    node.text("summary").filter(|summary| bare(summary) != bare(&title_of(node))).map(|summary| one_line(summary, 600))
}

pub fn kind(kind: &str) -> Markup {
    let kind = one_line(kind, 40);
    html! { span.kind data-kind=(kind) { @if kind.is_empty() { "untyped" } @else { (kind) } } }
}

/// A node's type, and whatever a reader should know before trusting it.
pub fn badges(graph: &Graph<'_>, head: &Head) -> Result<Markup> {
    let freshness = graph.freshness(head.id())?;
    Ok(html! {
        (kind(head.kind()))
        @if let Some(state) = head.state() { span.tag.over[!head.standing.is_open()] { (one_line(state, 40)) } }
        @if freshness.outdated.is_some() { span.tag.warn { "may be outdated" } }
        @if freshness.unmerged.is_some() { span.tag.warn { "unmerged" } }
        @if head.is_machine_written() { span.tag { "machine-written" } }
    })
}

/// A node in a list. `more` goes under it.
pub fn node_row(page: &Page<'_>, graph: &Graph<'_>, head: &Head, more: Markup) -> Result<Markup> {
    let facts = [head.stamp(), head.author(), head.text("date")];
    Ok(html! {
        li.over[!head.standing.is_live()] {
            a.title href=(page.node_link(head.id())) dir="auto" { (title_of(head)) }
            @if let Some(summary) = summary_of(head) { p.summary dir="auto" { (summary) } }
            div.meta {
                (badges(graph, head)?)
                span { (facts.into_iter().flatten().map(|fact| one_line(fact, 60)).join(" · ")) }
            }
            (more)
        }
    })
}

/// A link by title, or the bare id where there is no such node.
pub fn mention(page: &Page<'_>, graph: &Graph<'_>, id: &str) -> Result<Markup> {
    Ok(match graph.head(id)? {
        Some(head) => html! { a href=(page.node_link(id)) { (title_of(&head)) } },
        None => html! { code { (one_line(id, 160)) } },
    })
}

pub fn empty(title: &str, advice: &str) -> Markup {
    html! { div.empty { strong { (title) } p { (sentence(advice)) } } }
}

/// Carries an address's parameters through a form.
pub fn hidden(address: &Address) -> Markup {
    html! { @for (name, value) in address.query.iter() { input type="hidden" name=(name) value=(value); } }
}

/// Links that each set one parameter, given as values and their names.
pub fn tabs(address: &Address, parameter: &str, choices: &[(&str, &str)], current: &str) -> Markup {
    html! {
        nav.tabs aria-label=(parameter) {
            @for (value, name) in choices {
                a href=(address.clone().with(parameter, value))
                    aria-current=[(*value == current).then_some("true")] { (name) }
            }
        }
    }
}

/// A button that opens a list of links.
pub fn menu(label: &str, links: impl IntoIterator<Item = (String, Address)>) -> Markup {
    html! {
        details.menu {
            summary.button { (one_line(label, 40)) }
            div.popover { @for (name, address) in links { a href=(address) { (one_line(&name, 60)) } } }
        }
    }
}

/// Links to the pages on either side of this one.
pub fn pager(back: Option<(&str, Address)>, on: Option<(&str, Address)>) -> Markup {
    html! {
        nav.pager aria-label="Pages" {
            @if let Some((name, address)) = back { a.button href=(address) { "← " (name) } }
            @if let Some((name, address)) = on { a.button.on href=(address) rel="next" { (name) " →" } }
        }
    }
}

/// The pager of a list of `count` items, which is shown `size` at a time from [`Page::offset`].
pub fn offset_pager(page: &Page<'_>, size: usize, count: usize) -> Result<Markup> {
    let (from, link) = (page.offset()?, |name, from: usize| (name, page.here().with("from", from)));
    Ok(pager(
        (from > 0).then(|| link("Previous", from.saturating_sub(size))),
        (count > from + size).then(|| link("More", from + size)),
    ))
}

/// A button that takes back the command or distillation of an event, once it has been confirmed.
pub fn undo(page: &Page<'_>, event: &impl ToString) -> Markup {
    html! {
        @if page.may_write() {
            details.menu.undo {
                summary.button.small { "Undo" }
                form.popover.stack method="post" action="/undo" {
                    p { "This takes back all that the same command or distillation did. An undo can be undone." }
                    input type="hidden" name="event" value=(event.to_string());
                    input type="hidden" name="back" value=(page.here());
                    button.danger { "Undo it" }
                }
            }
        }
    }
}

/// A name and its value, in a `dl`.
pub fn fact(name: &str, value: Option<impl Render>) -> Markup {
    html! { @if let Some(value) = value { dt { (name) } dd { (value) } } }
}
