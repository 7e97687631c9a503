//! Everything that a command runs against, resolved once.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use spor_engine::code::Extent;
use spor_engine::leases::Holder;
use spor_engine::queue::Filter;
use spor_engine::team::{Effort, Team};
use spor_engine::{Caller, Check, Denial, Drained, Engine, Home, read_folder};
use spor_hook::{Launcher, Site};
use spor_projections::Graph;
use spor_projections::graph::Portion;
use spor_projections::markdown::Folder;
use spor_sync::{Client, wire};
use spor_workspace::{Activation, Env, is_slug, slug_of};

use crate::{models, output, wiring};

pub struct Context {
    pub env: Env,
    pub site: Site,
    pub engine: Engine,
    pub launcher: Launcher,
}

/// Reads another folder of nodes, or the graph of another time.
#[derive(clap::Args, Default)]
pub struct Source {
    /// Read this folder of node files, and not the graph
    #[arg(long, value_name = "DIR")]
    pub nodes: Option<PathBuf>,
    #[arg(long, value_name = "WHEN", help = AT_HELP, conflicts_with = "nodes")]
    pub at: Option<String>,
}

pub const AT_HELP: &str = "The graph as it was at the end of a day, or at a time, an event or a commit of the graph";

impl Context {
    pub fn new(cwd: &Path, env: Env, launcher: Launcher) -> Self {
        let site = Site::resolve(cwd, &env);
        let home = Home { may_commit: site.graph_stands_alone(&env), ..site.home.clone() };
        let client = site.workspace.team.as_ref().and_then(|team| wiring::client(team, &site.workspace).ok());
        let team = client.map_or(Team::Alone, |client| Team::Replica(Rc::new(client)));
        Self { engine: wiring::engine(home, site.clock).in_team(team), env, site, launcher }
    }

    /// The same caller in another folder, or in this one with its settings read afresh.
    pub fn at(&self, folder: &Path) -> Self {
        Self::new(folder, self.env.clone(), self.launcher)
    }

    /// The way to the team's server, for the commands that have no meaning without one.
    pub fn client(&self) -> Result<Client> {
        let workspace = &self.site.workspace;
        let Some(team) = &workspace.team else { bail!("this needs a team server; run `spor join <url> <token>`") };
        Ok(wiring::client(team, workspace)?)
    }

    /// Where a write goes, as people know it.
    pub fn graph_name(&self) -> String {
        let folder = || self.engine.home.folder.path().display().to_string();
        self.site.workspace.team.as_ref().map_or_else(folder, |team| team.server.clone())
    }

    /// What a door does before each piece of work: checks the settings, and brings a replica up to date.
    pub fn get_ready(&self) -> Result<()> {
        self.require_usable_settings()?;
        Ok(self.engine.refresh()?)
    }

    /// Refuses to guess at which graph is meant when the settings are broken.
    pub fn require_usable_settings(&self) -> Result<()> {
        let workspace = &self.site.workspace;
        if let Some(problem) = workspace.fatal_problem() {
            bail!("{problem}");
        }
        if workspace.team.is_some() {
            self.client()?;
        }
        Ok(())
    }

    pub fn read<T>(
        &self,
        source: &Source,
        check: Check<'_>,
        query: impl Fn(&Graph<'_>) -> spor_engine::Result<T>,
    ) -> Result<T> {
        Ok(match (&source.nodes, &source.at) {
            (Some(dir), _) => query(&Graph::of(&read_folder(&Folder::at(self.path(dir)))?)?)?,
            (None, at @ Some(_)) => self.engine.read_at(at.as_deref(), Portion::Nodes, query)?,
            (None, None) => self.engine.read(check, query)?,
        })
    }

    /// A path from the command line, made absolute.
    pub fn path(&self, typed: &Path) -> PathBuf {
        self.site.workspace.cwd.join(typed)
    }

    /// The project of the current folder, unless it is no repo at all, or is the graph itself.
    pub fn project_here(&self, graph: &Graph<'_>) -> Option<String> {
        let workspace = &self.site.workspace;
        let in_a_repo = workspace.in_git || workspace.activation != Activation::OffByDefault;
        let in_the_graph = workspace.root == workspace.graph_home && self.engine.home.may_commit;
        (in_a_repo && !in_the_graph).then(|| self.site.slug(graph))
    }

    /// Who this is, to a claim.
    pub fn holder(&self) -> Holder {
        Holder::of(self.env.get("SPOR_SESSION_ID"))
    }

    /// The whole queue of `--project`, else of `queue.project`, else of the current folder's project.
    pub fn queue_filter(&self, graph: &Graph<'_>, typed: Option<&str>) -> Filter {
        let named = typed.or(self.site.workspace.config.queue.project.as_deref()).map(project_token);
        let project = named.or_else(|| self.project_here(graph));
        Filter { project, front_days: self.site.front_days(), holder: self.holder(), ..Filter::default() }
    }

    /// What to stamp a new node with: `--project`, or the current folder's project.
    pub fn stamp(&self, graph: &Graph<'_>, typed: Option<&str>) -> String {
        match typed {
            Some(typed) => project_token(typed),
            // The first write is tried out before its home is made, and a trial must leave nothing behind.
            None if self.engine.home.exists() && self.site.workspace.in_git => self.site.remembered_slug(graph),
            None => self.site.workspace.project(Vec::new),
        }
    }

    /// The code comes first, so that no model holds up a link, and again after the models, for the nodes that they made.
    pub fn drain(&self, caller: Caller) -> spor_engine::Result<Drained> {
        let mut drained = Drained::default();
        self.drain_outbox(caller, &mut drained)?;
        // Hooks can start drains faster than they finish. The turn ends before any slow model is called.
        if caller == Caller::Background && self.engine.home.exists() {
            let Some(_turn) = self.engine.take_turn(&self.kind_of_drain())? else { return Ok(drained) };
            self.drain_code(caller, Extent::Changed, &mut drained)?;
            self.engine.drain_files(caller, &mut drained)?;
        } else {
            self.drain_code(caller, Extent::EveryNode, &mut drained)?;
        }
        self.engine.drain(caller, &models::Configured { env: &self.env }, &mut drained)?;
        for folder in std::mem::take(&mut drained.folders) {
            let there = self.at(Path::new(&folder));
            if there.engine.home.dir == self.engine.home.dir {
                there.drain_code(caller, Extent::Changed, &mut drained)?;
                if there.engine.take_left_work() {
                    self.engine.drain_files(caller, &mut drained)?;
                }
            }
        }
        match self.send_calls() {
            Err(error) if error.is_refusal() || error.denial().is_some() => {
                drained.waiting.insert(format!("the figures of model calls are not sent: {error}"));
            }
            sent => sent?,
        }
        Ok(drained)
    }

    /// In a team, tells the server what our model calls have cost.
    pub fn send_calls(&self) -> spor_engine::Result<()> {
        let Ok(server) = self.client() else { return Ok(()) };
        self.engine.send_calls(|calls| server.post(wire::CALLS, &serde_json::json!({"calls": calls})).map(drop))
    }

    /// A server that is away holds up none of the other work.
    fn drain_outbox(&self, caller: Caller, drained: &mut Drained) -> spor_engine::Result<()> {
        if self.engine.remote().is_none() {
            return Ok(());
        }
        let turn = (caller == Caller::Background).then(|| self.engine.take_turn("sync")).transpose()?;
        if matches!(turn, Some(None)) {
            return Ok(());
        }
        match self.engine.sync(Effort::Full) {
            Ok(synced) => drained.done.extend(synced.describe()),
            Err(error) if error.denial() == Some(Denial::Unavailable) => drained.waiting.extend([error.to_string()]),
            Err(error) => return Err(error),
        }
        self.engine.renew_claims_at_work()
    }

    /// Drains stand in for each other only if they see the same code and would choose the same model.
    fn kind_of_drain(&self) -> String {
        let settings = self
            .env
            .iter()
            .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SPOR_") && *name != "SPOR_SESSION_ID");
        let mut hasher = DefaultHasher::new();
        (&self.site.workspace.root, settings.collect::<BTreeSet<_>>()).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// [`Self::finish`] for a server, which outlives its drains.
    pub fn finish_and_reap(&self) {
        if let Some(mut drain) = self.finish() {
            std::thread::spawn(move || drain.wait());
        }
    }

    /// Hands what the command left undone to a drain in the background.
    pub fn finish(&self) -> Option<std::process::Child> {
        if !self.engine.take_left_work() {
            return None;
        }
        self.launcher.start_drain(&self.site.workspace.cwd).unwrap_or_else(|error| {
            output::note(&format!("warning: could not start a drain ({error}); run `spor drain` to commit"));
            None
        })
    }
}

/// `--project Shop_API` means the project that a folder of that name would be.
pub fn project_token(typed: &str) -> String {
    if is_slug(typed) { typed.to_owned() } else { slug_of(&spor_engine::redact::redact(typed)) }
}
