//! Fitting a conversation of any length into a few model calls, without favouring its end.
//!
//! Long turns are shortened first. Only if that is not enough are turns left out, evenly, and those
//! that sound like a decision last.

use crate::model::Turn;
use crate::redact::redact;

const PART_BYTES: usize = 48 << 10;
const MAX_PARTS: usize = 6;
/// Turns do not fill parts exactly.
const BUDGET_BYTES: usize = (PART_BYTES - LONGEST_TURN) * MAX_PARTS;
const LONGEST_TURN: usize = 8 << 10;
const SHORTEST_TURN: usize = 600;
/// A session's last words are usually its summing up.
const LAST_TURNS_KEPT: usize = 4;
const ROLE_BYTES: usize = "assistant: \n\n".len();
const GAP: &str = " […] ";

const DECISIVE: &[&str] = &[
    "decid",
    "decision",
    "reject",
    "instead",
    "agreed",
    "never",
    "always",
    "must",
    "won't",
    "do not",
    "don't",
    "because",
    "root cause",
    "turns out",
    "follow-up",
    "follow up",
    "defer",
    "from now on",
];

pub(super) struct Part {
    pub text: String,
    /// How many of the conversation's turns are covered once this part is.
    pub turns: u64,
}

struct Kept {
    index: u64,
    turn: Turn,
    decisive: bool,
}

pub(super) struct Condenser {
    already_distilled: u64,
    seen: u64,
    kept: Vec<Kept>,
    bytes: usize,
    turn_bytes: usize,
}

impl Condenser {
    pub fn after(already_distilled: u64) -> Self {
        Self { already_distilled, seen: 0, kept: Vec::new(), bytes: 0, turn_bytes: LONGEST_TURN }
    }

    pub fn turns_seen(&self) -> u64 {
        self.seen
    }

    pub fn push(&mut self, turn: Turn) {
        self.seen += 1;
        if self.seen <= self.already_distilled {
            return;
        }
        // Before it is cut, or half a key could get through.
        let text = shorten(&redact(&turn.text), self.turn_bytes);
        self.bytes += text.len() + ROLE_BYTES;
        let index = self.seen - self.already_distilled - 1;
        self.kept.push(Kept { index, decisive: is_decisive(&text), turn: Turn { text, ..turn } });
        // Room is made in large steps, so that each turn is handled only a few times.
        if self.bytes > 2 * BUDGET_BYTES {
            self.fit();
        }
    }

    fn fit(&mut self) {
        let size = |kept: &Kept| kept.turn.text.len() + ROLE_BYTES;
        while self.bytes > BUDGET_BYTES && self.turn_bytes > SHORTEST_TURN {
            self.turn_bytes = (self.turn_bytes * 3 / 4).max(SHORTEST_TURN);
            self.kept.iter_mut().for_each(|kept| kept.turn.text = shorten(&kept.turn.text, self.turn_bytes));
            self.bytes = self.kept.iter().map(size).sum();
        }
        let last = self.kept.split_off(self.kept.len().saturating_sub(LAST_TURNS_KEPT));
        // A question and its answer stay or go together. Bit-reversed order thins them evenly, and spares the first.
        self.kept.sort_by_key(|kept| (kept.index > 1 && !kept.decisive, (kept.index / 2).reverse_bits()));
        while self.bytes > BUDGET_BYTES
            && let Some(dropped) = self.kept.pop()
        {
            self.bytes -= size(&dropped);
        }
        self.kept.sort_by_key(|kept| kept.index);
        self.kept.extend(last);
    }

    pub fn into_parts(mut self) -> Vec<Part> {
        self.fit();
        let mut parts: Vec<Part> = Vec::new();
        for Kept { index, turn, .. } in self.kept {
            let text = format!("{}: {}\n\n", if turn.from_user { "user" } else { "assistant" }, turn.text);
            let turns = self.already_distilled + index + 1;
            match parts.last_mut().filter(|part| part.text.len() + text.len() <= PART_BYTES) {
                Some(part) => {
                    part.text += &text;
                    part.turns = turns;
                }
                None => parts.push(Part { text, turns }),
            }
        }
        parts
    }
}

fn is_decisive(text: &str) -> bool {
    let lower = text.to_lowercase();
    DECISIVE.iter().any(|cue| lower.contains(cue))
}

/// Keeps the start and the end, where a message says what it is about and what it concludes.
fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() + ROLE_BYTES <= max_bytes {
        return text.to_owned();
    }
    let half = (max_bytes - ROLE_BYTES - GAP.len()) / 2;
    [&text[..text.floor_char_boundary(half)], GAP, &text[text.ceil_char_boundary(text.len() - half)..]].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parts_of(already: u64, texts: impl Iterator<Item = String>) -> Vec<Part> {
        let mut condenser = Condenser::after(already);
        texts.for_each(|text| condenser.push(Turn { from_user: true, text }));
        condenser.into_parts()
    }

    #[test]
    fn a_long_conversation_keeps_its_start_its_end_and_its_decisions() {
        let turn = |n| {
            if n == 5_003 {
                "We decided on redb.".to_owned()
            } else {
                format!("Turn {n}. {}", "Some talk. ".repeat(20))
            }
        };
        let text: String = parts_of(0, (0..10_000).map(turn)).into_iter().map(|part| part.text).collect();
        for kept in ["Turn 0.", "Turn 2048.", "We decided on redb.", "Turn 8192.", "Turn 9999."] {
            assert!(text.contains(kept), "{kept}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(12))]

        #[test]
        fn parts_are_bounded_and_reach_the_last_turn(lengths in prop::collection::vec(0usize..6_000, 3..300), already in 0u64..3) {
            let parts = parts_of(already, lengths.iter().map(|length| "é".repeat(*length)));
            prop_assert!(parts.len() <= MAX_PARTS && parts.iter().all(|part| part.text.len() <= PART_BYTES));
            prop_assert!(parts.is_sorted_by(|a, b| a.turns < b.turns));
            prop_assert_eq!(parts.last().map(|part| part.turns), Some(lengths.len() as u64));
        }
    }
}
