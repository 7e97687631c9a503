//! Which names say that their value is a secret, and how surely.

use super::bytes::{is_listed, is_url_safe, run_back, tail};

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// People choose these, so even a word counts.
    Password,
    /// Surely a credential.
    Secret,
    /// A word with innocent uses, such as a lexer's `token`: the value must look the part.
    Ambiguous,
    /// The HTTP header, whose value starts with a scheme.
    Authorization,
}

/// Endings of a name, without its case and separators. The first that fits decides.
const ENDINGS: [(&str, Meaning); 4] = [
    ("password passwd passphrase passcode dbpass dbpwd", Meaning::Password),
    (
        "secret apikey secretkey accesskey privatekey signingkey encryptionkey masterkey \
         accountkey licensekey subscriptionkey clientkeydata apitoken authtoken accesstoken \
         refreshtoken bearertoken bottoken privatetoken",
        Meaning::Secret,
    ),
    ("token credential credentials", Meaning::Ambiguous),
    ("authorization", Meaning::Authorization),
];

/// Too short to be recognised inside a longer word (`bypass`, `oauth`).
const LAST_WORDS: &str = "pass pwd pw auth sig";

/// These may follow without changing the meaning, as in `API_KEY_PROD`.
const QUALIFIERS: &str = "prod production staging dev test live old new value base b64 base64 confirm confirmation";

pub struct Name {
    pub start: usize,
    pub meaning: Meaning,
    /// An environment variable or a flag: what it is set to is a literal, never code.
    pub is_shell: bool,
}

impl Name {
    pub fn is_certain(&self) -> bool {
        matches!(self.meaning, Meaning::Password | Meaning::Secret)
    }
}

/// The name that ends where `before` does, if it is that of a secret.
pub fn ending(before: &[u8]) -> Option<Name> {
    let window = tail(before);
    let mut len = run_back(window, is_url_safe);
    // Prose writes "API key" as two words.
    if let Some(earlier) = window[..window.len() - len].strip_suffix(b" ")
        && is_listed(&window[window.len() - len..], "key")
    {
        len += 1 + run_back(earlier, is_url_safe);
    }
    let mut start = before.len() - len;
    if before[..start].ends_with(b"\\") && before[start..].starts_with(b"n") {
        start += 1;
    }
    let name = &before[start..];
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    let meaning = meaning(name, is_variable)?;
    Some(Name { start, meaning, is_shell: is_variable || name.starts_with(b"--") })
}

fn meaning(name: &[u8], is_variable: bool) -> Option<Meaning> {
    let (mut stem, mut last) = (name, last_word(name));
    if last.len() < name.len() && (is_listed(last, QUALIFIERS) || last.iter().all(u8::is_ascii_digit)) {
        stem = &name[..name.len() - last.len() - 1];
        last = last_word(stem);
    }
    stem = &stem[..stem.len() - run_back(stem, |byte| byte.is_ascii_digit())];
    let ends_with = |ending: &str| {
        let mut letters = stem.iter().rev().filter(|byte| byte.is_ascii_alphanumeric());
        ending.bytes().rev().all(|byte| letters.next().map(u8::to_ascii_lowercase) == Some(byte))
    };
    let is_prefixed = last.len() < stem.len();
    match ENDINGS.iter().find(|(endings, _)| endings.split(' ').any(ends_with)) {
        Some((_, Meaning::Ambiguous)) if is_variable => Some(Meaning::Secret),
        Some(&(_, meaning)) => Some(meaning),
        None if is_variable && is_prefixed && is_listed(last, "pass pwd") => Some(Meaning::Password),
        None if is_listed(last, LAST_WORDS) => Some(Meaning::Ambiguous),
        None if is_variable && is_prefixed && is_listed(last, "key pat") => {
            (!stem.windows(6).any(|word| is_listed(word, "public"))).then_some(Meaning::Ambiguous)
        }
        None => None,
    }
}

fn last_word(name: &[u8]) -> &[u8] {
    &name[name.len() - run_back(name, |byte| byte.is_ascii_alphanumeric())..]
}
