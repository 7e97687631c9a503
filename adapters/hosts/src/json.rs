//! A lazy, forgiving view of JSON text.
//!
//! Hosts change their formats often and embed whole files in them. This view decodes only the
//! fields asked for, and treats one of an unexpected type as absent.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// The undecoded text of one JSON value.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    const NULL: Json<'static> = Json("null");

    pub fn new(text: &'a str) -> Self {
        Json(text.trim_ascii())
    }

    /// The named fields, found in one pass; an error unless this is a well-formed object.
    pub fn try_fields<const N: usize>(self, names: [&str; N]) -> serde_json::Result<[Self; N]> {
        let mut found = [Json::NULL; N];
        self.visit_fields(|key, value| {
            if let Some(index) = names.iter().position(|name| *name == key) {
                found[index] = value;
            }
        })?;
        Ok(found)
    }

    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let found = self.is_object().then(|| self.try_fields(names).ok());
        found.flatten().unwrap_or([Json::NULL; N])
    }

    pub fn get(self, name: &str) -> Self {
        self.fields([name])[0]
    }

    /// Calls `visit` with each field, if this is an object.
    pub fn for_each_field(self, visit: impl FnMut(&str, Json<'a>)) {
        self.visit_fields(visit).ok();
    }

    /// Calls `visit` with each item, if this is an array.
    pub fn for_each_item(self, visit: impl FnMut(Json<'a>)) {
        if self.0.starts_with('[') {
            serde_json::Deserializer::from_str(self.0).deserialize_seq(Items(visit)).ok();
        }
    }

    pub fn decode<T: DeserializeOwned>(self) -> Option<T> {
        self.is_present().then(|| serde_json::from_str(self.0).ok())?
    }

    /// The string, unless it is empty.
    pub fn text(self) -> Option<String> {
        self.0.starts_with('"').then(|| self.decode::<String>())?.filter(|text| !text.is_empty())
    }

    /// The string as it is written, for comparing with keywords that need no escapes.
    pub fn keyword(self) -> &'a str {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    pub fn count(self) -> u64 {
        self.decode().unwrap_or(0)
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_present(self) -> bool {
        self.0 != Json::NULL.0
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    fn visit_fields(self, visit: impl FnMut(&str, Json<'a>)) -> serde_json::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        parser.deserialize_map(Fields(visit))?;
        parser.end()
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct Fields<F>(F);

impl<'a, F: FnMut(&str, Json<'a>)> Visitor<'a> for Fields<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
            self.0(&key, Json(value.get()));
        }
        Ok(())
    }
}

struct Items<F>(F);

impl<'a, F: FnMut(Json<'a>)> Visitor<'a> for Items<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.0(Json(item.get()));
        }
        Ok(())
    }
}
