//! `push` and `sync`: the graph and its git remote, or a replica and its server.

use std::path::Path;

use anyhow::{Result, bail};
use spor_engine::Check;
use spor_engine::ports::Git;
use spor_engine::share::Share;
use spor_engine::team::Effort;
use spor_engine::text::counted;
use spor_workspace::Env;

use super::Format;
use crate::context::{Context, project_token};
use crate::wiring;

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

#[derive(clap::Args)]
pub struct Sync {
    #[command(flatten)]
    transfer: Transfer,
    /// In a team: bring one project's nodes over from your personal graph
    #[arg(long, requires = "project", conflicts_with = "url")]
    import_local: bool,
    /// The project to bring
    #[arg(long, requires = "import_local")]
    project: Option<String>,
}

impl Sync {
    pub fn run(self, context: &Context) -> Result<()> {
        let (engine, format) = (&context.engine, self.transfer.format);
        if self.transfer.url.is_some() || !(self.import_local || engine.remote().is_some()) {
            return self.transfer.run(context, true);
        }
        let synced = engine.sync(Effort::Full)?;
        let Some(project) = self.project.as_deref().map(project_token) else {
            let line = synced.describe().unwrap_or_else(|| "up to date".to_owned());
            return format.report(&synced, &format!("{}: {line}", context.graph_name()));
        };
        let personal = wiring::engine(context.site.personal_graph(), context.site.clock);
        let brought = personal.read(Check::AllFiles, |graph| engine.import_project(graph, &project))?;
        let mut lines = vec![format!(
            "imported {} of {project} to {}; the team had {} already",
            counted(brought.imported.len(), "node"),
            context.graph_name(),
            brought.skipped.len()
        )];
        lines.extend(brought.refused.iter().map(|(id, reason)| format!("left out {id}: {reason}")));
        format.report(&brought, &lines.join("\n"))
    }
}

impl Transfer {
    pub fn run(self, context: &Context, pull: bool) -> Result<()> {
        if context.engine.remote().is_some() {
            bail!("this graph is shared through {}, not git; run `spor sync` alone", context.graph_name());
        }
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
