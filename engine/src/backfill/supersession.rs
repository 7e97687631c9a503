//! What a decision record says that it replaces, or is replaced by.

use super::document::Section;
use super::record::Record;
use super::{has_word, words};

const REPLACES: [&str; 4] = ["supersedes", "supercedes", "replaces", "obsoletes"];
const REPLACED: [&str; 5] = ["superseded", "superceded", "replaced", "obsoleted", "deprecated"];
/// In prose, only these may come before the verb in its sentence. Anything else has another subject.
const ABOUT_ITSELF: &[&str] =
    &["this", "adr", "decision", "record", "document", "is", "was", "has", "been", "now", "note", "update", "status"];
/// These may come between the verb and the records that it names.
const FILLERS: &[&str] = &["by", "and", "the", "both", "adr", "adrs", "decision", "decisions", "record", "no", "in"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    Replaces(usize),
    ReplacedBy(usize),
}

/// `resolve` finds the record that a link, a file name or a number stands for.
pub(super) fn claims(record: &Record, resolve: &dyn Fn(&str) -> Option<usize>) -> Vec<Claim> {
    let mut claims = Vec::new();
    for section in &record.document.sections {
        let is_field = record.preamble().any(|other| std::ptr::eq(other, section));
        let paragraphs = paragraphs(section);
        for (position, paragraph) in paragraphs.iter().enumerate() {
            for (before, verb, after) in verbs(paragraph) {
                let subject = before.rsplit(['\n', '.']).next().unwrap_or_default();
                let own = is_field || words(subject).all(|word| ABOUT_ITSELF.contains(&word.as_str()));
                let forwards = REPLACES.contains(&verb.as_str());
                let has_agent = words(after).next().is_some_and(|word| word == "by");
                let is_whole = !has_word(subject, &["partly", "partially", "part", "not"]);
                if !(own && is_whole && (forwards || has_agent)) {
                    continue;
                }
                let mut named = references(after, resolve);
                // A heading or a label, with the records in a list below it.
                if words(after).all(|word| word == "by") {
                    let list = paragraphs[position + 1..].iter().map(|item| references(item, resolve));
                    named = list.take_while(|named| !named.is_empty()).flatten().collect();
                }
                claims.extend(named.into_iter().map(if forwards { Claim::Replaces } else { Claim::ReplacedBy }));
            }
        }
    }
    claims
}

fn paragraphs(section: &Section) -> Vec<&str> {
    [&section.heading].into_iter().chain(section.paragraphs.iter().map(|it| &it.linked)).map(String::as_str).collect()
}

/// Each verb of replacement, with the text on either side.
fn verbs(text: &str) -> impl Iterator<Item = (&str, String, &str)> {
    let mut end = 0;
    text.split_inclusive(|c: char| !c.is_alphabetic()).filter_map(move |piece| {
        let (start, word) = (end, piece.trim_end_matches(|c: char| !c.is_alphabetic()));
        end += piece.len();
        let verb = REPLACES.iter().chain(&REPLACED).find(|verb| verb.eq_ignore_ascii_case(word))?;
        Some((&text[..start], (*verb).to_owned(), &text[start + word.len()..]))
    })
}

/// The records that `text` opens with.
fn references(text: &str, resolve: &dyn Fn(&str) -> Option<usize>) -> Vec<usize> {
    let mut named = Vec::new();
    for token in text.split(|c: char| c.is_whitespace() || ",;|[]()<>\"'".contains(c)) {
        let bare = token.trim_end_matches(['.', ':']);
        match resolve(bare) {
            Some(record) => named.push(record),
            None if words(bare).all(|word| FILLERS.contains(&word.as_str())) => {}
            None => break,
        }
        if token.ends_with('.') && !named.is_empty() {
            break;
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use super::Claim::{ReplacedBy, Replaces};
    use super::*;

    #[test]
    fn only_a_whole_replacement_of_this_record_counts() {
        let resolve = |token: &str| token.trim_start_matches("ADR-").trim_end_matches(".md").parse().ok();
        for (text, expected) in [
            ("## Status\n\nAccepted\n\nSupersedes [1. Old](1.md) and ADR-2", &[Replaces(1), Replaces(2)][..]),
            ("* Status: superseded by ADR 3 on 2 May", &[ReplacedBy(3)]),
            ("superseded_by: [3, 4]", &[ReplacedBy(3), ReplacedBy(4)]),
            ("## Supersedes\n\n- [a](1.md)\n- [b](2.md)\n\nSee 3.", &[Replaces(1), Replaces(2)]),
            ("## Context\n\nIt was slow. This decision\nreplaces [that](1.md). 2 more follow.", &[Replaces(1)]),
            ("## Context\n\nThe cache replaces 2 servers. ADR-1 was superseded by ADR-2.", &[]),
            ("## Status\n\nPartly superseded by ADR-2\n\nSupersedes: none\n\n3", &[]),
        ] {
            let record = Record::parse(&format!("# Use it\n\n{text}")).unwrap();
            assert_eq!(claims(&record, &resolve), expected, "{text}");
        }
    }
}
