//! Showing a plan, or carrying it out after a backup.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use itertools::Itertools;
use serde_json::json;
use spor_engine::redact::redact;
use spor_hosts::install::{Disk, Plan};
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
        let backup = if self.print { None } else { apply(context, plan)? };
        if self.format.json {
            return Ok(output::json(&json!({"changes": plan.json(), "applied": !self.print, "backup": backup}))?);
        }
        for line in plan.describe(self.print, redact) {
            say!("{line}");
        }
        if let Some(backup) = backup {
            say!("backed up to {}", backup.display());
        }
        match (plan.changes().next().is_none(), self.print) {
            (true, _) => say!("{unchanged}"),
            (false, true) => say!("Nothing was changed."),
            (false, false) => say!("{done}"),
        }
        Ok(())
    }
}

/// Gives the folder of backups, if any file needed one.
fn apply(context: &Context, plan: &Plan) -> Result<Option<PathBuf>> {
    plan.require_writable()?;
    let backup = back_up(context, plan).context("could not back up the settings, so nothing was changed")?;
    let root = &context.site.workspace.root;
    let write = |file: &Path, text: &str| {
        let is_shared =
            file.starts_with(root) && context.env.get("HOME").is_none_or(|home| !Path::new(home).starts_with(root));
        replace_file(file, text, if is_shared { Readers::Everyone } else { Readers::Owner }).map_err(io::Error::other)
    };
    // Such as the one that HOME or CODEX_HOME names.
    let keeps = |folder: &Path| folder == root || context.env.iter().any(|(_, value)| Path::new(value) == folder);
    plan.apply(&Disk { write: &write, keeps: &keeps })?;
    Ok(backup)
}

/// Copies stay out of repos and out of the hosts' sight, and are private, because settings hold keys.
fn back_up(context: &Context, plan: &Plan) -> Result<Option<PathBuf>> {
    let originals = plan.changes().filter_map(|change| Some((&change.file, change.before.as_ref()?))).collect_vec();
    if originals.is_empty() {
        return Ok(None);
    }
    let backups = context.site.workspace.personal_home.join("backups");
    fs_err::create_dir_all(&backups)?;
    fs_err::write(backups.join(".gitignore"), "*\n")?;
    let time = spor_engine::ports::local(context.site.clock.now()).strftime("%Y-%m-%d-%H%M%S-").to_string();
    let folder = tempfile::Builder::new().prefix(&time).tempdir_in(&backups)?.keep();
    for (file, text) in originals {
        let copy = folder.join(file.strip_prefix("/").unwrap_or(file));
        fs_err::create_dir_all(copy.parent().unwrap_or(&folder))?;
        replace_file(&copy, text, Readers::Owner)?;
    }
    Ok(Some(folder))
}
