//! What a value looks like: a stand-in, code, words, or something that nobody would say.

use super::bytes::{
    contains_any_case, head, is_identifier, is_line_break, is_listed, pieces, run, starts_with_any_case,
};
use super::{PRIVATE, REDACTED};

/// What code and documentation put where a secret would go.
const KEYWORDS: &str = "true false null none nil undefined yes no on off str string bytes int \
    bool boolean number any text required optional empty unset redacted hidden masked todo tbd \
    await new include omit same-origin inherit read write value n/a";

/// Terms that hold or follow digits, without those digits: `sha256`, `u8`, `32-byte`.
const TECHNICAL: &str = "sha md base utf aes rsa argon pbkdf ed oauth hs rs es ipv pkcs http tls \
    int uint float bit bits byte bytes char chars character characters digit digits";

/// A variable, template, mask or one of our own markers.
pub fn is_placeholder(value: &[u8]) -> bool {
    let value = head(value);
    let is_name = |name: &[u8]| name.iter().all(|&byte| is_identifier(byte)) && !is_random(name);
    let is_template = match value {
        [b'$' | b'#' | b'%', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'<', .., b'>'] => true,
        [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] | [b'%' | b'$', _] => true,
        [b'$', b'0'..=b'9', ..] => false,
        [b'$', rest @ ..] => {
            let name = &rest[..run(rest, is_identifier)];
            let is_one_case = !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_digit);
            !name.is_empty() && is_one_case && is_name(name)
        }
        [b'<' | b'{', rest @ ..] => is_name(rest),
        _ => false,
    };
    is_template
        || value.iter().all(|byte| b"*xX.-_?#=|>~\\".contains(byte))
        || ["…", "•", REDACTED, PRIVATE].iter().any(|mark| value.starts_with(mark.as_bytes()))
        || ["your_", "your-", "your "].iter().any(|start| starts_with_any_case(value, start))
}

pub fn is_keyword(value: &[u8]) -> bool {
    is_listed(value, KEYWORDS)
}

/// A file or address that says where the secret is kept.
pub fn is_location(value: &[u8]) -> bool {
    let starts = ["/", "./", "../", "~/", "http://", "https://", "op://", "arn:", "env:", "file:"];
    starts.iter().any(|start| value.starts_with(start.as_bytes())) && (!is_random(value) || value.contains(&b':'))
}

/// Whether `rest` starts with a call, an index, a path, a generic type or a reference.
pub fn is_expression(rest: &[u8]) -> bool {
    let rest = head(rest);
    let line = &rest[..run(rest, |byte| !is_line_break(byte))];
    let operators = run(line, |byte| b"&*!@(".contains(&byte));
    let line = &line[operators..];
    let (path, after) = line.split_at(run(line, |byte| is_identifier(byte) || byte == b'.'));
    if is_random(path) || path.first().is_some_and(u8::is_ascii_digit) {
        return false;
    }
    let closes = |closing| after.len() == 1 || after.contains(&closing);
    match after {
        [b'(', ..] => closes(b')'),
        [b'[', ..] => closes(b']'),
        [b'<', next, ..] => *next != b'/' && closes(b'>'),
        [b':', b':', ..] | [b'!', b'(' | b'[', ..] | [b'?', b'.' | b';', ..] => true,
        [b'-', b'>', ..] => true,
        [] | [b' ' | b',' | b';' | b')' | b'\'', ..] => operators > 0 && !path.iter().any(u8::is_ascii_digit),
        _ => false,
    }
}

/// A short number with a radix or a type, such as `0x17` or `213u16`.
pub fn is_number_literal(value: &[u8]) -> bool {
    let digits = run(value, |byte| byte.is_ascii_digit());
    (value.starts_with(b"0x") && value.len() <= 10)
        || (digits > 0 && is_listed(&value[digits..], "u8 u16 u32 u64 usize i8 i16 i32 i64"))
}

/// An identifier or a chain of fields, such as `self.token`.
pub fn is_variable(value: &[u8]) -> bool {
    value.first().is_some_and(|first| !first.is_ascii_digit())
        && value.iter().all(|&byte| is_identifier(byte) || byte == b'.')
        && !is_random(value)
}

/// Whether the value talks about a secret, as a label or a variable's name does.
pub fn mentions_secret(value: &[u8]) -> bool {
    ["password", "secret", "token", "key"].iter().any(|word| contains_any_case(value, word))
}

/// Generated text changes between digits, capitals and small letters far more often than names.
pub fn is_random(value: &[u8]) -> bool {
    let changes = |pair: &&[u8]| {
        let (left, right) = (pair[0], pair[1]);
        (left.is_ascii_lowercase() && right.is_ascii_uppercase())
            || (left.is_ascii_alphabetic() && right.is_ascii_digit())
            || (left.is_ascii_digit() && right.is_ascii_alphabetic())
    };
    let changes = value.windows(2).filter(changes).count();
    changes >= 4 && changes * 9 >= value.len() * 2
}

/// Letters mixed with digits in a way that no technical term explains.
pub fn is_opaque(value: &[u8]) -> bool {
    let is_technical = |piece: &[u8]| {
        let piece = &piece[run(piece, |byte| byte.is_ascii_digit())..];
        is_listed(&piece[..run(piece, |byte| byte.is_ascii_alphabetic())], TECHNICAL)
    };
    let is_mixed = value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    is_random(value)
        || (is_mixed && value.len() >= 6 && !pieces(value).any(is_technical))
        || pieces(value).any(|piece| piece.len() >= 32)
}

/// What people add to a word to satisfy a password rule, or a PIN.
pub fn is_password_like(value: &[u8]) -> bool {
    let inner = value.strip_suffix(b"!").unwrap_or(value).trim_ascii();
    let has_symbol = inner.iter().any(|byte| b"!@#$%^&".contains(byte));
    is_opaque(value)
        || (value.len() >= 6 && has_symbol && value.iter().any(u8::is_ascii_alphabetic))
        || (value.len() >= 4 && value.iter().all(u8::is_ascii_digit))
}
