//! `dispatch`: hand a task to an agent in the background.

mod launch;
mod plan;
mod supervise;

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use spor_engine::dispatch::Run;
use spor_hosts::Host;

use super::Format;
use crate::context::Context;
use crate::{output, say};
use plan::Plan;
pub use supervise::Supervise;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("work").required(true))]
pub struct Dispatch {
    /// The task in words, or a node's id; `-` reads it from stdin
    #[arg(group = "work", value_name = "TASK")]
    words: Vec<String>,
    /// The node to work on
    #[arg(long, group = "work", value_name = "ID")]
    node: Option<String>,
    /// Work on the best item of the queue that is free
    #[arg(long, group = "work")]
    from_queue: bool,
    /// Enable Spor in the repo, and have the agent fill its memory
    #[arg(long, group = "work", conflicts_with = "worktree")]
    backfill: bool,
    /// Show this machine's runs and their logs
    #[arg(long, group = "work")]
    list: bool,
    /// Show what would be run, and run nothing
    #[arg(long)]
    print: bool,
    /// Go ahead although the work is finished, claimed or in flight
    #[arg(long)]
    force: bool,

    /// Where the agent works [default: the project's checkout]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// The project [default: the node's, or this repo's]
    #[arg(long, alias = "project")]
    slug: Option<String>,
    /// What to call the run [default: the node's id, or the task's first words]
    #[arg(long)]
    name: Option<String>,
    /// Work on a branch and in a work tree of its own
    #[arg(long, overrides_with = "no_worktree")]
    worktree: bool,
    /// Work in the checkout itself, whatever `dispatch.worktree` says
    #[arg(long)]
    no_worktree: bool,
    /// Leave the node unclaimed
    #[arg(long)]
    no_claim: bool,

    /// A file with the prompt, in which {{task}}, {{brief}} and the like are filled in
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Give the neighbourhood in full, and not one line a node
    #[arg(long)]
    full: bool,
    /// Leave the neighbourhood out
    #[arg(long, conflicts_with = "full")]
    no_brief: bool,

    /// claude, codex, gemini, cursor, copilot or opencode [default: the profile's, or the first that is installed]
    #[arg(long, alias = "harness")]
    host: Option<Host>,
    /// A profile node, whose `harness` and `model` are used
    #[arg(long, value_name = "ID")]
    profile: Option<String>,
    /// [default: the profile's, or the host's own]
    #[arg(long)]
    model: Option<String>,
    /// For Claude Code and Gemini CLI
    #[arg(long, value_name = "MODE")]
    permission_mode: Option<String>,
    /// For Claude Code: the subagent to run as
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// For Codex [default: workspace-write]
    #[arg(long, value_name = "MODE")]
    sandbox: Option<String>,
    /// For Codex [default: never]
    #[arg(long, value_name = "POLICY")]
    approval_policy: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Dispatch {
    pub fn run(mut self, context: &Context) -> Result<()> {
        if self.list {
            return self.list_runs(context);
        }
        if self.words == ["-"] {
            self.words = vec![plan::read_text(std::io::stdin(), "the task")?];
        }
        if self.print {
            return self.show(&Plan::make(&self, context)?);
        }
        // A refusal must not leave a new, empty home behind.
        if !context.engine.home.store.dir().exists() {
            self.admit(&Plan::make(&self, context)?)?;
        }
        let mut claims = context.engine.claims()?;
        let plan = Plan::make(&self, context)?;
        self.admit(&plan)?;
        // The guards have passed any lease that we knew of. One that a teammate took since must stand.
        let is_known = context.engine.leases().iter().any(|lease| Some(&lease.node_id) == plan.run.node.as_ref());
        let claim = (!self.no_claim).then_some(spor_engine::leases::Action::Claim { force: self.force || is_known });
        let (mut run, log) = claims.begin_run(plan.run.clone(), &plan.prompt, claim)?;
        drop(claims);

        plan.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
        if let Err(error) = launch::start(context, &plan, &mut run, &log) {
            context.engine.end_run(&run, Some(format!("{error:#}")))?;
            return Err(error);
        }
        let session = run.host_id.as_ref().map_or(String::new(), |id| format!(", session {id}"));
        let line = format!(
            "dispatched {} to {} in {} (run {}{session})\nlog: {}",
            run.name,
            plan.host.title(),
            run.dir.display(),
            run.number,
            run.log().display()
        );
        self.format.report(&run.to_json(), &line)
    }

    fn admit(&self, plan: &Plan) -> Result<()> {
        match plan.guards.iter().find(|guard| !(guard.force_lifts && self.force)) {
            Some(guard) if guard.force_lifts => bail!("{}; add --force to dispatch anyway", guard.reason),
            Some(guard) => bail!("{}", guard.reason),
            None if plan.installed => Ok(()),
            None => bail!(
                "`{}` was not found; install {}, or choose another with --host",
                plan.run.command[0],
                plan.host.title()
            ),
        }
    }

    fn show(&self, plan: &Plan) -> Result<()> {
        let Plan { run, prompt, .. } = plan;
        plan.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
        let on_stdin = plan.host.dispatch().prompt_on_stdin;
        if self.format.json {
            return Ok(output::json(&json!({
                "name": run.name, "node": run.node, "host": run.host, "cwd": run.dir.to_string_lossy(), "slug": plan.slug,
                "command": run.command, "prompt_on_stdin": on_stdin, "guards": plan.guards, "prompt": prompt,
            }))?);
        }
        say!("dir:     {} (slug: {})", run.dir.display(), plan.slug);
        say!("brief:   {}", format!("{:?}", plan.depth).to_lowercase());
        say!("session: {}", run.name);
        let command = shlex::try_join(run.command.iter().map(String::as_str))?;
        say!("run:     {command} {}", if on_stdin { "(the prompt on stdin)" } else { "<prompt>" });
        for guard in &plan.guards {
            say!("guard:   {}{}", guard.reason, if guard.force_lifts { " (--force lifts this)" } else { "" });
        }
        say!("--- prompt ---\n{}", prompt.trim_end());
        Ok(())
    }

    fn list_runs(&self, context: &Context) -> Result<()> {
        let runs = context.engine.runs();
        if self.format.json {
            return Ok(output::json(&json!({"runs": runs.iter().map(Run::to_json).collect::<Vec<_>>()}))?);
        }
        if runs.is_empty() {
            say!("nothing has been dispatched yet");
        }
        let row = |run: &Run| {
            let (number, log) = (run.number.to_string(), run.log().display().to_string());
            [number, run.state().to_owned(), output::when(run.started_at), run.host.clone(), run.name.clone(), log]
        };
        Ok(output::table(&runs.iter().map(row).collect::<Vec<_>>())?)
    }
}
