//! The terms of a queue item's score.

use crate::DAY_MS;
use crate::graph::Shelved;
use crate::node::Header;

const PER_BLOCK: f64 = 3.0;
const MAX_DEADLINE: f64 = 5.0;

/// What is known of an item when it is scored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signals {
    pub blocking: usize,
    pub blocked_by: usize,
    /// The viewer's recent writes to it.
    pub front: u64,
    /// Everyone's touches of it and its neighbours.
    pub heat: u64,
    pub age_days: Option<i64>,
    pub needed_by_days: Option<i64>,
}

impl Signals {
    /// The signals that a node's own dates give.
    pub fn dated(node: &Header, now: i64) -> Self {
        Self {
            age_days: node.instant("date").map(|date| days_since(date, now)),
            needed_by_days: node.instant("needed_by").map(|date| (date - now).div_euclid(DAY_MS)),
            ..Self::default()
        }
    }

    /// Unrounded. The order of the terms is fixed, as it decides ties in the last digit.
    pub fn score(&self, node: &Header) -> f64 {
        priority(node) + PER_BLOCK * self.blocking as f64 - PER_BLOCK * self.blocked_by as f64
            + (1.0 + self.front as f64).log2().min(5.0)
            + (1.0 + self.heat as f64).log2()
            + age(self.age_days)
            + self.needed_by_days.map_or(0.0, deadline)
    }
}

pub(super) fn days_since(date: i64, now: i64) -> i64 {
    (now - date).div_euclid(DAY_MS).max(0)
}

pub(super) fn priority(node: &Header) -> f64 {
    match node.text("priority") {
        Some("p1") => 6.0,
        Some("p2") => 3.0,
        Some("p3") => 1.0,
        _ => 0.0,
    }
}

pub(super) fn age(days: Option<i64>) -> f64 {
    (days.unwrap_or(0) as f64 / 30.0).min(3.0)
}

fn deadline(days_left: i64) -> f64 {
    match days_left {
        30.. => 0.0,
        0.. => 3.0 * (30 - days_left) as f64 / 30.0,
        _ => 3.0 + 2.0 * (-days_left).min(30) as f64 / 30.0,
    }
}

/// The most that an item can score, apart from its age, whatever the day and whoever asks.
pub(crate) fn upper_bound(item: &Shelved) -> f64 {
    let front = item.head.trail.writes.len() as u64;
    let signals = Signals { blocking: item.blocking, blocked_by: item.blocked_by.len(), front, ..Signals::default() };
    signals.score(&item.head) + item.head.text("needed_by").map_or(0.0, |_| MAX_DEADLINE)
}

/// Two decimals of the exact binary value, with ties away from zero.
pub fn round(value: f64) -> f64 {
    // Only multiples of 1/8 can be exact ties, and for them the scaling is exact too.
    if (value * 8.0).fract() == 0.0 {
        return (value * 100.0).round() / 100.0;
    }
    format!("{value:.2}").parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounding_follows_the_exact_value() {
        assert_eq!([0.125, -0.125, 1.005, 2.675, 3.0].map(super::round), [0.13, -0.13, 1.0, 2.67, 3.0]);
    }
}
