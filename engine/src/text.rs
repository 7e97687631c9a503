//! Small operations on people's text.

use itertools::Itertools;
pub use spor_projections::counted;

/// Characters that a terminal obeys, or that hide or reorder text, rather than show.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Lines and tabs stay, and whatever else is unprintable shows as U+FFFD.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c| is_unprintable(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Text as an editor saved it, less its byte order mark and with plain line ends.
pub fn without_bom_and_crlf(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// One line of at most `max_chars`, cut at a word where there is one to cut at.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut line = String::new();
    let words = text.split(|c: char| c.is_whitespace() || is_unprintable(c)).filter(|word| !word.is_empty());
    let mut chars = Itertools::intersperse(words, " ").flat_map(str::chars);
    line.extend(chars.by_ref().take(max_chars));
    if chars.next().is_some() {
        line.pop();
        let word_end = line.rfind(' ').filter(|end| *end > line.len() * 2 / 3);
        line.truncate(word_end.unwrap_or(line.len()));
        line.push('…');
    }
    line
}

/// Lower-case ASCII words joined by dashes, at most `max_bytes` long. Other scripts are transliterated.
pub fn kebab(text: &str, max_bytes: usize) -> String {
    let ascii = deunicode::deunicode(text).to_lowercase().replace('\'', "");
    let mut kebab = ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("-");
    if kebab.len() > max_bytes {
        kebab.truncate(kebab[..=max_bytes].rfind('-').unwrap_or(max_bytes));
    }
    kebab
}

/// The candidate that `typed` is most likely a slip for. A dotted name may be meant by its last part alone.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&typed, name);
    let closeness = |candidate: &str| {
        let name = candidate.to_lowercase();
        let as_last_part = name.rsplit_once('.').map_or(0.0, |(_, last)| 0.9 * likeness(last));
        let as_fragment = if typed.len() >= 3 && name.contains(&typed) { 0.65 } else { 0.0 };
        likeness(&name).max(as_last_part).max(as_fragment)
    };
    let scored = candidates.into_iter().map(|candidate| (closeness(candidate.as_ref()), candidate));
    scored.filter(|(closeness, _)| *closeness >= 0.6).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}

/// "unknown type 'tsak'; did you mean 'task'?", or else the choices.
pub fn unknown<S: AsRef<str>>(what: &str, typed: &str, choices: impl IntoIterator<Item = S>) -> String {
    let choices: Vec<S> = choices.into_iter().collect();
    let typed = one_line(typed, 80);
    match nearest(&typed, &choices) {
        Some(near) => format!("unknown {what} '{typed}'; did you mean '{}'?", near.as_ref()),
        None => format!("unknown {what} '{typed}'; use one of: {}", choices.iter().map(AsRef::as_ref).join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_flattened_and_cut_at_a_word() {
        assert_eq!(one_line(" a\n\u{1b}b  c ", 9), "a b c");
        assert_eq!(one_line("alpha beta gamma delta", 20), "alpha beta gamma…");
        assert_eq!(one_line("日本語のテキスト", 4), "日本語…");
    }

    #[test]
    fn a_slip_finds_the_name_that_was_meant() {
        let names = ["decision", "budget.dailyUsd", "budget.dailyCalls"];
        assert_eq!(nearest("Decisoin", names), Some("decision"));
        assert_eq!(nearest("dec", names), Some("decision"));
        assert_eq!(nearest("dialyusd", names), Some("budget.dailyUsd"));
        assert_eq!(nearest("walrus", names), None);
    }

    #[test]
    fn any_script_makes_an_id() {
        assert_eq!(kebab("Don't use Größe: 2!", 48), "dont-use-grosse-2");
        assert_eq!(kebab("alpha beta gamma", 12), "alpha-beta");
        assert_ne!(kebab("缓存", 48), kebab("队列", 48));
    }
}
