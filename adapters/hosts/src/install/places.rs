//! From a host's layout to paths on this machine.

use std::path::{Path, PathBuf};

use super::Product;
use super::layout::{McpStyle, Paths, Scope, Spot};
use crate::Host;

#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub product: Product,
    /// The user's home folder.
    pub home: &'a Path,
    /// The top level of the repo.
    pub repo: &'a Path,
    /// Looks up an environment variable.
    pub env: &'a dyn Fn(&str) -> Option<String>,
}

impl Places<'_> {
    /// Where the host keeps its user's settings.
    pub fn folder(&self, host: Host) -> PathBuf {
        self.moved_folder(host).unwrap_or_else(|| self.home.join(host.layout().folder))
    }

    /// Whether a hook that was wired for `declared` in `scope`, and fired by `caller`, has a twin that answers.
    ///
    /// A host runs the user's hooks and the repo's, and Cursor and Copilot run Claude Code's as well. The host's
    /// own come before Claude Code's, and the user's before the repo's.
    pub fn has_twin(&self, caller: Host, declared: Host, scope: Scope) -> bool {
        let wirings = [(caller, Scope::User), (caller, Scope::Repo), (declared, Scope::User)];
        let mut earlier = wirings.into_iter().take_while(|wiring| *wiring != (declared, scope));
        earlier.any(|(host, scope)| {
            // Of Claude Code's files, Copilot reads only the repo's.
            let is_read = host == caller || caller != Host::Copilot;
            let file = self.hook_file(host, scope);
            is_read
                && file.is_file()
                && std::fs::read_to_string(file).is_ok_and(|text| text.contains(self.product.hook_program()))
        })
    }

    pub fn hook_file(&self, host: Host, scope: Scope) -> PathBuf {
        let file = self.locate(host, scope, host.layout().hook_file);
        let name = file.file_name().unwrap_or_default().to_string_lossy().replace('*', self.product.name());
        file.with_file_name(name)
    }

    pub(super) fn mcp_file(&self, host: Host, scope: Scope) -> PathBuf {
        let file = self.locate(host, scope, host.layout().mcp_file);
        let commented = file.with_extension("jsonc");
        if host.layout().mcp == McpStyle::OpenCode && !file.exists() && commented.exists() { commented } else { file }
    }

    pub(super) fn skills_folder(&self, host: Host, scope: Scope) -> PathBuf {
        let layout = host.layout();
        self.locate(
            host,
            scope,
            if self.product == Product::Spor { layout.skills_folder } else { layout.agent_skills_folder },
        )
    }

    fn moved_folder(&self, host: Host) -> Option<PathBuf> {
        let (variable, below) = host.layout().moved_by?;
        Some(std::path::absolute((self.env)(variable)?).ok()?.join(below).components().collect())
    }

    fn locate(&self, host: Host, scope: Scope, (for_user, in_repo): Paths) -> PathBuf {
        match (scope, for_user) {
            (Scope::Repo, _) => self.repo.join(in_repo),
            (Scope::User, Spot::Own(path)) => self.folder(host).join(path),
            (Scope::User, Spot::Home(path)) => self.home.join(path),
            (Scope::User, Spot::HomeOrMoved(path)) => {
                self.moved_folder(host).as_deref().unwrap_or(self.home).join(path)
            }
        }
    }
}
