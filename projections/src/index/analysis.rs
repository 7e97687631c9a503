//! Turns text into terms, in the same way for nodes and for prompts.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::vocabulary::{is_stop_word, stem};

/// Anything longer is a hash or encoded data, which nobody searches for by its pieces.
const LONGEST_PART: usize = 64;

/// The terms of one word.
#[derive(Default)]
pub(super) struct Expansion {
    /// In reading order, so that neighbours make a phrase: `retry` and `count` of `retryCount`.
    pub parts: Vec<String>,
    /// Identifiers in one piece, spelled without separators, so that every convention meets.
    pub wholes: Vec<String>,
}

/// The terms of `text` as the index sees them: folded, split, stemmed, and without stop words.
pub fn terms(text: &str) -> Vec<String> {
    let text = without_accents(text);
    words(&text).map(expand).flat_map(|word| word.parts.into_iter().chain(word.wholes)).collect()
}

/// Keeps letter case, which still has to mark the humps of identifiers.
pub(super) fn without_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    // Other scripts' marks are vowels or voicing, and belong to the word.
    let is_accent = |c: &char| {
        matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{64b}'..='\u{652}')
            || matches!(c, '\u{ad}' | '\u{fe00}'..='\u{fe0f}')
    };
    Cow::Owned(text.nfkd().filter(|c| !is_accent(c)).nfc().collect())
}

/// Words, with identifiers and paths in one piece, and runs of text written without spaces.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let (word, after) = rest.split_at(word_length(rest));
        rest = after;
        Some(word)
    })
}

fn word_length(text: &str) -> usize {
    if text.starts_with(is_unspaced) {
        return text.find(|c| !is_unspaced(c)).unwrap_or(text.len());
    }
    let mut end = 0;
    for (at, c) in text.char_indices() {
        if is_letter(c) {
            end = at + c.len_utf8();
        } else if !(c == '_' || (is_joiner(c) && at == end)) {
            break;
        }
    }
    // The signs in C++, C# and F# are all that tells these names from a letter.
    let sign = ["++", "#"].into_iter().find(|sign| end == 1 && text[end..].starts_with(sign));
    end + sign.map_or(0, str::len)
}

fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c)
}

fn is_joiner(c: char) -> bool {
    matches!(c, '.' | '/' | '-')
}

/// Thai, Lao, kana, Han and Hangul, where spaces do not set words apart from each other or from
/// their particles.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e01}'..='\u{eff}' | '\u{3005}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{20000}'..='\u{323af}')
}

pub(super) fn expand(word: &str) -> Expansion {
    if word.starts_with(is_unspaced) {
        return Expansion { parts: character_pairs(word), wholes: Vec::new() };
    }
    let mut expansion = Expansion::default();
    let mut segments = Vec::new();
    for segment in word.split(is_joiner) {
        let parts: Vec<String> = segment.split('_').flat_map(humps).map(fold_case).collect();
        expansion.parts.extend(parts.iter().filter_map(|part| term(part)));
        let joined = parts.concat();
        if parts.len() > 1 {
            expansion.wholes.extend(term(&joined));
        }
        segments.push(joined);
    }
    if segments.len() > 1 {
        expansion.wholes.extend(term(&segments.concat()));
    }
    expansion
}

fn term(folded: &str) -> Option<String> {
    (folded.len() <= LONGEST_PART && !is_stop_word(folded)).then(|| stem(folded))
}

/// Overlapping pairs find any word of two characters or more without a dictionary.
fn character_pairs(run: &str) -> Vec<String> {
    let characters: Vec<char> = run.chars().collect();
    characters.windows(characters.len().min(2)).map(String::from_iter).collect()
}

/// Splits `parseHTTPHeader` into three, and leaves `URLs` and `IPv6` alone.
fn humps(word: &str) -> Vec<&str> {
    let mut humps = Vec::new();
    let (mut start, mut previous) = (0, None::<char>);
    for (at, c) in word.char_indices() {
        let opens_word = || word[at..].chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2;
        if c.is_uppercase() && previous.is_some_and(|previous| previous.is_lowercase() || opens_word()) {
            humps.push(&word[start..at]);
            start = at;
        }
        previous = Some(c);
    }
    humps.extend(Some(&word[start..]).filter(|last| !last.is_empty()));
    humps
}

/// Lower case, and plain spellings for the letters that Unicode does not decompose.
fn fold_case(word: &str) -> String {
    let mut folded = String::with_capacity(word.len());
    for c in word.chars().flat_map(char::to_lowercase) {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ς' => folded.push('σ'),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            c => folded.push(c),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[track_caller]
    fn check(text: &str, expected: &str) {
        assert_eq!(terms(text).join(" "), expected);
    }

    #[test]
    fn words_are_stemmed_and_stop_words_dropped() {
        check("Retrying my bills, isn't it?", "retri bill");
        check("the S3 and DB of C++ or C#", "s3 db c++ c#");
    }

    #[test]
    fn identifiers_are_kept_whole_and_split() {
        for spelling in ["retryCount", "RETRY_COUNT", "retry-count", "__retry_count__"] {
            check(spelling, "retri count retrycount");
        }
        check("parseHTTPHeader", "pars http header parsehttphead");
        check("IPv6 K8S", "ipv6 k8s");
        check("src/tax_rate.rs.", "src tax rate rs taxrat srctaxrat");
        check("wait...what--stop", "wait stop");
    }

    #[test]
    fn accents_case_and_width_are_folded() {
        for (one, other) in [
            ("Café", "cafe\u{301}"),
            ("STRASSE", "Straße"),
            ("ΟΔΌΣ", "οδος"),
            ("КЭШ", "кэш"),
            ("İzmir Łódź", "izmir lodz"),
            ("Ｒｅｄｉｓ ｶﾞｲﾄﾞ", "redis ガイド"),
        ] {
            assert_eq!(terms(one), terms(other));
        }
        check("हिन्दी", "हिन्दी");
    }

    #[test]
    fn unspaced_text_gives_pairs_and_frees_identifiers() {
        check("用Redis做缓存。", "用 redi 做缓 缓存");
        check("캐시를", "캐시 시를");
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn any_text_gives_terms_without_blanks(text in "(\\PC|[ _./#+aZ\u{301}缓-]){0,40}") {
            for term in terms(&text) {
                prop_assert!(!term.is_empty() && !term.contains(char::is_whitespace), "{term:?}");
            }
        }

        #[test]
        fn composed_and_decomposed_text_agree(text in "[a-zA-ZÀ-žΆ-ώぁ-ゖ가-힣 ]{0,30}") {
            prop_assert_eq!(terms(&text.nfd().collect::<String>()), terms(&text));
        }

        #[test]
        fn a_word_does_not_depend_on_its_neighbours(left in "\\PC{0,20}", right in "\\PC{0,20}") {
            prop_assert_eq!(terms(&format!("{left} {right}")), [terms(&left), terms(&right)].concat());
        }
    }
}
