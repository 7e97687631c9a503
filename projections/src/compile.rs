//! Choosing the neighbourhood of a node or a query: what it rests on, what resembles it, and what corrects it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use crate::Result;
use crate::graph::{Graph, Head, Scope, Section};
use crate::index::{self, Hit, Query};
use crate::node::Header;

const QUERY_SEEDS: [f64; 3] = [0.9, 0.85, 0.8];
const MAX_HOPS: usize = 3;
const WALK_FLOOR: f64 = 0.25;
/// A seed's own neighbours always come, below everything that the walk reached.
const DIRECT_NEIGHBOUR: f64 = 0.24;
const CONTENT_PICKS: usize = 4;
const NORMS: usize = 8;
/// Deep enough for a filter or a boost to change which hits lead.
const SEARCH_DEPTH: usize = 48;
/// The best matches are mostly nodes that the walk already has, and norms are ranked by the same search.
const NEIGHBOURHOOD_DEPTH: usize = 512;
/// How far below the best match a node may score and still count as alike.
const ALIKE_SHARE: f32 = 0.25;
/// A node that matches this share of the text is alike too, or one near copy would outshine all the rest.
const ALIKE_SIMILARITY: f32 = 0.08;

/// Which projects' nodes may be shown, and which are favoured.
#[derive(Clone, Debug, Default)]
pub struct ProjectFilter {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub boost: Vec<(String, f64)>,
}

/// Where a question is asked from.
#[derive(Clone, Debug, Default)]
pub struct Outlook {
    pub slug: Option<String>,
    pub projects: ProjectFilter,
    /// The share of a query that its best match must cover.
    pub min_similarity: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Matched,
    Pinned { by: String },
    Linked { edge: String, from: String, inbound: bool },
    Supersedes(String),
    AlwaysOn,
}

#[derive(Clone, Debug)]
pub struct Pick {
    pub head: Rc<Head>,
    pub score: f64,
    pub reason: Reason,
}

#[derive(Debug, Default)]
pub struct Neighbourhood {
    pub root: Option<Rc<Head>>,
    pub corrections: Vec<Rc<Head>>,
    pub pinned: Vec<Pick>,
    /// Reached along edges, best first.
    pub lineage: Vec<Pick>,
    /// Alike in text but not linked.
    pub related: Vec<Pick>,
    pub norms: Vec<Pick>,
}

impl Neighbourhood {
    pub fn picks(&self) -> impl Iterator<Item = &Pick> {
        self.pinned.iter().chain(&self.lineage).chain(&self.related).chain(&self.norms)
    }
}

/// The corrections in force for a session and some nodes, and what they pin and exclude.
#[derive(Debug, Default)]
pub struct Corrections {
    pub heads: Vec<Rc<Head>>,
}

impl Corrections {
    pub fn of<'a>(graph: &Graph<'_>, slug: Option<&str>, nodes: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut targets: Vec<String> = nodes.into_iter().map(str::to_lowercase).collect();
        if let Some(slug) = slug {
            targets.extend(graph.repo_scope(slug)?.stamps.iter().map(|stamp| format!("project:{stamp}")));
        }
        let mut heads = Vec::new();
        for target in targets.iter().map(String::as_str).chain(["global"]) {
            for shelved in graph.shelf(Section::Corrections, target)? {
                heads.push(Rc::new(shelved?.head));
            }
        }
        Ok(Self { heads })
    }

    /// Each pinned id, with the correction that pins it.
    pub fn pins(&self) -> impl Iterator<Item = (&str, &str)> {
        self.heads.iter().flat_map(|correction| correction.list("pin").iter().map(|id| (id.as_str(), correction.id())))
    }

    /// A pin beats an exclude.
    pub fn excludes(&self, id: &str) -> bool {
        self.heads.iter().any(|correction| correction.list("exclude").iter().any(|other| other == id))
            && self.pins().all(|(pinned, _)| pinned != id)
    }
}

/// Hits with their heads, best first, and whether they are worth showing unasked.
pub struct Matches {
    pub hits: Vec<(Hit, Rc<Head>)>,
    pub relevant: bool,
    pub gate: index::Gate,
}

impl Outlook {
    pub fn scope(&self, graph: &Graph<'_>) -> Result<Option<Scope>> {
        self.slug.as_deref().map(|slug| graph.scope(slug)).transpose()
    }

    /// A node with no stamp belongs to no project, so no filter hides it.
    pub fn admits(&self, graph: &Graph<'_>, node: &Header) -> Result<bool> {
        let any = |tokens: &[String]| {
            tokens
                .iter()
                .try_fold(false, |found, token| Ok::<_, crate::Error>(found || graph.scope(token)?.contains(node)))
        };
        let ProjectFilter { include, exclude, .. } = &self.projects;
        Ok(node.stamp().is_none() || ((include.is_empty() || any(include)?) && !any(exclude)?))
    }

    /// The ranker's answer, under this outlook's filter, boosts and threshold.
    pub fn search(&self, graph: &Graph<'_>, text: &str, limit: usize) -> Result<Matches> {
        let ProjectFilter { include, exclude, boost } = &self.projects;
        let reshuffles = !(include.is_empty() && exclude.is_empty() && boost.is_empty());
        let depth = if reshuffles { limit.max(SEARCH_DEPTH) } else { limit };
        let ranking = index::search(graph, &Query { text, limit: depth, scope: self.scope(graph)?.as_ref() })?;
        let mut hits = Vec::new();
        for mut hit in ranking.hits {
            let Some(head) = graph.head(&hit.id)? else { continue };
            for (token, factor) in boost {
                hit.score *= if graph.scope(token)?.contains(&head) { *factor as f32 } else { 1.0 };
            }
            if self.admits(graph, &head)? {
                hits.push((hit, head));
            }
        }
        hits.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
        hits.truncate(limit);
        let close_enough = |least: f64| hits.iter().any(|(hit, _)| f64::from(hit.similarity) >= least);
        let relevant =
            ranking.relevant && hits.iter().any(|(hit, _)| !hit.weak) && self.min_similarity.is_none_or(close_enough);
        Ok(Matches { hits, relevant, gate: ranking.gate })
    }

    pub fn around_node(&self, graph: &Graph<'_>, root: Rc<Head>) -> Result<Neighbourhood> {
        let body = graph.node(root.id())?.unwrap_or_default().body;
        let matches = self.search(graph, &[root.title(), root.summary(), &body].join("\n"), NEIGHBOURHOOD_DEPTH)?;
        let seed = Pick { head: root.clone(), score: 1.0, reason: Reason::Matched };
        self.gather(graph, Some(root), vec![seed], &matches)
    }

    /// `None` if nothing in the graph bears on `text`.
    pub fn around_text(&self, graph: &Graph<'_>, text: &str) -> Result<Option<Neighbourhood>> {
        let matches = self.search(graph, text, NEIGHBOURHOOD_DEPTH)?;
        let strong = matches.hits.iter().filter(|(hit, _)| !hit.weak).zip(QUERY_SEEDS);
        let seeds =
            strong.map(|((_, head), score)| Pick { head: head.clone(), score, reason: Reason::Matched }).collect();
        matches.relevant.then(|| self.gather(graph, None, seeds, &matches)).transpose()
    }

    fn gather(
        &self,
        graph: &Graph<'_>,
        root: Option<Rc<Head>>,
        seeds: Vec<Pick>,
        matches: &Matches,
    ) -> Result<Neighbourhood> {
        let corrections = Corrections::of(graph, self.slug.as_deref(), seeds.iter().map(|seed| seed.head.id()))?;
        let mut chosen =
            Chosen { graph, corrections: &corrections, ids: root.iter().map(|root| root.id().to_owned()).collect() };

        // Pins go first, so that no cap can cut one that the walk would have put last.
        let mut pins = Vec::new();
        for (id, by) in corrections.pins() {
            pins.extend(graph.head(id)?.map(|head| Pick {
                head,
                score: 1.0,
                reason: Reason::Pinned { by: by.to_owned() },
            }));
        }
        let pinned = chosen.take(pins, usize::MAX)?;

        let mut reached = Vec::new();
        for pick in walk(graph, seeds)? {
            reached.extend(self.admits(graph, &pick.head)?.then_some(pick));
        }
        let lineage = chosen.take(reached, usize::MAX)?;

        let is_norm = |head: &Head| graph.registry().is_always_on(head.kind());
        let best = matches.hits.iter().find(|(hit, _)| root.as_ref().is_none_or(|root| root.id() != hit.id));
        let floor = best.map_or(0.0, |(hit, _)| hit.score * ALIKE_SHARE);
        let norms = self.norms(graph, matches)?;
        // A norm comes where it applies, and not because its words are alike.
        let is_alike = |hit: &Hit| hit.score >= floor || hit.similarity >= ALIKE_SIMILARITY;
        let alike = matches.hits.iter().filter(|(hit, head)| is_alike(hit) && !is_norm(head));
        let alike =
            alike.map(|(hit, head)| Pick { head: head.clone(), score: hit.similarity.into(), reason: Reason::Matched });
        let related = chosen.take(alike, CONTENT_PICKS)?;
        let norms = chosen.take(norms, NORMS)?;
        Ok(Neighbourhood { root, corrections: corrections.heads, pinned, lineage, related, norms })
    }

    /// The live norms that apply here, the most alike first.
    fn norms(&self, graph: &Graph<'_>, matches: &Matches) -> Result<Vec<Pick>> {
        let mut norms = Vec::new();
        for kind in graph.registry().node_types.iter().filter(|kind| kind.always_on) {
            for head in graph.heads_listed(crate::graph::Facet::Kind, &kind.name)? {
                if head.standing.is_live()
                    && self.slug.as_ref().map_or(Ok(true), |slug| graph.norm_applies(&head, slug))?
                {
                    let hit = matches.hits.iter().find(|(hit, _)| hit.id == head.id());
                    norms.push(Pick {
                        score: hit.map_or(0.0, |(hit, _)| hit.score.into()),
                        head,
                        reason: Reason::AlwaysOn,
                    });
                }
            }
        }
        norms.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(norms)
    }
}

/// Lets each node into a neighbourhood once.
struct Chosen<'a> {
    graph: &'a Graph<'a>,
    corrections: &'a Corrections,
    ids: HashSet<String>,
}

impl Chosen<'_> {
    /// Up to `limit` of the picks that are new and not excluded, each after the node that supersedes it.
    fn take(&mut self, picks: impl IntoIterator<Item = Pick>, limit: usize) -> Result<Vec<Pick>> {
        let (mut taken, mut count) = (Vec::new(), 0);
        for pick in picks {
            if count == limit {
                break;
            }
            let reason = Reason::Supersedes(pick.head.id().to_owned());
            let successor = self.graph.successor(&pick.head)?.map(|head| Pick { head, score: pick.score, reason });
            let before = taken.len();
            let fresh =
                |pick: &Pick| !self.corrections.excludes(pick.head.id()) && self.ids.insert(pick.head.id().to_owned());
            taken.extend(successor.into_iter().chain([pick]).filter(fresh));
            count += usize::from(taken.len() > before);
        }
        Ok(taken)
    }
}

/// Follows edges both ways from the seeds. A node's score is its parent's times the edge's weight.
fn walk(graph: &Graph<'_>, seeds: Vec<Pick>) -> Result<Vec<Pick>> {
    let mut frontier: VecDeque<(String, f64, usize)> =
        seeds.iter().map(|seed| (seed.head.id().to_owned(), seed.score, 0)).collect();
    let mut best: HashMap<String, Pick> = seeds.into_iter().map(|seed| (seed.head.id().to_owned(), seed)).collect();
    while let Some((from, score, hops)) = frontier.pop_front() {
        for link in graph.links(&from)? {
            let passed_on = score * graph.registry().edge_weight(&link.kind);
            let walks_on = passed_on >= WALK_FLOOR;
            let score = if walks_on { passed_on } else { DIRECT_NEIGHBOUR };
            if (!walks_on && hops > 0) || best.get(&link.other).is_some_and(|known| known.score >= score) {
                continue;
            }
            let Some(head) = graph.head(&link.other)?.filter(|head| graph.registry().is_traversable(head.kind()))
            else {
                continue;
            };
            if walks_on && hops + 1 < MAX_HOPS {
                frontier.push_back((link.other.clone(), score, hops + 1));
            }
            let reason = Reason::Linked { edge: link.kind, from: from.clone(), inbound: !link.outbound };
            best.insert(link.other, Pick { head, score, reason });
        }
    }
    let mut picks: Vec<Pick> = best.into_values().collect();
    picks.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.head.id().cmp(b.head.id())));
    Ok(picks)
}
