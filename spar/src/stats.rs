//! The figures behind `spar stats` and the dashboard. They hold no prompt and no code, so they can be shown around.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::civil::Date;
use serde::Serialize;

use crate::fact::{Kind, Standing, write_day};
use crate::record::{Gap, Outcome, Prediction, Record, days_after};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    #[serde(serialize_with = "write_day")]
    pub today: Date,
    /// The time zone whose days and weeks these are.
    pub zone: String,
    pub totals: Totals,
    /// The weeks that had a prediction, oldest first.
    pub calibration: Vec<Week>,
    /// Blank answers among all answers.
    pub no_idea: Signal,
    /// The curriculum: the first is what to learn next.
    pub concepts: Vec<Concept>,
    pub due: Due,
    pub health: Health,
}

#[derive(Debug, Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub tally: Tally,
    pub gaps: usize,
    pub open: usize,
    /// Times that the user's version was the better one. They are not gaps.
    pub improvements: usize,
    pub reviews: usize,
}

#[derive(Debug, Serialize)]
pub struct Week {
    /// Its Monday.
    #[serde(serialize_with = "write_day")]
    pub week: Date,
    #[serde(flatten)]
    pub tally: Tally,
}

/// How some predictions fared. Each is judged, unexamined or blank.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub predictions: usize,
    pub judged: usize,
    /// Judged, and with no misconception.
    pub clean: usize,
    pub unexamined: usize,
    pub blank: usize,
    /// Calibration: `clean` over `judged`, or 0 if none was judged.
    pub rate: f64,
    pub mean_level: f64,
    /// How many were made at each level.
    pub levels: [usize; 4],
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Concept {
    /// As it was first spelled.
    pub concept: String,
    pub focused: bool,
    pub open: usize,
    pub total: usize,
    pub mean_box: f64,
    /// Newest first.
    pub incidents: Vec<Incident>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub id: String,
    #[serde(serialize_with = "write_day")]
    pub day: Date,
    pub kind: Kind,
    pub your_model: String,
    pub reality: String,
    pub project: String,
    pub open: bool,
    #[serde(flatten)]
    pub standing: Standing,
}

#[derive(Debug, Serialize)]
pub struct Due {
    pub overdue: usize,
    pub today: usize,
    /// From tomorrow, within seven days.
    pub week: usize,
}

/// Whether the tool is being used or got round.
#[derive(Debug, Serialize)]
pub struct Health {
    pub rush: Signal,
    pub overrides: Signal,
    pub trivial: Signal,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Signal {
    pub count: usize,
    pub of: usize,
    pub rate: f64,
    /// The rate above which it warns.
    pub threshold: f64,
    pub warn: bool,
    #[serde(skip)]
    pub label: &'static str,
    /// What a warning suggests.
    #[serde(skip)]
    pub advice: &'static str,
}

impl Stats {
    pub fn of(record: &Record, today: Date) -> Self {
        let gaps = record.gaps.iter().filter(|gap| gap.counts()).collect_vec();
        let due_in =
            |days: std::ops::RangeInclusive<Date>| gaps.iter().filter(|gap| days.contains(&gap.standing.due)).count();
        let monday = |day: Date| days_after(day, -i32::from(day.weekday().to_monday_zero_offset()));
        let weeks = record.predictions.iter().into_group_map_by(|prediction| monday(prediction.day));
        let weeks = weeks.into_iter().map(|(week, predictions)| Week { week, tally: Tally::of(&predictions) });
        let (counts, predictions) = (record.counts, record.predictions.len());
        let blanks = record.predictions.iter().map(|prediction| usize::from(prediction.blanks)).sum();
        let gated = predictions + counts.trivials;
        Self {
            today,
            zone: record.zone.iana_name().unwrap_or("local time").to_owned(),
            totals: Totals {
                tally: Tally::of(&record.predictions.iter().collect_vec()),
                gaps: gaps.len(),
                open: gaps.iter().filter(|gap| gap.is_open()).count(),
                improvements: record.gaps.len() - gaps.len(),
                reviews: counts.reviews,
            },
            calibration: weeks.sorted_by_key(|week| week.week).collect(),
            no_idea: Signal::new("no idea", blanks, 3 * predictions, 0.6, "the steps may be too large to predict"),
            concepts: curriculum(record, &gaps, today),
            due: Due {
                overdue: due_in(Date::MIN..=days_after(today, -1)),
                today: due_in(today..=today),
                week: due_in(days_after(today, 1)..=days_after(today, 7)),
            },
            health: Health {
                rush: Signal::new("rush", counts.rushes, gated + counts.rushes, 0.5, "spar is mostly being skipped"),
                overrides: Signal::new(
                    "overrides",
                    counts.overrides,
                    counts.suggestions,
                    0.4,
                    "the suggested levels do not fit you",
                ),
                trivial: Signal::new("trivial", counts.trivials, gated, 0.7, "real work may be passing as trivial"),
            },
        }
    }

    pub fn signals(&self) -> [Signal; 4] {
        [self.health.rush, self.health.overrides, self.health.trivial, self.no_idea]
    }
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Signal {
    fn new(label: &'static str, count: usize, of: usize, threshold: f64, advice: &'static str) -> Self {
        let rate = share(count, of);
        Self { count, of, rate, threshold, warn: rate > threshold, label, advice }
    }
}

impl Tally {
    fn of(predictions: &[&Prediction]) -> Self {
        let ended = |outcome| predictions.iter().filter(|prediction| prediction.outcome() == outcome).count();
        let clean = ended(Outcome::Clean);
        let judged = clean + ended(Outcome::Missed);
        let levels = || predictions.iter().map(|prediction| prediction.level as usize);
        Self {
            predictions: predictions.len(),
            judged,
            clean,
            unexamined: ended(Outcome::Unexamined),
            blank: ended(Outcome::Blank),
            rate: share(clean, judged),
            mean_level: share(levels().sum(), predictions.len()),
            levels: std::array::from_fn(|wanted| levels().filter(|level| *level == wanted).count()),
        }
    }
}

fn curriculum(record: &Record, gaps: &[&Gap], today: Date) -> Vec<Concept> {
    let groups = gaps.iter().copied().into_group_map_by(|gap| gap.key.as_str());
    let concepts = groups.into_iter().map(|(key, gaps)| Concept {
        concept: gaps[0].entry.concept.clone(),
        focused: record.is_focused(key, today),
        open: gaps.iter().filter(|gap| gap.is_open()).count(),
        total: gaps.len(),
        mean_box: share(gaps.iter().map(|gap| usize::from(gap.standing.box_number)).sum(), gaps.len()),
        incidents: gaps.iter().rev().sorted_by_key(|gap| Reverse(gap.time)).map(|gap| Incident::of(gap)).collect(),
    });
    let weakest_first = |a: &Concept, b: &Concept| {
        let by_open = (b.focused, b.open).cmp(&(a.focused, a.open));
        by_open.then(a.mean_box.total_cmp(&b.mean_box)).then(b.total.cmp(&a.total)).then(a.concept.cmp(&b.concept))
    };
    concepts.sorted_by(weakest_first).collect()
}

impl Incident {
    fn of(gap: &Gap) -> Self {
        Self {
            id: gap.entry.id.clone(),
            day: gap.day,
            kind: gap.entry.kind,
            your_model: gap.entry.your_model.clone(),
            reality: gap.entry.reality.clone(),
            project: gap.entry.project.clone(),
            open: gap.is_open(),
            standing: gap.standing,
        }
    }
}
