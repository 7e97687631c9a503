//! This machine as an install sees it: its hosts, and where Spor is wired into them.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use itertools::iproduct;
use serde_json::{Value, json};
use spor_hook::Launcher;
use spor_hosts::Host;
use spor_hosts::install::{Error, Installer, Places, Product, Scope, Wired};

use crate::context::Context;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

type Lookup<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

pub struct Machine<'a> {
    context: &'a Context,
    home: PathBuf,
    bin: String,
    env: Lookup<'a>,
}

/// Spor in one host, in one scope.
pub struct Wiring {
    pub host: Host,
    pub scope: Scope,
    state: Result<Wired, Error>,
}

pub fn wirings(context: &Context) -> Vec<Wiring> {
    Machine::new(context).map(|machine| machine.wirings()).unwrap_or_default()
}

impl<'a> Machine<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        let home = context.path(Path::new(context.env.get("HOME").context("no home folder; set HOME")?));
        let spor = Launcher::spor_program()?;
        let bin = spor.parent().and_then(Path::to_str);
        let bin = bin.context("Spor is in a folder whose name is not UTF-8, which settings cannot hold; move it")?;
        Ok(Self { context, home, bin: bin.to_owned(), env: Box::new(|name| context.env.get(name).map(str::to_owned)) })
    }

    pub fn installer(&self) -> Installer<'_> {
        let places = Places {
            product: Product::Spor,
            home: &self.home,
            repo: &self.context.site.workspace.root,
            env: &self.env,
        };
        Installer { places, bin: &self.bin, version: VERSION }
    }

    /// Looks for the host's folder and its program, and starts nothing.
    pub fn has(&self, host: Host) -> bool {
        // The name of Cursor's headless program, `agent`, could be anyone's.
        let programs = if host == Host::Cursor { &["cursor", "cursor-agent"][..] } else { &[host.headless().program] };
        let (path, cwd) = (self.context.env.get("PATH"), &self.context.site.workspace.cwd);
        self.installer().places.folder(host).is_dir()
            || programs.iter().any(|program| which::which_in(program, path, cwd).is_ok())
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        let workspace = &self.context.site.workspace;
        // In the home folder, a repo's files would be the user's own.
        if scope == Scope::Repo
            && (!workspace.in_git || self.home.canonicalize().is_ok_and(|home| home == workspace.root))
        {
            bail!(
                "{} is not a project's git repo; run this inside one, or use `--scope user`",
                workspace.root.display()
            );
        }
        Ok(())
    }

    pub fn require_hook_program(&self) -> Result<()> {
        if !Path::new(&self.bin).join("spor-hook").is_file() {
            bail!("`spor-hook` is not beside `spor` in {}; put both programs in one folder", self.bin);
        }
        Ok(())
    }

    pub fn wirings(&self) -> Vec<Wiring> {
        let scopes = [Scope::User, Scope::Repo].into_iter().filter(|scope| self.require(*scope).is_ok());
        let inspect =
            |(scope, host)| Some(Wiring { host, scope, state: self.installer().inspect(host, scope).transpose()? });
        iproduct!(scopes, Host::ALL).filter_map(inspect).collect()
    }
}

impl Wiring {
    /// What follows `plugin:` in `status`.
    pub fn line(&self) -> String {
        let place = format!("in {} ({} scope)", self.host.title(), self.scope);
        let Wired { version, stale } = match &self.state {
            Ok(wired) => wired,
            Err(error) => return format!("spor@spor not checked {place}: {error}"),
        };
        let warning = if *stale {
            format!(" (STALE — package {VERSION} installed; run 'spor upgrade')")
        } else {
            String::new()
        };
        format!("spor@spor {} loaded {place}{warning}", version.as_deref().unwrap_or("unknown"))
    }

    pub fn is_current(&self) -> bool {
        self.state.as_ref().is_ok_and(|wired| !wired.stale)
    }

    pub fn json(&self) -> Value {
        let wired = self.state.as_ref().ok();
        json!({
            "host": self.host.name(),
            "scope": self.scope.to_string(),
            "version": wired.and_then(|wired| wired.version.as_ref()),
            "stale": wired.map(|wired| wired.stale),
            "error": self.state.as_ref().err().map(Error::to_string),
        })
    }
}
