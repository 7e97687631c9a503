//! The password in `scheme://user:password@host`.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use super::Finding;
use super::bytes::{is_listed, is_quote, run};
use super::judge::is_placeholder;

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let mut starts = memmem::find_iter(text, b"://").map(|at| at + 3).peekable();
    while let Some(start) = starts.next() {
        let rest = &text[start..starts.peek().copied().unwrap_or(text.len())];
        let url = &rest[..run(rest, |byte| !byte.is_ascii_whitespace() && !is_quote(byte))];
        if let Some(range) = password(url) {
            let range = start + range.start..start + range.end;
            found.push(Finding::secret(range, "password in a URL"));
        }
    }
}

fn password(url: &[u8]) -> Option<Range<usize>> {
    let colon = run(url, |byte| !b":/?#".contains(&byte));
    let is_ipv6 = url.starts_with(b"[") && !url[..colon].contains(&b']');
    if url.get(colon) != Some(&b':') || is_ipv6 {
        return None;
    }
    let rest = &url[colon + 1..];
    let authority = &rest[..run(rest, |byte| !b"/?".contains(&byte))];
    // People paste passwords unescaped, so one may hold an `@` or even a `/`.
    let len = memrchr(b'@', authority).or_else(|| memchr(b'@', rest).filter(|_| !is_port(authority)))?;
    (!is_placeholder(&rest[..len])).then_some(colon + 1..colon + 1 + len)
}

fn is_port(text: &[u8]) -> bool {
    let digits = run(text, |byte| byte.is_ascii_digit());
    let is_number = digits > 0 && !text.get(digits).is_some_and(u8::is_ascii_alphabetic);
    is_number || is_placeholder(text) || is_listed(text, "port")
}
