//! `init`, `enable`, `disable` and `link`.

use anyhow::Result;
use spor_engine::Check;
use spor_workspace::Activation;

use super::install::wirings;
use crate::context::{Context, project_token};
use crate::{output, say};

pub fn init(context: &Context) -> Result<()> {
    let existed = context.engine.home.store.exists();
    let drained = context.engine.init()?;
    drained.failures.iter().for_each(|failure| output::note(&format!("warning: {failure}")));
    say!("{} graph at {}", if existed { "found a" } else { "initialised a" }, context.engine.home.dir.display());
    Ok(())
}

#[derive(clap::Args)]
pub struct Enable {
    /// Leave out the steps that are still to do
    #[arg(short, long)]
    quiet: bool,
    /// Accepted for scripts that pass it: enabling never touches AGENTS.md
    #[arg(long, hide = true)]
    no_agents: bool,
}

impl Enable {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = &context.site.workspace;
        workspace.enable()?;
        say!("enabled Spor for {}", workspace.root.display());
        let now = context.at(&workspace.cwd);
        match now.site.workspace.activation {
            Activation::Enabled if self.quiet => {}
            Activation::Enabled => next_steps(&now),
            Activation::Broken => now.require_usable_settings()?,
            _ => output::note(
                "warning: a nearer setting keeps it off; `spor config` shows where `enabled` and `mode` come from",
            ),
        }
        Ok(())
    }
}

/// Enabling alone briefs nobody.
fn next_steps(context: &Context) {
    if wirings(context).is_empty() {
        output::note("No agent runs Spor's hooks yet: `spor install` lists the ones on this machine.");
    }
    if !context.engine.home.exists() {
        output::note("The graph is empty: `spor backfill` starts it from this repo's decision records and reverts.");
    }
}

pub fn disable(context: &Context) -> Result<()> {
    context.site.workspace.disable()?;
    say!("disabled Spor for {}", context.site.workspace.root.display());
    Ok(())
}

#[derive(clap::Args)]
pub struct Link {
    /// The project's name [default: the one that this repo has now]
    slug: Option<String>,
}

impl Link {
    pub fn run(self, context: &Context) -> Result<()> {
        let slug = match self.slug {
            Some(typed) if typed.contains(['/', '\\']) || typed.trim().is_empty() => typed,
            Some(typed) => project_token(&typed),
            None => context.engine.read(Check::Nodes(&[]), |graph| Ok(context.site.slug(graph)))?,
        };
        context.site.workspace.link(&slug)?;
        say!("linked {} to repo: {slug}", context.site.workspace.root.display());
        Ok(())
    }
}
