//! Bringing one project's nodes from a personal graph to the team.

use std::collections::BTreeMap;

use spor_projections::Graph;
use spor_projections::event::Via;

use crate::{Check, Engine, Result, refuse};

const NODES_AT_A_TIME: usize = 500;

#[derive(Debug, Default, serde::Serialize)]
pub struct BroughtOver {
    pub imported: Vec<String>,
    /// The team has, or has had, a node of this id.
    pub skipped: Vec<String>,
    /// By id, with the reason.
    pub refused: BTreeMap<String, String>,
}

impl Engine {
    /// Proposes the nodes of `personal` that are stamped with `project`, and no others.
    pub fn import_project(&self, personal: &Graph<'_>, project: &str) -> Result<BroughtOver> {
        let scope = personal.repo_scope(project)?;
        let (mut brought, mut waiting) = (BroughtOver::default(), Vec::new());
        for head in personal.heads("")? {
            let head = head?;
            // A briefing quotes other projects' nodes.
            if scope.contains(&head) && head.kind() != "briefing" {
                waiting.extend(personal.text(head.id())?.map(|text| (head.id().to_owned(), text)));
            }
        }
        if waiting.is_empty() {
            refuse!("the personal graph has no nodes of the project '{project}'");
        }
        let had =
            |graph: &Graph<'_>, id: &str| Ok::<_, crate::Error>(graph.record(id)?.is_some() || graph.is_forgotten(id)?);
        brought.skipped = self.read(Check::AllFiles, |graph| {
            waiting.iter().filter_map(|(id, _)| had(graph, id).map(|had| had.then(|| id.clone())).transpose()).collect()
        })?;
        waiting.retain(|(id, _)| brought.skipped.binary_search(id).is_err());
        // A node may need one that comes later, as finished work needs what resolved it.
        let total = waiting.len() as u64;
        loop {
            let before = brought.imported.len();
            brought.refused.clear();
            for part in waiting.chunks(NODES_AT_A_TIME) {
                self.reporter.progress("importing", brought.imported.len() as u64, total);
                self.import_nodes(part, &mut brought)?;
            }
            waiting.retain(|(id, _)| brought.refused.contains_key(id));
            if waiting.is_empty() || brought.imported.len() == before {
                self.reporter.progress_ended();
                return Ok(brought);
            }
        }
    }

    /// Halves a part that is refused, until what is at fault stands alone.
    fn import_nodes(&self, nodes: &[(String, String)], brought: &mut BroughtOver) -> Result<()> {
        let written = self.write(Check::AllFiles, Via::Command, |batch| {
            batch.in_bulk(|batch| nodes.iter().try_for_each(|(_, text)| batch.put_text(text).map(drop)))
        });
        match (written, nodes) {
            (Ok(()), _) => brought.imported.extend(nodes.iter().map(|(id, _)| id.clone())),
            (Err(error), _) if !error.is_refusal() => return Err(error),
            (Err(refusal), [(id, _)]) => drop(brought.refused.insert(id.clone(), refusal.to_string())),
            (Err(_), _) => {
                nodes.chunks(nodes.len().div_ceil(2)).try_for_each(|half| self.import_nodes(half, brought))?
            }
        }
        Ok(())
    }
}
