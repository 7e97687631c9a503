//! Reading a list from the wire in bounded memory. Five bytes there can stand for seventy here.

use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, IgnoredAny, SeqAccess, Visitor};

/// Keeps one item more than `MOST`, which is enough for the list to be refused, and steps over the rest.
pub(super) fn one_over<'de, D: Deserializer<'de>, T: Deserialize<'de>, const MOST: usize>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    input.deserialize_seq(OneOver::<T, MOST>(PhantomData))
}

struct OneOver<T, const MOST: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const MOST: usize> Visitor<'de> for OneOver<T, MOST> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let kept =
            std::iter::from_fn(|| list.next_element().transpose()).take(MOST + 1).collect::<Result<Vec<T>, _>>()?;
        while kept.len() > MOST && list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(kept)
    }
}
