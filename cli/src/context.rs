//! Everything that a command runs against, resolved once.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use spor_engine::leases::Holder;
use spor_engine::queue::Filter;
use spor_engine::team::Team;
use spor_engine::{Check, Engine, Home, read_folder};
use spor_hook::{Launcher, Site};
use spor_projections::Graph;
use spor_projections::graph::Portion;
use spor_projections::markdown::Folder;
use spor_sync::Client;
use spor_workspace::{Activation, Env, is_slug, slug_of};

use crate::{output, wiring};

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
