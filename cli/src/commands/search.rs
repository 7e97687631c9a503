//! `search`: the ranker's hits, and with `--explain` how each earned its score.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use spor_engine::Check;
use spor_engine::text::one_line;
use spor_projections::compile::Matches;
use spor_projections::graph::Head;
use spor_projections::index::Hit;

use super::Format;
use crate::arguments::limit;
use crate::context::{Context, Source, project_token};
use crate::output::{ASIDE, NAME, PLAIN};
use crate::{output, say};

#[derive(clap::Args)]
pub struct Search {
    /// Plain words; nothing in them is syntax
    #[arg(required = true)]
    text: Vec<String>,
    /// Only this project's nodes, and those of no project [default: all, with this repo's favoured]
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// 0 for all
    #[arg(long, default_value_t = 10)]
    limit: usize,
    /// Show why each node scored
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

impl Search {
    pub fn run(self, context: &Context) -> Result<()> {
        let project = self.project.as_deref().map(project_token);
        let matches = context.read(&self.source, Check::AllFiles, |graph| {
            let mut outlook = context.site.outlook(project.clone().or_else(|| context.project_here(graph)));
            outlook.projects.include = project.clone().map_or(outlook.projects.include, |project| vec![project]);
            Ok(outlook.search(graph, &self.text.join(" "), limit(self.limit).min(graph.totals()?.nodes as usize))?)
        })?;
        if self.format.json {
            let results: Vec<_> = matches.hits.iter().map(|(hit, head)| self.result(hit, head)).collect();
            return Ok(output::json(
                &json!({"results": results, "relevant": matches.relevant, "gate": self.explain.then_some(matches.gate)}),
            )?);
        }
        for (hit, head) in &matches.hits {
            let state = head
                .standing
                .superseded_by
                .as_ref()
                .map(|by| format!("superseded by {by}"))
                .or(head.status().map(str::to_owned));
            let tags =
                [Some(head.kind().to_owned()), state, head.stamp().map(str::to_owned)].into_iter().flatten().join(", ");
            output::styled(&[
                (ASIDE, &format!("{:6.2}  ", hit.score)),
                (NAME, &one_line(&hit.id, 200)),
                (PLAIN, &format!(" — {}", one_line(&format!("{} ({tags})", head.title()), 300))),
            ])?;
            if self.explain {
                for (name, row) in hit.parts.explained() {
                    say!("        {name:8} {row}");
                }
            }
        }
        if self.explain {
            let Matches { gate, relevant, .. } = matches;
            let verdict = if relevant { "a prompt like this gets a digest" } else { "a prompt like this gets silence" };
            say!(
                "gate: evidence {:.2} against a bar of {:.2}{}; {verdict}",
                gate.evidence,
                gate.bar,
                if gate.covered { ", and one node covers it all" } else { "" }
            );
        } else if matches.hits.is_empty() {
            output::note("nothing matches");
        }
        Ok(())
    }

    fn result(&self, hit: &Hit, head: &Head) -> serde_json::Value {
        let mut result = json!({
            "id": hit.id, "score": hit.score, "similarity": hit.similarity, "type": head.kind(), "title": head.title(),
            "summary": head.summary(), "status": head.status(), "project": head.stamp(), "superseded_by": head.standing.superseded_by,
        });
        if self.explain {
            result["explain"] = json!(hit.parts);
        }
        result
    }
}
