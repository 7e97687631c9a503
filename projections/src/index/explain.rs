//! How a hit earned its score, in words.

use itertools::Itertools;

use super::Parts;

impl Parts {
    /// A name and a line for each kind of part that played one.
    pub fn explained(&self) -> impl Iterator<Item = (&'static str, String)> {
        let factors = [("title", self.title), ("project", self.project), ("standing", self.standing)];
        let rows = [
            (
                "terms",
                self.terms
                    .iter()
                    .map(|term| {
                        format!("{} +{:.2} ({})", term.term, term.score, format!("{:?}", term.field).to_lowercase())
                    })
                    .join(", "),
            ),
            (
                "phrases",
                self.phrases.iter().map(|phrase| format!("\"{}\" +{:.2}", phrase.phrase, phrase.score)).join(", "),
            ),
            (
                "edges",
                self.edges.iter().map(|edge| format!("{} with {} +{:.2}", edge.edge, edge.from, edge.score)).join(", "),
            ),
            (
                "factors",
                factors
                    .iter()
                    .filter(|(_, factor)| *factor != 1.0)
                    .map(|(name, factor)| format!("{name} ×{factor:.2}"))
                    .join(", "),
            ),
        ];
        rows.into_iter().filter(|(_, row)| !row.is_empty())
    }
}
