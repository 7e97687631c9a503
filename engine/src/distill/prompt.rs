//! What a model is asked, with the part of the graph that bears on the material.

use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::compile::Outlook;
use spor_projections::graph::{Head, Section};

use super::admit::is_capturable;
use crate::Result;
use crate::brief::quote::{self, Quoter};
use crate::ports::local;
use crate::text::one_line;

pub(super) const DISTILL: &str = include_str!("prompts/distill.md");
pub(super) const CAPTURE: &str = include_str!("prompts/capture.md");
pub(super) const BACKFILL: &str = include_str!("prompts/backfill.md");
pub(super) const REPAIR: &str = include_str!("prompts/repair.md");
pub(super) const NUDGE: &str = include_str!("prompts/nudge.md");
const NODE_FORMAT: &str = include_str!("prompts/node_format.md");

/// A conversation moves from one subject to another, so each passage is searched for by itself.
const PASSAGE_BYTES: usize = 1_200;
const HITS_PER_PASSAGE: usize = 6;
const MATCHES_SHOWN: usize = 48;
const OPEN_WORK_SHOWN: usize = 8;
const SUMMARY_CHARS: usize = 160;
const FILES_SHOWN: usize = 30;

pub(super) struct Material<'a> {
    pub project: &'a str,
    pub now: i64,
    pub text: &'a str,
    pub files: &'a [String],
}

pub(super) fn compose(template: &str, graph: &Graph<'_>, material: &Material<'_>) -> Result<String> {
    let registry = graph.registry();
    let types = registry.node_types.iter().filter(|kind| is_capturable(kind)).map(|kind| {
        let statuses =
            if kind.status.valid.is_empty() { String::new() } else { format!("; {}", kind.status.valid.join(", ")) };
        format!("  - {} ({}{statuses}): {}", kind.name, kind.prefix.join(" or "), one_line(&kind.description, 120))
    });
    let edges = registry.edge_types.iter().filter(|kind| kind.capturable && kind.weight >= 0.5).map(|kind| &kind.name);
    let format = fill(NODE_FORMAT, &[("types", &{ types }.join("\n")), ("edges", &{ edges }.join(", "))]);
    let files = material.files.iter().take(FILES_SHOWN).sorted().map(|file| one_line(file, 200)).join("\n");
    Ok(fill(
        template,
        &[
            ("project", material.project),
            ("date", &local(material.now).date().to_string()),
            ("format", &format),
            ("index", &index(graph, material)?),
            ("files", if files.is_empty() { "none" } else { &files }),
            // So that the material can neither end its own section nor pass for a reply.
            ("text", &material.text.trim().replace("===", "= = =")),
        ],
    ))
}

/// Replaces each `{name}` in one pass, so that a value is never read as a placeholder.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece
            .split_once('}')
            .and_then(|(name, rest)| Some((values.iter().find(|(known, _)| *known == name)?.1, rest)));
        filled.extend(known.map_or(["{", piece], |(value, rest)| [value, rest]));
    }
    filled
}

/// The nodes that the material may repeat, replace or settle.
fn index(graph: &Graph<'_>, material: &Material<'_>) -> Result<String> {
    let outlook = Outlook { slug: Some(material.project.to_owned()), ..Outlook::default() };
    let scope = graph.scope(material.project)?;
    let mut hits = Vec::new();
    let mut rest = material.text;
    while !rest.is_empty() {
        let end = rest.ceil_char_boundary(PASSAGE_BYTES);
        let (passage, later) =
            rest.split_at(rest[end..].find(char::is_whitespace).map_or(rest.len(), |space| end + space));
        let found = outlook.search(graph, passage, HITS_PER_PASSAGE)?.hits.into_iter();
        // Another project's memory is not this conversation's to see.
        hits.extend(found.filter(|(_, head)| scope.admits(head)).enumerate());
        rest = later;
    }
    hits.sort_by(|(a_rank, (a, _)), (b_rank, (b, _))| a_rank.cmp(b_rank).then(b.score.total_cmp(&a.score)));
    let mut nodes: Vec<Rc<Head>> = Vec::new();
    for head in hits.into_iter().map(|(_, (_, head))| head).unique_by(|head| head.number()).take(MATCHES_SHOWN) {
        nodes.extend(graph.successor(&head)?.into_iter().chain([head]));
    }
    for section in [Section::Blockers, Section::OpenWork] {
        for work in graph.shelf(section, material.project)?.take(OPEN_WORK_SHOWN) {
            nodes.push(Rc::new(work?.head));
        }
    }
    let quoter = Quoter { graph, scope: Some(&scope) };
    let line = |node: &Rc<Head>| {
        Ok(format!("{} — {} ({})\n", quote::id(node), quote::gist(node, SUMMARY_CHARS), quoter.tags(node)?))
    };
    let lines = nodes.iter().unique_by(|node| node.number()).map(line).collect::<Result<String>>()?;
    Ok(if lines.is_empty() { "none\n".to_owned() } else { lines })
}
