//! Small steps over ASCII bytes that the finders share.

/// How far an attempt may look before it commits to a finding. It keeps the scan linear.
pub const LOOKAHEAD: usize = 128;

/// The length of the leading run of bytes that satisfy `keep`.
pub fn run(bytes: &[u8], keep: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| keep(byte)).count()
}

/// The length of the trailing run of bytes that satisfy `keep`.
pub fn run_back(bytes: &[u8], keep: impl Fn(u8) -> bool) -> usize {
    bytes.iter().rev().take_while(|&&byte| keep(byte)).count()
}

pub fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(LOOKAHEAD)]
}

pub fn tail(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(LOOKAHEAD)..]
}

pub fn starts_with_any_case(bytes: &[u8], prefix: &str) -> bool {
    bytes.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

pub fn contains_any_case(bytes: &[u8], word: &str) -> bool {
    bytes.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `word` is one of the space-separated words of `list`, in any case.
pub fn is_listed(word: &[u8], list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

/// The runs of letters and digits.
pub fn pieces(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| !byte.is_ascii_alphanumeric()).filter(|piece| !piece.is_empty())
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_url_safe(byte: u8) -> bool {
    is_identifier(byte) || byte == b'-'
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
