//! From a folder to its settings, its graph and its project.

use std::io::Read;
use std::path::Path;

use spor_engine::Home;
use spor_engine::code::coupling::Changed;
use spor_engine::ports::Clock;
use spor_projections::Graph;
use spor_projections::compile::{Outlook, ProjectFilter};
use spor_projections::graph::Facet;
use spor_projections::markdown::Folder;
use spor_workspace::{Activation, Claim, Env, Workspace};

const MARKER_BYTES_READ: u64 = 64 << 10;

pub struct Site {
    pub workspace: Workspace,
    pub home: Home,
    pub clock: Clock,
}

impl Site {
    pub fn resolve(cwd: &Path, env: &Env) -> Self {
        let workspace = Workspace::resolve(cwd, env);
        let home = match workspace.team {
            Some(_) => Home::replica(&workspace.graph_home),
            None => Home { folder: Folder::at(&workspace.nodes_dir), ..Home::at(&workspace.graph_home) }.or_servers(),
        };
        Self { clock: Clock { pinned: workspace.pinned_time }, home, workspace }
    }

    /// The graph that would be in use here without a team or a marker.
    pub fn personal_graph(&self) -> Home {
        let Workspace { config, personal_home, .. } = &self.workspace;
        let home = Home::at(config.home.as_ref().unwrap_or(personal_home));
        Home { folder: config.nodes.as_ref().map_or(home.folder.clone(), Folder::at), ..home }.or_servers()
    }

    /// Whether the graph is a repository of its own, or may become one. We never commit in a code repo.
    pub fn graph_stands_alone(&self, env: &Env) -> bool {
        let Home { dir, folder, .. } = &self.home;
        let is_repo = |dir: &Path| dir.join(".git").exists();
        // A repository at the top of the user's home holds their dotfiles, not the code.
        let enclosing = dir
            .ancestors()
            .skip(1)
            .find(|above| is_repo(above) && env.get("HOME").is_none_or(|home| *above != Path::new(home)));
        let is_code = || {
            let (file, mut marker) = (std::fs::File::open(dir.join(".spor")), Vec::new());
            let _ = file.and_then(|file| file.take(MARKER_BYTES_READ).read_to_end(&mut marker));
            String::from_utf8_lossy(&marker).to_lowercase().contains("graph")
        };
        // Git would commit the link, and not the files behind it.
        !self.home.is_replica()
            && folder.path().parent() == Some(dir)
            && !folder.path().is_symlink()
            && if is_repo(dir) { !is_code() } else { enclosing.is_none() }
    }

    /// The project's slug. A repo that has opted in is remembered, so that git is asked about it only once.
    pub fn slug(&self, graph: &Graph<'_>) -> String {
        if self.workspace.activation == Activation::Enabled {
            self.remembered_slug(graph)
        } else {
            self.workspace.project(|| claims(graph))
        }
    }

    /// The slug, remembered whether or not the repo has opted in: a node is about to be stamped with it.
    pub fn remembered_slug(&self, graph: &Graph<'_>) -> String {
        let remembered = self.workspace.remember_project(|| claims(graph));
        remembered.map_or_else(|_| self.workspace.project(|| claims(graph)), |project| project.slug)
    }

    pub fn outlook(&self, slug: Option<String>) -> Outlook {
        let search = &self.workspace.config.search;
        let projects = ProjectFilter {
            include: search.projects.include.clone(),
            exclude: search.projects.exclude.clone(),
            boost: search.projects.boost.clone().into_iter().collect(),
        };
        Outlook { slug, projects, min_similarity: search.min_sim }
    }

    /// How the journal names this work tree.
    pub fn checkout(&self) -> String {
        self.workspace.root.display().to_string()
    }

    /// `None` for a file outside the work tree.
    pub fn changed(&self, file: &Path) -> Option<Changed> {
        Changed::new(self.workspace.names_of(file), &self.workspace.config.coupling.aliases)
    }

    pub fn front_days(&self) -> u32 {
        let front = &self.workspace.config.queue.front;
        if front.enabled { front.days.try_into().unwrap_or(u32::MAX) } else { 0 }
    }

    /// The stored briefing that the config names for the deepest subtree holding the current folder.
    pub fn subtree_briefing(&self) -> Option<String> {
        let workspace = &self.workspace;
        let holding = workspace
            .config
            .briefs
            .iter()
            .filter(|(subtree, _)| workspace.cwd.starts_with(workspace.root.join(subtree)));
        holding.max_by_key(|(subtree, _)| subtree.len()).map(|(_, id)| id.clone())
    }
}

/// The checkouts that the graph's repo nodes lay claim to.
fn claims(graph: &Graph<'_>) -> Vec<Claim> {
    let repos = graph.heads_listed(Facet::Kind, "repo").unwrap_or_default();
    repos
        .iter()
        .filter_map(|repo| Some((repo.repo_slugs().pop()?.to_owned(), repo.list("fingerprints").to_vec())))
        .collect()
}
