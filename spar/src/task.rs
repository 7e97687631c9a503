//! A task, from the prompt that opens it to the review that closes it.
//!
//! ```text
//! Open ──level──► Asked ──prediction──► Predicted ──handover──► HandedOver
//!   │                                       │                       │
//!   └──mark──► Trivial                      └──done──► Closed ◄─done┘
//! ```

use std::hash::{BuildHasher, RandomState};

use serde::{Deserialize, Serialize};

use crate::level::Level;
use crate::test_files::TestFile;

/// How much of a prompt is kept, to remind the user later of what they were doing.
pub const OCCASION_COLUMNS: usize = 120;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// It has no level yet.
    #[default]
    Open,
    Trivial,
    /// It has a level, and the questions are with the user.
    Asked,
    /// The agent is at work.
    Predicted,
    /// The user is writing their part, which can take any time.
    HandedOver,
    /// The closing review has been shown. Gaps and follow-ups still belong to this task.
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Level,
    Mark,
    Predict,
    HandOver,
    Close,
}

impl Phase {
    /// A move that means nothing in a phase leaves it as it is.
    pub fn after(self, step: Move) -> Phase {
        use Phase::*;
        match (self, step) {
            (_, Move::Mark) => Trivial,
            (Open | Trivial, Move::Level) => Asked,
            (Asked, Move::Predict) => Predicted,
            (Predicted, Move::HandOver) => HandedOver,
            (Predicted | HandedOver, Move::Close) => Closed,
            (phase, _) => phase,
        }
    }

    pub fn has_level(self) -> bool {
        !matches!(self, Phase::Open | Phase::Trivial)
    }

    pub fn has_prediction(self) -> bool {
        self.has_level() && self != Phase::Asked
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Task {
    pub id: String,
    pub phase: Phase,
    /// It means nothing until the phase has a level.
    pub level: Level,
    pub concepts: Vec<String>,
    pub answers: [String; 3],
    /// The start of the prompt that opened it.
    pub occasion: String,
    /// The last movement, in milliseconds since the epoch.
    pub active_at: i64,
    pub edits: u32,
    pub(crate) tests: Vec<TestFile>,
    pub handover_blocked: bool,
    /// The edit count at which the suite was last run.
    pub suite_checked_at_edits: Option<u32>,
}

/// Why the gate stops a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    NoLevel,
    NoPrediction,
    /// At level 3 the user types all but the tests.
    UserTypes,
}

pub fn random_id(prefix: &str) -> String {
    format!("{prefix}-{:016x}", RandomState::new().hash_one(prefix))
}

impl Default for Task {
    fn default() -> Self {
        Self {
            id: random_id("t"),
            phase: Phase::Open,
            level: Level::default(),
            concepts: Vec::new(),
            answers: Default::default(),
            occasion: String::new(),
            active_at: 0,
            edits: 0,
            tests: Vec::new(),
            handover_blocked: false,
            suite_checked_at_edits: None,
        }
    }
}

impl Task {
    pub fn advance(&mut self, step: Move, now: i64) {
        (self.phase, self.active_at) = (self.phase.after(step), now);
    }

    pub fn gate(&self, only_tests: bool) -> Result<(), Stop> {
        match (self.phase, self.level) {
            (Phase::Open, _) => Err(Stop::NoLevel),
            (Phase::Trivial, _) | (_, Level::Rush) => Ok(()),
            (Phase::Asked, _) => Err(Stop::NoPrediction),
            (_, Level::Transcript) if !only_tests => Err(Stop::UserTypes),
            _ => Ok(()),
        }
    }

    /// Whether a prompt that arrives now begins another task.
    pub fn has_lapsed(&self, now: i64, idle_minutes: f64) -> bool {
        match self.phase {
            Phase::Open => true,
            Phase::HandedOver => false,
            _ => now.saturating_sub(self.active_at) as f64 > idle_minutes * 60_000.0,
        }
    }

    /// Whether part of the code is still the user's to write.
    pub fn is_shared(&self) -> bool {
        self.level.hands_over() && matches!(self.phase, Phase::Predicted | Phase::HandedOver)
    }

    pub fn has_test(&self) -> bool {
        self.tests.iter().any(TestFile::was_written)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_run_of_moves_opens_the_gate_without_a_prediction_or_a_mark(
            moves in prop::collection::vec(select(&[Move::Level, Move::HandOver, Move::Close][..]), 0..8),
            level in select(&Level::ALL[1..]),
        ) {
            let mut task = Task { level, ..Task::default() };
            moves.into_iter().for_each(|step| task.advance(step, 0));
            prop_assert!(task.gate(true).is_err());
            [Move::Level, Move::Predict].into_iter().for_each(|step| task.advance(step, 0));
            prop_assert_eq!(task.gate(true), Ok(()));
            prop_assert_eq!(task.gate(false).is_err(), level == Level::Transcript);
        }
    }
}
