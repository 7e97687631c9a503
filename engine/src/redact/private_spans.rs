//! `<private>…</private>` spans, which may nest and need not be closed.

use super::bytes::{is_identifier, run, starts_with_any_case};
use super::{Finding, PRIVATE};

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let closing = |at: usize| tag_len(&text[at..], "</private");
    let last_closing = memchr::memrchr_iter(b'<', text).find(|&at| closing(at).is_some());
    let mut report = |range| found.push(Finding { range, kind: "private span", marker: PRIVATE });
    let (mut depth, mut start) = (0_usize, 0);
    for at in memchr::memchr_iter(b'<', text) {
        if tag_len(&text[at..], "<private").is_some() {
            if is_type_argument(text, at) && last_closing < Some(at) {
                continue;
            }
            if depth == 0 {
                start = at;
            }
            depth += 1;
        } else if let Some(len) = closing(at).filter(|_| depth > 0) {
            depth -= 1;
            if depth == 0 {
                report(start..at + len);
            }
        }
    }
    if depth > 0 {
        report(start..text.len());
    }
}

fn tag_len(rest: &[u8], opening: &str) -> Option<usize> {
    if !starts_with_any_case(rest, opening) {
        return None;
    }
    let end = opening.len() + run(&rest[opening.len()..], |byte| byte.is_ascii_whitespace());
    (rest.get(end) == Some(&b'>')).then_some(end + 1)
}

/// OpenSSL's `PKey<Private>` must not swallow the rest of a transcript.
fn is_type_argument(text: &[u8], at: usize) -> bool {
    let before = &text[..at];
    text[at..].starts_with(b"<Private>")
        && (before.ends_with(b"::") || before.last().is_some_and(|&byte| is_identifier(byte)))
}
