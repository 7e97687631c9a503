//! Sums of calls. They are whole numbers, so the order of adding never changes a stored byte.

use serde::{Deserialize, Serialize};

use crate::event::Call;

const NANOS_PER_DOLLAR: f64 = 1e9;
/// No call is this large. Figures beyond are noise, and would overflow the sums.
const MAX_TOKENS: u64 = 1 << 40;
const MAX_DOLLARS: f64 = 1e6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub calls: u64,
    pub errors: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
    /// Billionths of a dollar, over the calls that are priced.
    pub nanodollars: u64,
    pub priced: u64,
}

impl Tally {
    pub fn of(call: &Call) -> Self {
        let usage = call.usage.unwrap_or_default();
        let cost = call.cost_usd.filter(|cost| (0.0..=MAX_DOLLARS).contains(cost));
        Self {
            calls: 1,
            errors: call.error.is_some().into(),
            input_tokens: usage.input_tokens.min(MAX_TOKENS),
            output_tokens: usage.output_tokens.min(MAX_TOKENS),
            cache_read_input_tokens: usage.cache_read_input_tokens.min(MAX_TOKENS),
            cache_creation_input_tokens: usage.cache_creation_input_tokens.min(MAX_TOKENS),
            nanodollars: cost.map_or(0, |cost| (cost * NANOS_PER_DOLLAR).round() as u64),
            priced: cost.is_some().into(),
        }
    }

    pub fn dollars(&self) -> f64 {
        self.nanodollars as f64 / NANOS_PER_DOLLAR
    }

    pub fn unpriced(&self) -> u64 {
        self.calls - self.priced
    }

    /// What takes this tally away again when added.
    pub(super) fn negated(&self) -> Self {
        Self::default().combined(self, u64::wrapping_sub)
    }

    fn combined(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            calls: combine(self.calls, other.calls),
            errors: combine(self.errors, other.errors),
            input_tokens: combine(self.input_tokens, other.input_tokens),
            output_tokens: combine(self.output_tokens, other.output_tokens),
            cache_read_input_tokens: combine(self.cache_read_input_tokens, other.cache_read_input_tokens),
            cache_creation_input_tokens: combine(self.cache_creation_input_tokens, other.cache_creation_input_tokens),
            nanodollars: combine(self.nanodollars, other.nanodollars),
            priced: combine(self.priced, other.priced),
        }
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = self.combined(&other, u64::wrapping_add);
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| sum.combined(&tally, u64::wrapping_add))
    }
}
