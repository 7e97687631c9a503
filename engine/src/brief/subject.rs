//! The briefing for one node or one task.

use spor_projections::Graph;
use spor_projections::compile::Outlook;

use super::quote::Quoter;
use super::{Injection, render_digest, render_full};
use crate::{Result, lookup};

#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Node(&'a str),
    Text(&'a str),
}

/// The subject's neighbourhood, one line a node if `digest`. Empty when nothing is relevant.
pub fn compile(graph: &Graph<'_>, outlook: &Outlook, subject: Subject<'_>, digest: bool) -> Result<Injection> {
    let (found, query) = match subject {
        Subject::Node(id) => (Some(outlook.around_node(graph, lookup::require(graph, id)?)?), None),
        Subject::Text(text) => (outlook.around_text(graph, text)?, Some(text)),
    };
    let Some(found) = found else { return Ok(Injection::default()) };
    let scope = outlook.scope(graph)?;
    let quoter = Quoter { graph, scope: scope.as_ref() };
    if digest { render_digest(quoter, &found) } else { render_full(quoter, &found, query) }
}
