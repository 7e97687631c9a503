//! Where a value begins and ends.

use std::ops::Range;

use super::bytes::{LOOKAHEAD, head, is_identifier, is_line_break, is_quote, run, run_back};

pub struct Value {
    /// The inside of the quotes, or the first `LOOKAHEAD` bytes of a bare value.
    pub sample: Range<usize>,
    pub quote: Option<u8>,
}

impl Value {
    /// The whole value. Unbounded work, so the caller must move its scan past it.
    pub fn range(&self, text: &[u8]) -> Range<usize> {
        let start = self.sample.start;
        match self.quote {
            Some(_) => self.sample.clone(),
            None => start..start + bare_len(&text[start..], usize::MAX),
        }
    }
}

pub fn read(text: &[u8], at: usize) -> Value {
    let (opening, quote, escaped) = match text[at..] {
        [b'"', b'"', b'"', ..] => (3, b'"', false),
        [b'\\', quote, ..] if is_quote(quote) => (2, quote, true),
        [b'b' | b'r', quote @ (b'"' | b'\''), ..] => (2, quote, false),
        [quote, ..] if is_quote(quote) => (1, quote, false),
        _ => return bare(text, at),
    };
    let start = at + opening;
    match quoted_len(&text[start..], quote, escaped) {
        Some(len) => Value { sample: start..start + len, quote: Some(quote) },
        None => bare(text, start),
    }
}

fn bare(text: &[u8], start: usize) -> Value {
    Value { sample: start..start + bare_len(&text[start..], LOOKAHEAD), quote: None }
}

/// `escaped` is a string inside a JSON string, which `\"` closes.
fn quoted_len(rest: &[u8], quote: u8, escaped: bool) -> Option<usize> {
    let mut len = 0;
    loop {
        len += match rest[len..] {
            [b'\\', next, ..] if escaped && next == quote => return Some(len),
            [b'\\', next, ..] if !is_line_break(next) => 2,
            [byte, ..] if byte == quote => return (!escaped).then_some(len),
            [byte, ..] if !is_line_break(byte) => 1,
            _ => return None,
        };
    }
}

fn bare_len(rest: &[u8], limit: usize) -> usize {
    let limit = limit.min(rest.len());
    let len = (0..limit).find(|&at| ends_bare_value(&rest[at..])).unwrap_or(limit);
    // Closing punctuation belongs to the sentence or the list around the value.
    let value = &rest[..len];
    let opened = |opening| value.contains(&opening);
    let (round, square, curly) = (opened(b'('), opened(b'['), opened(b'{'));
    len - run_back(value, |byte| match byte {
        b')' => !round,
        b']' => !square,
        b'}' => !curly,
        _ => b".,:;".contains(&byte),
    })
}

fn ends_bare_value(rest: &[u8]) -> bool {
    match rest {
        [b'\\', next, ..] => b"nrt".contains(next) || is_quote(*next) || is_line_break(*next),
        [b'<', b'/', ..] | [b'&', b'&', ..] | [b')', b']', b'(', ..] => true,
        // These part the pairs of a query or connection string, but also occur in passwords.
        [b'&' | b';' | b',', after @ ..] => {
            let name = run(head(after), |byte| is_identifier(byte) || b" -.".contains(&byte));
            name > 0 && after.get(name) == Some(&b'=')
        }
        // The full stop and comma of Chinese and Japanese, and typographic quotes and dashes.
        [0xE3, 0x80, ..] | [0xEF, 0xBC, 0x8C, ..] | [0xE2, 0x80, ..] => true,
        [byte, ..] => byte.is_ascii_whitespace() || is_quote(*byte),
        [] => true,
    }
}
