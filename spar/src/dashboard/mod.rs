//! `spar dashboard`: the stats as one HTML file. Every figure is in the markup; script only adds multi-select.
//!
//! It has no streaks or points: where "no idea" is a useful answer, a counter would teach people to fake one.

mod charts;
mod curriculum;

use std::path::Path;

use maud::{Markup, html};

use crate::page::{Destination, Page};
use crate::stats::{Signal, Stats, Tally, Week};
use crate::text::{counted, percent};
use crate::{Machine, Reply, Result};

/// More would crowd the charts. The table has them all.
const WEEKS_CHARTED: usize = 16;

pub fn run(machine: &Machine, destination: &Destination) -> Result<Reply> {
    let stats = Stats::of(&machine.record()?, machine.today());
    let page = Page {
        title: "spar: where you stand",
        styles: &[include_str!("style.css")],
        script: Some(include_str!("focus.js")),
        body: body(&stats),
    };
    destination.deliver(machine, Path::new("dashboard.html"), &page.into_html())
}

fn body(stats: &Stats) -> Markup {
    html! {
        main {
            header {
                h1 { "Where you stand" }
                p.aside { "spar, on " (stats.today) ". Days and weeks are those of " (stats.zone) "." }
            }
            (headlines(stats))
            (weeks(&stats.calibration))
            (curriculum::section(&stats.concepts))
            section {
                h2 { "Health" }
                p.aside { "Whether spar is being used or worked around." }
                .tiles { @for signal in stats.signals() { (health(&signal)) } }
            }
        }
    }
}

/// A calibration of nothing is not 0%.
fn calibration(tally: &Tally) -> String {
    if tally.judged == 0 { "–".to_owned() } else { percent(tally.rate) }
}

fn headlines(Stats { totals, due, concepts, .. }: &Stats) -> Markup {
    let tally = &totals.tally;
    html! {
        .tiles {
            .tile.lead {
                h3 { "Calibration" }
                b { (calibration(tally)) }
                p { (tally.clean) " of " (counted(tally.judged, "judged prediction")) " held" }
            }
            .tile {
                h3 { "Open gaps" }
                b { (totals.open) }
                p { "of " (totals.gaps) ", in " (counted(concepts.len(), "concept")) }
            }
            .tile {
                h3 { "Due now" }
                b { (due.overdue + due.today) }
                p { (due.overdue) " overdue; " (due.week) " more within 7 days" }
            }
        }
    }
}

fn weeks(weeks: &[Week]) -> Markup {
    let charted = &weeks[weeks.len().saturating_sub(WEEKS_CHARTED)..];
    html! {
        section {
            h2 { "Calibration by week" }
            p.aside { "The share of your predictions that produced no misconception." }
            @if weeks.is_empty() {
                p.panel.empty {
                    "No predictions yet. Give your agent a task in a project that " code { "spar setup" } " has named."
                }
            } @else {
                .panel {
                    .scroll {
                        .charts style={ "--weeks:" (charted.len()) } {
                            (charts::calibration(charted))
                            h3 { "Predictions at each level" }
                            (charts::levels(charted))
                        }
                    }
                    (charts::legend())
                    details { summary { "Every week, as a table" } .scroll { (table(weeks)) } }
                }
            }
        }
    }
}

fn table(weeks: &[Week]) -> Markup {
    let headings =
        ["Week of", "Calibration", "Held", "Judged", "Unexamined", "All “no idea”", "Mean level", "Levels 0 to 3"];
    html! {
        table {
            tr { @for heading in headings { th scope="col" { (heading) } } }
            @for Week { week, tally } in weeks.iter().rev() {
                tr {
                    th scope="row" { (week) }
                    td { (calibration(tally)) }
                    @for count in [tally.clean, tally.judged, tally.unexamined, tally.blank] { td { (count) } }
                    td { (format!("{:.1}", tally.mean_level)) }
                    td { (tally.levels.map(|count| count.to_string()).join(" · ")) }
                }
            }
        }
    }
}

fn health(signal: &Signal) -> Markup {
    html! {
        .tile.warn[signal.warn] {
            h3 { (signal.label) }
            b { (percent(signal.rate)) }
            p { (signal.count) " of " (signal.of) "; high above " (percent(signal.threshold)) }
            @if signal.warn { p.advice { "High: " (signal.advice) "." } }
        }
    }
}
