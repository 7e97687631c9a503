//! The fold of the journal. It is pure: facts, their times and a time zone go in.

mod gap;

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

pub use gap::{Gap, WAITS, days_after};

use crate::fact::{Entry, Fact, Focus, Kind, Standing};
use crate::level::Level;
use crate::text::{concept_key, is_blank};

/// Ids from older files may hold a Unix time, which is no place in a sequence.
const HIGHEST_SERIAL: u64 = 999_999_999;

#[derive(Debug)]
pub struct Record {
    pub zone: TimeZone,
    /// In the order that they were logged.
    pub gaps: Vec<Gap>,
    pub predictions: Vec<Prediction>,
    /// Keys of the concepts on which the user last had no idea.
    pub no_idea: HashSet<String>,
    pub counts: Counts,
    focus: Vec<Focus>,
    pub(crate) imported: HashSet<String>,
    gap_by_id: HashMap<String, usize>,
    prediction_by_task: HashMap<String, usize>,
    last_serial: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub suggestions: usize,
    pub overrides: usize,
    pub trivials: usize,
    pub rushes: usize,
    pub reviews: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prediction {
    pub day: Date,
    pub level: Level,
    /// How many of the three answers were blank.
    pub blanks: u8,
    examined: bool,
    missed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Clean,
    Missed,
    /// Never compared with what was built, so neither right nor wrong.
    Unexamined,
    /// Three times "no idea". To count that as a miss would reward bluffing.
    Blank,
}

impl Prediction {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self { blanks: 3.., .. } => Outcome::Blank,
            Self { missed: true, .. } => Outcome::Missed,
            Self { examined: true, .. } => Outcome::Clean,
            _ => Outcome::Unexamined,
        }
    }
}

impl Record {
    pub fn new(zone: TimeZone) -> Self {
        Self {
            zone,
            gaps: Vec::new(),
            predictions: Vec::new(),
            no_idea: HashSet::new(),
            counts: Counts::default(),
            focus: Vec::new(),
            imported: HashSet::new(),
            gap_by_id: HashMap::new(),
            prediction_by_task: HashMap::new(),
            last_serial: 0,
        }
    }

    pub fn apply(&mut self, time: i64, fact: Fact) {
        let day = self.zone.to_datetime(Timestamp::from_millisecond(time).unwrap_or_default()).date();
        match fact {
            Fact::Suggested { .. } => self.counts.suggestions += 1,
            Fact::Overridden { task, to, .. } => {
                self.counts.overrides += 1;
                self.amend(&task, |prediction| prediction.level = to);
            }
            Fact::Predicted { task, level, concepts, answers } => {
                let blanks = answers.iter().filter(|answer| is_blank(answer)).count() as u8;
                for key in concepts.iter().map(|concept| concept_key(concept)) {
                    if blanks > 0 {
                        self.no_idea.insert(key);
                    } else {
                        self.no_idea.remove(&key);
                    }
                }
                self.predict(task, Prediction { day, level, blanks, examined: false, missed: false });
            }
            Fact::Tallied { task, level, blanks } => {
                self.predict(task, Prediction { day, level, blanks, examined: true, missed: false });
            }
            Fact::Examined { task } => self.amend(&task, |prediction| prediction.examined = true),
            Fact::MarkedTrivial { .. } => self.counts.trivials += 1,
            Fact::Rushed { on } => self.counts.rushes += usize::from(on),
            Fact::Logged(entry) => self.log(*entry, time, day),
            Fact::Reviewed { gap, correct } => {
                let Some(gap) = self.gap_by_id.get(&gap).map(|at| &mut self.gaps[*at]) else { return };
                self.counts.reviews += 1;
                gap.standing = gap.standing.reviewed(correct, day);
                if correct {
                    self.no_idea.remove(&gap.key);
                }
            }
            Fact::Focused { concepts } => self.focus = concepts,
            Fact::Imported { file, .. } => drop(self.imported.insert(file)),
        }
    }

    fn predict(&mut self, task: String, new: Prediction) {
        match self.prediction_by_task.get(&task).map(|at| &mut self.predictions[*at]) {
            Some(old) => (old.level, old.blanks) = (new.level, new.blanks),
            None => {
                self.prediction_by_task.insert(task, self.predictions.len());
                self.predictions.push(new);
            }
        }
    }

    fn amend(&mut self, task: &str, change: impl FnOnce(&mut Prediction)) {
        if let Some(at) = self.prediction_by_task.get(task) {
            change(&mut self.predictions[*at]);
        }
    }

    fn log(&mut self, entry: Entry, time: i64, day: Date) {
        if let Some(task) = &entry.task {
            self.amend(task, |prediction| {
                prediction.examined = true;
                prediction.missed |= entry.kind == Kind::Misconception;
            });
        }
        let standing = entry.carried.unwrap_or_else(|| Standing::new(day));
        let gap = Gap { key: concept_key(&entry.concept), entry, time, day, standing };
        if gap.counts() && standing.box_number == 1 && is_blank(&gap.entry.your_model) {
            self.no_idea.insert(gap.key.clone());
        }
        self.last_serial = self.last_serial.max(serial_of(&gap.entry.id));
        self.gap_by_id.insert(gap.entry.id.clone(), self.gaps.len());
        self.gaps.push(gap);
    }

    pub fn gap(&self, id: &str) -> Option<&Gap> {
        self.gap_by_id.get(id).map(|at| &self.gaps[*at])
    }

    pub(crate) fn last_serial(&self) -> u64 {
        self.last_serial
    }

    pub fn focus(&self, today: Date) -> impl Iterator<Item = &Focus> {
        self.focus.iter().filter(move |focus| focus.until >= today)
    }

    pub fn is_focused(&self, key: &str, today: Date) -> bool {
        self.focus(today).any(|focus| concept_key(&focus.concept) == key)
    }

    /// The gaps that have come due, from every project, the one to ask first leading.
    pub fn due(&self, today: Date) -> Vec<&Gap> {
        let mut due: Vec<&Gap> = self.gaps.iter().filter(|gap| gap.counts() && gap.standing.due <= today).collect();
        due.sort_by_cached_key(|gap| (!self.is_focused(&gap.key, today), gap.standing.due, gap.time));
        due
    }
}

pub(crate) fn gap_id(serial: u64) -> String {
    format!("g-{serial:04}")
}

/// Zero for an id that is not in the sequence.
pub(crate) fn serial_of(id: &str) -> u64 {
    id.strip_prefix("g-").and_then(|digits| digits.parse().ok()).filter(|serial| *serial <= HIGHEST_SERIAL).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const DAY: i64 = 86_400_000;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_gap_sits_one_box_above_its_run_of_right_answers(reviews in prop::collection::vec((any::<bool>(), 0..50i64), 0..12)) {
            let mut record = Record::new(TimeZone::UTC);
            record.apply(0, Fact::Logged(Box::new(Entry { id: gap_id(1), ..Entry::default() })));
            let mut day = 0;
            for (correct, wait) in &reviews {
                day += wait;
                record.apply(day * DAY, Fact::Reviewed { gap: gap_id(1), correct: *correct });
                record.apply(day * DAY, Fact::Reviewed { gap: gap_id(2), correct: true });
            }
            let run = reviews.iter().rev().take_while(|(correct, _)| *correct).count().min(4);
            let standing = record.gaps[0].standing;
            prop_assert_eq!(usize::from(standing.box_number), run + 1);
            prop_assert_eq!(standing.due, days_after(record.gaps[0].day, day as i32 + [1, 3, 7, 16, 35][run]));
            prop_assert_eq!((standing.hits + standing.misses) as usize, reviews.len());
            prop_assert_eq!(record.counts.reviews, reviews.len());
        }

        #[test]
        fn a_misconception_spoils_its_own_task_and_no_other(missed in prop::collection::vec(any::<bool>(), 1..10)) {
            let mut record = Record::new(TimeZone::UTC);
            for task in 0..missed.len() {
                let answers = ["a", "b", "c"].map(String::from);
                record.apply(0, Fact::Predicted { task: task.to_string(), level: Level::Standard, concepts: vec![], answers });
            }
            for (task, missed) in missed.iter().enumerate() {
                let kind = if *missed { Kind::Misconception } else { Kind::TypoBug };
                record.apply(0, Fact::Logged(Box::new(Entry { task: Some(task.to_string()), kind, ..Entry::default() })));
            }
            let outcomes: Vec<bool> = record.predictions.iter().map(|p| p.outcome() == Outcome::Missed).collect();
            prop_assert_eq!(outcomes, missed);
        }
    }
}
