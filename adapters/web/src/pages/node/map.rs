//! A node's neighbourhood, drawn: what points at it on the left, and what it points at on the right.
//!
//! Each side has a fixed number of rows, shared out among the types of edge. What does not fit is one box that
//! counts it and leads to the list, so a hub looks like any other node.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::text::one_line;
use spor_projections::Graph;
use spor_projections::graph::{Head, Link};

use super::links::address;
use crate::page::Page;
use crate::parts::{self, amount, figure};

const ROWS: usize = 9;
/// In pixels, as in the stylesheet.
const ROW_HEIGHT: usize = 60;
const BEND_WIDTH: usize = 56;
/// The neighbours of one type that are read, to choose the live and recent among them.
const CONSIDERED: usize = 48;

pub fn draw(page: &Page<'_>, graph: &Graph<'_>, head: &Head) -> Result<Markup> {
    let links = graph.links(head.id())?;
    let (outbound, inbound): (Vec<&Link>, Vec<&Link>) = links.iter().partition(|link| link.outbound);
    let [left, right] = [inbound, outbound].map(|links| rows(page, graph, head.id(), links));
    let (left, right) = (left?, right?);
    Ok(html! {
        section.card #neighbourhood {
            header {
                h2 { "Neighbourhood" }
                @if !links.is_empty() {
                    a href=(address(page, head.id(), None)) { "List " (amount(links.len() as u64, "link")) }
                }
            }
            @if links.is_empty() {
                (parts::empty("No links yet", "`spor edge <id> <type> <other>` links it to another node"))
            } @else {
                div.map {
                    @if !left.is_empty() {
                        ul.side.in aria-label="Links to it" { @for row in &left { (row) } }
                        (bends(left.len(), false))
                    }
                    div.box.centre data-kind=(head.kind()) {
                        small { (one_line(head.kind(), 40)) } span { (parts::title_of(head)) }
                    }
                    @if !right.is_empty() {
                        (bends(right.len(), true))
                        ul.side.out aria-label="Links from it" { @for row in &right { (row) } }
                    }
                }
            }
        }
    })
}

fn rows(page: &Page<'_>, graph: &Graph<'_>, id: &str, links: Vec<&Link>) -> Result<Vec<Markup>> {
    let weight = |kind: &str| Reverse(graph.registry().edge_weight(kind).to_bits());
    let by_type = links.into_iter().into_group_map_by(|link| link.kind.as_str());
    let types = by_type.into_iter().sorted_by_cached_key(|(kind, _)| (weight(kind), *kind)).collect_vec();
    let room = if types.len() > ROWS { ROWS - 1 } else { ROWS };
    let shares = share_out(&types.iter().map(|(_, links)| links.len()).collect_vec(), room);
    let mut rows = Vec::new();
    for ((kind, links), share) in types.iter().zip(shares).filter(|(_, share)| *share > 0) {
        let named = if links.len() > share { share - 1 } else { share };
        let ends: Vec<_> =
            links.iter().take(CONSIDERED).map(|link| graph.head(&link.other).map(|head| (link, head))).try_collect()?;
        let liveliest = ends
            .into_iter()
            .sorted_by_key(|(_, head)| Reverse(head.as_ref().map(|head| (head.standing.is_live(), head.number()))));
        rows.extend(liveliest.take(named).map(|(link, head)| row(kind, neighbour(page, &link.other, head.as_deref()))));
        if links.len() > named {
            let text = format!("{} {}", figure((links.len() - named) as u64), if named > 0 { "more" } else { "nodes" });
            rows.push(row(kind, html! { a.box.more href=(address(page, id, Some(links[0]))) { span { (text) } } }));
        }
    }
    if types.len() > room {
        let text = amount((types.len() - room) as u64, "more type");
        rows.push(row("…", html! { a.box.more href=(address(page, id, None)) { span { (text) } } }));
    }
    Ok(rows)
}

/// Deals `room` rows out in turns, to each as many as it has use for.
fn share_out(sizes: &[usize], room: usize) -> Vec<usize> {
    let turns = (0..room).flat_map(|round| sizes.iter().positions(move |size| *size > round));
    let mut shares = vec![0; sizes.len()];
    turns.take(room).for_each(|place| shares[place] += 1);
    shares
}

fn row(edge: &str, end: Markup) -> Markup {
    html! { li { span.wire { span { (one_line(edge, 40)) } } (end) } }
}

fn neighbour(page: &Page<'_>, id: &str, head: Option<&Head>) -> Markup {
    let Some(head) = head else {
        return html! { div.box.absent { small { "no such node" } span { (one_line(id, 160)) } } };
    };
    let state = head.state().filter(|_| !head.standing.is_open());
    html! {
        a.box.over[!head.standing.is_live()] href=(page.node_link(id))
            data-kind=(head.kind()) title=(parts::title_of(head)) {
            small { (one_line(&[head.kind()].into_iter().chain(state).join(" · "), 60)) }
            span { (parts::title_of(head)) }
        }
    }
}

/// The curves between the middle of the drawing and each row of a side.
fn bends(rows: usize, outbound: bool) -> Markup {
    let (middle, half) = (rows * ROW_HEIGHT / 2, BEND_WIDTH / 2);
    let (near, far) = if outbound { (0, BEND_WIDTH) } else { (BEND_WIDTH - 8, 0) };
    html! {
        svg.bends width=(BEND_WIDTH) height=(rows * ROW_HEIGHT) aria-hidden="true" {
            @for y in (0..rows).map(|row| row * ROW_HEIGHT + ROW_HEIGHT / 2) {
                path d=(format!("M{near} {middle}C{half} {middle} {half} {y} {far} {y}")) {}
            }
            @if !outbound {
                polygon points=(format!("{near},{} {BEND_WIDTH},{middle} {near},{}", middle - 5, middle + 5)) {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::share_out;

    #[test]
    fn a_crowded_type_leaves_room_for_the_others() {
        assert_eq!(share_out(&[5000, 1, 2], 9), [6, 1, 2]);
        assert_eq!(share_out(&[1, 2], 9), [1, 2]);
        assert_eq!(share_out(&[3, 3, 3], 2), [1, 1, 0]);
    }
}
