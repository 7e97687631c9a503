//! The few nodes that bear on one prompt, or nothing.

use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::compile::{Corrections, Outlook};
use spor_projections::graph::Head;

use super::quote::{self, NOTICE, Quoter};
use super::{Injection, Said, named};
use crate::Result;
use crate::text::one_line;

const NODES: usize = 5;
/// The best match gets room for its summary. The rest are there to be recognised and looked up.
const SUMMARY_CHARS: [usize; NODES] = [260, 110, 60, 60, 60];
const WHOLE_SUMMARY_CHARS: usize = 500;
const REASON_CHARS: usize = 220;
/// A rejected idea this near the top is probably the one being revived.
const REASONS_FOR_TOP: usize = 2;
const GUIDANCE_CHARS: usize = 600;
const BUDGET_BYTES: usize = 4_000;

pub struct Prompt<'a> {
    pub text: &'a str,
    /// The top of the work tree.
    pub root: &'a Path,
    pub cwd: &'a Path,
}

/// `/review` and `/spor:brief` are for the host. `/etc/hosts is wrong` is a prompt.
pub fn is_slash_command(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    first_word.strip_prefix('/').is_some_and(|name| !name.is_empty() && !name.contains(['/', '.']))
}

pub fn digest(graph: &Graph<'_>, prompt: &Prompt<'_>, outlook: &Outlook, said: &Said) -> Result<Option<Injection>> {
    let scope = outlook.scope(graph)?;
    let named = named::by_id(graph, prompt.text)?;
    let mut found = named.clone();
    found.extend(named::by_file(graph, prompt.text, prompt.root, prompt.cwd, scope.as_ref())?);
    let matches = outlook.search(graph, prompt.text, NODES)?;
    if matches.relevant {
        found.extend(matches.hits.into_iter().filter(|(hit, _)| !hit.weak).map(|(_, head)| head));
    }
    if found.is_empty() {
        return Ok(None);
    }

    let corrections = Corrections::of(graph, outlook.slug.as_deref(), found.iter().take(NODES).map(|head| head.id()))?;
    let is_named = |head: &Head| named.iter().any(|named| named.id() == head.id());
    let mut ordered = Vec::new();
    for head in found {
        ordered.extend(graph.successor(&head)?.into_iter().chain([head]));
    }
    ordered.retain(|head| is_named(head) || !corrections.excludes(head.id()));
    let mut chosen: Vec<Rc<Head>> = ordered.into_iter().unique_by(|head| head.number()).take(NODES).collect();
    for (id, _) in corrections.pins() {
        chosen.extend(graph.head(id)?.filter(|pinned| chosen.iter().all(|head| head.id() != pinned.id())));
    }

    let quoter = Quoter { graph, scope: scope.as_ref() };
    let mut lines = Vec::new();
    let mut reminders = Vec::new();
    let unsaid = |head: &Head| !said.since.contains(&Said::key(head));
    let briefed = |head: &Head| said.in_briefing.contains(&Said::key(head));
    for correction in corrections.heads.iter().filter(|head| unsaid(head) && !briefed(head)) {
        lines.push((quoter.correction(correction, GUIDANCE_CHARS)?, correction.clone()));
    }
    for (rank, head) in chosen.into_iter().enumerate().filter(|(_, head)| unsaid(head)) {
        let revived = rank < REASONS_FOR_TOP && head.status() == Some("rejected");
        if briefed(&head) && !revived && !is_named(&head) {
            reminders.extend((rank < NODES).then_some(head));
            continue;
        }
        let brief = *SUMMARY_CHARS.get(rank).unwrap_or(&SUMMARY_CHARS[1]);
        let summary_chars = if is_named(&head) || revived { WHOLE_SUMMARY_CHARS } else { brief };
        let mut line = quoter.line(&head, summary_chars)?;
        if revived {
            line += &reason(graph, &head)?.map_or(String::new(), |reason| format!("  Why: {reason}\n"));
        }
        lines.push((line, head));
    }
    Ok(render(lines, reminders))
}

/// Why an idea was turned down: its `reason` field, or else what its body says beyond its summary.
fn reason(graph: &Graph<'_>, rejected: &Head) -> Result<Option<String>> {
    let body = graph.node(rejected.id())?.unwrap_or_default().body;
    let body = one_line(&body, usize::MAX);
    let rest = body.strip_prefix(rejected.summary().trim_end_matches('…')).unwrap_or(&body).trim();
    Ok(rejected.text("reason").or((!rest.is_empty()).then_some(rest)).map(|reason| quote::inline(reason, REASON_CHARS)))
}

fn render(lines: Vec<(String, Rc<Head>)>, reminders: Vec<Rc<Head>>) -> Option<Injection> {
    if lines.is_empty() && reminders.is_empty() {
        return None;
    }
    let mut digest = Injection { text: format!("From Spor's memory. {NOTICE}\n"), nodes: Vec::new() };
    let mut omitted = 0;
    for (line, head) in lines {
        if digest.text.len() + line.len() > BUDGET_BYTES {
            omitted += 1;
            continue;
        }
        digest.text += &line;
        digest.nodes.push(head);
    }
    if !reminders.is_empty() {
        digest.text +=
            &format!("See in the briefing above: {}\n", reminders.iter().map(|head| quote::id(head)).join(", "));
        digest.nodes.extend(reminders);
    }
    if omitted > 0 {
        digest.text += &format!("({omitted} more omitted)\n");
    }
    Some(digest)
}
