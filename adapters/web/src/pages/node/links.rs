//! All of a node's links, as a list.

use maud::html;
use spor_engine::Result;
use spor_engine::text::one_line;
use spor_projections::graph::{Link, Portion};

use crate::address::{Address, node_path};
use crate::page::{Page, Section, View};
use crate::parts::{self, amount};

const PAGE: usize = 50;

/// The list of the links that are `like` this one in type and direction, or else of all.
pub fn address(page: &Page<'_>, id: &str, like: Option<&Link>) -> Address {
    page.link(node_path(id) + "/links")
        .with_any("edge", like.map(|link| &link.kind))
        .with_any("direction", like.map(direction_of))
}

fn direction_of(link: &Link) -> &'static str {
    if link.outbound { "out" } else { "in" }
}

pub fn links(page: &Page<'_>, id: &str) -> Result<View> {
    let direction = page.query().choice("direction", &["both", "in", "out"])?;
    let (edge, from) = (page.get("edge"), page.offset()?);
    page.read(Portion::Nodes, |graph, _| {
        let Some(head) = graph.head(id)? else { return super::missing(page, graph, id) };
        let mut links = graph.links(id)?;
        links.retain(|link| {
            edge.is_none_or(|edge| edge == link.kind) && ["both", direction_of(link)].contains(&direction)
        });
        let body = html! {
            p.eyebrow { "Links of" }
            h1.long { a href=(page.node_link(id)) { (parts::title_of(&head)) } }
            p.count {
                (amount(links.len() as u64, "link"))
                @if edge.is_some() || direction != "both" {
                    " of one kind · " a href=(address(page, id, None)) { "Show all" }
                }
            }
            @if links.len() <= from {
                (parts::empty("No such links", "the node's page draws those that it has"))
            } @else {
                ol.list.card.links {
                    @for link in links.iter().skip(from).take(PAGE) {
                        li {
                            span.quiet {
                                @if link.outbound {
                                    (one_line(&link.kind, 40)) " →"
                                } @else {
                                    "← " (one_line(&link.kind, 40))
                                }
                            }
                            span { (parts::mention(page, graph, &link.other)?) }
                            div.meta {
                                @if let Some(other) = graph.head(&link.other)? { (parts::badges(graph, &other)?) }
                            }
                        }
                    }
                }
            }
            (parts::offset_pager(page, PAGE, links.len())?)
        };
        Ok(View::new(Section::Browse, format!("Links of {}", parts::title_of(&head)), body))
    })
}
