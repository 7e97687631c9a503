//! People's text, on its way to a terminal, an agent or a command line.

use std::path::Path;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use unicode_width::UnicodeWidthChar;

use crate::{Result, refuse};

/// Replaces what a terminal would obey, and what hides or reorders text.
pub fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\r' => None,
        '\n' | '\t' => Some(c),
        '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('\u{fffd}'),
        '\u{feff}' | '\u{e0000}'..='\u{e007f}' => None,
        c => Some(c),
    };
    text.chars().filter_map(shown).collect()
}

pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().join(" ")
}

/// One line that fills at most `columns` of a terminal.
pub fn shortened(text: &str, columns: usize) -> String {
    let line = one_line(text);
    let ends = line.char_indices().scan(0, |width, (at, c)| {
        *width += c.width().unwrap_or(0).max(1);
        Some((at, *width))
    });
    match ends.skip_while(|(_, width)| *width < columns).take(2).collect_vec()[..] {
        [(_, width)] if width == columns => line,
        [(cut, _), ..] => format!("{}…", line[..cut].trim_end()),
        [] => line,
    }
}

/// In quotation marks that nothing inside can close.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(one_line(text)).to_string()
}

/// One word of a shell command.
pub fn shell_word(word: &str) -> String {
    let word = printable(word);
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        return word;
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The words, in whatever script, in lower case and joined by dashes.
pub fn slug(text: &str) -> String {
    text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join("-")
}

/// What makes two spellings one concept.
pub fn concept_key(concept: &str) -> String {
    if concept.is_ascii() {
        return concept.split_whitespace().join(" ").to_ascii_lowercase();
    }
    one_line(concept).nfkc().collect::<String>().to_lowercase()
}

/// Whether an answer says that its author has none.
pub fn is_blank(answer: &str) -> bool {
    let words = answer.trim_matches(|c: char| c.is_whitespace() || "?？.!()".contains(c));
    words.len() < 20 && ["", "no idea", "geen idee", "dunno", "idk"].contains(&concept_key(words).as_str())
}

pub fn counted(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{count} {noun}s") }
}

pub fn percent(rate: f64) -> String {
    format!("{}%", (rate * 100.0).round())
}

/// A text file as people save it, read with no byte order mark and with plain line ends.
pub fn read(file: &Path, most_mib: u64) -> Result<String> {
    let found = fs_err::metadata(file)?;
    if !found.is_file() {
        refuse!("{} is not a file", file.display());
    }
    if found.len() > most_mib << 20 {
        refuse!("{} is over {most_mib} MiB, which is more than spar reads", file.display());
    }
    Ok(decode(&fs_err::read(file)?))
}

pub fn decode(bytes: &[u8]) -> String {
    let text = match bytes.strip_prefix(b"\xff\xfe") {
        Some(wide) => {
            String::from_utf16_lossy(&wide.as_chunks().0.iter().map(|c| u16::from_le_bytes(*c)).collect_vec())
        }
        None => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_answer_that_says_nothing_is_blank() {
        for blank in ["", " ?? ", "No  Idea.", "(no idea)", "GEEN IDEE", "dunno", "idk!"] {
            assert!(is_blank(blank), "{blank}");
        }
        assert!(!is_blank("no idea, perhaps the refund"));
    }

    #[test]
    fn lines_are_cut_by_their_width() {
        assert_eq!(shortened("a\n b\x1b", 4), "a b\u{fffd}");
        assert_eq!(shortened("abcde", 4), "abc…");
        assert_eq!(shortened("日本語の本", 6), "日本…");
    }

    #[test]
    fn case_spacing_and_composition_make_no_new_concept() {
        assert_eq!(concept_key(" Cafe\u{301}  ORM "), concept_key("café orm"));
    }
}
