//! `status`: what is configured here. It always exits 0.

use anyhow::Result;
use serde_json::json;
use spor_engine::Check;
use spor_engine::text::counted;
use spor_workspace::{Activation, Mode};

use super::Format;
use super::install::{Wiring, wirings};
use super::standing::Standing;
use crate::context::Context;
use crate::{output, say};

#[derive(clap::Args)]
pub struct Status {
    /// Leave out warnings about the settings
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    format: Format,
}

impl Status {
    pub fn run(self, context: &Context) -> Result<()> {
        let (workspace, engine) = (&context.site.workspace, &context.engine);
        for problem in workspace.problems.iter().filter(|problem| problem.fatal || !self.quiet) {
            output::note(&format!("config: {problem}"));
        }
        let team = Standing::of(context);
        let read = context.require_usable_settings().and_then(|()| {
            Ok(engine.read(Check::AllFiles, |graph| Ok((context.site.slug(graph), graph.totals()?.nodes)))?)
        });
        let slug = read.as_ref().map_or_else(|_| workspace.project(Vec::new), |(slug, _)| slug.clone());
        let nodes = read.as_ref().ok().map(|(_, nodes)| *nodes);
        let mode = if workspace.mode() == Mode::Remote { "remote" } else { "local" };
        let folder = if team.is_some() { &engine.home.dir } else { engine.home.folder.path() };
        let wirings = wirings(context);
        if self.format.json {
            let plugins: Vec<_> = wirings.iter().map(Wiring::json).collect();
            let enabled = workspace.activation == Activation::Enabled;
            return Ok(output::json(
                &json!({"mode": mode, "enabled": enabled, "project": slug, "graph": folder, "nodes": nodes, "team": team, "plugins": plugins}),
            )?);
        }
        say!("mode:     {mode}{}", why_off(workspace.activation).map_or(String::new(), |why| format!("  ({why})")));
        say!("project:  {slug}");
        let size = read.map_or_else(|error| format!("not read: {error}"), |(_, nodes)| counted(nodes, "node"));
        say!("graph:    {} ({size})", folder.display());
        for (label, state) in team.iter().flat_map(Standing::lines) {
            say!("{:10}{state}", format!("{label}:"));
        }
        for wiring in wirings {
            say!("plugin:   {}", wiring.line());
        }
        Ok(())
    }
}

pub fn why_off(activation: Activation) -> Option<&'static str> {
    match activation {
        Activation::Enabled => None,
        Activation::OffByDefault => Some("not enabled here; run `spor enable`"),
        Activation::Disabled => Some("not enabled here: a setting turns it off; run `spor enable`"),
        Activation::Broken => Some("not enabled here: the settings are broken; run `spor validate`"),
    }
}
