//! `validate`, `verify` and `rebuild`.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use spor_engine::Check;
use spor_engine::text::counted;
use spor_projections::lint::{Report, lint, script_errors};
use spor_projections::markdown::Folder;

use super::Format;
use crate::context::{AT_HELP, Context, Source};
use crate::{Failed, output, say, wiring};

#[derive(clap::Args)]
pub struct Validate {
    /// Check this folder of node files, and not the graph
    #[arg(long, value_name = "DIR")]
    nodes: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Validate {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = &context.site.workspace;
        let source = Source { nodes: self.nodes, at: None };
        let folder = source
            .nodes
            .as_ref()
            .map_or_else(|| context.engine.home.folder.clone(), |dir| Folder::at(context.path(dir)));
        // With broken settings there is no telling which graph is meant.
        let mut report = match (&source.nodes, workspace.fatal_problem()) {
            (None, Some(_)) => Report::default(),
            _ => context.read(&source, Check::AllFiles, |graph| {
                let mut report = lint(&folder, graph)?;
                report.errors.extend(script_errors(graph, context.engine.scripts.as_ref()));
                Ok(report)
            })?,
        };
        for problem in workspace.problems.iter().filter(|_| source.nodes.is_none()) {
            if problem.fatal { &mut report.errors } else { &mut report.warnings }.push(problem.to_string());
        }
        if self.format.json {
            output::json(&report)?;
        } else {
            let by_type = report.by_type.iter().map(|(kind, count)| format!("{count} {kind}")).join(", ");
            say!(
                "{}{}",
                counted(report.count, "node"),
                if by_type.is_empty() { by_type } else { format!(" ({by_type})") }
            );
            let findings = report.warnings.iter().map(|warning| format!("WARN  {warning}\n"));
            output::text(
                &findings.chain(report.errors.iter().map(|error| format!("ERROR {error}\n"))).collect::<String>(),
            )?;
            say!("{} errors, {} warnings", report.errors.len(), report.warnings.len());
        }
        if report.errors.is_empty() { Ok(()) } else { Err(Failed.into()) }
    }
}

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    format: Format,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<()> {
        let verified = context.engine.verify()?;
        let ok = verified.faults.is_empty();
        let line = if ok {
            format!(
                "ok: {}, {}; every hash and chain holds, and the views equal a replay",
                counted(verified.events, "event"),
                counted(verified.nodes, "node")
            )
        } else {
            verified.faults.iter().map(|fault| format!("FAULT {fault}")).join("\n")
        };
        self.format.report(
            &json!({"ok": ok, "events": verified.events, "nodes": verified.nodes, "faults": verified.faults}),
            &line,
        )?;
        if ok { Ok(()) } else { Err(Failed.into()) }
    }
}

#[derive(clap::Args)]
pub struct Rebuild {
    /// Make a new graph home here from the journal alone, and leave this one as it is
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    #[arg(long, value_name = "WHEN", help = AT_HELP, requires = "into")]
    at: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Rebuild {
    pub fn run(self, context: &Context) -> Result<()> {
        let copy =
            self.into.map(|dir| context.engine.copy_journal_to(&context.path(&dir), self.at.as_deref())).transpose()?;
        let copy = copy.map(|home| wiring::engine(home, context.site.clock));
        match &copy {
            Some(engine) => engine.restore()?,
            None if context.engine.home.exists() => context.engine.rebuild()?,
            None => {}
        }
        let engine = copy.as_ref().unwrap_or(&context.engine);
        let (events, nodes) = engine
            .read(Check::Nodes(&[]), |graph| Ok((graph.tables().progress()?.position(), graph.totals()?.nodes)))?;
        let home = &engine.home.dir;
        let line =
            format!("rebuilt {} from {} in {}", counted(nodes, "node"), counted(events, "event"), home.display());
        self.format.report(&json!({"home": home, "events": events, "nodes": nodes}), &line)
    }
}
