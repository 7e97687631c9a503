//! The types of values, and the spellings that each accepts.

use serde_json::{Map, Value, json};

use super::typed;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Boolean,
    /// A whole number from 0.
    Count,
    /// Any number from 0.
    Amount,
    /// A number from 0 to 1.
    Fraction,
    Text,
    Url,
    Path,
    OneOf(&'static [&'static str]),
    /// Several texts.
    List,
    Price,
    /// Names of the user's choosing, each with a value.
    MapOf(&'static Kind),
}

impl Kind {
    /// What a value must be, as the end of a sentence.
    pub fn expected(self) -> String {
        match self {
            Self::Boolean => "true or false (also yes/no, on/off, 1/0)".into(),
            Self::Count => "a whole number from 0".into(),
            Self::Amount => "a number from 0".into(),
            Self::Fraction => "a number from 0 to 1".into(),
            Self::Text => "text".into(),
            Self::Url => "a URL that starts with http:// or https://".into(),
            Self::Path => "a path".into(),
            Self::OneOf(choices) => format!("one of {}", choices.join(", ")),
            Self::List => "a list of names".into(),
            Self::Price => r#"a price like {"input": 3, "output": 15} (cacheRead and cacheWrite are optional)"#.into(),
            Self::MapOf(entry) => format!("an object in which each value is {}", entry.expected()),
        }
    }

    /// Reads a variable or a command-line argument.
    pub(super) fn parse(self, text: &str) -> Result<Value, String> {
        self.check(&Value::from(text))
    }

    /// The one standard form of a value, or why it does not fit.
    pub(super) fn check(self, value: &Value) -> Result<Value, String> {
        self.standardise(value).ok_or_else(|| {
            let shown: String = value.to_string().chars().take(60).collect();
            format!("must be {}, not {shown}", self.expected())
        })
    }

    fn standardise(self, value: &Value) -> Option<Value> {
        let text = value.as_str().map(str::trim).filter(|text| !text.is_empty());
        let word = || text.map_or_else(|| value.to_string(), str::to_ascii_lowercase);
        let amount = || word().parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0);
        match self {
            Self::Boolean => match word().as_str() {
                "true" | "1" | "yes" | "on" => Some(true.into()),
                "false" | "0" | "no" | "off" => Some(false.into()),
                _ => None,
            },
            Self::Count => amount().filter(|n| n.fract() == 0.0).map(|n| (n as u64).into()),
            Self::Amount => amount().map(Value::from),
            Self::Fraction => amount().filter(|n| *n <= 1.0).map(Value::from),
            Self::Text | Self::Path => text.map(Value::from),
            Self::Url => {
                let (scheme, rest) = text?.trim_end_matches('/').split_once("://")?;
                let scheme = scheme.to_ascii_lowercase();
                let fits = matches!(&*scheme, "http" | "https") && !rest.contains(char::is_whitespace);
                fits.then(|| format!("{scheme}://{rest}").into())
            }
            Self::OneOf(choices) => choices.contains(&word().as_str()).then(|| word().into()),
            Self::List => match text {
                Some(text) if !text.starts_with('[') => {
                    Some(text.split(',').map(str::trim).filter(|name| !name.is_empty()).collect())
                }
                _ => as_json(value)?.as_array()?.iter().map(|v| Self::Text.standardise(v)).collect(),
            },
            Self::Price => {
                let fields = Self::MapOf(&Self::Amount).standardise(value)?;
                serde_json::from_value::<typed::Price>(fields).ok().map(|price| json!(price))
            }
            Self::MapOf(entry) => {
                let object = as_json(value)?;
                let entries = object.as_object()?.iter().filter(|(_, value)| !value.is_null());
                entries
                    .map(|(name, value)| Some((name.clone(), entry.standardise(value)?)))
                    .collect::<Option<Map<_, _>>>()
                    .map(Value::Object)
            }
        }
    }
}

/// On a command line, lists and objects arrive as JSON text.
fn as_json(value: &Value) -> Option<Value> {
    value.as_str().map_or_else(|| Some(value.clone()), |text| serde_json::from_str(text).ok())
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::KEYS;

    /// JSON of any shape, rich in values that some key accepts.
    pub fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            (-2..300).prop_map(Value::from),
            prop_oneof![0.0..1.0, any::<f64>()].prop_map(Value::from),
            " ?(Yes|off|0|1e99|NaN|LOCAL|openai|a, b|HTTP://h/|~/x|\\PC{0,5}) ?".prop_map(Value::from),
            (0..9, 0..9).prop_map(|(input, output)| json!({"input": input, "output": output})),
        ];
        leaf.prop_recursive(2, 8, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec(("[a-c]", inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_standard_form_is_its_own_standard_form(value in any_json()) {
            for key in KEYS {
                match key.kind.check(&value) {
                    Ok(standard) => prop_assert_eq!(key.kind.check(&standard), Ok(standard)),
                    Err(cause) => prop_assert_eq!(cause.lines().count(), 1),
                }
            }
        }

        #[test]
        fn booleans_are_read_in_any_case(
            yes in " ?((?i-u)true|1|yes|on) ?",
            no in " ?((?i-u)false|0|no|off) ?",
            neither in "[a-z]{6,9}|[2-9]",
        ) {
            prop_assert_eq!(Kind::Boolean.parse(&yes), Ok(json!(true)));
            prop_assert_eq!(Kind::Boolean.parse(&no), Ok(json!(false)));
            prop_assert!(Kind::Boolean.parse(&neither).is_err());
        }
    }
}
