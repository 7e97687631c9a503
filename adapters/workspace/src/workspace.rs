//! Resolving a folder and an environment into everything that Spor needs to know about them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::checkout::Checkout;
use crate::config::cascade::{Cascade, Places};
use crate::marker::Marker;
use crate::{Activation, Config, Credential, Env, Mode, Problem, credentials, files};

/// The configuration and surroundings of one folder, as they were when resolved.
#[derive(Clone, Debug)]
pub struct Workspace {
    /// The folder that was resolved, with symlinks followed.
    pub cwd: PathBuf,
    /// This work tree's top level, or `cwd` outside git.
    pub root: PathBuf,
    pub in_git: bool,
    /// Holds the user config, approvals and the register of checkouts. May not exist yet.
    pub personal_home: PathBuf,
    /// Holds the graph. It is the personal home unless a marker or `home` says otherwise.
    pub graph_home: PathBuf,
    pub nodes_dir: PathBuf,
    pub activation: Activation,
    /// The team's server, in remote mode. `graph_home` is then its replica.
    pub team: Option<Credential>,
    pub config: Config,
    /// `SPOR_NOW`.
    pub pinned_time: Option<Timestamp>,
    /// `SPOR_DISTILLING`: this process runs inside one of our own model calls.
    pub distilling: bool,
    /// `SPOR_CLAUDE_CMD`.
    pub claude_cmd: Option<String>,
    /// `SPOR_CODEX_CMD`.
    pub codex_cmd: Option<String>,
    pub problems: Vec<Problem>,
    pub(crate) env: Env,
    pub(crate) checkout: Option<Checkout>,
    /// Nearest first.
    pub(crate) markers: Vec<Marker>,
    pub(crate) cascade: Cascade,
}

impl Workspace {
    /// Reads the files that apply to `cwd`. Writes nothing and starts no process.
    pub fn resolve(cwd: &Path, env: &Env) -> Self {
        let mut problems = Vec::new();
        let cwd = files::real(cwd);
        let checkout = Checkout::around(&cwd);
        let personal_home = personal_home(&cwd, env, &mut problems);
        let folders = folders_to_search(&cwd, checkout.as_ref());
        let markers = read_markers(&folders, &mut problems);
        let places =
            Places { cwd: &cwd, folders: &folders, checkout: checkout.as_ref(), personal_home: &personal_home };
        let cascade = Cascade::read(&places, env, &mut problems);
        let config = cascade.config();
        let pinned_time = pinned_time(env, &mut problems);

        let marker_org = markers.iter().find_map(|marker| marker.org.as_deref());
        let team = match config.mode {
            Mode::Local | Mode::Off => Ok(None),
            mode => credentials::resolve(&personal_home, &cascade, env, marker_org).and_then(|team| match team {
                None if mode == Mode::Remote => Err(Problem::fatal(
                    None,
                    "the mode is remote, but there is no server; run `spor join <url> <token>`".into(),
                )),
                team => Ok(team),
            }),
        };
        let team = team.map_err(|problem| problems.push(problem)).unwrap_or_default();
        let binding =
            markers.iter().find_map(|marker| Some((marker, marker.graph.as_ref()?))).filter(|_| team.is_none());
        let (graph_home, nodes_dir) = match binding {
            _ if let Some(team) = &team => (team.replica_in(&personal_home), None),
            // The marker beats `nodes` as well, or personal nodes would enter a shared graph.
            Some((marker, graph)) => (env.locate(graph, &places.in_main(&marker.folder)), None),
            None => (config.home.as_ref().unwrap_or(&personal_home).clone(), config.nodes.clone()),
        };

        Self {
            root: checkout.as_ref().map_or(&cwd, |checkout| &checkout.top).clone(),
            in_git: checkout.is_some(),
            nodes_dir: nodes_dir.unwrap_or_else(|| graph_home.join("nodes")),
            activation: Activation::decide(&config, &cascade, !markers.is_empty(), &problems),
            team,
            distilling: env.get("SPOR_DISTILLING").is_some(),
            claude_cmd: env.get("SPOR_CLAUDE_CMD").map(str::to_owned),
            codex_cmd: env.get("SPOR_CODEX_CMD").map(str::to_owned),
            env: env.clone(),
            cwd,
            personal_home,
            graph_home,
            config,
            pinned_time,
            problems,
            checkout,
            markers,
            cascade,
        }
    }

    /// The first problem that should stop a command.
    pub fn fatal_problem(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.fatal)
    }

    /// The mode in force: never [`Mode::Auto`].
    pub fn mode(&self) -> Mode {
        match self.config.mode {
            Mode::Auto if self.team.is_some() => Mode::Remote,
            Mode::Auto => Mode::Local,
            chosen => chosen,
        }
    }

    /// The checked-out branch, read from `HEAD` on each call. `None` when detached or outside git.
    pub fn branch(&self) -> Option<String> {
        self.checkout.as_ref()?.branch()
    }

    /// Changes whenever `HEAD` moves. Read on each call, with no process. `None` outside git.
    pub fn head_stamp(&self) -> Option<String> {
        self.checkout.as_ref().map(Checkout::head_stamp)
    }

    /// What this work tree calls a file, which need not exist: as given, and then with symlinks followed.
    /// Empty for a file outside it.
    pub fn names_of(&self, file: &Path) -> Vec<String> {
        let file = files::tidy(&self.cwd.join(file));
        let followed = |part: &Path| Some(part.canonicalize().ok()?.join(file.strip_prefix(part).ok()?));
        // The work tree itself may have been reached through a symlink.
        let as_given =
            || followed(file.ancestors().find(|above| above.canonicalize().is_ok_and(|real| real == self.root))?);
        let paths = [
            if file.starts_with(&self.root) { Some(file.clone()) } else { as_given() },
            file.ancestors().find_map(followed),
        ];
        let inside = paths.iter().filter_map(|path| path.as_ref()?.strip_prefix(&self.root).ok()?.to_str());
        let mut names: Vec<String> = inside.map(str::to_owned).collect();
        names.dedup();
        names
    }

    /// The main checkout when this is a linked worktree, else `root`.
    pub fn main_checkout(&self) -> &Path {
        self.checkout.as_ref().map_or(&self.root, |checkout| &checkout.main)
    }
}

/// From `cwd` up to `/`, then the main checkout, whose uncommitted files a worktree lacks.
fn folders_to_search<'a>(cwd: &'a Path, checkout: Option<&'a Checkout>) -> Vec<&'a Path> {
    let main = checkout.map(|checkout| checkout.main.as_path());
    cwd.ancestors().chain(main.filter(|main| !cwd.starts_with(main))).collect()
}

fn read_markers(folders: &[&Path], problems: &mut Vec<Problem>) -> Vec<Marker> {
    let mut markers = Vec::new();
    for folder in folders {
        match Marker::read(folder, problems) {
            Ok(marker) => markers.extend(marker),
            Err(error) => problems.push(error.into()),
        }
    }
    markers
}

fn personal_home(cwd: &Path, env: &Env, problems: &mut Vec<Problem>) -> PathBuf {
    let chosen = env.get("SPOR_HOME");
    if chosen.is_none() && env.user_home().is_none() {
        problems.push(Problem::fatal(None, "no home folder; set HOME or SPOR_HOME".into()));
    }
    env.locate(chosen.unwrap_or("~/.spor"), cwd)
}

fn pinned_time(env: &Env, problems: &mut Vec<Problem>) -> Option<Timestamp> {
    let text = env.get("SPOR_NOW")?;
    let time = text.parse().ok();
    if time.is_none() {
        let cause = format!("SPOR_NOW must be a time like 2026-03-01T09:00:00Z, not {text:?}");
        problems.push(Problem::fatal(None, cause));
    }
    time
}
