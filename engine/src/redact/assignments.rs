//! Values given to a name that means a secret, in configuration, code, headers and prose.

use std::ops::Range;

use super::Finding;
use super::bytes::{
    head, is_blank, is_identifier, is_line_break, is_listed, is_quote, is_url_safe, pieces, run, run_back,
};
use super::judge;
use super::names::{self, Meaning, Name};
use super::pairs::{Link, Pair};
use super::values::{self, Value};

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let mut at = 0;
    while at < text.len() {
        let start = at + run(&text[at..], |byte| !is_url_safe(byte));
        at = start + run(&text[start..], is_url_safe);
        if text[start..at].eq_ignore_ascii_case(b"bearer") {
            let token = credentials(text, at)
                .filter(|value| value.sample.len() >= 12 && judge::is_opaque(head(&text[value.sample.clone()])));
            at = report(text, token, "bearer token", found).unwrap_or(at);
        } else if let Some((link, value_at)) = link(text, start..at)
            && let Some(name) = names::ending(&text[..at])
        {
            at = assignment(text, &name, at, link, value_at, found).unwrap_or(at);
        }
    }
}

/// Reports the value if it is a secret, and returns its end.
fn assignment(
    text: &[u8],
    name: &Name,
    name_end: usize,
    link: Link,
    at: usize,
    found: &mut Vec<Finding>,
) -> Option<usize> {
    let kind = match name.meaning {
        Meaning::Password => "password",
        Meaning::Secret | Meaning::Ambiguous => "secret in an assignment",
        Meaning::Authorization => "authorization header",
    };
    if name.meaning == Meaning::Authorization
        && let Some(scheme_end) = scheme_end(text, at)
    {
        return report(text, credentials(text, scheme_end), kind, found);
    }
    if name.is_certain() && link == Link::Loose && starts_block(&text[at..]) {
        return Some(block_lines(text, name.start, at, kind, found));
    }
    let value = values::read(text, at);
    let pair = Pair { text, name, spelling: &text[name.start..name_end], link, value: &value };
    report(text, pair.is_secret().then_some(value), kind, found)
}

fn report(text: &[u8], value: Option<Value>, kind: &'static str, found: &mut Vec<Finding>) -> Option<usize> {
    let range = value?.range(text);
    let end = range.end;
    found.push(Finding::secret(range, kind));
    Some(end)
}

/// The link after `word`, and where the value starts.
fn link(text: &[u8], word: Range<usize>) -> Option<(Link, usize)> {
    // The name may sit in quotes, an index or markdown's bold.
    let closing = run(head(&text[word.end..]), |byte| is_quote(byte) || b"\\]*".contains(&byte));
    let gap = run(&text[word.end + closing..], is_blank);
    let at = word.end + closing + gap;
    let (link, len) = match text[at..] {
        [b':', b':', ..] | [b'=', b'=', ..] | [b':', b'/', b'/', ..] => return None,
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] => (Link::Loose, 2),
        // `NAME= command` sets nothing.
        [b'=', ..] if gap == 0 => return Some((Link::Tight, at + 1)),
        [b'=', ..] => (Link::Loose, 1),
        [b':', b'*', b'*', b' ', ..] => (Link::Loose, 3),
        [b':', ..] => (Link::Loose, 1 + annotation_len(&text[at + 1..])),
        [b'>', ..] if is_element(text, &word) => return Some((Link::Tight, at + 1)),
        _ if gap == 0 => return None,
        _ if text[word].starts_with(b"--") && closing == 0 => (Link::Flag, 0),
        [b'i', b's', b' ' | b':', ..] => (Link::Prose, 3),
        [b'w', b'a', b's', b' ', ..] => (Link::Prose, 4),
        _ => return None,
    };
    Some((link, at + len + run(&text[at + len..], is_blank)))
}

/// A lone `<password>` is a placeholder; an element is closed.
fn is_element(text: &[u8], word: &Range<usize>) -> bool {
    let rest = &text[word.end..];
    text[..word.start].ends_with(b"<") && rest[run(rest, |byte| byte != b'<')..].starts_with(b"</")
}

/// The type in `password: &str = "…"`, with its equals sign.
fn annotation_len(rest: &[u8]) -> usize {
    let len = run(head(rest), |byte| is_identifier(byte) || b" &'<>[]|?".contains(&byte));
    let is_short = pieces(&rest[..len]).count() <= 2;
    match rest[len..] {
        [b'=', b' ', quote, ..] if is_short && is_quote(quote) => len + 1,
        _ => 0,
    }
}

fn scheme_end(text: &[u8], at: usize) -> Option<usize> {
    let start = at + run(head(&text[at..]), |byte| is_quote(byte) || byte == b'\\');
    let end = start + run(head(&text[start..]), |byte| byte.is_ascii_alphabetic());
    is_listed(&text[start..end], "bearer basic token bot apikey negotiate").then_some(end)
}

/// What follows an authorization scheme, unless the sentence just goes on.
fn credentials(text: &[u8], scheme_end: usize) -> Option<Value> {
    let gap = run(&text[scheme_end..], is_blank);
    let value = values::read(text, scheme_end + gap);
    let sample = head(&text[value.sample.clone()]);
    let is_word = sample.len() < 16 && sample.iter().skip(1).all(u8::is_ascii_lowercase);
    let is_constant = sample.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_encoded = sample.iter().all(|&byte| is_url_safe(byte) || b".~+/=:|%".contains(&byte));
    (gap > 0 && is_encoded && !is_word && !is_constant && !judge::is_placeholder(sample)).then_some(value)
}

/// YAML's `|` and `>-`, which put the value on the lines below.
fn starts_block(rest: &[u8]) -> bool {
    matches!(rest, [b'|' | b'>', b'\r' | b'\n', ..] | [b'|' | b'>', b'-' | b'+', b'\r' | b'\n', ..])
}

/// Reports each line that is indented below the name, and returns the end of the last.
fn block_lines(text: &[u8], name_start: usize, at: usize, kind: &'static str, found: &mut Vec<Finding>) -> usize {
    let column = run_back(&text[..name_start], |byte| !is_line_break(byte));
    let mut end = at + run(&text[at..], |byte| !is_line_break(byte));
    loop {
        let line = end + run(&text[end..], is_line_break);
        let start = line + run(&text[line..], is_blank);
        if start - line <= column {
            return end;
        }
        end = start + run(&text[start..], |byte| !is_line_break(byte));
        if !judge::is_placeholder(&text[start..end]) {
            found.push(Finding::secret(start..end, kind));
        }
    }
}
