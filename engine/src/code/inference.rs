//! Which nodes a commit with no trailer is about. A wrong link misleads, so no weak sign is enough alone.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::compile::{Outlook, ProjectFilter};
use spor_projections::graph::{Head, Scope};
use spor_projections::index::terms;

use super::{Commit, Scan};
use crate::Result;

/// Weights are in hundredths.
const NAMED: u32 = 100;
const BRANCH_ENDS_THE_ID: u32 = 90;
const SAME_FILE: u32 = 50;
/// The least share of the title's words, in percent, that the subject must have for each weight.
const WORDS_SHARED: [(usize, u32); 2] = [(80, 65), (60, 55)];
const TWO_SIGNS: u32 = 15;
const SEARCH_DEPTH: usize = 8;
const NODES_PER_COMMIT: usize = 3;

pub(super) struct Evidence<'a> {
    graph: &'a Graph<'a>,
    scope: &'a Scope,
    outlook: Outlook,
    least: u32,
    /// The nodes that the current branch is named for, and the commits that only it has.
    branch_nodes: Vec<(String, u32)>,
    branch_commits: HashSet<String>,
}

impl<'a> Evidence<'a> {
    pub fn gather(scan: &'a Scan<'_>, graph: &'a Graph<'a>, least: f64) -> Result<Self> {
        let code = scan.checkout.code;
        let (mut branch_nodes, mut branch_commits) = (Vec::new(), HashSet::new());
        if let Some(branch) =
            code.branch().filter(|branch| scan.trunk.name.as_ref().is_some_and(|trunk| trunk != branch))
        {
            let branch = branch.to_lowercase();
            branch_nodes.extend(
                graph.ids()?.into_iter().filter_map(|id| branch_weight(&branch, &id).map(|weight| (id, weight))),
            );
        }
        if !branch_nodes.is_empty() {
            let own = code.ancestry(std::slice::from_ref(&scan.head), &scan.trunk.tips)?;
            branch_commits.extend(own.into_iter().map(|(sha, _)| sha));
        }
        let slug = Some(scan.checkout.project.clone());
        let outlook = Outlook { slug, projects: ProjectFilter::default(), min_similarity: None };
        Ok(Self {
            graph,
            scope: &scan.scope,
            outlook,
            least: (least * 100.0).round() as u32,
            branch_nodes,
            branch_commits,
        })
    }

    pub fn nodes_for(&self, commit: &Commit) -> Result<Vec<String>> {
        if commit.paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut weights = BTreeMap::new();
        for (_, head) in self.outlook.search(self.graph, &commit.subject, SEARCH_DEPTH)?.hits {
            if self.scope.contains(&head) && head.standing.superseded_by.is_none() && head.status() != Some("rejected")
            {
                weights.insert(head.id().to_owned(), likeness(&head, commit));
            }
        }
        if self.branch_commits.contains(&commit.sha) {
            weights.extend(self.branch_nodes.iter().cloned());
        }
        weights.extend(
            crate::brief::nodes_named(self.graph, &commit.subject)?.iter().map(|head| (head.id().to_owned(), NAMED)),
        );
        let strong = weights.into_iter().filter(|(_, weight)| *weight >= self.least.max(1));
        Ok(strong
            .sorted_by_key(|(_, weight)| std::cmp::Reverse(*weight))
            .take(NODES_PER_COMMIT)
            .map(|(id, _)| id)
            .collect())
    }
}

/// `fix/task-cart-totals` names `task-cart-totals`, and `cart-totals` nearly does.
fn branch_weight(branch: &str, id: &str) -> Option<u32> {
    let weight = |segment: &str| match id.strip_suffix(segment).filter(|_| segment.contains('-'))? {
        "" => Some(NAMED),
        lead => (lead.ends_with('-') && lead.matches('-').count() <= 2).then_some(BRANCH_ENDS_THE_ID),
    };
    branch.split('/').filter_map(weight).max()
}

fn likeness(node: &Head, commit: &Commit) -> u32 {
    let cited = node.title().split_whitespace().map(|word| word.trim_matches(|c| "`'\"(),:;.".contains(c)).to_owned());
    let file = if node.paths().chain(cited).any(|path| commit.paths.contains(&path)) { SAME_FILE } else { 0 };
    let [title, subject] = [node.title(), &commit.subject].map(|text| HashSet::<String>::from_iter(terms(text)));
    let shared = title.intersection(&subject).count();
    let reached = WORDS_SHARED.into_iter().find(|(percent, _)| shared >= 2 && shared * 100 >= title.len() * percent);
    let words = reached.map_or(0, |(_, weight)| weight);
    file.max(words) + if file.min(words) > 0 { TWO_SIGNS } else { 0 }
}
