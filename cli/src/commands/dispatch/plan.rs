//! From the flags to one run: its task, folder, host and prompt. Nothing here changes anything.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use spor_engine::dispatch::{Assignment, Depth, Guard, Run, Task};
use spor_engine::queue::Filter;
use spor_engine::redact::redact;
use spor_engine::text::{kebab, one_line, without_bom_and_crlf};
use spor_engine::{Check, lookup, refuse};
use spor_hook::Site;
use spor_hosts::Host;
use spor_hosts::dispatch::Setting;
use spor_projections::Graph;
use spor_projections::graph::Head;
use spor_projections::queue::Readiness;

use super::Dispatch;
use crate::context::{Context, project_token};
use crate::{input, models};

/// Linux allows 128 KiB in one argument.
const MAX_TEXT_BYTES: usize = 120_000;

pub struct Plan {
    pub run: Run,
    pub host: Host,
    pub installed: bool,
    /// The checkout that the agent works in, or that its work tree belongs to.
    pub site: Site,
    pub slug: String,
    /// The branch of its work tree, if it gets one.
    pub branch: Option<String>,
    pub backfill: bool,
    pub depth: Depth,
    pub prompt: String,
    pub guards: Vec<Guard>,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn make(flags: &Dispatch, context: &Context) -> Result<Self> {
        // The outer result is the store's, and the inner one ours.
        context.engine.read(Check::AllFiles, |graph| Ok(Self::on(graph, flags, context)))?
    }

    fn on(graph: &Graph<'_>, flags: &Dispatch, context: &Context) -> Result<Self> {
        let task = flags.task(graph, context)?;
        let (site, slug) = flags.checkout(graph, context, &task)?;
        let config = &site.workspace.config.dispatch;
        let template = flags.template.as_deref().map(|file| context.path(file)).or_else(|| config.template.clone());
        let template = template.map(|file| read_text(fs_err::File::open(file)?, "the template")).transpose()?;

        let name = flags.name.as_deref().map_or_else(|| task.name(&slug), |name| one_line(&redact(name), 160));
        if name.is_empty() {
            bail!("the run's name is empty; give one with --name");
        }
        let wants_worktree = flags.worktree || (config.worktree && !flags.no_worktree && !flags.backfill);
        if wants_worktree && !site.workspace.in_git {
            bail!(
                "{} is not a git repository, so it can have no work tree; use --no-worktree",
                site.workspace.cwd.display()
            );
        }
        let branch = wants_worktree.then(|| kebab(&name, 160));
        if branch.as_ref().is_some_and(String::is_empty) {
            bail!("'{name}' cannot name a branch; give the run a --name with letters in it");
        }
        let dir =
            branch.as_ref().map_or_else(|| site.workspace.cwd.clone(), |branch| site.workspace.worktree_path(branch));

        let profile = task.profile(graph, flags.profile.as_deref())?;
        let host = flags.host(context, profile.as_deref())?;
        let found = locate(context, host);
        let program =
            found.as_ref().map_or_else(|| program(context, host).to_owned(), |path| path.display().to_string());
        let command = [vec![program], flags.arguments(host, &name, profile.as_deref())?].concat();

        let depth = match flags {
            Dispatch { no_brief: true, .. } | Dispatch { backfill: true, .. } => Depth::Nothing,
            Dispatch { full: true, .. } => Depth::Full,
            _ => Depth::Digest,
        };
        let outlook = site.outlook(Some(slug.clone()));
        let assignment = Assignment {
            task: &task,
            slug: &slug,
            dir: &dir,
            outlook,
            depth,
            claimed: !flags.no_claim,
            backfill_skill: host.skill_command("backfill"),
        };
        let (prompt, unknown) = assignment.prompt(graph, template.as_deref())?;
        if prompt.trim().is_empty() {
            bail!("the template gives an empty prompt; put {{{{task}}}} or {{{{default}}}} in it");
        }
        if prompt.len() > MAX_TEXT_BYTES && !host.dispatch().prompt_on_stdin {
            bail!("the prompt is over {MAX_TEXT_BYTES} bytes, the most that {} takes; shorten the task", host.title());
        }
        let mut warnings: Vec<String> =
            unknown.iter().map(|name| format!("{{{{{name}}}}} is not a placeholder, and was left empty")).collect();
        if let Some(node) = task.node() {
            warnings.extend(doubts(graph, context, node)?);
        }

        let guards = context.engine.dispatch_guards(&task, &name, !flags.no_claim);
        let node = task.node().map(|node| node.id().to_owned());
        let run = Run { name, node, host: host.name().to_owned(), dir, command, ..Run::default() };
        let (installed, backfill) = (found.is_some(), flags.backfill);
        Ok(Self { run, host, installed, site, slug, branch, backfill, depth, prompt, guards, warnings })
    }
}

impl Dispatch {
    fn task(&self, graph: &Graph<'_>, context: &Context) -> spor_engine::Result<Task> {
        if self.backfill {
            return Ok(Task::Backfill);
        }
        if self.from_queue {
            let mut filter = context.queue_filter(graph, self.slug.as_deref());
            if let (Some(dir), None) = (&self.dir, &self.slug) {
                filter.project = Some(Site::resolve(&context.path(dir), &context.env).slug(graph));
            }
            return lookup::require(graph, &context.engine.queue(graph, &filter)?.first_free()?.id).map(Task::Node);
        }
        match &self.node {
            Some(id) => lookup::require(graph, id).map(Task::Node),
            None if self.words.iter().map(String::len).sum::<usize>() > MAX_TEXT_BYTES => {
                refuse!("the task is over {MAX_TEXT_BYTES} bytes; put it in a file, and name the file in the task")
            }
            None => Task::from_words(graph, &self.words.join(" ")),
        }
    }

    /// The checkout to work in, and its project.
    fn checkout(&self, graph: &Graph<'_>, context: &Context, task: &Task) -> Result<(Site, String)> {
        let here = &context.site.workspace;
        let stamp = task.node().and_then(|node| node.stamp()).filter(|stamp| !stamp.is_empty());
        let wanted = self.slug.as_deref().or(stamp).map(project_token);
        let scope = wanted.as_deref().map(|slug| graph.repo_scope(slug)).transpose()?;
        let is_wanted = |slug: &str| {
            wanted.as_deref().is_none_or(|wanted| wanted == slug)
                || scope.iter().flat_map(|scope| &scope.stamps).any(|stamp| stamp == slug)
        };
        let dir = match (&self.dir, &wanted, task.node()) {
            (Some(dir), ..) => context.path(dir),
            (None, None, Some(node)) => {
                bail!("{} belongs to no repo; say where to work with --dir or --slug", node.id())
            }
            (None, Some(slug), _) if here.config.dispatch.repos.contains_key(slug) => {
                here.config.dispatch.repos[slug].clone()
            }
            (None, ..) if is_wanted(&context.site.slug(graph)) => here.main_checkout().to_owned(),
            (None, slug, _) => {
                here.repos().into_iter().find(|(slug, _)| is_wanted(slug)).map(|(_, dir)| dir).with_context(|| {
                    let slug = slug.as_deref().unwrap_or_default();
                    format!("no checkout of '{slug}' is known here; give --dir, or run `spor repos add {slug} <path>`")
                })?
            }
        };
        if !dir.is_dir() {
            bail!("{} is not a folder; say where to work with --dir", dir.display());
        }
        let site = Site::resolve(&dir, &context.env);
        if let Some(problem) = site.workspace.fatal_problem() {
            bail!("{problem}");
        }
        let own = site.slug(graph);
        // In a monorepo the part's marker names the project, and the top of the checkout may be another.
        let is_this_checkout = dir == here.main_checkout() && is_wanted(&context.site.slug(graph));
        if !is_wanted(&own) && !is_this_checkout && self.dir.is_none() && !self.force {
            let wanted = wanted.unwrap_or_default();
            bail!(
                "{} is the project '{own}', not '{wanted}'; mend that with `spor repos add {wanted} <path>`, or add --force",
                dir.display()
            );
        }
        Ok((site, wanted.unwrap_or(own)))
    }

    fn host(&self, context: &Context, profile: Option<&Head>) -> Result<Host> {
        let of_profile = profile.filter(|_| self.host.is_none()).and_then(|profile| {
            let host = profile.text("harness")?.trim().to_lowercase().parse::<Host>();
            Some(host.with_context(|| format!("the `harness` of {} cannot be used", profile.id())))
        });
        // Cursor's program has so common a name that finding it proves nothing.
        let installed = || Host::ALL.into_iter().find(|host| *host != Host::Cursor && locate(context, *host).is_some());
        Ok(self.host.or(of_profile.transpose()?).or_else(installed).unwrap_or(Host::ClaudeCode))
    }

    fn arguments(&self, host: Host, name: &str, profile: Option<&Head>) -> Result<Vec<String>> {
        let mut chosen = vec![(Setting::Name, name)];
        let its_own = |profile: &&Head| profile.text("harness").is_none_or(|harness| harness.parse() == Ok(host));
        let model = self.model.as_deref().or_else(|| profile.filter(its_own)?.text("model"));
        chosen.extend(model.map(|model| (Setting::Model, model)));
        for (setting, flag, value) in [
            (Setting::PermissionMode, "--permission-mode", &self.permission_mode),
            (Setting::Agent, "--agent", &self.agent),
            (Setting::Sandbox, "--sandbox", &self.sandbox),
            (Setting::ApprovalPolicy, "--approval-policy", &self.approval_policy),
        ] {
            let Some(value) = value else { continue };
            if !host.dispatch().has(setting) {
                bail!("{} has no {flag}; leave it out, or choose another host with --host", host.title());
            }
            chosen.push((setting, value));
        }
        Ok(host.dispatch().args(&chosen))
    }
}

/// What the queue holds against giving this node to an agent, short of forbidding it.
fn doubts(graph: &Graph<'_>, context: &Context, node: &Head) -> Result<Vec<String>> {
    let (id, project) = (node.id(), node.stamp().map(str::to_owned));
    let listing =
        context.engine.queue(graph, &Filter { project, readiness: vec![Readiness::Human], ..Filter::default() })?;
    let for_a_person = listing.queue.items.iter().find(|item| item.id == id);
    let for_a_person =
        for_a_person.map(|item| format!("{id} may need a person: {}", item.readiness_reasons.join(", ")));
    let blockers = graph.blockers(id)?.into_iter().map(|blocker| format!("{id} is blocked by {}", blocker.id()));
    Ok(for_a_person.into_iter().chain(blockers).collect())
}

fn program(context: &Context, host: Host) -> &str {
    models::chosen_program(&context.site.workspace, host).unwrap_or(host.dispatch().program)
}

fn locate(context: &Context, host: Host) -> Option<PathBuf> {
    which::which_in(program(context, host), context.env.get("PATH").or(Some("")), &context.site.workspace.cwd).ok()
}

pub fn read_text(source: impl Read, what: &str) -> Result<String> {
    let Some(bytes) = input::at_most(source, MAX_TEXT_BYTES)? else {
        bail!("{what} is over {MAX_TEXT_BYTES} bytes; shorten it")
    };
    Ok(without_bom_and_crlf(&input::utf8(bytes, what)?))
}
