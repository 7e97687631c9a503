//! What a call costs when its backend does not say.

use std::collections::BTreeMap;

use spor_projections::event::Usage;

/// List prices. docs/cost.md has their date and sources.
const BUILT_IN: &str = include_str!("prices.json");

/// Dollars per million tokens. Cached tokens with no price of their own cost as much as input.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

/// The user's prices, over the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    overrides: BTreeMap<String, Price>,
}

impl Prices {
    pub fn with_overrides(overrides: impl IntoIterator<Item = (String, Price)>) -> Self {
        Self { overrides: overrides.into_iter().map(|(model, price)| (model.trim().to_lowercase(), price)).collect() }
    }

    /// The cost of `usage`, by the first of `models` that has a price: the one that answered, then the one asked for.
    pub fn cost<'m>(&self, models: impl IntoIterator<Item = &'m str>, usage: Usage) -> Option<f64> {
        let built_in: BTreeMap<String, Price> = serde_json::from_str(BUILT_IN).expect("the price table is valid");
        let names: Vec<String> = models.into_iter().flat_map(spellings).collect();
        let price =
            [&self.overrides, &built_in].into_iter().find_map(|table| names.iter().find_map(|name| table.get(name)))?;
        let parts = [
            (usage.input_tokens, price.input),
            (usage.output_tokens, price.output),
            (usage.cache_read_input_tokens, price.cache_read.unwrap_or(price.input)),
            (usage.cache_creation_input_tokens, price.cache_write.unwrap_or(price.input)),
        ];
        Some(parts.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6)
    }
}

/// A name as it is, without its provider, and without its release date too. Never a mere prefix: `gpt-5-pro` is not `gpt-5`.
fn spellings(model: &str) -> [String; 3] {
    let model = model.trim().to_lowercase();
    let bare = model.rsplit('/').next().unwrap_or_default();
    let is_date =
        |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') && rest.replace('-', "").len() == 8;
    let release = bare.match_indices(['-', '@']).map(|(at, _)| at).find(|at| {
        let rest = &bare[at + 1..];
        rest == "latest" || is_date(rest)
    });
    [model.clone(), bare.to_owned(), bare[..release.unwrap_or(bare.len())].to_owned()]
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLION_EACH: Usage = Usage {
        input_tokens: 1_000_000,
        output_tokens: 1_000_000,
        cache_read_input_tokens: 1_000_000,
        cache_creation_input_tokens: 1_000_000,
    };

    #[test]
    fn releases_share_their_models_price_and_relatives_do_not() {
        let cost = |model| Prices::default().cost([model], MILLION_EACH);
        for model in ["claude-haiku-4-5", "claude-haiku-4-5-20251001", "Anthropic/Claude-Haiku-4-5-latest"] {
            assert_eq!(cost(model), Some(7.35), "{model}");
        }
        assert_eq!(cost("gpt-4.1-2025-04-14"), Some(12.5));
        assert_eq!([cost("gpt-5-pro"), cost("claude-opus-4-99"), cost("")], [None; 3]);
    }

    #[test]
    fn the_users_price_wins_even_under_the_name_asked_for() {
        let price = Price { input: 1.0, output: 2.0, cache_read: None, cache_write: None };
        let prices = Prices::with_overrides([("Haiku".to_owned(), price)]);
        assert_eq!(prices.cost(["claude-haiku-4-5", "haiku"], MILLION_EACH), Some(5.0));
    }
}
