//! Reading one text value: plain, quoted or block.

use itertools::Itertools;

use super::layout::lines;

/// The text that `raw`, everything after a key's colon, stands for.
pub(super) fn read(raw: &str) -> String {
    let plain = raw.trim();
    if !plain.starts_with(['"', '\'', '>', '|']) && !plain.contains('\n') && !plain.contains('\r') {
        return plain.to_owned();
    }
    let first = lines(raw).next().map_or("", |(_, line)| line);
    if let Some(style) = block_style(first) {
        return block(style, &raw[first.len()..]);
    }
    let raw = raw.trim();
    if let Some(text) = quoted(raw) {
        return text;
    }
    // A comment at the margin lies between the lines of a value; an indented `#` is text.
    let folded = fold(lines(raw).filter(|&(at, line)| at == 0 || !line.starts_with('#')).map(|(_, line)| line));
    loosely_quoted(&folded).map_or_else(|| folded.clone(), str::to_owned)
}

/// `>` or `|`, if the line is nothing but a block indicator.
pub(super) fn block_style(line: &str) -> Option<char> {
    let indicator = without_comment(line);
    let style = indicator.chars().next().filter(|c| matches!(c, '>' | '|'))?;
    (indicator.len() <= 3 && indicator[1..].chars().all(|c| c.is_ascii_digit() || "+-".contains(c))).then_some(style)
}

/// For values that can hold no `#` of their own, unless in quotes.
pub(super) fn without_comment(text: &str) -> &str {
    let value = text.trim_start();
    let quoted = quoted_length(value).map_or(0, |length| text.len() - value.len() + length);
    let comment = text.match_indices('#').find(|(at, _)| *at >= quoted && text[..*at].ends_with(' '));
    comment.map_or(text, |(at, _)| &text[..at]).trim()
}

fn block(style: char, text: &str) -> String {
    let rows = || lines(text).map(|(_, line)| line.trim_end());
    if style == '>' {
        return fold(rows());
    }
    let indent = |row: &str| row.len() - row.trim_start_matches([' ', '\t']).len();
    let margin = rows().filter(|row| !row.is_empty()).map(indent).min().unwrap_or(0);
    rows().map(|row| row.get(margin..).unwrap_or_default()).join("\n").trim().to_owned()
}

/// Joins lines with a space; a blank line is a line break.
fn fold<'a>(rows: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for row in rows.map(str::trim) {
        if row.is_empty() {
            text.push('\n');
        } else if !text.is_empty() && !text.ends_with('\n') {
            text.push(' ');
        }
        text.push_str(row);
    }
    text.trim().to_owned()
}

/// The length of the quoted string that `text` starts with.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first().filter(|byte| b"\"'".contains(byte))?;
    let mut at = 1;
    loop {
        match (*bytes.get(at)?, quote) {
            (b'\\', b'"') => at += 2,
            (b'\'', b'\'') if bytes.get(at + 1) == Some(&b'\'') => at += 2,
            (byte, _) if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// A value that is one well-formed YAML quoted string.
fn quoted(raw: &str) -> Option<String> {
    let (string, rest) = raw.split_at(quoted_length(raw)?);
    if !without_comment(rest).is_empty() {
        return None;
    }
    let inner = &string[1..string.len() - 1];
    if raw.starts_with('\'') { Some(fold_quoted(inner).replace("''", "'")) } else { unescape(inner) }
}

/// Quotes put round a value with no escaping, as the reference writes them. `"a" or "b"` is not that.
fn loosely_quoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| {
        let inner = text.strip_prefix(quote)?.strip_suffix(quote)?;
        let closes_a_word = inner.split_once(quote).is_some_and(|(before, after)| {
            before.ends_with(|c: char| c != ' ') && after.starts_with([' ', ',', ':']) && after.contains(quote)
        });
        (!closes_a_word).then_some(inner)
    })
}

/// Like [`fold`], but the spaces just inside the quotes count.
fn fold_quoted(inner: &str) -> String {
    let start = inner.len() - inner.trim_start_matches([' ', '\t']).len();
    let end = inner.trim_end_matches([' ', '\t']).len().max(start);
    let middle = &inner[start..end];
    if !middle.contains(['\n', '\r']) {
        return inner.to_owned();
    }
    format!("{}{}{}", &inner[..start], fold(lines(middle).map(|(_, line)| line)), &inner[end..])
}

fn unescape(inner: &str) -> Option<String> {
    let joined = fold_quoted(&join_escaped_breaks(inner));
    let mut chars = joined.chars();
    let mut text = String::with_capacity(joined.len());
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        text.push(match chars.next()? {
            c @ ('"' | '\\' | '/' | ' ') => c,
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '0' => '\0',
            'e' => '\u{1b}',
            'N' => '\u{85}',
            '_' => '\u{a0}',
            'L' => '\u{2028}',
            'P' => '\u{2029}',
            'x' => char::from_u32(hex_digits(&mut chars, 2)?)?,
            'U' => char::from_u32(hex_digits(&mut chars, 8)?)?,
            'u' => utf16_escape(&mut chars)?,
            _ => return None,
        });
    }
    Some(text)
}

/// A backslash at the end of a line joins it to the next with no space.
fn join_escaped_breaks(inner: &str) -> String {
    let mut joined = String::with_capacity(inner.len());
    let mut joining = false;
    for (_, line) in lines(inner) {
        let line = if joining { line.trim_start_matches([' ', '\t']) } else { line };
        let content = line.trim_end_matches(['\r', '\n']);
        joining = content.len() < line.len() && (content.len() - content.trim_end_matches('\\').len()) % 2 == 1;
        joined.push_str(if joining { &content[..content.len() - 1] } else { line });
    }
    joined
}

/// JSON writers spell a character beyond the basic plane as two escapes.
fn utf16_escape(chars: &mut std::str::Chars<'_>) -> Option<char> {
    let first = hex_digits(chars, 4)?;
    char::from_u32(first).or_else(|| {
        *chars = chars.as_str().strip_prefix("\\u")?.chars();
        char::decode_utf16([first as u16, hex_digits(chars, 4)? as u16]).next()?.ok()
    })
}

fn hex_digits(chars: &mut std::str::Chars<'_>, count: usize) -> Option<u32> {
    (0..count).try_fold(0, |number, _| Some(number * 16 + chars.next()?.to_digit(16)?))
}
