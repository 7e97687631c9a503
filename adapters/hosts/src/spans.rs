//! Tagged spans that a program, not a person, put into a conversation.

use memchr::memmem;

use crate::install::Product;

const OPEN: &str = "<spor-context>";
const CLOSE: &str = "</spor-context>";
const SPAR: (&str, &str) = ("<spar-context>", "</spar-context>");

/// Ours come first, since what we quote may mention the other tags.
const INJECTED: &[(&str, &str)] = &[
    (OPEN, CLOSE),
    ("&lt;spor-context&gt;", "&lt;/spor-context&gt;"),
    SPAR,
    ("&lt;spar-context&gt;", "&lt;/spar-context&gt;"),
    ("<system-reminder>", "</system-reminder>"),
    ("<system_reminder>", "</system_reminder>"),
    ("<hook_context>", "</hook_context>"),
    ("<session_context>", "</session_context>"),
    // Claude Code files these notices and command outputs under the user's name.
    ("<task-notification>", "</task-notification>"),
    ("<local-command-caveat>", "</local-command-caveat>"),
    ("<local-command-stdout>", "</local-command-stdout>"),
    ("<local-command-stderr>", "</local-command-stderr>"),
    ("<bash-stdout>", "</bash-stdout>"),
    ("<bash-stderr>", "</bash-stderr>"),
];

/// Marks `text` as ours, defusing any tag in it that would end the span early.
pub(crate) fn wrap(product: Product, text: &str) -> String {
    let (open, close) = if product == Product::Spor { (OPEN, CLOSE) } else { SPAR };
    let unwrapped = text.trim().strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
    let name = product.name();
    let inner = unwrapped
        .map_or(text, |inner| inner.trim_matches('\n'))
        .replace(&format!("{name}-context>"), &format!("{name} context>"))
        .replace(&format!("{name}-context&gt;"), &format!("{name} context&gt;"));
    format!("{open}\n{inner}\n{close}")
}

/// Removes the spans that Spor or a host injected, and trims what is left.
///
/// A tag without its partner stays: someone is writing about it.
pub fn strip_injections(mut text: String) -> String {
    if memchr::memchr2(b'<', b'&', text.as_bytes()).is_some() {
        for (open, close) in INJECTED {
            if text.contains(close) {
                text = without_spans(&text, open, close);
            }
        }
    }
    text.truncate(text.trim_end().len());
    text.drain(..text.len() - text.trim_start().len());
    text
}

fn without_spans(text: &str, open: &str, close: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut unclosed = Vec::new();
    for piece in text.split_inclusive(close) {
        unclosed.extend(memmem::find_iter(piece.as_bytes(), open).map(|at| kept.len() + at));
        kept.push_str(piece);
        if piece.ends_with(close)
            && let Some(start) = unclosed.pop()
        {
            kept.truncate(start);
        }
    }
    kept
}
