//! Showing a plan, or carrying it out: all of it or none.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::plan::{Change, Error, Part, Plan};

/// How the caller wants files treated.
pub struct Disk<'a> {
    /// Replaces a file in one step.
    pub write: &'a dyn Fn(&Path, &str) -> io::Result<()>,
    /// Whether a folder stays even if it is left empty.
    pub keeps: &'a dyn Fn(&Path) -> bool,
}

impl Plan {
    /// A line for each change, and in a dry run the lines of settings that would differ.
    pub fn describe(&self, dry_run: bool, redact: fn(&str) -> Cow<'_, str>) -> Vec<String> {
        let changes: Vec<&Change> = self.changes().collect();
        let mut lines = Vec::new();
        for alike in changes.chunk_by(|a, b| a.part == Part::Skill && b.part == Part::Skill && are_neighbours(a, b)) {
            let first = alike[0];
            let verb = if dry_run { format!("would {}", action(first)) } else { format!("{}d", action(first)) };
            if alike.len() > 1 {
                let shared =
                    first.file.ancestors().find(|folder| alike.iter().all(|other| other.file.starts_with(folder)));
                lines.push(format!("{verb} {} skills in {}", alike.len(), shared.unwrap_or(&first.file).display()));
                continue;
            }
            lines.push(format!("{verb} {}", first.file.display()));
            let is_script = first.file.extension().is_some_and(|ending| ending == "js");
            if let Some(after) = first.after.as_ref().filter(|_| dry_run && first.part != Part::Skill && !is_script) {
                // Settings hold keys, so neighbouring lines stay out and the rest is redacted.
                let before = first.before.as_deref().unwrap_or_default();
                let patch = diffy::DiffOptions::new().set_context_len(0).create_patch(before, after).to_string();
                let patch = redact(&patch);
                lines.extend(
                    patch.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).map(|line| format!("  {line}")),
                );
            }
        }
        lines
    }

    pub fn json(&self) -> Value {
        self.changes().map(|change| json!({"file": change.file.to_string_lossy(), "action": action(change)})).collect()
    }

    /// To be asked before a backup is made, so that a refusal leaves nothing behind.
    pub fn require_writable(&self) -> Result<(), Error> {
        match self.changes().find(|change| change.file.metadata().is_ok_and(|found| found.permissions().readonly())) {
            Some(locked) => Err(Error(format!(
                "{} is read-only; make it writable, or use `--print` and edit it yourself",
                locked.file.display()
            ))),
            None => Ok(()),
        }
    }

    pub fn apply(&self, disk: &Disk<'_>) -> Result<(), Error> {
        let changes: Vec<&Change> = self.changes().collect();
        for (done, change) in changes.iter().enumerate() {
            if let Err(error) = disk.swap(&change.file, &change.before, &change.after) {
                for change in changes[..done].iter().rev() {
                    disk.swap(&change.file, &change.after, &change.before).map_err(|cause| {
                        Error(format!("{error}, and an earlier change could not be undone: {cause}"))
                    })?;
                }
                return Err(Error(format!("{error}; nothing was changed")));
            }
        }
        Ok(())
    }
}

impl Disk<'_> {
    fn swap(&self, file: &Path, from: &Option<String>, to: &Option<String>) -> io::Result<()> {
        // A running host rewrites its own settings, and another install may have got here first.
        match std::fs::read_to_string(file).ok() {
            now if now == *to => return Ok(()),
            now if now != *from => {
                return Err(io::Error::other(format!(
                    "{} was changed by another program just now; try again",
                    file.display()
                )));
            }
            _ => {}
        }
        if let Some(text) = to {
            fs_err::create_dir_all(file.parent().unwrap_or(file))?;
            return (self.write)(file, text);
        }
        fs_err::remove_file(file)?;
        let folders = file.ancestors().skip(1).take_while(|folder| !(self.keeps)(folder));
        let _ = folders.map(std::fs::remove_dir).find(Result::is_err);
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
