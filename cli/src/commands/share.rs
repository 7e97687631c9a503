//! `push` and `sync`: the graph and its git remote.

use std::path::Path;

use anyhow::Result;
use spor_engine::ports::Git;
use spor_engine::share::Share;
use spor_engine::text::counted;
use spor_workspace::Env;

use super::Format;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Transfer {
    /// A git remote that you can write to; it is remembered
    url: Option<String>,
    /// Send nodes even if their text looks like a key or a password
    #[arg(long)]
    allow_secrets: bool,
    #[command(flatten)]
    format: Format,
}

struct GitProgram<'a>(&'a Env);

impl Git for GitProgram<'_> {
    fn run(&self, dir: &Path, args: &[&str]) -> Result<String, String> {
        spor_workspace::run_git(dir, self.0, args)
    }
}

impl Transfer {
    pub fn run(self, context: &Context, pull: bool) -> Result<()> {
        // Git would look for a relative path from the graph's folder, not from here.
        let url = self.url.as_deref().map(str::trim).map(|url| match context.path(Path::new(url)).canonicalize() {
            Ok(folder) if !url.is_empty() => folder.to_string_lossy().into_owned(),
            _ => url.to_owned(),
        });
        let share = Share { url: url.as_deref(), pull, allow_secrets: self.allow_secrets };
        let shared = context.engine.share(&GitProgram(&context.env), share)?;
        let (nodes, branch, remote) = (counted(shared.nodes, "node"), &shared.branch, &shared.remote);
        let mut lines = Vec::new();
        if shared.pulled > 0 {
            lines.push(format!("pulled {} ({branch}) from {remote}", counted(shared.pulled, "changed node")));
        }
        if shared.pushed {
            lines.push(format!("pushed {nodes} ({branch}) to {remote}"));
        }
        if lines.is_empty() {
            lines.push(format!("up to date: {nodes} ({branch}) at {remote}"));
        }
        if !shared.conflicts.is_empty() {
            lines.push(format!(
                "{}, with both versions kept; see `spor review`",
                counted(shared.conflicts.len(), "conflict")
            ));
        }
        self.format.report(&shared, &lines.join("\n"))
    }
}
