//! A project: its briefing as an agent gets it, and a prompt to try.

use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::brief::{self, BUDGET_BYTES, Session};
use spor_engine::text::one_line;
use spor_projections::Graph;
use spor_projections::graph::{Portion, Section as Shelf};

use super::{projects, prompt};
use crate::page::{Page, Section, View};
use crate::parts::{self, amount, figure};
use crate::prose::Prose;

pub fn show(page: &Page<'_>) -> Result<View> {
    page.read(Portion::Nodes, |graph, _| {
        let groups = graph.groups()?;
        let projects: Vec<&str> = projects(&groups).collect();
        let own = page.visit.settings.outlook.slug.as_deref();
        let Some(slug) = page.get("project").or(own).or(projects.first().copied()) else {
            let advice =
                "run `spor enable` in a repo and work with an agent there, or record something with `spor add`";
            let body = html! { h1 { "Welcome to Spor" } (parts::empty("No project has a memory yet", advice)) };
            return Ok(View::new(Section::Project, "Welcome", body));
        };
        let others = projects.iter().filter(|other| **other != slug);
        let others: Vec<_> = others.map(|other| (other.to_string(), page.link("/").with("project", other))).collect();
        let name = one_line(slug, 80);
        let body = html! {
            div.heading {
                div { p.eyebrow { "Project" } h1 { (name) } }
                @if !others.is_empty() { (parts::menu("Other projects", others)) }
            }
            (figures(page, graph, slug)?)
            (prompt::trial(page, graph, slug)?)
            (briefing(page, graph, slug, own == Some(slug))?)
        };
        Ok(View::new(Section::Project, name, body))
    })
}

fn figures(page: &Page<'_>, graph: &Graph<'_>, slug: &str) -> Result<Markup> {
    let stamps = graph.scope(slug)?.stamps;
    let count = |shelves: &[Shelf]| -> Result<u64> {
        let sizes = shelves.iter().flat_map(|shelf| stamps.iter().map(|stamp| graph.shelf_size(*shelf, stamp)));
        Ok(sizes.sum::<Result<u64, _>>()?)
    };
    let of_type = |kind: &str| page.link("/nodes").with("project", slug).with("type", kind);
    let tiles = [
        (count(&[Shelf::Decisions])?, "Decisions in force", "decision", of_type("decision")),
        (count(&[Shelf::OpenWork, Shelf::Blockers])?, "Open work", "task", page.link("/queue").with("project", slug)),
        (count(&[Shelf::Norms])?, "Norms", "norm", of_type("norm")),
        (count(&[Shelf::Rejected])?, "Rejected ideas", "issue", of_type("decision").with("status", "rejected")),
    ];
    Ok(html! {
        div.tiles {
            @for (count, name, colour, address) in tiles {
                a.tile href=(address) data-kind=(colour) { strong { (figure(count)) } span { (name) } }
            }
        }
    })
}

fn briefing(page: &Page<'_>, graph: &Graph<'_>, slug: &str, is_own: bool) -> Result<Markup> {
    let settings = page.visit.settings;
    let session = Session {
        slug,
        viewer: &page.engine.viewer(graph, settings.front_days)?,
        now: page.now(),
        briefings: if is_own { &settings.briefings } else { &[] },
        serve_stored: true,
    };
    let briefing = brief::briefing(graph, &session)?;
    let size = [briefing.text.len(), BUDGET_BYTES].map(|bytes| figure(bytes as u64)).join(" of ");
    Ok(html! {
        section.card {
            header {
                h2 { "Briefing" }
                p {
                    "What an agent is told as a session starts: "
                    (amount(briefing.nodes.len() as u64, "node")) ", " (size) " bytes"
                }
            }
            (as_given(page, graph, "briefing", &briefing.text))
            @if page.may_write() {
                details.fold {
                    summary { "Add a standing correction" }
                    form.stack method="post" action="/corrections" {
                        input type="hidden" name="project" value=(slug);
                        label {
                            "What every briefing of this project must say" textarea name="text" rows="3" required {}
                        }
                        button.primary { "Add it" }
                    }
                }
            }
        }
    })
}

/// Text for an agent, character for character, with its headings marked and its ids linked.
pub fn as_given(page: &Page<'_>, graph: &Graph<'_>, id: &str, text: &str) -> Markup {
    let prose = Prose::new(page, graph);
    html! {
        pre.given #(id) {
            @for line in text.split_inclusive('\n') {
                span.head[line.starts_with('#')].item[line.starts_with("- ")] { (prose.linked(line)) }
            }
        }
    }
}
