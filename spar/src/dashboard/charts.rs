//! The two charts, a column to a week. Across, they are laid out in percent, so that text keeps its size at any width.

use maud::{Markup, html};

use crate::level::Level;
use crate::stats::Week;
use crate::text::percent;

/// The percentage of the width that is kept for the axis.
const AXIS: f64 = 5.0;
const TOP: f64 = 28.0;
const LINE_HEIGHT: f64 = 170.0;
const BAR_HEIGHT: f64 = 96.0;
const BAR_WIDTH: f64 = 28.0;

fn middle(column: usize, columns: usize) -> String {
    format!("{:.2}%", AXIS + (100.0 - AXIS) * (column as f64 + 0.5) / columns as f64)
}

fn pixels(length: f64) -> String {
    format!("{length:.1}")
}

fn rule(y: f64) -> Markup {
    html! { line.rule x1={ (AXIS) "%" } x2="100%" y1=(pixels(y)) y2=(pixels(y)) {} }
}

pub fn calibration(weeks: &[Week]) -> Markup {
    let (x, y) = (|column| middle(column, weeks.len()), |rate: f64| TOP + LINE_HEIGHT * (1.0 - rate));
    let judged: Vec<(usize, &Week)> = weeks.iter().enumerate().filter(|(_, week)| week.tally.judged > 0).collect();
    html! {
        svg height=(y(0.0) + 48.0) role="img" aria-label="Calibration by week; the table below has the figures" {
            @for rate in [0.0, 0.5, 1.0] {
                (rule(y(rate)))
                text.axis x="0" y=(pixels(y(rate) + 4.0)) { (percent(rate)) }
            }
            @for [(left, from), (right, to)] in judged.array_windows() {
                // A dashed stretch passes over weeks with nothing to judge.
                line.trend.skips[(to.week - from.week).get_days() > 7]
                    x1=(x(*left)) y1=(pixels(y(from.tally.rate))) x2=(x(*right)) y2=(pixels(y(to.tally.rate))) {}
            }
            @for (column, Week { tally, .. }) in &judged {
                circle cx=(x(*column)) cy=(pixels(y(tally.rate))) r="5" {}
                text.figure x=(x(*column)) y=(pixels(y(tally.rate) - 12.0)) { (percent(tally.rate)) }
            }
            @for (column, Week { week, tally }) in weeks.iter().enumerate() {
                text.week x=(x(column)) y=(y(0.0) + 22.0) { (week.strftime("%-d %b")) }
                text x=(x(column)) y=(y(0.0) + 39.0) { (tally.clean) "/" (tally.judged) }
            }
        }
    }
}

pub fn levels(weeks: &[Week]) -> Markup {
    let most = weeks.iter().map(|week| week.tally.predictions).max().unwrap_or(0).max(1);
    let height = |count: usize| BAR_HEIGHT * count as f64 / most as f64;
    let floor = TOP + BAR_HEIGHT;
    html! {
        svg height=(floor + 26.0) role="img" aria-label="Levels by week; the table below has the figures" {
            (rule(floor))
            text.axis x="0" y=(floor + 20.0) { "mean" }
            @for (column, Week { week, tally }) in weeks.iter().enumerate() {
                @let x = middle(column, weeks.len());
                @for (place, level) in Level::ALL.iter().enumerate().filter(|(place, _)| tally.levels[*place] > 0) {
                    rect class={ "level" (place) } x=(x) transform={ "translate(" (-BAR_WIDTH / 2.0) ")" } width=(BAR_WIDTH)
                        y=(pixels(floor - height(tally.levels[..=place].iter().sum())))
                        height=(pixels(height(tally.levels[place]))) rx="2"
                    {
                        title { (tally.levels[place]) " at " (level) " in the week of " (week) }
                    }
                }
                text.figure x=(x) y=(pixels(floor - height(tally.predictions) - 6.0)) { (tally.predictions) }
                text x=(x) y=(floor + 20.0) { (format!("{:.1}", tally.mean_level)) }
            }
        }
    }
}

pub fn legend() -> Markup {
    html! {
        ul.legend {
            @for (place, level) in Level::ALL.iter().enumerate() {
                li { i class={ "level" (place) } {} (place) " " (level.name()) }
            }
        }
    }
}
