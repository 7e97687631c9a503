//! The ranker: from a prompt to the nodes that bear on it, each with its reasons.

use serde::Serialize;

use super::document::{DOCUMENTS, Document};
use super::gate::Gate;
use super::matching::{Match, PhraseShare, Shortlist, TermShare};
use super::prompt::Prompt;
use crate::Result;
use crate::graph::{Graph, LINKS, Scope};
use crate::tables::key;

/// Nodes scored exactly, beyond those asked for.
const SPARE_CANDIDATES: usize = 10;
/// Another project's node takes up only one part in this many of a candidate's place, so that a crowd
/// of them does not hide the session's own.
const SHORTLIST_DEPTH: usize = 4;
const OWN_PROJECT: f32 = 1.2;
const OTHER_PROJECT: f32 = 0.6;
/// Rejected, finished and superseded nodes still matter, but give way to live ones on a close call.
const NOT_LIVE: f32 = 0.85;
/// The best matches lend score to their neighbours.
const LENDERS: usize = 3;
/// The share lent along a node's only edge, at weight 1.
const LENT: f32 = 0.4;
/// What a node cites says more about it than what cites it.
const INBOUND: f32 = 0.5;
/// A node with more links than this lends nothing.
const HUB_LINKS: usize = 32;
/// A neighbour that missed the shortlist is worth reading if lent this share of the best score.
const WORTH_READING: f32 = 0.1;
/// A hit under this share of the best score is weak.
const STRONG: f32 = 0.35;

#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub text: &'a str,
    pub limit: usize,
    /// The session's project. Its nodes are favoured, and other projects' need a stronger match.
    pub scope: Option<&'a Scope>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Ranking {
    /// Best first, whether or not they are `relevant`.
    pub hits: Vec<Hit>,
    /// Whether the hits are worth showing to someone who did not ask for them.
    pub relevant: bool,
    pub gate: Gate,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hit {
    pub id: String,
    /// Comparable only within one ranking.
    pub score: f32,
    /// The share of the prompt that the node's text matches, from 0 to 1.
    pub similarity: f32,
    /// Too far behind the best hit for a digest.
    pub weak: bool,
    pub parts: Parts,
}

/// `score = ((terms + phrases) × title + edges) × project × standing`
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Parts {
    pub terms: Vec<TermShare>,
    pub phrases: Vec<PhraseShare>,
    pub title: f32,
    pub edges: Vec<EdgeShare>,
    pub project: f32,
    pub standing: f32,
}

/// Score lent by a neighbour that matched well.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EdgeShare {
    pub from: String,
    pub edge: String,
    pub score: f32,
}

pub fn search(graph: &Graph, query: &Query) -> Result<Ranking> {
    let prompt = Prompt::read(graph.tables(), query.text)?;
    let wanted = query.limit.saturating_add(SPARE_CANDIDATES);
    let room = wanted.saturating_mul(SHORTLIST_DEPTH);
    let shortlist = Shortlist::draw(graph.tables(), &prompt, room)?;

    let mut ranker = Ranker { graph, query, prompt: &prompt, candidates: Vec::new() };
    ranker.match_text(&shortlist.numbers, room)?;
    let mut gate = Gate::new(&prompt, &shortlist.peaks);
    for candidate in &ranker.candidates {
        gate.weigh(&prompt, &candidate.found, candidate.project.min(1.0));
    }
    ranker.lend_along_edges()?;
    ranker.keep_the_best_by_standing()?;
    Ok(Ranking { hits: ranker.into_hits(), relevant: gate.is_open(), gate })
}

struct Candidate {
    id: String,
    found: Match,
    edges: Vec<EdgeShare>,
    project: f32,
    standing: f32,
}

impl Candidate {
    fn score(&self) -> f32 {
        let lent: f32 = self.edges.iter().map(|edge| edge.score).sum();
        (self.found.score() + lent) * self.project * self.standing
    }
}

struct Ranker<'a> {
    graph: &'a Graph<'a>,
    query: &'a Query<'a>,
    prompt: &'a Prompt,
    /// Best first after each stage.
    candidates: Vec<Candidate>,
}

impl Ranker<'_> {
    fn match_text(&mut self, shortlist: &[u32], mut room: usize) -> Result<()> {
        for &number in shortlist {
            if room == 0 {
                break;
            }
            let Some(candidate) = self.candidate(number)? else { continue };
            room = room.saturating_sub(if candidate.project < 1.0 { 1 } else { SHORTLIST_DEPTH });
            self.candidates.push(candidate);
        }
        sort(&mut self.candidates);
        Ok(())
    }

    fn lend_along_edges(&mut self) -> Result<()> {
        let mut loans = Vec::new();
        for lender in self.candidates.iter().take(LENDERS) {
            loans.extend(self.loans_of(lender)?);
        }
        let best = self.candidates.first().map_or(0.0, |best| best.found.score());
        for (id, loan) in loans {
            if let Some(borrower) = self.candidates.iter_mut().find(|candidate| candidate.id == id) {
                borrower.edges.push(loan);
            } else if loan.score >= WORTH_READING * best
                && let Some(head) = self.graph.head(&id)?
                && let Some(borrower) = self.candidate(head.number())?
            {
                self.candidates.push(Candidate { edges: vec![loan], ..borrower });
            }
        }
        sort(&mut self.candidates);
        Ok(())
    }

    /// One loan for each neighbour, along the best edge to it. The more neighbours, the less for each.
    fn loans_of(&self, lender: &Candidate) -> Result<Vec<(String, EdgeShare)>> {
        let mut stored = self.graph.tables().scan_with(&LINKS, key([&lender.id]), |_, _| Ok(()))?;
        if stored.nth(HUB_LINKS).is_some() {
            return Ok(Vec::new());
        }
        let links = self.graph.links(&lender.id)?;
        let neighbours = || links.chunk_by(|a, b| a.other == b.other);
        let each = LENT * lender.found.score() * lender.project.min(1.0) / (neighbours().count() as f32).sqrt();
        let loans = neighbours().filter_map(|links| {
            let weighted = links.iter().map(|link| {
                let direction = if link.outbound { 1.0 } else { INBOUND };
                (link, direction * self.graph.registry().edge_weight(&link.kind) as f32)
            });
            let (link, weight) = weighted.max_by(|a, b| a.1.total_cmp(&b.1))?;
            let loan = EdgeShare { from: lender.id.clone(), edge: link.kind.clone(), score: each * weight };
            Some((link.other.clone(), loan))
        });
        Ok(loans.collect())
    }

    /// Standing only lowers a score, so heads are read only until no later candidate can get in.
    fn keep_the_best_by_standing(&mut self) -> Result<()> {
        let limit = self.query.limit;
        let mut kept: Vec<Candidate> = Vec::new();
        for mut candidate in std::mem::take(&mut self.candidates) {
            if kept.len() == limit && kept.last().is_none_or(|last| last.score() >= candidate.score()) {
                break;
            }
            if self.graph.head(&candidate.id)?.is_some_and(|head| !head.standing.is_live()) {
                candidate.standing = NOT_LIVE;
            }
            let score = candidate.score();
            kept.insert(kept.partition_point(|better| better.score() >= score), candidate);
            kept.truncate(limit);
        }
        self.candidates = kept;
        Ok(())
    }

    fn into_hits(self) -> Vec<Hit> {
        let best = self.candidates.first().map_or(0.0, Candidate::score);
        let hit = |candidate: Candidate| Hit {
            score: candidate.score(),
            similarity: candidate.found.terms_score() / self.prompt.weight(),
            weak: candidate.score() < STRONG * best,
            id: candidate.id,
            parts: Parts {
                terms: candidate.found.term_shares(self.prompt),
                phrases: candidate.found.phrase_shares(self.prompt),
                title: candidate.found.title_factor,
                edges: candidate.edges,
                project: candidate.project,
                standing: candidate.standing,
            },
        };
        self.candidates.into_iter().map(hit).collect()
    }

    /// `None` for a node that is not indexed, as those of a type that is not traversable.
    fn candidate(&self, number: u32) -> Result<Option<Candidate>> {
        let document = self.graph.tables().get(&DOCUMENTS, number.to_be_bytes())?;
        Ok(document.map(|document| Candidate {
            found: Match::of(self.prompt, &document),
            project: self.project_factor(&document),
            id: document.id,
            edges: Vec::new(),
            standing: 1.0,
        }))
    }

    fn project_factor(&self, document: &Document) -> f32 {
        match self.query.scope.zip(document.stamp.as_ref()) {
            Some((scope, stamp)) if scope.stamps.contains(stamp) => OWN_PROJECT,
            Some(_) => OTHER_PROJECT,
            None => 1.0,
        }
    }
}

/// Scores are never negative, so their bits sort as they do.
fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by_cached_key(|candidate| std::cmp::Reverse(candidate.score().to_bits()));
}
