//! Serving a stored briefing, and saying when its sources have moved on.

use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::graph::{Change, Head};

use super::Session;
use super::quote::{self, Quoter};
use crate::Result;
use crate::text::counted;

const CHANGED_SOURCES_NAMED: usize = 6;
/// A stored briefing is not started in less room than this.
const LEAST_ROOM: usize = 300;
const CUT_NOTE_BYTES: usize = 60;

#[derive(Default)]
pub(super) struct Served {
    pub text: String,
    pub briefings: Vec<Rc<Head>>,
    /// Unchanged sources whose own line is in the text, and which need not be said again.
    pub covers: Vec<String>,
}

/// The briefings of the session's subtree, its repo and its project, in at most `room` bytes.
/// Their lines about a node that is `unwanted`, being excluded or said already, are left out.
pub(super) fn serve(
    quoter: Quoter<'_>,
    session: &Session<'_>,
    room: usize,
    unwanted: &dyn Fn(&str) -> bool,
) -> Result<Served> {
    let graph = quoter.graph;
    let repo = graph.repo(session.slug)?;
    let other_names = repo.iter().flat_map(|repo| repo.repo_slugs().into_iter().rev().chain([repo.id()]));
    let slugs = [session.slug].into_iter().chain(other_names);
    let own = slugs.filter_map(|slug| graph.head(&format!("brief-{slug}")).transpose()).next().transpose()?;
    let project = repo.as_ref().map(|repo| graph.project_of(repo)).transpose()?.flatten();
    let mut briefings = Vec::new();
    for id in session.briefings {
        briefings.extend(graph.head(id)?);
    }
    briefings.extend(own);
    briefings.extend(project.map(|project| graph.head(&format!("brief-{}", project.id()))).transpose()?.flatten());

    let mut served = Served::default();
    for briefing in
        briefings.into_iter().filter(|briefing| briefing.standing.is_live()).unique_by(|briefing| briefing.number())
    {
        served.add(quoter, briefing, room, unwanted)?;
    }
    Ok(served)
}

impl Served {
    fn add(
        &mut self,
        quoter: Quoter<'_>,
        briefing: Rc<Head>,
        room: usize,
        unwanted: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        let graph = quoter.graph;
        let changed = changed_sources(graph, &briefing)?;
        let version =
            briefing.text("version").map_or(String::new(), |version| format!(", version {}", quote::label(version, 8)));
        let mut text =
            format!("\n## Stored briefing {} ({}{version})\n", quote::id(&briefing), quoter.tags(&briefing)?);
        if !changed.is_empty() {
            let named = changed
                .iter()
                .take(CHANGED_SOURCES_NAMED)
                .map(|(id, how)| format!("{} ({how})", quote::label(id, 80)))
                .join(", ");
            text +=
                &format!("Out of date: {} changed since it was compiled: {named}.\n", counted(changed.len(), "source"));
        }
        let room = room.saturating_sub(self.text.len() + CUT_NOTE_BYTES);
        if text.len() + LEAST_ROOM > room {
            return Ok(());
        }
        let body = quote::block(&graph.node(briefing.id())?.unwrap_or_default().body);
        let mut lines = body.split_inclusive('\n');
        for line in lines.by_ref() {
            // A line of our own making is about one node, and goes if that node has changed.
            let about = line.strip_prefix("> - ").and_then(|rest| Some(rest.split_once(" (")?.0));
            if about.is_some_and(|about| unwanted(about) || changed.iter().any(|(id, _)| id == about)) {
                continue;
            }
            if text.len() + line.len() > room {
                text += &line[..line.floor_char_boundary(if about.is_some() { 0 } else { room - text.len() })];
                text += "\n(The rest is omitted: `spor get` shows it.)\n";
                break;
            }
            text += line;
            self.covers.extend(about.map(str::to_owned));
        }
        self.text += &text;
        self.briefings.push(briefing);
        Ok(())
    }
}

/// Each source that is gone, replaced, settled or edited since the briefing was written, and which.
fn changed_sources(graph: &Graph<'_>, briefing: &Head) -> Result<Vec<(String, &'static str)>> {
    let last_change = |id: &str| Ok::<_, crate::Error>(graph.revisions(id)?.pop());
    let compiled = last_change(briefing.id())?.map_or(0, |(position, _)| position);
    let edited =
        |id: &str| last_change(id).map(|last| last.is_some_and(|(at, how)| at > compiled && how == Change::Modified));
    // Files are taken in by name, so a source may enter the journal after the briefing that cites it.
    let later = |id: &Option<String>| match id.as_deref() {
        None => Ok(false),
        Some(id) if briefing.edges.iter().any(|edge| edge.to == id) => edited(id),
        Some(id) => last_change(id).map(|last| last.is_some_and(|(at, _)| at > compiled)),
    };
    let mut changed = Vec::new();
    for edge in
        briefing.edges.iter().filter(|edge| matches!(edge.kind.as_str(), "derived-from" | "shaped-by" | "compiled-for"))
    {
        let how = match graph.head(&edge.to)? {
            None => "removed",
            Some(source) if later(&source.standing.superseded_by)? => "superseded",
            Some(source) if later(&source.standing.resolved_by)? => "resolved",
            // Marking a correction as applied says that the briefing has taken it in.
            Some(source) if edge.kind == "shaped-by" && source.status() == Some("applied") => continue,
            Some(_) if edited(&edge.to)? => "edited",
            Some(_) => continue,
        };
        changed.push((edge.to.clone(), how));
    }
    Ok(changed)
}
