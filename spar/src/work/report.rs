//! `spar stats`, for a terminal.

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::stats::{Concept, Signal, Stats, Tally, Week};
use crate::text::{percent, shortened};
use crate::{Machine, Reply, Result};

const CONCEPTS_SHOWN: usize = 12;
const CONCEPT_COLUMNS: usize = 44;

pub fn stats(machine: &Machine) -> Result<Reply> {
    let stats = Stats::of(&machine.record()?, machine.today());
    Ok(Reply::new(render(&stats), json!(stats)))
}

fn render(stats: &Stats) -> String {
    if stats.calibration.is_empty() && stats.concepts.is_empty() && stats.signals().iter().all(|signal| signal.of == 0)
    {
        return "Nothing is recorded yet. Give your agent a task in a project that `spar setup` has named.".into();
    }
    let mut lines = vec![format!("CALIBRATION, share of predictions that held, by week ({})", stats.zone)];
    lines.extend(stats.calibration.iter().map(week));
    if stats.calibration.is_empty() {
        lines.push("  no predictions yet".into());
    }

    lines.push("\nCURRICULUM, concepts by weakness. The top row is what to learn next.".into());
    let (shown, hidden) = stats.concepts.split_at(stats.concepts.len().min(CONCEPTS_SHOWN));
    let width = shown.iter().map(|concept| concept.concept.width()).max().unwrap_or(0).min(CONCEPT_COLUMNS);
    lines.extend(shown.iter().map(|row| concept(row, width)));
    if shown.is_empty() {
        lines.push("  no gaps yet".into());
    }
    if !hidden.is_empty() {
        lines.push(format!("    and {} more, in `spar dashboard`", hidden.len()));
    }
    if shown.iter().any(|concept| concept.focused) {
        lines.push("  * in focus".into());
    }

    let due = &stats.due;
    lines.push(format!("\nRETURNING\n  {} overdue, {} today, {} within 7 days", due.overdue, due.today, due.week));
    lines.push("\nHEALTH".into());
    lines.extend(stats.signals().iter().map(signal));
    lines.join("\n")
}

fn week(Week { week, tally }: &Week) -> String {
    let Tally { clean, judged, mean_level, .. } = tally;
    let filled = (tally.rate * 10.0).round() as usize;
    let (bar, rate) = match judged {
        0 => (" ".repeat(10), "-".into()),
        _ => ("█".repeat(filled) + &"▁".repeat(10 - filled), percent(tally.rate)),
    };
    let apart = [(tally.unexamined, "unexamined"), (tally.blank, "all \"no idea\"")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let apart: String = apart.map(|(count, what)| format!(", {count} {what}")).collect();
    format!("  {week}  {bar}  {rate:>4}  {clean:>4}/{judged:<3} clean   mean level {mean_level:.1}{apart}")
}

fn concept(row: &Concept, width: usize) -> String {
    let name = shortened(&row.concept, CONCEPT_COLUMNS);
    let (mark, padding) = (if row.focused { '*' } else { ' ' }, " ".repeat(width.saturating_sub(name.width())));
    format!("  {mark} {name}{padding}  {:>4} open / {:<3} box {:.1}", row.open, row.total, row.mean_box)
}

fn signal(signal: &Signal) -> String {
    let advice = if signal.warn { format!("   high: {}", signal.advice) } else { String::new() };
    format!("  {:<10} {:>4}  {:>4} of {}{advice}", signal.label, percent(signal.rate), signal.count, signal.of)
}
