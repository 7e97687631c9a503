//! `forget`: erasing a node, after saying what that means.

use std::io::IsTerminal;

use anyhow::{Context as _, Result, bail};
use itertools::Itertools;
use spor_engine::forget::Forgetting;
use spor_engine::text::counted;

use super::Format;
use crate::context::Context;
use crate::output;

const NAMES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub struct Forget {
    id: String,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
    /// Only show what would be done
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<()> {
        let plan = context.engine.plan_forgetting(&self.id)?;
        let preview = format!("Forgetting {} cannot be undone. It will:\n{}", self.id, steps(&plan));
        let warned = [preview.clone()].into_iter().chain(leftovers(&plan)).join("\n");
        if self.dry_run {
            return self.format.report(&plan, &warned);
        }
        if self.yes {
            output::note(&preview);
        } else {
            output::note(&format!("{warned}\nGo on? [y/N]"));
            let mut answer = String::new();
            std::io::stdin().read_line(&mut answer)?;
            if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
                let way_out =
                    if std::io::stdin().is_terminal() { "" } else { "; pass --yes to go on without a question" };
                bail!("nothing was forgotten{way_out}");
            }
        }
        let done = match context.engine.forget(&plan) {
            Err(error) if !error.is_refusal() && !plan.on_the_server => {
                return Err(error).context("not finished, but the next `spor drain` goes on with it");
            }
            done => done?,
        };
        let rewritten = done.rewrites_git.then(|| format!(", {} rewritten", counted(done.commits_rewritten, "commit")));
        let line =
            format!("forgot {}: {} erased{}", self.id, counted(done.events, "event"), rewritten.unwrap_or_default());
        self.format.report(&done, &[line].into_iter().chain(leftovers(&done)).join("\n"))
    }
}

fn steps(plan: &Forgetting) -> String {
    let paths = |paths: &[std::path::PathBuf]| named(paths.iter().map(|path| path.display()));
    let steps = [
        named(&plan.nodes).map(|nodes| format!("erase every revision of {nodes}")),
        Some("erase every event that holds its text from the journal, and rebuild the views".to_owned()),
        plan.on_the_server.then(|| "do so on the team's server, and on each replica at its next pull".to_owned()),
        named(&plan.briefings).map(|briefings| format!("cut it out of every version of {briefings}")),
        paths(&plan.files_deleted).map(|files| format!("delete {files}")),
        paths(&plan.files_edited).map(|files| format!("cut it out of {files}")),
        plan.rewrites_git.then(|| "rewrite the graph's git history, which gives commits new ids".to_owned()),
    ];
    steps.into_iter().flatten().map(|step| format!("  {step}")).join("\n")
}

fn leftovers(plan: &Forgetting) -> impl Iterator<Item = String> {
    let lines = [
        named(&plan.text_survives_in).map(|places| format!("Some of the text stays in {places}.")),
        named(&plan.id_survives_in).map(|nodes| format!("The id stays in {nodes}, or in earlier revisions of them.")),
        named(&plan.remotes).map(|remotes| {
            format!(
                "Whatever was pushed stays on the remote {remotes} and in its clones, which cannot be cleaned from here. \
                 Change the secret, run `git push --force` in the graph before the next sync, and have everyone clone again."
            )
        }),
    ];
    lines.into_iter().flatten()
}

/// `None` if there are none.
fn named(names: impl IntoIterator<Item = impl std::fmt::Display>) -> Option<String> {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(NAMES_SHOWN).join(", ");
    match names.count() {
        0 => Some(shown).filter(|shown| !shown.is_empty()),
        more => Some(format!("{shown} and {more} more")),
    }
}
