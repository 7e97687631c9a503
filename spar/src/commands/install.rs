//! `install`, `uninstall` and `emit`. None of them touches spar's own folder.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;
use spor_hosts::Host;
use spor_hosts::install::{Disk, Installer, Part, Places, Plan, Product, Scope};

use crate::machine::variable;
use crate::{Machine, Reply, Result, refuse};

#[derive(clap::Args)]
pub struct Hosts {
    /// claude-code, codex, gemini, cursor, copilot or opencode [default: each one found]
    #[arg(value_name = "AGENT", value_parser = host)]
    named: Vec<Host>,
    /// The same, as a flag
    #[arg(long, value_parser = host)]
    agent: Vec<Host>,
    /// Show what would change, and change nothing
    #[arg(long, alias = "print")]
    dry_run: bool,
}

fn host(typed: &str) -> Result<Host, spor_hosts::UnknownHost> {
    typed.trim().to_lowercase().parse()
}

fn with_installer<T>(machine: &Machine, work: impl FnOnce(&Installer<'_>) -> Result<T>) -> Result<T> {
    let Some(home) = variable("HOME").map(|home| machine.cwd.join(home)) else { refuse!("no home folder; set HOME") };
    let program = std::env::current_exe()?;
    let Some(bin) = program.parent().and_then(Path::to_str) else {
        refuse!("settings cannot hold the path of spar, which is not UTF-8; move the program")
    };
    let places = Places { product: Product::Spar, home: &home, repo: &machine.cwd, env: &variable };
    work(&Installer { places, bin, version: env!("CARGO_PKG_VERSION") })
}

impl Hosts {
    fn chosen(&self, by_default: impl Fn(&Host) -> bool) -> Vec<Host> {
        let named = self.named.iter().chain(&self.agent).copied().unique().collect_vec();
        if named.is_empty() { Host::ALL.into_iter().filter(by_default).collect() } else { named }
    }

    pub fn install(&self, machine: &Machine) -> Result<Reply> {
        with_installer(machine, |installer| {
            let hosts = self.chosen(|host| installer.places.folder(*host).is_dir());
            if hosts.is_empty() {
                refuse!("found no agent's settings on this machine; name one, as in `spar install claude-code`");
            }
            let mut plan = Plan::default();
            hosts.iter().try_for_each(|host| installer.install(&mut plan, *host, Scope::User))?;
            let titles = hosts.iter().map(|host| host.title()).join(", ");
            let mut done = vec![format!("Installed spar for {titles}. Restart the sessions that are open.")];
            done.extend(hosts.iter().filter_map(|host| host.step_after_install()).map(str::to_owned));
            if machine.require_setup().is_err() {
                done.push("It does nothing until you name a project: `spar setup --project <folder>`.".into());
            }
            self.carry_out(machine, &plan, &done.join("\n"), &format!("spar is already installed for {titles}."))
        })
    }

    pub fn uninstall(&self, machine: &Machine) -> Result<Reply> {
        let mut plan = Plan::default();
        with_installer(machine, |installer| {
            Ok(self.chosen(|_| true).iter().try_for_each(|host| installer.uninstall(&mut plan, *host, Scope::User))?)
        })?;
        let done = format!("Uninstalled spar. What it has recorded stays in {}.", machine.home.display());
        self.carry_out(machine, &plan, &done, "There is nothing to uninstall.")
    }

    fn carry_out(&self, machine: &Machine, plan: &Plan, done: &str, unchanged: &str) -> Result<Reply> {
        let mut backups = Vec::new();
        if !self.dry_run {
            plan.require_writable()?;
            backups = back_up(machine, plan)?;
            apply(machine, plan, true)?;
        }
        let mut lines = plan.describe(self.dry_run, machine.shared.redact);
        let last = match (lines.is_empty(), self.dry_run) {
            (true, _) => unchanged,
            (false, true) => "Nothing was changed.",
            (false, false) => done,
        };
        lines.extend(backups.iter().map(|backup| format!("backed up to {backup}")).chain([last.to_owned()]));
        Ok(Reply::new(lines.join("\n"), json!({"changes": plan.json(), "applied": !self.dry_run, "backups": backups})))
    }
}

/// Copies each settings file to a free name beside it. An earlier backup is never written over.
fn back_up(machine: &Machine, plan: &Plan) -> Result<Vec<String>> {
    let mut backups = Vec::new();
    for change in
        plan.changes().filter(|change| change.part != Part::Skill && change.file.file_stem() != Some("spar".as_ref()))
    {
        let (Some(before), Some(_)) = (&change.before, &change.after) else { continue };
        let name = |number: u32| {
            let ending = if number == 1 { "spar-backup".into() } else { format!("spar-backup-{number}") };
            change.file.with_added_extension(ending)
        };
        let fits = |copy: &PathBuf| !copy.exists() || std::fs::read_to_string(copy).is_ok_and(|text| text == *before);
        let copy = (1..).map(name).find(fits).expect("the numbers do not run out");
        machine.write_private(&copy, before)?;
        backups.push(copy.display().to_string());
    }
    Ok(backups)
}

fn apply(machine: &Machine, plan: &Plan, private: bool) -> Result<()> {
    let write = |file: &Path, text: &str| (machine.shared.replace_file)(file, text, private);
    // A host's folder is how the next install finds it.
    let own_folders = with_installer(machine, |installer| Ok(Host::ALL.map(|host| installer.places.folder(host))))?;
    let keeps = |folder: &Path| own_folders.iter().any(|own| own.starts_with(folder));
    Ok(plan.apply(&Disk { write: &write, keeps: &keeps })?)
}

pub fn emit(machine: &Machine, folder: &Path) -> Result<Reply> {
    let (folder, mut plan) = (spor_hosts::without_dots(&machine.cwd.join(folder)), Plan::default());
    if folder.exists() && !folder.is_dir() {
        refuse!("{} is not a folder; name one to write the plugin in", folder.display());
    }
    with_installer(machine, |installer| Ok(installer.package(&mut plan, &folder)?))?;
    apply(machine, &plan, false)?;
    let mut lines = plan.describe(false, machine.shared.redact);
    lines.push(format!(
        "The plugin is in {0}. In Claude Code: `/plugin marketplace add {0}`, then `/plugin install spar@spar`.",
        folder.display()
    ));
    Ok(Reply::new(lines.join("\n"), json!({"folder": folder.to_string_lossy(), "changes": plan.json()})))
}
