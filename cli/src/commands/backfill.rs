//! `backfill`: a memory from what the repo already has.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, anyhow, bail};
use itertools::Itertools;
use serde::Serialize;
use spor_engine::backfill::{Backfilled, Entry, GH_FIELDS, Issue, Skipped, read_issues};
use spor_engine::code::{Checkout, Extent, Followed};
use spor_engine::distill::Distilled;
use spor_engine::model::{Access, Models, Purpose};
use spor_engine::redact::redact;
use spor_engine::text::{counted, one_line};
use spor_engine::{Caller, Check};
use spor_hosts::Host;
use spor_projections::event::Origin;
use spor_workspace::Activation;

use super::Format;
use crate::checkout::Git;
use crate::context::Context;
use crate::{input, models, output, say};

const MAX_LIST_BYTES: usize = 64 << 20;
const GH_ISSUES: &str = "1000";
/// Of each list, unless `--print` asks to see it all.
const ROWS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Backfill {
    /// Also take in this output of `gh issue list --json …`; `-` reads it from stdin
    #[arg(long, value_name = "FILE")]
    issues: Option<PathBuf>,
    /// Also take in the newest 1000 issues, by running `gh`
    #[arg(long, conflicts_with = "issues")]
    gh: bool,
    /// Also have a model distil design documents and commit messages
    #[arg(long)]
    model: bool,
    /// The most passages that the model reads in this run
    #[arg(long, value_name = "N", default_value_t = 10, requires = "model")]
    limit: usize,
    /// Show what would be done, and change nothing
    #[arg(long, visible_alias = "dry-run")]
    print: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    project: String,
    dry_run: bool,
    #[serde(flatten)]
    nodes: Backfilled,
    linked: Vec<Link>,
    model: Option<Distilled>,
}

#[derive(Serialize)]
struct Link {
    id: String,
    commit: String,
}

impl Backfill {
    pub fn run(self, context: &Context) -> Result<()> {
        let (engine, workspace) = (&context.engine, &context.site.workspace);
        let here = engine.read(Check::AllFiles, |graph| Ok(context.project_here(graph)))?;
        let (Some(git), Some(project)) = (Git::of(workspace), here) else {
            bail!("{} is not a code repo; run `spor backfill` in a git work tree", workspace.cwd.display());
        };
        // All that can be refused comes before the first write.
        let issues = self.issues(context)?;
        let model = (self.model && !self.print).then(|| model(context, &project)).transpose()?;

        let repo = engine.read_repo(&git, &project, workspace.part().as_deref())?;
        let mut nodes = engine.backfill(&repo, &issues, self.print)?;
        let model = match model {
            Some((access, origin)) => Some(engine.distill_repo(&repo, &access, &origin, self.limit)?),
            None if self.model => {
                let mut read = engine.unread_passages(&repo)?.into_iter().map(|passage| passage.source).collect_vec();
                let unread = read.split_off(self.limit.min(read.len()));
                Some(Distilled { read, unread, ..Distilled::default() })
            }
            None => None,
        };

        let checkout =
            Checkout { code: &git, project: project.clone(), top: context.site.checkout(), infer_from: None };
        let mut followed = Followed::default();
        let trailers = engine.survey_trailers(&checkout)?;
        if self.print {
            followed.linked = trailers.unlinked;
        } else if engine.home.exists() {
            // Now that nodes bear the project's name, this checkout is to keep it.
            engine.read(Check::Nodes(&[]), |graph| Ok(context.stamp(graph, None)))?;
            context.follow_code(Caller::Person, Extent::EveryNode, &mut followed)?;
        }
        let unknown = trailers.unknown.iter().map(|id| format!("Spor: {id}"));
        nodes.skipped.extend(unknown.map(|trailer| Skipped::new(&trailer, "the trailer names no node")));

        let linked = followed.linked.into_iter().map(|(id, commit)| Link { id, commit }).collect();
        let report = Report { project, dry_run: self.print, nodes, linked, model };
        if self.format.json {
            output::json(&report)?;
        } else {
            report.print(workspace.activation == Activation::Enabled)?;
        }
        match report.model.and_then(|model| model.error) {
            Some(error) => bail!("the model failed: {error}; run `spor backfill --model` again to go on from there"),
            None => Ok(()),
        }
    }

    fn issues(&self, context: &Context) -> Result<Vec<Issue>> {
        let list = match &self.issues {
            Some(path) if path == Path::new("-") => bounded(std::io::stdin())?,
            Some(path) => bounded(fs_err::File::open(context.path(path))?)?,
            None if self.gh => ask_gh(context)?,
            None => return Ok(Vec::new()),
        };
        Ok(read_issues(&list)?)
    }
}

fn bounded(list: impl Read) -> Result<String> {
    let Some(bytes) = input::at_most(list, MAX_LIST_BYTES)? else {
        bail!("the issue list is over {} MiB; take it in as several shorter lists", MAX_LIST_BYTES >> 20);
    };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn ask_gh(context: &Context) -> Result<String> {
    let mut gh = Command::new("gh");
    gh.args(["issue", "list", "--state", "all", "--limit", GH_ISSUES, "--json", GH_FIELDS]);
    // With colour forced, it would put escape codes into the JSON.
    gh.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY");
    let answer = gh.current_dir(&context.site.workspace.cwd).stdin(Stdio::null()).output();
    let answer = answer.context("could not run `gh` (install it, or give a list with --issues FILE)")?;
    if !answer.status.success() {
        bail!("`gh issue list` failed: {}", one_line(&redact(&String::from_utf8_lossy(&answer.stderr)), 300));
    }
    bounded(answer.stdout.as_slice())
}

/// The configured model, else the first agent on the PATH: no session is at hand to lend its own.
fn model(context: &Context, project: &str) -> Result<(Access, Origin)> {
    let access = |host: Option<Host>| {
        let folder = context.site.workspace.cwd.display().to_string();
        let host = host.map(|host| host.name().to_owned());
        let origin = Origin { folder, project: project.to_owned(), host, session: None };
        models::Configured { env: &context.env }.access(Purpose::Backfill, &origin).map(|access| (access, origin))
    };
    access(None).or_else(|reason| {
        Host::ALL.into_iter().find_map(|host| access(Some(host)).ok()).ok_or_else(|| anyhow!("--model: {reason}"))
    })
}

impl Report {
    fn print(&self, is_enabled: bool) -> Result<()> {
        let Backfilled { added, updated, unchanged, removed, skipped } = &self.nodes;
        let [add, update, link, read] = match self.dry_run {
            true => ["would add", "would update", "would link", "would read"],
            false => ["added", "updated", "linked", "read"],
        };
        let row = |entry: &Entry| {
            format!("{} ({}, {})", entry.id, entry.status.as_deref().unwrap_or("proposed"), entry.source)
        };
        self.list(add, "node", added.iter().map(row))?;
        self.list(update, "node", updated.iter().map(row))?;
        self.list(link, "commit", self.linked.iter().map(|Link { id, commit }| format!("{id} to {commit}")))?;
        let refused = self.model.iter().flat_map(|model| &model.refused);
        let by_reason = skipped.iter().chain(refused).into_group_map_by(|skipped| &skipped.reason);
        for (reason, skipped) in by_reason.into_iter().sorted_by_key(|(reason, _)| *reason) {
            let more = if skipped.len() > 3 { ", …" } else { "" };
            say!(
                "skipped {}, as {reason}: {}{more}",
                skipped.len(),
                skipped.iter().take(3).map(|it| &it.source).join(", ")
            );
        }
        let mut total = added.len();
        if let Some(model) = &self.model {
            total += model.added.len();
            self.list(read, "passage", model.read.iter().cloned())?;
            self.list("distilled", "node", model.added.iter().cloned())?;
            self.list("held for `spor review`", "draft", model.held.iter().cloned())?;
            if !model.unread.is_empty() {
                let cap = model.capped.as_ref().map(|cap| format!(" ({cap})")).unwrap_or_default();
                say!("{} left for another run{cap}", counted(model.unread.len(), "passage"));
            }
        }
        let removed = if *removed > 0 { format!(", {removed} left removed") } else { String::new() };
        say!("{}: {add} {total}, {update} {}, {unchanged} already there{removed}", self.project, updated.len());
        if total + updated.len() + unchanged == 0 && self.model.is_none() {
            say!(
                "found no decision records or reverts to add; --gh adds issues, and --model reads documents and history"
            );
        } else if total > 0 && !self.dry_run {
            let enable = if is_enabled { "" } else { ", once `spor enable` has turned the hooks on here" };
            say!("`spor brief` shows what a session will be told{enable}");
        }
        Ok(())
    }

    fn list(&self, verb: &str, noun: &str, rows: impl ExactSizeIterator<Item = String>) -> Result<()> {
        let (count, shown) = (rows.len(), if self.dry_run { usize::MAX } else { ROWS_SHOWN });
        if count > 0 {
            say!(
                "{verb} {}:\n  {}",
                counted(count, noun),
                rows.take(shown).map(|row| one_line(&row, 300)).join("\n  ")
            );
        }
        if count > shown {
            say!("  and {} more", count - shown);
        }
        Ok(())
    }
}
