//! `history` and `changes`.

use anyhow::Result;
use spor_engine::Check;
use spor_engine::history::Revision;
use spor_engine::reports::ChangeFilter;
use spor_engine::text::{counted, one_line};

use super::Format;
use crate::arguments::limit;
use crate::context::{Context, project_token};
use crate::{output, say};

#[derive(clap::Args)]
pub struct History {
    id: String,
    /// One revision, by its event or its git commit; shows its diff
    revision: Option<String>,
    /// 0 for all
    #[arg(long, default_value_t = 50)]
    limit: usize,
    /// Print the whole file at that revision
    #[arg(long, requires = "revision")]
    content: bool,
    /// Leave out the diffs
    #[arg(long, conflicts_with = "revision")]
    no_diff: bool,
    #[command(flatten)]
    format: Format,
}

impl History {
    pub fn run(self, context: &Context) -> Result<()> {
        let history = context.engine.history(&self.id)?;
        let newest_first = (0..history.revisions.len()).rev().take(limit(self.limit));
        match &self.revision {
            None if self.format.json => {
                let mut json = history.to_json(limit(self.limit));
                let entries = json["history"].as_array_mut().into_iter().flatten().filter(|_| !self.no_diff);
                entries.zip(newest_first).for_each(|(entry, place)| entry["patch"] = history.patch(place).into());
                Ok(output::json(&json)?)
            }
            None => {
                say!("{} — {}", self.id, counted(history.revisions.len(), "revision"));
                for place in newest_first {
                    print_entry(&history.revisions[place])?;
                    let patch = if self.no_diff { String::new() } else { history.patch(place) };
                    // The first two lines only name the two sides.
                    output::hunks("      ", patch.lines().skip(2))?;
                }
                Ok(())
            }
            Some(digits) if self.format.json => Ok(output::json(&history.revision_json(digits)?)?),
            Some(digits) => {
                let (revision, patch) = history.find(digits)?;
                if self.content {
                    return Ok(output::file(revision.text.as_deref().unwrap_or_default())?);
                }
                print_entry(revision)?;
                Ok(output::hunks("", patch.lines())?)
            }
        }
    }
}

fn print_entry(revision: &Revision) -> Result<()> {
    let envelope = &revision.event.envelope;
    say!(
        "  {}  {}  {}  ({})",
        revision.event.id.short(),
        output::when(envelope.time),
        envelope.actor,
        revision.via.name()
    );
    say!("    {}", revision.message);
    if let Some(cause) = &revision.cause {
        say!("    cause: {}  {}", cause.id.short(), spor_engine::history::summary(cause));
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct Changes {
    /// A date, a time, "3 days ago", an event, or a commit of the graph
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Only this project's nodes
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// 0 for all
    #[arg(long, default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    format: Format,
}

impl Changes {
    pub fn run(self, context: &Context) -> Result<()> {
        let (project, limit) = (self.project.as_deref().map(project_token), limit(self.limit));
        let found = context.engine.changes(Check::AllFiles, ChangeFilter { since: self.since, project, limit })?;
        if self.format.json {
            return Ok(output::json(&found.to_json())?);
        }
        say!("recent changes ({})", counted(found.changes.len(), "node"));
        for (change, node) in found.changes {
            let did = format!("{:?}", change.change).to_lowercase();
            say!("  {}  {did:8}  {}", output::when(change.event.envelope.time), change.id);
            say!(
                "      {}  [{}, {}]",
                one_line(node.title(), 160),
                node.kind(),
                if node.is_machine_written() { "machine" } else { "human" }
            );
        }
        Ok(())
    }
}
