//! Charts in SVG. Widths are percentages and heights are pixels, so text keeps its size on any screen.

use maud::{Markup, html};

const TOP: f64 = 22.0;
const FLOOR: f64 = 202.0;
/// A cap more than this many times the tallest column would flatten them all.
const CAP_IN_VIEW: f64 = 4.0;

pub struct Column {
    pub label: String,
    pub value: f64,
}

fn percent(share: f64) -> String {
    format!("{:.2}%", if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) * 100.0 })
}

/// A track that is filled to `share`, from 0 to 1.
pub fn bar(share: f64) -> Markup {
    html! {
        svg.gauge width="100%" height="6" aria-hidden="true" {
            rect.track width="100%" height="6" rx="3" {}
            rect.fill width=(percent(share)) height="6" rx="3" {}
        }
    }
}

/// Columns over a scale, with a line across them at `cap`.
pub fn columns(columns: &[Column], cap: f64, write: impl Fn(f64) -> String) -> Markup {
    let tallest = columns.iter().map(|column| column.value).fold(0.0, f64::max);
    let shows_cap = cap <= tallest * CAP_IN_VIEW;
    let top = round_up(if shows_cap { tallest.max(cap) } else { tallest });
    let y = |value: f64| (FLOOR - value / top * (FLOOR - TOP)).round();
    let x = |place: f64| percent(place / columns.len() as f64);
    let last = columns.len().saturating_sub(1);
    let labelled = [(0, 0.0, "start"), (last / 2, (last / 2) as f64 + 0.5, "middle"), (last, last as f64 + 1.0, "end")];
    html! {
        div.chart {
            svg.scale width="56" height="226" aria-hidden="true" {
                @for value in [0.0, top / 2.0, top] {
                    text x="48" y=(y(value) + 4.0) text-anchor="end" { (write(value)) }
                }
            }
            svg.plot width="100%" height="226" role="img" aria-label={ "By day, at most " (write(tallest)) } {
                @for value in [0.0, top / 2.0, top] { line.grid x2="100%" y1=(y(value)) y2=(y(value)) {} }
                @for (place, column) in columns.iter().enumerate().filter(|(_, column)| column.value > 0.0) {
                    @let height = (FLOOR - y(column.value)).max(2.0);
                    rect.fill.capped[column.value >= cap]
                        x=(x(place as f64 + 0.15)) width=(x(0.7)) y=(FLOOR - height) height=(height) rx="2" {
                        title { (column.label) ": " (write(column.value)) }
                    }
                }
                @if shows_cap { line.cap x2="100%" y1=(y(cap)) y2=(y(cap)) {} }
                text.cap x="100%" y=(y(cap.min(top)) - 7.0) text-anchor="end" {
                    "daily cap " (write(cap)) @if !shows_cap { ", far above this chart" }
                }
                @for (place, across, anchor) in labelled {
                    @if let Some(column) = columns.get(place) {
                        text x=(x(across)) y="221" text-anchor=(anchor) { (column.label) }
                    }
                }
            }
        }
    }
}

/// A round figure that is no smaller, and whose half is round too.
fn round_up(value: f64) -> f64 {
    if value <= 0.0 {
        return 2.0;
    }
    let unit = 10f64.powf(value.log10().floor());
    [2.0, 4.0, 6.0, 8.0, 10.0].map(|step| step * unit).into_iter().find(|round| *round >= value).unwrap_or(value)
}
