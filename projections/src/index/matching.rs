//! How well text matches a prompt: roughly for all nodes from the postings, then exactly for the best.

use itertools::Itertools;
use serde::Serialize;

use super::document::Document;
use super::postings;
use super::prompt::Prompt;
use crate::Result;
use crate::tables::Tables;

/// Postings read for one prompt. Terms too common to fit still count in the exact score.
const POSTINGS_BUDGET: usize = 8_000;
/// What two terms earn for being neighbours, as a share of what the weaker earned alone.
const PHRASE_BONUS: f32 = 0.5;
/// What a node gains if the prompt holds its whole title.
const TITLE_BONUS: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    Title,
    /// With tags, paths and the id.
    Summary,
    Body,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TermShare {
    pub term: String,
    /// The most prominent field that holds it.
    pub field: Field,
    pub score: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PhraseShare {
    pub phrase: String,
    pub score: f32,
}

pub(super) struct Shortlist {
    /// Node numbers, best first, and among equals the newest.
    pub numbers: Vec<u32>,
    /// For each term of the prompt, the most that any node is about it.
    pub peaks: Vec<f32>,
}

impl Shortlist {
    pub fn draw(tables: &Tables, prompt: &Prompt, length: usize) -> Result<Self> {
        let mut scores: Vec<f32> = vec![0.0; prompt.nodes as usize];
        let mut numbers = Vec::with_capacity(scores.len().min(POSTINGS_BUDGET));
        let mut peaks = vec![0.0f32; prompt.terms.len()];
        let mut budget = POSTINGS_BUDGET;
        let known = prompt.terms.iter().zip(&mut peaks).filter(|(term, _)| term.holders > 0);
        for (term, peak) in known.sorted_by(|a, b| b.0.weight.total_cmp(&a.0.weight)) {
            if budget == 0 {
                // So common that some node is surely about it.
                *peak = 1.0;
                continue;
            }
            let read = postings::read(tables, term.key, budget, |number, strength| {
                let at = number as usize;
                // Removed nodes leave gaps, so numbers can pass the count.
                if at >= scores.len() {
                    scores.resize(at + 1, 0.0);
                }
                if scores[at] == 0.0 {
                    numbers.push(number);
                }
                scores[at] += term.weight * strength;
                *peak = peak.max(strength);
            })?;
            budget = budget.saturating_sub(read);
        }
        let best_first = |a: &u32, b: &u32| scores[*b as usize].total_cmp(&scores[*a as usize]).then(b.cmp(a));
        if length < numbers.len() {
            numbers.select_nth_unstable_by(length, best_first);
            numbers.truncate(length);
        }
        numbers.sort_unstable_by(best_first);
        Ok(Self { numbers, peaks })
    }
}

/// What one node has of a prompt.
pub(super) struct Match {
    /// By place in the prompt's terms.
    terms: Vec<Option<(Field, f32)>>,
    phrases: Vec<((usize, usize), f32)>,
    pub title_factor: f32,
}

impl Match {
    pub fn of(prompt: &Prompt, document: &Document) -> Self {
        let mut counts = vec![[0; 3]; prompt.terms.len()];
        let mut pairs = Vec::new();
        for (field, keys) in document.fields().into_iter().enumerate() {
            let mut previous = None;
            for place in keys.iter().map(|key| prompt.place_of(*key)) {
                if let Some(place) = place {
                    counts[place][field] += 1;
                }
                pairs.extend(previous.zip(place).filter(|pair| prompt.pairs.binary_search(pair).is_ok()));
                previous = place;
            }
        }
        let score = |place: usize| prompt.terms[place].weight * document.strength(counts[place]);
        let term = |place: usize| {
            let first = counts[place].iter().position(|count| *count > 0)?;
            Some(([Field::Title, Field::Summary, Field::Body][first], score(place)))
        };
        let phrase = |(a, b)| ((a, b), PHRASE_BONUS * score(a).min(score(b)));
        let in_title: u32 = counts.iter().map(|[title, ..]| title).sum();
        let title_share = in_title as f32 / document.fields()[0].len().max(1) as f32;
        Self {
            terms: (0..counts.len()).map(term).collect(),
            phrases: pairs.into_iter().sorted().dedup().map(phrase).collect(),
            title_factor: 1.0 + TITLE_BONUS * title_share,
        }
    }

    pub fn score(&self) -> f32 {
        let phrases: f32 = self.phrases.iter().map(|(_, score)| score).sum();
        (self.terms_score() + phrases) * self.title_factor
    }

    pub fn terms_score(&self) -> f32 {
        self.terms.iter().flatten().fold(0.0, |sum, (_, score)| sum + score)
    }

    /// For each term of the prompt, the most prominent field that holds it.
    pub fn fields(&self) -> impl Iterator<Item = Option<Field>> {
        self.terms.iter().map(|found| found.map(|(field, _)| field))
    }

    pub fn term_shares(&self, prompt: &Prompt) -> Vec<TermShare> {
        let shares = self.terms.iter().zip(&prompt.terms).filter_map(|(found, term)| {
            found.map(|(field, score)| TermShare { term: term.text.clone(), field, score })
        });
        shares.sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
    }

    pub fn phrase_shares(&self, prompt: &Prompt) -> Vec<PhraseShare> {
        let shares = self.phrases.iter().map(|&((first, second), score)| PhraseShare {
            phrase: format!("{} {}", prompt.terms[first].text, prompt.terms[second].text),
            score,
        });
        shares.sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
    }
}
