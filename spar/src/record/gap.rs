//! A gap, and the boxes that space its returns.

use jiff::Span;
use jiff::civil::Date;

use crate::fact::{Entry, Kind, Standing};

/// How many days a gap waits in each box.
pub const WAITS: [u8; 5] = [1, 3, 7, 16, 35];

#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub entry: Entry,
    /// The concept, whatever its spelling.
    pub key: String,
    pub time: i64,
    pub day: Date,
    pub standing: Standing,
}

impl Gap {
    /// Where the user's version was better there is nothing to learn.
    pub fn counts(&self) -> bool {
        self.entry.kind != Kind::Improvement
    }

    pub fn is_open(&self) -> bool {
        self.counts() && self.standing.box_number <= 2
    }
}

impl Standing {
    pub fn new(day: Date) -> Self {
        Self { box_number: 1, due: day, hits: 0, misses: 0 }.moved_to(1, day)
    }

    /// The wait runs from the review, however late or early that came.
    pub fn reviewed(self, correct: bool, day: Date) -> Self {
        if correct {
            Self { hits: self.hits.saturating_add(1), ..self }.moved_to(self.box_number.clamp(1, 4) + 1, day)
        } else {
            Self { misses: self.misses.saturating_add(1), ..self }.moved_to(1, day)
        }
    }

    fn moved_to(self, box_number: u8, day: Date) -> Self {
        Self { box_number, due: days_after(day, WAITS[usize::from(box_number) - 1].into()), ..self }
    }
}

pub fn days_after(day: Date, days: i32) -> Date {
    day.saturating_add(Span::new().days(days))
}
