//! Where the parts of a node file lie, by byte offset. Reading and editing share this.

use std::ops::Range;

use super::{MAX_FILE_BYTES, ParseError, flow, scalar};

/// One `key: value` with the lines that continue it.
pub(super) struct Entry<'a> {
    pub key: &'a str,
    /// From just after the colon to the end of the last line.
    pub value: &'a str,
    pub span: Range<usize>,
}

impl Entry<'_> {
    pub fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }
}

pub(super) struct Layout<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The line that closes the header.
    pub closer: Range<usize>,
    pub newline: &'static str,
}

/// Each line, with its ending (LF, CRLF or a lone CR), and its offset.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = match rest.bytes().position(|byte| byte == b'\n' || byte == b'\r') {
            Some(end) if rest[end..].starts_with("\r\n") => end + 2,
            Some(end) => end + 1,
            None => rest.len(),
        };
        start += length;
        Some((start - length, &rest[..length]))
    })
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str) -> Result<Self, ParseError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(ParseError::TooLarge);
        }
        if has_conflict_markers(text) {
            return Err(ParseError::ConflictMarkers);
        }
        let bare = |line: &'a str| line.trim_start_matches('\u{feff}').trim();
        let mut lines = lines(text).skip_while(|(_, line)| bare(line).is_empty());
        let (_, opener) = lines.next().filter(|(_, line)| bare(line) == "---").ok_or(ParseError::NoFrontmatter)?;
        let newline = ["\r\n", "\r"].into_iter().find(|ending| opener.ends_with(ending)).unwrap_or("\n");

        let mut entries: Vec<Entry<'a>> = Vec::new();
        let mut margin = None;
        for (start, line) in lines {
            let end = start + line.len();
            let content = line.trim_start();
            let indent = line.len() - content.len();
            if content.is_empty() {
                continue;
            }
            // Some editors indent a whole pasted header, so "top level" is wherever the first key stands.
            let top_level = indent <= margin.unwrap_or(indent);
            if top_level && (content.starts_with("---") || content.trim_end() == "...") {
                return Ok(Self { entries, closer: start..end, newline });
            }
            if top_level && content.starts_with('#') {
                continue;
            }
            let stray_edge = content.starts_with('-')
                && !entries.last().is_some_and(holds_edge_lines)
                && flow::edge_line(content).is_some();
            match (key_of(content).filter(|_| top_level), entries.last_mut()) {
                (Some((key, rest)), _) => {
                    margin.get_or_insert(indent);
                    entries.push(Entry { key, value: rest, span: start..end });
                }
                // The reference needs no `edges:` line above an edge.
                _ if stray_edge => entries.push(Entry { key: "edges", value: line, span: start..end }),
                (None, Some(entry)) => {
                    entry.value = &text[entry.span.end - entry.value.len()..end];
                    entry.span.end = end;
                }
                (None, None) => {}
            }
        }
        Err(ParseError::UnclosedFrontmatter)
    }
}

/// Under `edges` such a line is an edge already, and in a block of text it is text.
fn holds_edge_lines(entry: &Entry<'_>) -> bool {
    entry.is("edges") || lines(entry.value).next().is_some_and(|(_, first)| scalar::block_style(first).is_some())
}

/// Splits `key: rest`. A key is one word, or anything in quotes.
pub(super) fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_end();
    let quoted = ['"', '\''].into_iter().find_map(|quote| key.strip_prefix(quote)?.strip_suffix(quote));
    quoted.or(is_word_key(key).then_some(key)).filter(|key| !key.is_empty()).map(|key| (key, rest))
}

pub(super) fn is_word_key(key: &str) -> bool {
    !key.starts_with('-') && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

/// All three of git's markers, in order. A fenced example of a conflict is not one.
fn has_conflict_markers(text: &str) -> bool {
    if !text.contains("<<<<<<< ") {
        return false;
    }
    let mut fenced = false;
    let mut markers = ["<<<<<<< ", "=======", ">>>>>>> "].into_iter().peekable();
    for (_, line) in lines(text) {
        let begun = markers.len() < 3;
        fenced ^= line.starts_with("```");
        let made_by_git = line.starts_with("<<<<<<< HEAD") || line.starts_with("<<<<<<< Updated upstream");
        if begun || made_by_git || !fenced {
            markers.next_if(|marker| line.starts_with(marker));
        }
    }
    markers.next().is_none()
}
