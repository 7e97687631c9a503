//! `program`: progress towards a goal.

use anyhow::Result;
use spor_engine::Check;
use spor_engine::reports::{Goal, ProgramReport};
use spor_engine::text::one_line;
use spor_projections::program::Progress;

use super::Format;
use crate::arguments::limit;
use crate::context::{Context, Source};
use crate::{output, say};

const BAR_CELLS: usize = 20;

#[derive(clap::Args)]
pub struct Program {
    /// The goal, which other work blocks
    id: String,
    /// How many `blocks` edges to follow from it; 0 for all
    #[arg(long, value_name = "N", default_value_t = 20)]
    max_depth: usize,
    /// How many nodes to visit; 0 for all
    #[arg(long, value_name = "N", default_value_t = 200)]
    max_nodes: usize,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

impl Program {
    pub fn run(self, context: &Context) -> Result<()> {
        let report = context.read(&self.source, Check::AllFiles, |graph| {
            context.engine.program(graph, &self.id, limit(self.max_depth), limit(self.max_nodes))
        })?;
        if self.format.json {
            return Ok(output::json(&report)?);
        }
        let ProgramReport { root: Goal { id, title, .. }, program, .. } = &report;
        say!("program {id} — {}", one_line(title, 160));
        let Progress { total, done, active, blocked, open, pct, .. } = program.progress;
        if total == 0 {
            say!("nothing blocks it; add work with `spor edge <task> blocks {id}`");
            return Ok(());
        }
        let bar = "#".repeat(pct * BAR_CELLS / 100);
        say!("[{bar:-<BAR_CELLS$}] {pct}% ({done}/{total} done, {active} active, {blocked} blocked, {open} open)\n");
        for row in &program.tree {
            let (indent, bucket) = ("  ".repeat(row.depth - 1), format!("{:?}", row.bucket).to_lowercase());
            let title = if row.repeat { "(also listed elsewhere)".to_owned() } else { one_line(&row.title, 100) };
            say!("{indent}{bucket:7} {}  {title}", row.id);
        }
        if program.truncated {
            say!("(more is left out and not counted; --max-depth 0 --max-nodes 0 shows all)");
        }
        Ok(())
    }
}
