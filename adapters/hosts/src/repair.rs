//! Makes nearly valid JSON text readable.
//!
//! Hosts written in JavaScript cut strings between the halves of a surrogate pair, and tools print
//! bytes that are not UTF-8. Either would make a strict parser reject a whole row.

use std::borrow::Cow;

pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";
const ESCAPE_BYTES: usize = r"\u0000".len();

/// Drops a BOM, and turns invalid UTF-8 and lone surrogate escapes into U+FFFD.
///
/// The result is owned only if something was replaced.
pub(crate) fn repair(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_prefix(BOM).unwrap_or(bytes);
    // Strict validation is several times faster than the lossy kind on valid text.
    let mut text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let mut from = 0;
    while let Some(at) = next_lone_surrogate(&text, from) {
        from = at + ESCAPE_BYTES;
        text.to_mut().replace_range(at..from, r"\ufffd");
    }
    text
}

fn next_lone_surrogate(text: &str, mut from: usize) -> Option<usize> {
    loop {
        let at = from + memchr::memchr(b'\\', text.as_bytes().get(from..)?)?;
        from = match escaped_unit(text, at) {
            Some(0xD800..=0xDBFF) if matches!(escaped_unit(text, at + ESCAPE_BYTES), Some(0xDC00..=0xDFFF)) => {
                at + 2 * ESCAPE_BYTES
            }
            Some(0xD800..=0xDFFF) => return Some(at),
            // Step over the escaped character, which may itself be a backslash.
            _ => at + 2,
        };
    }
}

fn escaped_unit(text: &str, at: usize) -> Option<u16> {
    let digits = text.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}
