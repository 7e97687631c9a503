//! What an agent is told when it edits a file: the files coupled to it, and the decisions about it.

use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::compile::Corrections;
use spor_projections::graph::Head;

use super::coupling::{Changed, Coupling};
use crate::Result;
use crate::brief::quote::{self, NOTICE, Quoter};
use crate::brief::{Injection, Said};

/// For each of the two, so that together with a capture nudge they fit what a host passes on.
const BUDGET_BYTES: usize = 2_000;
const NODES: usize = 4;
/// Corrections are looked up for this many of a file's nodes.
const CANDIDATES: usize = 16;
const SUMMARY_CHARS: usize = 200;
const PATH_CHARS: usize = 120;
const TARGETS_CHARS: usize = 500;

/// The coupling norms that an edit sets off and does not meet. One that does not fit waits for the next edit.
pub fn couplings(
    graph: &Graph<'_>,
    project: &str,
    edited: &[Changed],
    was_told: impl Fn(&str) -> bool,
) -> Result<Injection> {
    let scope = graph.scope(project)?;
    let quoter = Quoter { graph, scope: Some(&scope) };
    let mut lines = Vec::new();
    for coupling in Coupling::all(graph, project)?.into_iter().filter(|coupling| !was_told(coupling.norm.id())) {
        let Some(file) = edited.iter().find(|file| coupling.is_triggered_by(file)) else { continue };
        let (here, elsewhere) = coupling.unmet_targets(edited);
        let targets = here.iter().chain(&elsewhere).join(", ");
        let id = coupling.norm.id();
        if !targets.is_empty() && !Corrections::of(graph, Some(project), [id])?.excludes(id) {
            let (file, targets) = (quote::inline(file.path(), PATH_CHARS), quote::inline(&targets, TARGETS_CHARS));
            let line = quoter.line(&coupling.norm, SUMMARY_CHARS)?;
            lines.push((
                format!("{line}  You changed {file}; check whether these must follow: {targets}\n"),
                coupling.norm,
            ));
        }
    }
    let total = lines.len();
    Ok(fit("Spor: some files change together.", lines, total))
}

/// What is on record about files that a session edits for the first time.
pub fn about_files(graph: &Graph<'_>, project: &str, edited: &[Changed], said: &Said) -> Result<Injection> {
    let repo = graph.repo_scope(project)?;
    let (mut found, mut files) = (Vec::new(), Vec::new());
    for file in edited {
        let before = found.len();
        for name in &file.names {
            found.extend(graph.anchored_to(name, Some(&repo))?);
        }
        files.extend((found.len() > before).then_some(file.path()));
    }
    let mut current = Vec::new();
    for head in found {
        current.push(graph.successor(&head)?.unwrap_or(head));
    }
    current.retain(|head| still_guides(head) && !said.holds(head));
    let mut current = current.into_iter().unique_by(|head| head.number()).collect_vec();
    current.sort_by_key(|head| !matches!(head.kind(), "decision" | "norm"));
    if current.is_empty() {
        return Ok(Injection::default());
    }
    let corrections = Corrections::of(graph, Some(project), current.iter().take(CANDIDATES).map(|head| head.id()))?;
    current.retain(|head| !corrections.excludes(head.id()));

    let quoter = Quoter { graph, scope: Some(&repo) };
    let (total, mut lines) = (current.len(), Vec::new());
    for head in current.into_iter().take(NODES) {
        let mut line = quoter.line(&head, SUMMARY_CHARS)?;
        for correction in corrections.heads.iter().filter(|correction| correction.text("target") == Some(head.id())) {
            line += &format!("  {}", quoter.correction(correction, SUMMARY_CHARS)?);
        }
        lines.push((line, head));
    }
    Ok(fit(&format!("Spor has memory about {}.", quote::inline(&files.join(", "), PATH_CHARS)), lines, total))
}

/// Finished work is history, but a rejected idea is a warning.
fn still_guides(node: &Head) -> bool {
    node.standing.is_open() || (node.kind() == "decision" && node.status() == Some("rejected"))
}

fn fit(heading: &str, lines: Vec<(String, Rc<Head>)>, total: usize) -> Injection {
    let mut told = Injection { text: format!("{heading} {NOTICE}\n"), nodes: Vec::new() };
    for (line, head) in lines {
        if told.text.len() + line.len() <= BUDGET_BYTES {
            told.text += &line;
            told.nodes.push(head);
        }
    }
    match total - told.nodes.len() {
        _ if told.nodes.is_empty() => told.text.clear(),
        0 => {}
        omitted => told.text += &format!("({omitted} more omitted)\n"),
    }
    told
}
