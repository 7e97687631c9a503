//! Showing a plan, or carrying it out: all of it or none, and after a backup.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use itertools::Itertools;
use serde_json::json;
use spor_engine::redact::redact;
use spor_engine::text::counted;
use spor_hosts::install::{Change, Part, Plan};
use spor_workspace::{Readers, replace_file};

use crate::commands::Format;
use crate::context::Context;
use crate::{output, say};

#[derive(clap::Args, Clone, Copy)]
pub struct Mode {
    /// Show what would change, and change nothing
    #[arg(long, visible_alias = "dry-run")]
    pub print: bool,
    #[command(flatten)]
    pub format: Format,
}

impl Mode {
    /// Lists the changes, then says `done`. If there are none it says `unchanged`.
    pub fn carry_out(self, context: &Context, plan: &Plan, done: &str, unchanged: &str) -> Result<()> {
        let changes: Vec<&Change> = plan.changes().collect();
        let backup = if self.print { None } else { apply(context, &changes)? };
        if self.format.json {
            let changes = changes.iter().map(|change| json!({"file": change.file, "action": action(change)}));
            return Ok(output::json(
                &json!({"changes": changes.collect_vec(), "applied": !self.print, "backup": backup}),
            )?);
        }
        for alike in changes.chunk_by(|a, b| a.part == Part::Skill && b.part == Part::Skill && are_neighbours(a, b)) {
            self.describe(alike)?;
        }
        if let Some(backup) = backup {
            say!("backed up to {}", backup.display());
        }
        match (changes.is_empty(), self.print) {
            (true, _) => say!("{unchanged}"),
            (false, true) => say!("Nothing was changed."),
            (false, false) => say!("{done}"),
        }
        Ok(())
    }

    fn describe(self, alike: &[&Change]) -> Result<()> {
        let [first, ..] = alike else { return Ok(()) };
        let verb = if self.print { format!("would {}", action(first)) } else { format!("{}d", action(first)) };
        if alike.len() > 1 {
            let shared = first.file.ancestors().find(|folder| alike.iter().all(|other| other.file.starts_with(folder)));
            say!("{verb} {} in {}", counted(alike.len(), "skill"), shared.unwrap_or(&first.file).display());
            return Ok(());
        }
        say!("{verb} {}", first.file.display());
        let is_script = first.file.extension().is_some_and(|ending| ending == "js");
        if let Some(after) = first.after.as_ref().filter(|_| self.print && first.part != Part::Skill && !is_script) {
            // Settings hold keys, so neighbouring lines stay out and the rest is redacted.
            let before = first.before.as_deref().unwrap_or_default();
            let patch = diffy::DiffOptions::new().set_context_len(0).create_patch(before, after).to_string();
            for line in redact(&patch).lines().skip(2).filter(|line| line.starts_with(['+', '-'])) {
                say!("  {line}");
            }
        }
        Ok(())
    }
}

fn action(change: &Change) -> &'static str {
    match (&change.before, &change.after) {
        (None, _) => "create",
        (_, None) => "remove",
        _ => "update",
    }
}

/// Skills of one host that fare alike. Each is a file in a shared folder, or has a folder of its own there.
fn are_neighbours(a: &Change, b: &Change) -> bool {
    action(a) == action(b) && a.file.ancestors().nth(2).is_some_and(|folder| b.file.ancestors().nth(2) == Some(folder))
}

/// Gives the folder of backups, if any file needed one.
fn apply(context: &Context, changes: &[&Change]) -> Result<Option<PathBuf>> {
    if let Some(locked) =
        changes.iter().find(|change| change.file.metadata().is_ok_and(|found| found.permissions().readonly()))
    {
        bail!("{} is read-only; make it writable, or use `--print` and edit it yourself", locked.file.display());
    }
    let backup = back_up(context, changes).context("could not back up the settings, so nothing was changed")?;
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = swap(context, &change.file, &change.before, &change.after) {
            for change in changes[..done].iter().rev() {
                swap(context, &change.file, &change.after, &change.before)
                    .with_context(|| format!("{error:#}, and an earlier change could not be undone"))?;
            }
            bail!("{error:#}; nothing was changed");
        }
    }
    Ok(backup)
}

/// Copies stay out of repos and out of the hosts' sight, and are private, because settings hold keys.
fn back_up(context: &Context, changes: &[&Change]) -> Result<Option<PathBuf>> {
    let originals = changes.iter().filter_map(|change| Some((&change.file, change.before.as_ref()?))).collect_vec();
    if originals.is_empty() {
        return Ok(None);
    }
    let backups = context.site.workspace.personal_home.join("backups");
    fs_err::create_dir_all(&backups)?;
    fs_err::write(backups.join(".gitignore"), "*\n")?;
    let time = spor_engine::ports::local(context.site.clock.now()).strftime("%Y-%m-%d-%H%M%S-").to_string();
    let folder = tempfile::Builder::new().prefix(&time).tempdir_in(&backups)?.keep();
    for (file, text) in originals {
        write(&folder.join(file.strip_prefix("/").unwrap_or(file)), text, Readers::Owner)?;
    }
    Ok(Some(folder))
}

fn swap(context: &Context, file: &Path, from: &Option<String>, to: &Option<String>) -> Result<()> {
    // A running host rewrites its own settings, and another install may have got here first.
    match std::fs::read_to_string(file).ok() {
        now if now == *to => return Ok(()),
        now if now != *from => bail!("{} was changed by another program just now; try again", file.display()),
        _ => {}
    }
    let root = &context.site.workspace.root;
    if let Some(text) = to {
        let is_shared =
            file.starts_with(root) && context.env.get("HOME").is_none_or(|home| !Path::new(home).starts_with(root));
        return write(file, text, if is_shared { Readers::Everyone } else { Readers::Owner });
    }
    fs_err::remove_file(file)?;
    // The folders that this leaves empty go too, short of one that a variable such as HOME or CODEX_HOME names.
    let is_named = |folder: &Path| context.env.iter().any(|(_, value)| Path::new(value) == folder);
    let folders = file.ancestors().skip(1).take_while(|folder| folder != root && !is_named(folder));
    let _ = folders.map(std::fs::remove_dir).find(Result::is_err);
    Ok(())
}

fn write(file: &Path, text: &str, readers: Readers) -> Result<()> {
    fs_err::create_dir_all(file.parent().unwrap_or(file))?;
    Ok(replace_file(file, text, readers)?)
}
