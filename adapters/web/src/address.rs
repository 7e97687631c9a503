//! Addresses within the site: reading their parameters, and writing links.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use spor_engine::text::{one_line, unknown};
use spor_engine::{Result, refuse};

const IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// The fields of a query or of a posted form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        let pairs: Vec<(String, String)> = serde_urlencoded::from_bytes(encoded).unwrap_or_default();
        // Browsers send every line break as CRLF.
        Self(pairs.into_iter().map(|(name, value)| (name, value.replace("\r\n", "\n"))).collect())
    }

    /// As it was sent, even if blank.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        match self.get(name) {
            Some(value) => Ok(value),
            None => refuse!("the field '{name}' is empty; go back and fill it in"),
        }
    }

    pub fn number<N: FromStr>(&self, name: &str) -> Result<Option<N>> {
        match self.get(name).map(|text| (text, text.parse())) {
            Some((text, Err(_))) => refuse!("'{name}' takes a whole number, not '{}'", one_line(text, 40)),
            parsed => Ok(parsed.and_then(|(_, number)| number.ok())),
        }
    }

    /// One of `choices`, by default the first.
    pub fn choice<'c>(&self, name: &str, choices: &[&'c str]) -> Result<&'c str> {
        let typed = self.get(name).unwrap_or(choices[0]);
        match choices.iter().find(|choice| choice.eq_ignore_ascii_case(typed)) {
            Some(choice) => Ok(choice),
            None => refuse!("{}", unknown(name, typed, choices)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

#[derive(Clone, Debug)]
pub struct Address {
    pub path: String,
    pub query: Fields,
}

impl Address {
    pub fn of(path: impl Into<String>) -> Self {
        Self { path: path.into(), query: Fields::default() }
    }

    pub fn with(self, name: &str, value: impl ToString) -> Self {
        let mut address = self.without(name);
        address.query.0.push((name.to_owned(), value.to_string()));
        address
    }

    pub fn with_any(self, name: &str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self.without(name),
        }
    }

    pub fn without(mut self, name: &str) -> Self {
        self.query.0.retain(|(known, _)| known != name);
        self
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let query = serde_urlencoded::to_string(&self.query.0).map_err(|_| fmt::Error)?;
        write!(f, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

pub fn node_path(id: &str) -> String {
    format!("/nodes/{}", utf8_percent_encode(id, IN_A_SEGMENT))
}

pub fn segments(path: &str) -> Vec<String> {
    let parts = path.split('/').filter(|part| !part.is_empty());
    parts.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()).collect()
}

/// `target` if it is a page of this site, and otherwise the first page. Browsers read `//` and `/\` as another host.
pub fn on_this_site(target: &str) -> &str {
    let plain = target.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && target.starts_with('/') && !target.starts_with("//") { target } else { "/" }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_our_own_pages_are_returned_to() {
        assert_eq!(on_this_site("/queue?project=a"), "/queue?project=a");
        for target in ["", "//other.invalid", "/\\other.invalid", "/\t/other.invalid", "https://other.invalid"] {
            assert_eq!(on_this_site(target), "/");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_id_and_any_value_come_back_from_a_link(id in "\\PC{1,20}", value in "[^\r]{0,20}") {
            let link = Address::of(node_path(&id)).with("q", &value).to_string();
            let (path, query) = link.split_once('?').unwrap();
            prop_assert_eq!(segments(path), ["nodes", &id]);
            let query = Fields::parse(query.as_bytes());
            prop_assert_eq!(query.raw("q"), Some(value.as_str()));
        }
    }
}
