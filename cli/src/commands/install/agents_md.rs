//! `agents-md`, which `spor-hook agents-md` also runs.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Result, bail};
use spor_engine::Check;
use spor_hosts::install::{Plan, agents_md};
use spor_hosts::{Host, Payload};
use spor_workspace::Activation;

use super::apply::Mode;
use crate::commands::brief::repo_briefing;
use crate::commands::status::why_off;
use crate::context::Context;

const LARGEST_PAYLOAD: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct AgentsMd {
    /// Add the project's briefing as it is now
    #[arg(long)]
    briefing: bool,
    /// Write the advice alone, as `spor-hook agents-md` otherwise adds the briefing
    #[arg(long, conflicts_with = "briefing")]
    directive_only: bool,
    /// Do not add an import of AGENTS.md to an existing CLAUDE.md
    #[arg(long)]
    no_claude_md: bool,
    /// Take the block out again
    #[arg(long, conflicts_with_all = ["briefing", "directive_only"])]
    remove: bool,
    /// A folder in the repo [default: the current one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Accepted for scripts that pass it: the block names no server
    #[arg(long, hide = true)]
    no_server_line: bool,
    /// Set by `spor-hook`
    #[arg(long, hide = true)]
    as_hook: bool,
    /// The host whose payload is on stdin
    #[arg(long, hide = true, default_value = "claude-code")]
    host: Host,
    #[command(flatten)]
    mode: Mode,
}

impl AgentsMd {
    pub fn run(self, context: &Context) -> Result<()> {
        let folder = context.path(&self.cwd.clone().or_else(|| self.folder_in_payload()).unwrap_or_default());
        if !folder.is_dir() {
            bail!("{} is not a folder; give `--cwd` one inside the repo", folder.display());
        }
        let context = &context.at(&folder);
        let (workspace, mut plan) = (&context.site.workspace, Plan::default());
        if self.as_hook && workspace.activation != Activation::Enabled {
            bail!("AGENTS.md was left alone, because Spor is {}", why_off(workspace.activation).unwrap_or_default());
        }
        if self.remove {
            agents_md::remove(&mut plan, &workspace.root)?;
            return self.mode.carry_out(context, &plan, "removed Spor's block", "AGENTS.md has no block of Spor's");
        }
        plan_block(context, &mut plan, self.briefing || (self.as_hook && !self.directive_only))?;
        if !self.no_claude_md && !self.as_hook {
            agents_md::import_in_claude_md(&mut plan, &workspace.root)?;
        }
        self.mode.carry_out(context, &plan, "wrote Spor's block", "AGENTS.md is up to date")
    }

    fn folder_in_payload(&self) -> Option<PathBuf> {
        let stdin = Some(std::io::stdin()).filter(|stdin| self.as_hook && !stdin.is_terminal())?;
        let mut payload = Vec::new();
        stdin.take(LARGEST_PAYLOAD).read_to_end(&mut payload).ok()?;
        Payload::parse(self.host, &payload).ok()?.cwd
    }
}

pub fn plan_block(context: &Context, plan: &mut Plan, with_briefing: bool) -> Result<()> {
    let mut briefing = None;
    if with_briefing {
        context.require_usable_settings()?;
        let read = context
            .engine
            .read(Check::AllFiles, |graph| repo_briefing(context, graph, &context.site.slug(graph), true))?;
        briefing = Some(read).filter(|read| !read.nodes.is_empty()).map(|read| read.text);
        context.finish();
    }
    Ok(agents_md::write(plan, &context.site.workspace.root, briefing.as_deref())?)
}
