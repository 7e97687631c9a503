//! Armoured private keys: PEM, OpenSSH and PGP.

use memchr::memmem;

use super::Finding;
use super::bytes::{head, is_base64, is_blank, is_line_break, is_quote, run};

const BEGIN: &[u8] = b"-----BEGIN ";
const END: &[u8] = b"-----END ";
const DASHES: &[u8] = b"-----";
const HEADERS: [&str; 6] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:", "Charset:", "Hash:"];

/// Base64 runs this long are key material, not words.
const MATERIAL: usize = 20;

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let mut starts = memmem::find_iter(text, BEGIN).peekable();
    while let Some(start) = starts.next() {
        let limit = starts.peek().copied().unwrap_or(text.len());
        let block = &text[start..limit];
        let Some(body) = armour_len(block, BEGIN) else { continue };
        // A bare header is somebody talking about keys.
        if let Some(len) = closed_len(&block[body..]).or_else(|| cut_off_len(&block[body..])) {
            found.push(Finding::secret(start..start + body + len, "private key"));
        }
    }
}

/// The length of a BEGIN or END line, if it is that of a private key.
fn armour_len(line: &[u8], opening: &[u8]) -> Option<usize> {
    let rest = &line[opening.len()..];
    let label = &rest[..run(head(rest), |byte| byte.is_ascii_alphanumeric() || byte == b' ')];
    let private = memmem::find(label, b"PRIVATE KEY").is_some() || label == b"PGP SECRET KEY BLOCK";
    (private && rest[label.len()..].starts_with(DASHES)).then_some(opening.len() + label.len() + DASHES.len())
}

/// Up to the END line, whatever quotes, comment marks or line numbers wrap the lines between.
fn closed_len(body: &[u8]) -> Option<usize> {
    let end = memmem::find(body, END)?;
    let len = end + armour_len(&body[end..], END)?;
    let has_material = body[..end].split(|&byte| !is_base64(byte)).any(|run| run.len() >= MATERIAL);
    (has_material || cut_off_len(&body[..end]).is_some()).then_some(len)
}

/// Up to the last line of key material, so that the text after a truncated key survives.
fn cut_off_len(body: &[u8]) -> Option<usize> {
    let (mut at, mut end) = (0, None);
    let mut after_full_line = true;
    loop {
        let (gap, new_line) = gap_len(&body[at..]);
        at += gap;
        let rest = &body[at..];
        if HEADERS.iter().any(|header| rest.starts_with(header.as_bytes())) {
            at += run(rest, |byte| !is_line_break(byte) && byte != b'\\');
            continue;
        }
        let len = run(rest, is_base64);
        let fills_line =
            rest.get(len).is_none_or(|&next| is_line_break(next) || is_quote(next) || b"\\.".contains(&next));
        let is_line_number = len > 0 && rest[..len].iter().all(u8::is_ascii_digit) && !fills_line;
        if len >= MATERIAL || (len > 0 && new_line && fills_line && after_full_line) {
            end = Some(at + len);
            after_full_line = len >= MATERIAL;
        } else if !(new_line && is_line_number) {
            return end;
        }
        at += len;
    }
}

/// What may lie between lines of a key, and whether it holds exactly one line break.
fn gap_len(rest: &[u8]) -> (usize, bool) {
    let (mut len, mut breaks) = (0, 0);
    loop {
        len += match rest[len..] {
            [b'\\', b'\\', ..] => 1,
            [b'\\', b'r', ..] => 2,
            [b'\\', b'n', ..] => 2,
            [b'\n', ..] => 1,
            [byte, ..] if is_blank(byte) || b"\r>#".contains(&byte) => 1,
            _ => return (len, breaks == 1),
        };
        breaks += usize::from(matches!(rest[len - 1], b'\n' | b'n'));
    }
}
