//! `check`: a set of changes against the coupling norms.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use itertools::Itertools;
use spor_engine::code::check::{ChangeSet, Fault, Report, Triggered, check};
use spor_engine::code::coupling::Changed;
use spor_engine::text::{counted, one_line};
use spor_workspace::{Changes, Version};

use super::Format;
use crate::context::{Context, Source};
use crate::{Failed, output, say};

#[derive(clap::Args)]
pub struct Check {
    /// Check what is staged, and not all that is uncommitted
    #[arg(long, group = "changes")]
    staged: bool,
    /// Check the commits in A..B, or in A...B from their merge base
    #[arg(long, group = "changes", value_name = "A..B")]
    range: Option<String>,
    /// Check as if just these files had changed
    #[arg(long, group = "changes", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,
    /// Exit with 1 if there are findings
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

#[derive(serde::Serialize)]
struct Checked<'a> {
    project: String,
    changed: Vec<&'a str>,
    #[serde(flatten)]
    report: Report,
    strict: bool,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<()> {
        let workspace = &context.site.workspace;
        let repo =
            workspace.code_repo().context("this is not a git repository; run `spor check` inside the code's repo")?;
        let end = self.range.as_deref().map(|range| repo.range_ends(range)).transpose()?.map(|(_, end)| end);
        let (changes, version) = match self.range.as_deref().zip(end.as_deref()) {
            Some((range, end)) => (Changes::Range(range), Version::Revision(end)),
            None if self.staged => (Changes::Staged, Version::Index),
            None => (Changes::Uncommitted, Version::WorkTree),
        };
        let paths: Vec<PathBuf> = match &self.files[..] {
            [] => repo.changed_files(changes)?.iter().map(|path| workspace.root.join(path)).collect(),
            files => files.iter().map(|file| context.path(file)).collect(),
        };
        let outside = |path: &PathBuf| format!("{} is outside this repository; name files inside it", path.display());
        let changed = paths.iter().map(|path| context.site.changed(path).with_context(|| outside(path)));
        let changed: Vec<Changed> =
            changed.process_results(|files| files.unique_by(|file| file.path().to_owned()).collect())?;

        let read = |path: &str| repo.text(path, version).ok().flatten();
        let checked = context.read(&self.source, spor_engine::Check::AllFiles, |graph| {
            let project = context.site.slug(graph);
            let report = check(
                graph,
                &*context.engine.scripts,
                &ChangeSet { project: &project, changed: &changed, read: &read },
            )?;
            Ok(Checked { project, changed: changed.iter().map(Changed::path).collect(), report, strict: self.strict })
        })?;
        if self.format.json {
            output::json(&checked)?
        } else {
            checked.print()?
        }
        if self.strict && !checked.report.findings.is_empty() { Err(Failed.into()) } else { Ok(()) }
    }
}

impl Checked<'_> {
    fn print(&self) -> Result<()> {
        let Report { checked, findings, reminders } = &self.report;
        let verdict = if findings.is_empty() { "ok".to_owned() } else { counted(findings.len(), "finding") };
        let (files, norms) = (counted(self.changed.len(), "changed file"), counted(*checked, "coupling norm"));
        say!("spor check: {verdict} ({files}, {norms}, project {})", self.project);
        for finding in findings {
            let untouched = ("untouched", finding.untouched.join(", "));
            let details = match &finding.fault {
                Fault::Untouched => vec![untouched],
                Fault::ValueDisagreement { a, b } => {
                    vec![("values disagree", format!("{} has {:?}, {} has {:?}", a.file, a.value, b.file, b.value))]
                }
                Fault::ValueUnverifiable { reason, file } => {
                    vec![
                        untouched,
                        ("values cannot be compared", file.iter().map(String::as_str).chain([*reason]).join(": ")),
                    ]
                }
            };
            print_norm(&finding.by, "", details)?;
        }
        reminders.iter().try_for_each(|reminder| print_norm(reminder, " (reminder)", Vec::new()))?;
        if !findings.is_empty() && !self.strict {
            say!("\nThis is advice. With --strict, findings exit with 1.");
        }
        Ok(())
    }
}

fn print_norm(by: &Triggered, note: &str, mut details: Vec<(&str, String)>) -> Result<()> {
    say!("\n{}: {}{note}", by.norm, one_line(&by.title, 200));
    details.insert(0, ("triggered by", by.triggered.join(", ")));
    details.push(("to check in other repos", by.cross_repo.join(", ")));
    for (label, text) in details.iter().filter(|(_, text)| !text.is_empty()) {
        say!("  {label}: {}", one_line(text, 1000));
    }
    Ok(())
}
