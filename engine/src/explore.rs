//! A patch of the graph as nodes and edges, for browsing its structure.

use std::collections::HashSet;
use std::rc::Rc;

use spor_projections::Graph;
use spor_projections::graph::Head;

use crate::Result;
use crate::lookup::{self, FoundEdge};

#[derive(Debug)]
pub struct Patch {
    /// Nearest to the seeds first.
    pub nodes: Vec<Rc<Head>>,
    /// Those with both ends among the nodes.
    pub edges: Vec<FoundEdge>,
    pub truncated: bool,
}

/// The seeds and what lies within `depth` edges of them, up to `limit` nodes.
pub fn explore(graph: &Graph<'_>, seeds: Vec<Rc<Head>>, depth: usize, limit: usize) -> Result<Patch> {
    let mut seen: HashSet<String> = seeds.iter().map(|seed| seed.id().to_owned()).collect();
    let (mut nodes, mut expanded) = (seeds, 0);
    for _ in 0..depth {
        for place in std::mem::replace(&mut expanded, nodes.len())..expanded {
            for link in graph.links(nodes[place].id())? {
                // One past the limit shows that something was left out.
                if nodes.len() <= limit && seen.insert(link.other.clone()) {
                    nodes.extend(graph.head(&link.other)?);
                }
            }
        }
    }
    let truncated = nodes.len() > limit;
    nodes.truncate(limit);
    let ids: Vec<String> = nodes.iter().map(|node| node.id().to_owned()).collect();
    let mut edges = lookup::edges(graph, &ids, None, None)?;
    edges.retain(|edge| ids.contains(&edge.to));
    Ok(Patch { nodes, edges, truncated })
}
