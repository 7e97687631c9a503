//! Trying a prompt: the digest that it would get, and why.

use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::brief::{self, Injection, Prompt, Said};
use spor_projections::Graph;
use spor_projections::compile::Matches;
use spor_projections::graph::Head;
use spor_projections::index::Hit;

use super::charts::bar;
use super::project::as_given;
use crate::page::Page;
use crate::parts;

/// A few more than a digest takes, to show what just missed.
const MATCHES_EXPLAINED: usize = 8;

pub fn trial(page: &Page<'_>, graph: &Graph<'_>, slug: &str) -> Result<Markup> {
    let text = page.get("prompt");
    Ok(html! {
        section.card {
            header { h2 { "Try a prompt" } p { "See what Spor would add to it, and why" } }
            form.row action="/" {
                (parts::hidden(&page.link("/").with("project", slug)))
                input type="text" name="prompt" value=[text] maxlength="4000" required aria-label="Prompt"
                    placeholder="Ask as you would ask your agent";
                button.primary { "Try it" }
            }
            @if let Some(text) = text { (outcome(page, graph, slug, text)?) }
        }
    })
}

fn outcome(page: &Page<'_>, graph: &Graph<'_>, slug: &str, text: &str) -> Result<Markup> {
    if brief::is_slash_command(text) {
        return Ok(parts::empty("Silence", "a slash command is for the agent's host, so Spor adds nothing to it"));
    }
    let (settings, outlook) = (page.visit.settings, page.outlook(Some(slug)));
    let prompt = Prompt { text, root: &settings.root, cwd: &settings.cwd };
    let digest = brief::digest(graph, &prompt, &outlook, &Said::default())?;
    let matches = outlook.search(graph, text, MATCHES_EXPLAINED)?;
    Ok(html! {
        @match &digest {
            Some(digest) => (as_given(page, graph, "digest", &digest.text)),
            None => (parts::empty("Silence", "nothing bears on this prompt enough to interrupt an agent")),
        }
        h3 { "Why" }
        p.quiet { (verdict(&matches)) }
        (reasons(page, &matches, &digest.unwrap_or_default()))
    })
}

fn verdict(Matches { hits, relevant, gate }: &Matches) -> String {
    let weighed = format!("The evidence is {:.2}, against a bar of {:.2}", gate.evidence, gate.bar);
    match (hits.is_empty(), *relevant, gate.is_open()) {
        (true, ..) => "No node shares a word with this prompt.".to_owned(),
        (_, true, _) if gate.covered => format!("{weighed}, and one node covers all that the prompt is about."),
        (_, true, _) => format!("{weighed}, so the best matches are worth showing."),
        (_, false, true) => format!("{weighed}, but the search settings admit no strong match."),
        (_, false, false) => format!("{weighed}, so these matches may be chance."),
    }
}

fn reasons(page: &Page<'_>, matches: &Matches, digest: &Injection) -> Markup {
    let is_given = |id: &str| digest.nodes.iter().any(|node| node.id() == id);
    let unranked = digest.nodes.iter().filter(|node| matches.hits.iter().all(|(hit, _)| hit.id != node.id()));
    let best = matches.hits.first().map_or(0.0, |(hit, _)| hit.score);
    let row = |head: &Head, hit: Option<&Hit>| {
        html! {
            li {
                div.score {
                    @if let Some(hit) = hit { (format!("{:.2}", hit.score)) (bar(f64::from(hit.score / best))) }
                }
                div {
                    a.title href=(page.node_link(head.id())) { (parts::title_of(head)) } " "
                    @if is_given(head.id()) { span.tag.good { "in the digest" } }
                    @else if hit.is_some_and(|hit| hit.weak) { span.tag { "too far behind" } }
                    @else { span.tag { "left out" } }
                    @match hit {
                        Some(hit) => dl.facts.quiet {
                            @for (name, line) in hit.parts.explained() { (parts::fact(name, Some(line))) }
                        },
                        None => p.summary { (other_way_in(head)) },
                    }
                }
            }
        }
    };
    html! {
        ol.list.scored {
            @for (hit, head) in &matches.hits { (row(head, Some(hit))) }
            @for head in unranked { (row(head, None)) }
        }
    }
}

fn other_way_in(head: &Head) -> &'static str {
    match head.kind() {
        "correction" => "A correction in force here.",
        _ => "Named by its id or its file, pinned by a correction, or the successor of a match.",
    }
}
