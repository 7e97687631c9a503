//! `review`: what waits for a person, and their verdicts.

use anyhow::Result;
use serde_json::json;
use spor_engine::Check;
use spor_engine::distill::{Verdict, WaitingKind, waiting};
use spor_engine::text::one_line;
use spor_projections::event::Via;

use super::Format;
use crate::context::Context;
use crate::{output, say};

#[derive(clap::Args)]
pub struct Review {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print each node in full
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Let drafts into the graph, give captures a type, activate schemas, or take the other side of a conflict
    Accept {
        #[command(flatten)]
        items: Items,
        /// The type to give them [default: a draft's own, and task for a capture]
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
    },
    /// Turn them down, or drop failed work
    Reject(Items),
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Items {
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every distilled draft
    #[arg(long)]
    all: bool,
}

impl Review {
    pub fn run(self, context: &Context) -> Result<()> {
        let (items, verdict) = match &self.action {
            None => return self.list(context),
            Some(Action::Accept { items, kind }) => (items, Verdict::Accept(kind.as_deref())),
            Some(Action::Reject(items)) => (items, Verdict::Reject),
        };
        let done = context.engine.write(Check::AllFiles, Via::Command, |batch| {
            let drafts =
                waiting(&batch.graph()?)?.into_iter().filter(|item| items.all && item.kind == WaitingKind::Draft);
            let ids: Vec<String> = items.ids.iter().cloned().chain(drafts.map(|draft| draft.id)).collect();
            ids.iter().map(|id| batch.judge(id, verdict)).collect::<spor_engine::Result<Vec<_>>>()
        })?;
        let lines = if done.is_empty() { "no drafts wait".to_owned() } else { done.join("\n") };
        self.format.report(&json!({"done": done}), &lines)
    }

    fn list(&self, context: &Context) -> Result<()> {
        let items = context.engine.read(Check::AllFiles, waiting)?;
        if self.format.json {
            return Ok(output::json(&json!({"count": items.len(), "items": items}))?);
        }
        for item in &items {
            say!("{:8} {} — {}", format!("{:?}", item.kind).to_lowercase(), item.id, one_line(&item.title, 160));
            match item.text.as_ref().filter(|_| self.full) {
                Some(text) => say!("{text}"),
                None => say!("         {}", one_line(&item.summary, 300)),
            }
            if let Some(standing) = item.standing.as_ref().filter(|_| self.full) {
                say!("The version that stands:\n\n{standing}");
            }
        }
        say!(
            "{}",
            if items.is_empty() {
                "nothing waits for review"
            } else {
                "Give verdicts with `spor review accept <id>` or `spor review reject <id>`."
            }
        );
        Ok(())
    }
}
