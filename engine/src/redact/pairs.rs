//! Whether the value given to a secret's name is the secret itself, or only code or talk.

use super::bytes::{head, is_blank, is_url_safe, pieces, run, run_back, starts_with_any_case, tail};
use super::judge;
use super::names::{Meaning, Name};
use super::values::Value;

/// What joins a name to its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    /// `name=value` or `<name>value`.
    Tight,
    /// `name: value` or `name = value`, which code and prose use too.
    Loose,
    /// `--name value`.
    Flag,
    /// `name is value`.
    Prose,
}

/// A name with its value, in their surroundings.
pub struct Pair<'a> {
    pub text: &'a [u8],
    pub name: &'a Name,
    pub spelling: &'a [u8],
    pub link: Link,
    pub value: &'a Value,
}

impl Pair<'_> {
    fn sample(&self) -> &[u8] {
        head(&self.text[self.value.sample.clone()])
    }

    fn after(&self) -> &[u8] {
        head(&self.text[self.value.sample.end..])
    }

    pub fn is_secret(&self) -> bool {
        let sample = self.sample();
        if sample.len() < 3 || judge::is_placeholder(sample) || judge::is_keyword(sample) || judge::is_location(sample)
        {
            return false;
        }
        match self.value.quote {
            Some(quote) => self.is_quoted_secret(quote),
            None => !self.is_code() && (self.looks_secret() || self.is_literal_word()),
        }
    }

    fn looks_secret(&self) -> bool {
        let sample = self.sample();
        match self.name.meaning {
            Meaning::Password => judge::is_password_like(sample),
            Meaning::Secret => judge::is_opaque(sample),
            Meaning::Ambiguous | Meaning::Authorization => {
                let is_phrase = pieces(sample).count() > 1
                    && !pieces(sample).any(|piece| piece.len() >= 6 && judge::is_opaque(piece));
                judge::is_random(sample) || (judge::is_opaque(sample) && !is_phrase)
            }
        }
    }

    fn is_quoted_secret(&self, quote: u8) -> bool {
        let sample = self.sample();
        // In `ask("Password: ") + "!"` the quote closes a string.
        if matches!(sample, [b' ' | b')' | b',' | b';', ..] | [b'+', .., b'+']) {
            return false;
        }
        let has_spaces = sample.contains(&b' ');
        let is_constant = sample.contains(&b'_') && !sample.iter().any(u8::is_ascii_lowercase);
        let is_label = judge::mentions_secret(sample) && (has_spaces || (is_constant && judge::is_variable(sample)));
        if is_label || sample.eq_ignore_ascii_case(self.spelling) {
            return false;
        }
        // Backticks in prose hold code as often as values.
        let is_literal = quote != b'`'
            && match self.name.meaning {
                Meaning::Password => true,
                Meaning::Secret => self.link != Link::Prose,
                Meaning::Ambiguous | Meaning::Authorization => false,
            };
        is_literal || (!has_spaces && self.looks_secret() && !judge::is_expression(sample))
    }

    fn is_code(&self) -> bool {
        let sample = self.sample();
        let is_type = self.link == Link::Loose && self.after().starts_with(b" = ");
        if is_type || judge::is_number_literal(sample) || judge::is_expression(&self.text[self.value.sample.start..]) {
            return true;
        }
        if !judge::is_variable(sample) || (self.name.is_shell && self.link != Link::Loose) {
            return false;
        }
        let has_digits = sample.iter().any(u8::is_ascii_digit);
        let owners = ["self.", "this.", "process.", "var.", "args.", "config.", "settings."];
        let is_field =
            owners.iter().any(|owner| starts_with_any_case(sample, owner)) || (sample.contains(&b'.') && !has_digits);
        let is_operand = match self.after() {
            [b';', ..] => self.link == Link::Loose,
            after => matches!(after, [b',' | b')', ..] | [b' ', b'{', ..]),
        };
        // In "log in with password=swordfish, then…" the comma is the sentence's.
        let is_spelled_out = self.link == Link::Tight
            && self.name.meaning == Meaning::Password
            && sample.len() > 6
            && sample.iter().all(u8::is_ascii_lowercase);
        let is_name = (!has_digits && !is_spelled_out)
            || (self.name.meaning != Meaning::Password
                && (sample[0].is_ascii_uppercase() || sample.contains(&b'_') || judge::mentions_secret(sample)));
        is_field || (is_operand && is_name) || sample.eq_ignore_ascii_case(self.spelling)
    }

    /// Whether a value that looks like any word stands where only a literal can.
    fn is_literal_word(&self) -> bool {
        let sample = self.sample();
        let is_count = sample.len() < 8 && sample.iter().all(u8::is_ascii_digit);
        let before = tail(&self.text[..self.name.start]);
        let after = self.after();
        let after = &after[run(after, is_blank)..];
        let ends_line = matches!(after, [] | [b'\r' | b'\n' | b'#', ..] | [b'\\', b'n', ..]);
        match self.link {
            Link::Prose => false,
            _ if is_count => false,
            Link::Tight if self.name.is_certain() => true,
            Link::Tight => {
                let is_flag = self.spelling.starts_with(b"--");
                sample.len() >= 8 && (is_flag || matches!(before, [.., b'?' | b'&']))
            }
            // "Use --password instead" has the same form as a command, but goes on.
            Link::Flag => {
                let is_metavariable = !sample.iter().any(u8::is_ascii_lowercase);
                let ends_argument = ends_line || after.starts_with(b"-");
                self.name.is_certain() && ends_argument && !is_metavariable && sample[0] != b'-'
            }
            // A line of YAML or INI. Capitals and underscores suggest a type or a variable.
            Link::Loose => {
                let owners = run_back(before, |byte| is_url_safe(byte) || byte == b'.');
                let before = if before.ends_with(b".") { &before[..before.len() - owners] } else { before };
                let indent = run_back(before, |byte| is_blank(byte) || byte == b'-');
                let starts_line = matches!(before[..before.len() - indent], [] | [.., b'\n'] | [.., b'\\', b'n']);
                let is_word = sample[0].is_ascii_lowercase() && !sample.contains(&b'_');
                self.name.is_certain() && starts_line && ends_line && is_word
            }
        }
    }
}
