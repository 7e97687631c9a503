//! `undo`.

use anyhow::Result;
use itertools::Itertools;

use super::Format;
use crate::context::Context;

const LINES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Undo {
    /// Any event of the command or the distillation [default: the last change made on this machine]
    event: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Undo {
    pub fn run(self, context: &Context) -> Result<()> {
        let undone = context.engine.undo(self.event.as_deref())?;
        let more = |count: usize| (count > LINES_SHOWN).then(|| format!("and {} more", count - LINES_SHOWN));
        let what = undone.undone.iter().take(LINES_SHOWN).cloned().chain(more(undone.undone.len())).join("; ");
        let nodes = undone.nodes.iter().take(LINES_SHOWN).map(|(id, outcome)| format!("{outcome} {id}"));
        let lines = [format!("undid {}: {what}", undone.event.short())]
            .into_iter()
            .chain(nodes)
            .chain(more(undone.nodes.len()));
        self.format.report(&undone, &lines.into_iter().join("\n  "))
    }
}
