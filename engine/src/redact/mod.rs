//! The one gate that text passes on its way to a model, the journal, markdown or a log.
//!
//! Each finder reports byte ranges of the same text, and overlapping ranges are replaced as
//! one, so no finder can spoil another's evidence. Hooks run this, so nothing is compiled at
//! start, and every finder is linear: an attempt either looks a bounded way ahead or moves the
//! scan past what it read.

mod assignments;
mod bytes;
mod commands;
mod judge;
mod names;
mod pairs;
mod private_keys;
mod private_spans;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;
mod values;

use std::borrow::Cow;
use std::ops::Range;

const REDACTED: &str = "[redacted]";
const PRIVATE: &str = "[private]";

/// Bounds the work on text built so that each replacement uncovers another secret.
const MAX_ROUNDS: usize = 8;

type Finder = fn(&[u8], &mut Vec<Finding>);

/// Where two findings start together, the earlier finder names the kind.
const FINDERS: [Finder; 6] =
    [private_spans::find, private_keys::find, tokens::find, urls::find, commands::find, assignments::find];

/// A range begins and ends next to an ASCII byte or an end of the text, never inside a character.
struct Finding {
    range: Range<usize>,
    kind: &'static str,
    marker: &'static str,
}

impl Finding {
    fn secret(range: Range<usize>, kind: &'static str) -> Self {
        Self { range, kind, marker: REDACTED }
    }
}

/// Replaces credentials with `[redacted]` and `<private>` spans with `[private]`.
///
/// Clean text is borrowed, and the result is always clean: a second call changes nothing.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // A replacement changes its neighbours' context, which can uncover another secret.
    for _ in 0..MAX_ROUNDS {
        let findings = findings(&text);
        if findings.is_empty() {
            return text;
        }
        text = Cow::Owned(replace(&text, &findings));
    }
    Cow::Owned(REDACTED.to_owned())
}

/// The kind of the first thing that [`redact`] would remove, such as "GitHub token".
pub fn first_secret(text: &str) -> Option<&'static str> {
    findings(text).first().map(|finding| finding.kind)
}

fn findings(text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    for find in FINDERS {
        find(text.as_bytes(), &mut found);
    }
    found.sort_by_key(|finding| finding.range.start);
    found
}

fn replace(text: &str, findings: &[Finding]) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    for Finding { range, marker, .. } in findings {
        if range.start >= done {
            clean.push_str(&text[done..range.start]);
            clean.push_str(marker);
        }
        done = done.max(range.end);
    }
    clean + &text[done..]
}
