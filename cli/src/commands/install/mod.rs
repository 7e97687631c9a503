//! `install`, `upgrade` and `uninstall`.

mod agents_md;
mod apply;
mod machine;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::json;
use spor_engine::text::unknown;
use spor_hosts::Host;
use spor_hosts::install::agents_md::{self as block, Block};
use spor_hosts::install::{Part, Plan, Scope};
use spor_workspace::Activation;

pub use agents_md::AgentsMd;
pub use machine::{Wiring, wirings};

use crate::context::Context;
use crate::{output, say};
use apply::Mode;
use machine::Machine;

fn host(typed: &str) -> Result<Host, String> {
    typed.trim().to_lowercase().parse().map_err(|_| unknown("host", typed, Host::ALL.map(Host::name)))
}

fn titles(hosts: impl IntoIterator<Item = Host>) -> String {
    hosts.into_iter().unique().map(Host::title).join(", ")
}

#[derive(clap::Args)]
pub struct Install {
    /// claude, codex, gemini, cursor, copilot or opencode [default: only list what is here]
    #[arg(value_name = "HOST", value_parser = host)]
    hosts: Vec<Host>,
    /// Every host that is found on this machine
    #[arg(long)]
    all: bool,
    /// `user` for you in every repo, or `repo` for files to commit
    #[arg(long, default_value_t)]
    scope: Scope,
    /// Also join the team at this address, as `spor join` does
    #[arg(long, value_name = "URL", requires = "token")]
    server: Option<String>,
    /// Your token for that server
    #[arg(long, requires = "server")]
    token: Option<String>,
    /// Accepted for scripts that pass it: the MCP server is always wired in, and in a team it works on the team's graph
    #[arg(long, hide = true)]
    mcp: bool,
    #[command(flatten)]
    mode: Mode,
}

impl Install {
    pub fn run(self, context: &Context) -> Result<()> {
        let machine = Machine::new(context)?;
        if self.hosts.is_empty() && !self.all && !self.mode.print {
            self.join(context)?;
            return list_hosts(&machine, self.mode);
        }
        machine.require(self.scope)?;
        machine.require_hook_program()?;
        let found = Host::ALL.into_iter().filter(|host| (self.all || self.hosts.is_empty()) && machine.has(*host));
        let hosts: Vec<Host> = self.hosts.iter().copied().chain(found).unique().collect();
        if hosts.is_empty() && !self.all {
            return list_hosts(&machine, self.mode);
        }
        let Some(first) = hosts.first() else {
            bail!("found no agent on this machine; name one, as in `spor install claude`")
        };
        let mut plan = Plan::default();
        hosts.iter().try_for_each(|host| machine.installer().install(&mut plan, *host, self.scope))?;

        let mut done = format!("installed Spor for {} ({} scope)", titles(hosts.clone()), self.scope);
        done += &steps(&machine, &plan, hosts.iter().map(|host| (*host, self.scope)));
        if self.scope == Scope::Repo {
            done += "\nCommit these files. They need `spor` and `spor-hook` on each person's PATH.";
        }
        if context.site.workspace.activation != Activation::Enabled {
            let onboard = first.skill_command("onboard");
            done +=
                &format!("\nHooks act only in repos that opt in: run `spor enable` there, or {onboard} in the agent.");
        }
        self.join(context)?;
        self.mode.carry_out(context, &plan, &done, &format!("already installed for {}", titles(hosts)))
    }

    fn join(&self, context: &Context) -> Result<()> {
        if let Some((server, token)) = self.server.as_ref().zip(self.token.as_ref()).filter(|_| !self.mode.print) {
            output::note(&super::team::join(context, server, token, None)?.1);
        }
        Ok(())
    }
}

/// What is left for the user to do in the hosts whose hooks the plan changes, a line each.
fn steps(machine: &Machine<'_>, plan: &Plan, wired: impl Iterator<Item = (Host, Scope)>) -> String {
    let changed = |(host, scope): &(Host, Scope)| {
        let file = machine.installer().places.hook_file(*host, *scope);
        plan.changes().any(|change| change.part == Part::Hooks && change.file == file)
    };
    let steps = wired.filter(changed).filter_map(|(host, _)| host.step_after_install()).unique();
    steps.chain(["Sessions that are open now need a restart."]).map(|step| format!("\n{step}")).collect()
}

fn list_hosts(machine: &Machine<'_>, mode: Mode) -> Result<()> {
    let wirings = machine.wirings();
    let scopes =
        |host| wirings.iter().filter(|wiring| wiring.host == host).map(|wiring| wiring.scope.to_string()).collect_vec();
    if mode.format.json {
        let hosts =
            Host::ALL.map(|host| json!({"host": host.name(), "found": machine.has(host), "installed": scopes(host)}));
        return Ok(output::json(&json!({"hosts": hosts}))?);
    }
    output::table(&Host::ALL.map(|host| {
        let installed = if scopes(host).is_empty() {
            String::new()
        } else {
            format!("Spor is installed ({})", scopes(host).join(", "))
        };
        [host.to_string(), if machine.has(host) { "found" } else { "not found" }.to_owned(), installed]
    }))?;
    say!("Nothing was changed. Run `spor install <host>`, or `spor install --all` for each one found.");
    Ok(())
}

#[derive(clap::Args)]
pub struct Upgrade {
    /// The hosts to refresh [default: every host that has Spor]
    #[arg(value_name = "HOST", value_parser = host)]
    hosts: Vec<Host>,
    /// Only `user` or only `repo` [default: both]
    #[arg(long)]
    scope: Option<Scope>,
    /// Accepted for scripts that pass it: upgrading never uses the network
    #[arg(long, hide = true)]
    no_net: bool,
    #[command(flatten)]
    mode: Mode,
}

impl Upgrade {
    pub fn run(self, context: &Context) -> Result<()> {
        let machine = Machine::new(context)?;
        self.scope.map_or(Ok(()), |scope| machine.require(scope))?;
        machine.require_hook_program()?;
        let wired = machine.wirings().into_iter().map(|wiring| (wiring.host, wiring.scope));
        let wired = wired
            .filter(|(host, _)| self.hosts.is_empty() || self.hosts.contains(host))
            .filter(|(_, scope)| self.scope.is_none_or(|only| only == *scope))
            .collect_vec();
        if let Some(absent) = self.hosts.iter().find(|named| wired.iter().all(|(host, _)| host != *named)) {
            bail!("Spor is not installed for {}; run `spor install {absent}`", absent.title());
        }
        let mut plan = Plan::default();
        wired.iter().try_for_each(|(host, scope)| machine.installer().install(&mut plan, *host, *scope))?;
        if self.hosts.is_empty() && self.scope != Some(Scope::User) {
            let refreshed = block::inspect(&context.site.workspace.root).map_err(Into::into).and_then(|found| {
                found.map_or(Ok(()), |found| {
                    agents_md::plan_block(context, &mut plan, found == Block::AdviceAndBriefing)
                })
            });
            // The hosts matter more, and do not depend on it.
            if let Err(error) = refreshed {
                output::note(&format!("warning: {error}"));
            }
        }
        let version = machine::VERSION;
        let done = format!("upgraded to Spor {version}{}", steps(&machine, &plan, wired.iter().copied()));
        let unchanged = match titles(wired.iter().map(|(host, _)| *host)) {
            none if none.is_empty() => "Spor is not installed for any host; run `spor install`".to_owned(),
            hosts => format!("already at Spor {version}: {hosts}"),
        };
        self.mode.carry_out(context, &plan, &done, &unchanged)
    }
}

#[derive(clap::Args)]
pub struct Uninstall {
    /// The hosts to take it out of [default: every host]
    #[arg(value_name = "HOST", value_parser = host)]
    hosts: Vec<Host>,
    /// Every host, as when none is named
    #[arg(long, conflicts_with = "hosts")]
    all: bool,
    /// `user`, or `repo` for this repo's files, which with no host named includes the block in AGENTS.md
    #[arg(long, default_value_t)]
    scope: Scope,
    #[command(flatten)]
    mode: Mode,
}

impl Uninstall {
    pub fn run(self, context: &Context) -> Result<()> {
        let machine = Machine::new(context)?;
        machine.require(self.scope)?;
        let hosts = if self.hosts.is_empty() { &Host::ALL[..] } else { &self.hosts };
        let mut plan = Plan::default();
        hosts.iter().try_for_each(|host| machine.installer().uninstall(&mut plan, *host, self.scope))?;
        if self.hosts.is_empty() && self.scope == Scope::Repo {
            block::remove(&mut plan, &context.site.workspace.root)?;
        }
        let elsewhere =
            machine.wirings().into_iter().find(|left| left.scope != self.scope && hosts.contains(&left.host));
        let left = elsewhere.map_or(String::new(), |Wiring { scope, .. }| {
            format!("\nSpor is still installed in {scope} scope; `spor uninstall --scope {scope}` removes that.")
        });
        let done = format!("uninstalled Spor ({} scope); the graph is untouched{left}", self.scope);
        self.mode.carry_out(context, &plan, &done, &format!("nothing to uninstall in {} scope{left}", self.scope))
    }
}
