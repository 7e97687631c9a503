//! What model calls have cost, by day, source, model and project, and against the caps.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::ledger::{Budget, Filter, Grouping, Label, Tally};
use spor_engine::moment::{day_around, zone_name};
use spor_engine::ports::local;
use spor_engine::text::one_line;

use super::charts::{self, Column, bar};
use crate::page::{Page, Section, View};
use crate::parts::{self, amount, figure};

const SPANS: [(&str, &str); 4] = [("7", "7 days"), ("30", "30 days"), ("90", "90 days"), ("365", "A year")];
const MEASURES: [(&str, &str); 2] = [("dollars", "Dollars"), ("calls", "Calls")];
const ROWS: usize = 8;

pub fn show(page: &Page<'_>) -> Result<View> {
    let span = page.query().choice("days", &["30", "7", "90", "365"])?;
    page.read_present(|_, _| Ok(()))?;
    let days = days_up_to(page.now(), span.parse().unwrap_or(1));
    let end = page.moment().map_or(day_around(page.now()).end, |moment| moment + 1);
    let filter = Filter { span: days[0].start..end, project: page.get("project").map(str::to_owned) };
    let by_day = page.engine.costs(&filter, Grouping::Day)?;
    let total: Tally = by_day.by_source.values().copied().sum();
    // With no dollars to compare, calls are compared.
    let measures = if total.nanodollars > 0 { ["dollars", "calls"] } else { ["calls", "dollars"] };
    let measure = page.query().choice("measure", &measures)?;
    let in_dollars = measure == "dollars";
    let size = |tally: &Tally| if in_dollars { tally.dollars() } else { tally.calls as f64 };

    let write = |value| if in_dollars { dollars(value) } else { figure(value as u64) };

    let tallies: HashMap<String, Tally> = by_day.groups.into_iter().collect();
    let column = |day: &Range<i64>| Column {
        label: local(day.start).strftime(if days.len() > 90 { "%-d %b %Y" } else { "%-d %b" }).to_string(),
        value: tallies.get(&local(day.start).date().to_string()).map_or(0.0, size),
    };
    let budget = &page.visit.settings.budget;
    let cap = if in_dollars { budget.daily_usd } else { budget.daily_calls as f64 };
    let grouped = |label| Result::<_>::Ok(page.engine.costs(&filter, Grouping::Label(label))?.groups);
    let body = html! {
        div.heading {
            h1 { "Cost" }
            (parts::tabs(&page.here(), "days", &SPANS, span))
        }
        p.count {
            "Model calls, with days in " (zone_name(page.now()))
            @if let Some(project) = &filter.project {
                " · Only " b { (one_line(project, 60)) }
                " · " a href=(page.here().without("project")) { "Every project" }
            }
        }
        div.tiles {
            div.tile {
                strong { (cost_of(&total)) }
                span {
                    "Spent" @if total.priced > 0 && total.unpriced() > 0 {
                        ", plus " (amount(total.unpriced(), "unpriced call"))
                    }
                }
            }
            div.tile {
                strong { (figure(total.calls)) }
                span { "Calls" @if total.errors > 0 { ", of which " (figure(total.errors)) " failed" } }
            }
            @if page.moment().is_none() { (today(page, budget)?) }
        }
        @if total.calls == 0 {
            (parts::empty(
                "No model calls in this time",
                "briefings and digests are free. Only distilling, captures, nudges and backfills call a model",
            ))
        } @else {
            section.card {
                header { h2 { "By day" } (parts::tabs(&page.here(), "measure", &MEASURES, measure)) }
                (charts::columns(&days.iter().map(column).collect_vec(), cap, write))
            }
            div.thirds {
                (breakdown("By source", by_day.by_source.into_iter().collect(), &size, |name| html! { (name) }))
                (breakdown("By model", grouped(Label::Model)?, &size, |name| html! { (name) }))
                (breakdown("By project", grouped(Label::Project)?, &size, |name| html! {
                    @if name == "unknown" { (name) } @else { a href=(page.here().with("project", name)) { (name) } }
                }))
            }
        }
    };
    Ok(View::new(Section::Cost, "Cost", body))
}

/// Local days, oldest first.
fn days_up_to(now: i64, count: usize) -> Vec<Range<i64>> {
    let days = std::iter::successors(Some(day_around(now)), |day| Some(day_around(day.start.saturating_sub(1))));
    days.take(count).collect_vec().into_iter().rev().collect()
}

/// The caps are a person's, so these count all of their graphs.
fn today(page: &Page<'_>, budget: &Budget) -> Result<Markup> {
    let spent = page.engine.spent_today(budget)?;
    let is_unpriced = spent.calls > 0 && spent.unpriced == spent.calls;
    let used = if is_unpriced { "unpriced".to_owned() } else { dollars(spent.usd) };
    let tile = |used: String, cap: String, share: f64| {
        let is_reached = share >= 1.0 || share.is_nan();
        html! {
            div.tile.capped[is_reached] {
                strong { (used) }
                span { "Today, of " (cap) @if is_reached { ": the cap is reached" } }
                (bar(if is_reached { 1.0 } else { share }))
            }
        }
    };
    Ok(html! {
        (tile(used, dollars(spent.daily_usd), spent.usd / spent.daily_usd))
        (tile(figure(spent.calls), amount(spent.daily_calls, "call"), spent.calls as f64 / spent.daily_calls as f64))
    })
}

fn breakdown(
    heading: &str,
    mut rows: Vec<(String, Tally)>,
    size: &dyn Fn(&Tally) -> f64,
    name: impl Fn(&str) -> Markup,
) -> Markup {
    // Sizes are never negative, so their bits sort as they do.
    rows.sort_by_cached_key(|(name, tally)| (Reverse((size(tally).to_bits(), tally.calls)), name.clone()));
    let rest = rows.split_off(rows.len().min(ROWS));
    let others =
        (!rest.is_empty()).then(|| (html! { (rest.len()) " more" }, rest.iter().map(|(_, tally)| *tally).sum()));
    let rows = rows.iter().map(|(text, tally)| (name(&one_line(text, 200)), *tally)).chain(others).collect_vec();
    let largest = rows.iter().map(|(_, tally)| size(tally)).fold(0.0, f64::max);
    html! {
        section.card {
            header { h2 { (heading) } }
            @for (name, tally) in rows {
                div.share {
                    span { (name) } small { (amount(tally.calls, "call")) } b { (cost_of(&tally)) }
                    (bar(size(&tally) / largest))
                }
            }
        }
    }
}

/// An unknown price is not zero.
fn cost_of(tally: &Tally) -> String {
    if tally.priced == 0 && tally.calls > 0 { "unpriced".to_owned() } else { dollars(tally.dollars()) }
}

fn dollars(amount: f64) -> String {
    match amount {
        0.0 => "$0".to_owned(),
        ..0.0001 => "<$0.0001".to_owned(),
        ..0.01 => format!("${amount:.4}"),
        ..1000.0 => format!("${amount:.2}"),
        _ => format!("${}", figure(amount.round() as u64)),
    }
}
