//! The briefing at the start of a session.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::compile::Corrections;
use spor_projections::graph::{Head, Scope, Section, Shelved};
use spor_projections::queue::Viewer;
use spor_projections::queue::score::Signals;

use super::quote::{self, NOTICE, Quoter};
use super::{BUDGET_BYTES, Injection, stored};
use crate::Result;
use crate::text::counted;

const SUMMARY_CHARS: usize = 200;
const GUIDANCE_CHARS: usize = 1200;
/// More of a shelf than this could never fit.
const SHELF_DEPTH: usize = 64;
const OPEN_WORK_SHOWN: usize = 8;
/// Kept for the headings and the counts of what was left out.
const FRAME_BYTES: usize = 600;

pub struct Session<'a> {
    pub slug: &'a str,
    pub viewer: &'a Viewer,
    pub now: i64,
    /// Stored briefings to serve besides the repo's own and its project's.
    pub briefings: &'a [String],
    /// Off when the text is itself to be stored.
    pub serve_stored: bool,
}

/// A heading, the nodes that may go under it, and the lines that did.
struct Part<'a> {
    heading: &'static str,
    candidates: Box<dyn Iterator<Item = Result<Shelved>> + 'a>,
    /// How many nodes the graph has for it.
    total: u64,
    lines: Vec<String>,
}

struct Composer<'a> {
    quoter: Quoter<'a>,
    corrections: &'a Corrections,
    room: usize,
    shown: HashSet<String>,
    nodes: Vec<Rc<Head>>,
}

pub fn briefing(graph: &Graph<'_>, session: &Session<'_>) -> Result<Injection> {
    briefing_within(graph, session, BUDGET_BYTES)
}

pub fn briefing_within(graph: &Graph<'_>, session: &Session<'_>, bytes: usize) -> Result<Injection> {
    let slug = quote::label(session.slug, 80);
    if graph.repo(session.slug)?.is_some_and(|repo| repo.status() == Some("archived")) {
        return Ok(Injection {
            text: format!("Spor: the repo {slug} is archived, so there is no briefing."),
            nodes: Vec::new(),
        });
    }
    let scope = graph.scope(session.slug)?;
    let corrections = Corrections::of(graph, Some(session.slug), [])?;
    let quoter = Quoter { graph, scope: Some(&scope) };
    let mut composer = Composer {
        quoter,
        corrections: &corrections,
        room: bytes - FRAME_BYTES,
        shown: HashSet::new(),
        nodes: Vec::new(),
    };

    let pins = corrections.pins().filter_map(|(id, _)| graph.head(id).transpose()).collect::<Result<Vec<_>, _>>()?;
    let mut standing = Part::of_heads("Standing corrections", &corrections.heads);
    let mut pinned = Part::of_heads("Pinned by a correction", &pins);
    let mut blockers = Part::of_work("Blockers", graph, Section::Blockers, &scope, session)?;
    let mut open = Part::of_work("Open work", graph, Section::OpenWork, &scope, session)?;
    let mut norms = Part::of_norms(graph, &scope, session.slug)?;
    let mut decisions = Part::of_shelves("Decisions in force", graph, Section::Decisions, &scope)?;
    let mut rejected =
        Part::of_shelves("Rejected approaches (do not propose them again)", graph, Section::Rejected, &scope)?;

    composer.fill(&mut standing, usize::MAX)?;
    composer.fill(&mut pinned, usize::MAX)?;
    composer.fill(&mut blockers, OPEN_WORK_SHOWN)?;
    let mut stored_text = String::new();
    if session.serve_stored {
        let unwanted = |id: &str| composer.shown.contains(id) || corrections.excludes(id);
        let served = stored::serve(quoter, session, composer.room / 2, &unwanted)?;
        composer.room -= served.text.len();
        // They are quoted too, so the hook must check their files for edits.
        for id in &served.covers {
            composer.nodes.extend(graph.head(id)?);
        }
        composer.shown.extend(served.covers);
        composer.nodes.extend(served.briefings);
        stored_text = served.text;
    }
    // In turns, so that a long section cannot crowd out the others.
    let mut turns = VecDeque::from([
        (&mut open, OPEN_WORK_SHOWN),
        (&mut norms, usize::MAX),
        (&mut decisions, usize::MAX),
        (&mut rejected, usize::MAX),
    ]);
    while let Some((part, most)) = turns.pop_front() {
        if part.lines.len() < most && composer.add_next(part)? {
            turns.push_back((part, most));
        }
    }
    composer.fill(&mut blockers, usize::MAX)?;

    let parts = [standing, pinned, blockers, open, norms, decisions, rejected].iter().map(Part::render).join("");
    let text = if parts.is_empty() && stored_text.is_empty() {
        let elsewhere = counted(graph.totals()?.nodes, "node");
        format!(
            "Spor has nothing in force for {slug} yet ({elsewhere} in all). Record a decision with `spor add --type decision \"…\"`."
        )
    } else {
        format!(
            "# Spor briefing for {slug}\n{NOTICE} `spor get <id>` shows a node in full; `spor search <words>` finds more.\n{parts}{stored_text}"
        )
    };
    Ok(Injection { text, nodes: composer.nodes })
}

impl Composer<'_> {
    fn fill(&mut self, part: &mut Part<'_>, most: usize) -> Result<()> {
        while part.lines.len() < most && self.add_next(part)? {}
        Ok(())
    }

    /// Adds the part's next node. False once it has no more, or the next does not fit.
    fn add_next(&mut self, part: &mut Part<'_>) -> Result<bool> {
        for candidate in part.candidates.by_ref() {
            let Shelved { head, blocking, blocked_by } = candidate?;
            if self.shown.contains(head.id()) || self.corrections.excludes(head.id()) {
                part.total = part.total.saturating_sub(1);
                continue;
            }
            let mut line = match head.kind() {
                "correction" => self.quoter.correction(&head, GUIDANCE_CHARS)?,
                _ => self.quoter.line(&head, SUMMARY_CHARS)?,
            };
            let holds_up = (blocking > 0).then(|| format!("holds up {}", counted(blocking, "node")));
            let waits = blocked_by.first().map(|id| format!("waits for {}", quote::label(id, 160)));
            for note in holds_up.into_iter().chain(waits) {
                line.insert_str(line.len() - 1, &format!(" [{note}]"));
            }
            let Some(room) = self.room.checked_sub(line.len()) else { return Ok(false) };
            self.room = room;
            part.lines.push(line);
            self.shown.insert(head.id().to_owned());
            self.nodes.push(Rc::new(head));
            return Ok(true);
        }
        Ok(false)
    }
}

impl<'a> Part<'a> {
    fn new(heading: &'static str, total: u64, candidates: impl Iterator<Item = Result<Shelved>> + 'a) -> Self {
        Self { heading, total, candidates: Box::new(candidates), lines: Vec::new() }
    }

    fn of_heads(heading: &'static str, heads: &'a [Rc<Head>]) -> Self {
        let shelved = |head: &Rc<Head>| Ok(Shelved { head: Head::clone(head), blocking: 0, blocked_by: Vec::new() });
        Self::new(heading, heads.len() as u64, heads.iter().map(shelved))
    }

    /// The shelves of every repo in scope, merged newest first.
    fn of_shelves(heading: &'static str, graph: &'a Graph<'_>, section: Section, scope: &'a Scope) -> Result<Self> {
        let (mut total, mut shelves) = (0, Vec::new());
        for stamp in &scope.stamps {
            total += graph.shelf_size(section, stamp)?;
            shelves.push(graph.shelf(section, stamp)?.take(SHELF_DEPTH));
        }
        let newer = |a: &Result<Shelved, _>, b: &Result<Shelved, _>| match (a, b) {
            (Ok(a), Ok(b)) => a.head.text("date") > b.head.text("date"),
            (a, _) => a.is_err(),
        };
        Ok(Self::new(heading, total, shelves.into_iter().kmerge_by(newer).map(|shelved| Ok(shelved?))))
    }

    fn of_norms(graph: &'a Graph<'_>, scope: &'a Scope, slug: &str) -> Result<Self> {
        let own = Self::of_shelves("Norms", graph, Section::Norms, scope)?;
        let mut general = Vec::new();
        for norm in graph.shelf(Section::Norms, "")? {
            let norm = norm?;
            general.extend(graph.norm_applies(&norm.head, slug)?.then_some(Ok(norm)));
        }
        Ok(Self::new(own.heading, own.total + general.len() as u64, own.candidates.interleave(general)))
    }

    /// The top of the shelves, in the queue's order for today.
    fn of_work(
        heading: &'static str,
        graph: &'a Graph<'_>,
        section: Section,
        scope: &'a Scope,
        session: &Session<'_>,
    ) -> Result<Self> {
        let Session { viewer, now, .. } = *session;
        let Self { mut total, candidates, .. } = Self::of_shelves(heading, graph, section, scope)?;
        let mut work = Vec::new();
        for item in candidates {
            let item = item?;
            if item.head.is_dormant(now)
                || viewer.is_passed_over_by(&item.head)
                || viewer.has_muted(graph, &item.head, now)?
            {
                total = total.saturating_sub(1);
                continue;
            }
            let signals = Signals {
                blocking: item.blocking,
                front: viewer.front(&item.head, now),
                ..Signals::dated(&item.head, now)
            };
            work.push((signals.score(&item.head), item));
        }
        work.sort_by(|(a_score, a), (b_score, b)| {
            b.blocked_by.is_empty().cmp(&a.blocked_by.is_empty()).then(b_score.total_cmp(a_score))
        });
        Ok(Self::new(heading, total, work.into_iter().map(|(_, item)| Ok(item))))
    }

    fn render(&self) -> String {
        let (heading, lines) = (self.heading, self.lines.concat());
        match self.total.saturating_sub(self.lines.len() as u64) {
            0 if lines.is_empty() => lines,
            0 => format!("\n## {heading}\n{lines}"),
            omitted => format!("\n## {heading}\n{lines}({omitted} more omitted)\n"),
        }
    }
}
