//! A compiled neighbourhood as markdown.

use std::rc::Rc;

use spor_projections::compile::{Neighbourhood, Pick, Reason};
use spor_projections::graph::Head;

use super::Injection;
use super::quote::{self, NOTICE, Quoter};
use crate::Result;

const SUMMARY_CHARS: usize = 500;
const GUIDANCE_CHARS: usize = 2_000;
const DIGEST_BYTES: usize = 4_500;
/// From this score a linked node is close enough to be given in full.
const CLOSE: f64 = 0.6;
const RELATED_IN_FULL: usize = 2;

/// Corrections, then one line a node for as many as fit. Norms do not ride along.
pub fn render_digest(quoter: Quoter<'_>, found: &Neighbourhood) -> Result<Injection> {
    let mut text = format!("From Spor's memory. {NOTICE}\n");
    if let Some(root) = &found.root {
        text += &quoter.line(root, SUMMARY_CHARS)?;
    }
    for correction in &found.corrections {
        text += &quoter.correction(correction, GUIDANCE_CHARS)?;
    }
    let picks: Vec<&Pick> = found.picks().filter(|pick| pick.reason != Reason::AlwaysOn).collect();
    let mut lines = String::new();
    let mut nodes = leading_nodes(found);
    for (shown, pick) in picks.iter().enumerate() {
        let line = quoter.line(&pick.head, SUMMARY_CHARS / 2)?;
        if lines.len() + line.len() > DIGEST_BYTES {
            lines += &format!("({} more omitted)\n", picks.len() - shown);
            break;
        }
        lines += &line;
        nodes.push(pick.head.clone());
    }
    Ok(Injection { text: text + &lines, nodes })
}

/// Every node with why it was chosen: the closest in full, the rest by their summary.
pub fn render_full(quoter: Quoter<'_>, found: &Neighbourhood, query: Option<&str>) -> Result<Injection> {
    let subject =
        found.root.as_ref().map_or_else(|| quote::inline(query.unwrap_or_default(), 200), |root| quote::id(root));
    let mut text = format!("# Spor briefing for {subject}\n{NOTICE}\n");
    if let Some(root) = &found.root {
        text += &entry(quoter, root, None, true)?;
    }
    if !found.corrections.is_empty() {
        text += "\n## Standing corrections\n";
    }
    for correction in &found.corrections {
        text += &entry(quoter, correction, None, true)?;
    }
    let groups = [
        ("Pinned by a correction", &found.pinned),
        ("Linked", &found.lineage),
        ("Alike but not linked", &found.related),
        ("Norms", &found.norms),
    ];
    for (heading, picks) in groups.into_iter().filter(|(_, picks)| !picks.is_empty()) {
        text += &format!("\n## {heading}\n");
        for (rank, pick) in picks.iter().enumerate() {
            let (why, in_full) = match &pick.reason {
                Reason::Matched => ("its text matches".to_owned(), pick.score >= CLOSE || rank < RELATED_IN_FULL),
                Reason::Pinned { by } => (format!("pinned by {}", quote::label(by, 160)), true),
                Reason::Supersedes(old) => (format!("supersedes {}", quote::label(old, 160)), true),
                Reason::AlwaysOn => ("always applies".to_owned(), true),
                Reason::Linked { edge, from, inbound } => {
                    let (edge, from) = (quote::label(edge, 40), quote::label(from, 160));
                    let link = if *inbound { format!("this {edge} {from}") } else { format!("{from} {edge} this") };
                    (format!("{link}; score {:.2}", pick.score), pick.score >= CLOSE)
                }
            };
            text += &entry(quoter, &pick.head, Some(&why), in_full && pick.head.standing.superseded_by.is_none())?;
        }
    }
    let mut nodes = leading_nodes(found);
    nodes.extend(found.picks().map(|pick| pick.head.clone()));
    Ok(Injection { text, nodes })
}

fn leading_nodes(found: &Neighbourhood) -> Vec<Rc<Head>> {
    found.root.iter().chain(&found.corrections).cloned().collect()
}

fn entry(quoter: Quoter<'_>, node: &Head, why: Option<&str>, in_full: bool) -> Result<String> {
    let mut text = format!("\n### {} ({})\n", quote::id(node), quoter.tags(node)?);
    text.extend(why.map(|why| format!("Chosen because: {why}\n")));
    let body = if in_full { quoter.graph.node(node.id())?.unwrap_or_default().body } else { String::new() };
    let body_begins_with_summary = !body.is_empty() && body.starts_with(node.summary().trim_end_matches('…'));
    let mut paragraphs = vec![node.title(), node.summary(), &body];
    if body_begins_with_summary {
        paragraphs.remove(1);
    }
    if paragraphs[1].starts_with(paragraphs[0]) {
        paragraphs.remove(0);
    }
    Ok(text + &quote::block(paragraphs.join("\n\n").trim()))
}
