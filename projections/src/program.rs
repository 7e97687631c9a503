//! Progress towards a goal: the tree of everything that blocks it.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use serde::Serialize;

use crate::Result;
use crate::graph::{Graph, Head};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bucket {
    Done,
    Active,
    Blocked,
    Open,
}

/// One place in the tree. A node that blocks several others has several.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub depth: usize,
    pub parent: String,
    pub bucket: Bucket,
    /// It is counted, and its own blockers are listed, at another row.
    pub repeat: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Progress {
    pub total: usize,
    pub done: usize,
    pub active: usize,
    pub blocked: usize,
    pub open: usize,
    pub pct: usize,
    pub statuses: BTreeMap<String, usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Program {
    pub progress: Progress,
    pub count: usize,
    pub truncated: bool,
    pub node_ids: Vec<String>,
    /// Each row is followed by the rows under it.
    pub tree: Vec<Row>,
}

pub fn program(graph: &Graph<'_>, root: &str, max_depth: usize, max_nodes: usize) -> Result<Program> {
    let mut program = Program::default();
    let mut under: HashMap<String, Vec<Row>> = HashMap::new();
    let mut seen = HashSet::from([root.to_owned()]);
    // Breadth first, so that the limits cut the farthest work and each node opens where it is nearest.
    let mut frontier = VecDeque::from([(root.to_owned(), 1)]);
    while let Some((parent, depth)) = frontier.pop_front() {
        for (link, head) in graph.linked(&parent, |link| link.is_from("blocks"))? {
            let (id, repeat) = (link.other.clone(), seen.contains(&link.other));
            if depth > max_depth || (!repeat && program.node_ids.len() == max_nodes) {
                program.truncated |= !repeat;
                continue;
            }
            let bucket = bucket(graph, &head)?;
            if !repeat {
                seen.insert(id.clone());
                frontier.push_back((id.clone(), depth + 1));
                program.node_ids.push(id.clone());
                program.progress.count(&head, bucket);
            }
            let (kind, title) = (head.kind().to_owned(), head.title().to_owned());
            let row = Row { id, kind, title, depth, parent: parent.clone(), bucket, repeat };
            under.entry(parent.clone()).or_default().push(row);
        }
    }
    let mut pending: Vec<Row> = under.remove(root).into_iter().flatten().rev().collect();
    while let Some(row) = pending.pop() {
        if !row.repeat {
            pending.extend(under.remove(&row.id).into_iter().flatten().rev());
        }
        program.tree.push(row);
    }
    program.count = program.node_ids.len();
    Ok(program)
}

fn bucket(graph: &Graph<'_>, head: &Head) -> Result<Bucket> {
    Ok(match head.status() {
        _ if !head.standing.is_open() => Bucket::Done,
        _ if !graph.blockers(head.id())?.is_empty() => Bucket::Blocked,
        Some("active") => Bucket::Active,
        _ => Bucket::Open,
    })
}

impl Progress {
    fn count(&mut self, head: &Head, bucket: Bucket) {
        *match bucket {
            Bucket::Done => &mut self.done,
            Bucket::Active => &mut self.active,
            Bucket::Blocked => &mut self.blocked,
            Bucket::Open => &mut self.open,
        } += 1;
        self.total += 1;
        // Rounded down, so that 100 means that nothing is left.
        self.pct = 100 * self.done / self.total;
        *self.statuses.entry(head.status().unwrap_or("(none)").to_owned()).or_default() += 1;
    }
}
