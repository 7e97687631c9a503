//! A digest in the lines that a client without a replica picks apart and shortens.

use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::graph::Head;

use super::quote::{self, NOTICE};
use crate::Result;

const TITLE_CHARS: usize = 140;
const SUMMARY_CHARS: usize = 300;
const GUIDANCE_CHARS: usize = 600;
const LABEL_CHARS: usize = 160;

/// Empty if there are no nodes.
pub fn listing(graph: &Graph<'_>, nodes: &[Rc<Head>]) -> Result<String> {
    let (mut lines, mut corrections) = (String::new(), String::new());
    for node in nodes {
        if node.kind() == "correction" {
            corrections += &format!("> {}\n", quote::guidance(graph, node, GUIDANCE_CHARS)?);
        } else {
            lines += &line(graph, node)?;
        }
    }
    if !corrections.is_empty() {
        lines += &format!("\nStanding corrections:\n{corrections}");
    }
    Ok(if lines.is_empty() { lines } else { format!("From Spor's memory. {NOTICE}\n\n{lines}") })
}

/// Such a client drops what is in the brackets, so all that speaks against the node goes behind the warning sign.
fn line(graph: &Graph<'_>, node: &Head) -> Result<String> {
    let label = |text: &str| quote::label(text, LABEL_CHARS);
    let without_marks = |text: String| text.replace("**", "* *").replace('⚠', "!");
    let title = without_marks(quote::inline(node.title(), TITLE_CHARS));
    let summary = without_marks(quote::inline(node.summary(), SUMMARY_CHARS));
    let author = node.author().map(|name| format!("by {name}"));
    let fixed = [Some(node.kind()), node.stamp().or(Some("global")), node.text("date").or(Some("undated"))];
    let tags = fixed.into_iter().chain([node.status(), author.as_deref()]).flatten().map(label).join(", ");
    let warnings = [
        graph.successor(node)?.map(|current| format!("SUPERSEDED by {}", quote::id(&current))),
        node.standing.resolved_by.as_deref().map(|by| format!("RESOLVED by {}", label(by))),
        quote::doubts(&graph.freshness(node.id())?),
    ];
    let warnings = warnings.into_iter().flatten().map(|warning| format!(" ⚠ {warning}")).join("");
    Ok(format!("- **{} — {title}** ({tags}): {summary}{warnings}\n", quote::id(node)))
}
