//! Why an item stands where it does, in words.

use itertools::Itertools;

use super::assess::Assessment;
use super::{Hidden, Item, Readiness};
use crate::counted;

pub(super) fn explain(found: &Assessment<'_>, item: &Item) -> String {
    let Assessment { head, signals, .. } = found;
    let when = |condition: bool, clause: String| condition.then_some(clause);
    let elsewhere = found
        .neighbours
        .iter()
        .filter(|(link, other)| link.is_to("blocks") && other.standing.is_live() && other.stamp() != head.stamp());
    let elsewhere = elsewhere
        .take(3)
        .map(|(link, other)| format!("{} in {}", link.other, other.stamp().unwrap_or("no project")))
        .join(", ");
    let custom = item.signals.iter().skip(found.signals_json().len());
    let custom =
        custom.filter(|(_, value)| value.is_number()).map(|(name, value)| format!("{name} {value}")).join(", ");
    let clauses = [
        item.readiness.map(|class| {
            let who = if class == Readiness::Agent { "ready for an agent" } else { "needs a person" };
            format!("{who} ({})", item.readiness_reasons.join(", "))
        }),
        item.priority.as_ref().map(|priority| match head.text("priority_by") {
            Some(by) => format!("priority {priority}, set by {by}"),
            None => format!("priority {priority}"),
        }),
        when(signals.blocked_by > 0, format!("waits for {}", item.blocked_by.join(", "))),
        when(signals.front > 0 && !found.held, format!("{} of yours lately", counted(signals.front, "write"))),
        when(signals.blocking > 0, format!("holds up {}", counted(signals.blocking, "node")))
            .map(|clause| if elsewhere.is_empty() { clause } else { format!("{clause} ({elsewhere})") }),
        signals.needed_by_days.map(|days| match days {
            // A bare date is its day's first instant, so the whole of that day counts as -1.
            -1.. => format!("needed by {}", head.text("needed_by").unwrap_or_default()),
            _ => format!("{} overdue", counted(days.unsigned_abs() - 1, "day")),
        }),
        when(signals.heat > 0, format!("{} nearby", counted(signals.heat, "recent change"))),
        when(found.newer_neighbours > 0, format!("{} changed after it", counted(found.newer_neighbours, "neighbour"))),
        signals.age_days.filter(|days| *days > 0).map(|days| format!("{} old", counted(days.unsigned_abs(), "day"))),
        when(
            found.staleness > 0.0,
            format!("{:.0}% of what it points to is superseded or gone", found.staleness * 100.0),
        ),
        when(!custom.is_empty(), format!("its type adds {custom}")),
        when(head.kind() == "capture-pending", "not yet a typed node".to_owned()),
        when(found.held, "has an outcome on record but nothing that resolves it".to_owned()),
        head.text("wake").filter(|_| head.instant("wake").is_some()).map(|wake| format!("woke on {wake}")),
        item.lease.as_ref().map(|lease| format!("claimed by {}", lease.lease_by_name)),
        when(!item.findings.is_empty(), format!("see {}", item.findings.join(", "))),
    ];
    let why = clauses.into_iter().flatten().join("; ");
    if why.is_empty() { "open, with nothing to raise or lower it".to_owned() } else { why }
}

impl std::fmt::Display for Hidden {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Muted => "muted by you",
            Self::Dormant => "asleep until a wake date",
            Self::Archived => "in archived repos",
            Self::Leased => "claimed by others",
            Self::Reserved => "reserved by others",
            Self::Blocked => "blocked by other work",
            Self::Routed => "put to others",
        })
    }
}
