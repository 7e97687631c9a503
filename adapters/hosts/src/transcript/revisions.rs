//! Merges the rows that Gemini writes for one message.
//!
//! Gemini appends a message again each time it changes. A turn keeps the place of the first row
//! that gave it text, so later rows cannot renumber anything, and takes the text of the last.
//! For the same reason a rewind removes nothing.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::Turn;
use super::shapes::Message;

/// How far ahead to look for a newer text. A revision that comes later still is dropped.
const WINDOW_TURNS: usize = 64;
const WINDOW_BYTES: usize = 1 << 20;
/// Far beyond any real session; it only keeps memory bounded.
const REMEMBERED_IDS: usize = 200_000;

#[derive(Default)]
pub(super) struct Revisions {
    window: VecDeque<(Option<u64>, Turn)>,
    window_bytes: usize,
    seen: HashSet<u64>,
}

impl Revisions {
    pub fn push(&mut self, Message { turn, id }: Message) {
        let id = id.map(|id| BuildHasherDefault::<DefaultHasher>::new().hash_one(id));
        if id.is_none_or(|id| self.is_first_sight(id)) {
            self.window_bytes += turn.text.len();
            self.window.push_back((id, turn));
        } else if let Some((_, earlier)) = self.window.iter_mut().rfind(|(held, _)| *held == id) {
            self.window_bytes = self.window_bytes - earlier.text.len() + turn.text.len();
            *earlier = turn;
        }
    }

    pub fn oldest_is_settled(&self) -> bool {
        let is_full = self.window.len() > WINDOW_TURNS || self.window_bytes > WINDOW_BYTES;
        self.window.front().is_some_and(|(id, _)| id.is_none() || is_full)
    }

    pub fn pop(&mut self) -> Option<Turn> {
        let (_, turn) = self.window.pop_front()?;
        self.window_bytes -= turn.text.len();
        Some(turn)
    }

    fn is_first_sight(&mut self, id: u64) -> bool {
        if self.seen.len() >= REMEMBERED_IDS {
            self.seen.clear();
            self.seen.extend(self.window.iter().filter_map(|(id, _)| *id));
        }
        self.seen.insert(id)
    }
}
