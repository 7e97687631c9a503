//! `next`: the queue.

use anyhow::Result;
use itertools::Itertools;
use spor_engine::Check;
use spor_engine::queue::{Filter, Listing};
use spor_engine::text::{counted, one_line};
use spor_projections::queue::Readiness;

use super::Format;
use crate::arguments::limit;
use crate::context::{Context, Source};
use crate::output::{ASIDE, NAME, PLAIN};
use crate::{output, say};

#[derive(clap::Args)]
pub struct Next {
    /// A slug, a repo node or a project node [default: this repo's]
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// Every project's work
    #[arg(long, visible_alias = "all", conflicts_with = "project")]
    all_projects: bool,
    /// Only these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Not these types
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    exclude_type: Vec<String>,
    /// What this person is assigned or stewards, blocked work included
    #[arg(long, value_name = "PERSON")]
    assignee: Option<String>,
    /// Only work that is ready for these
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    readiness: Vec<Class>,
    /// Leave out what a dispatched agent is working on
    #[arg(long)]
    hide_dispatched: bool,
    /// 0 for all
    #[arg(long, default_value_t = 20)]
    limit: usize,
    /// How many days of your own writes raise an item
    #[arg(long)]
    days: Option<u32>,
    /// Let your own writes raise nothing
    #[arg(long, conflicts_with = "days")]
    no_front: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Class {
    Agent,
    Human,
    Untriaged,
}

impl Next {
    pub fn run(self, context: &Context) -> Result<()> {
        let (filter, listing) = context.read(&self.source, Check::AllFiles, |graph| {
            let here = context.queue_filter(graph, self.project.as_deref());
            let named = self.project.is_some() || context.site.workspace.config.queue.project.is_some();
            let filter = Filter {
                project: here.project.filter(|_| !self.all_projects && (named || self.source.nodes.is_none())),
                assignee: self.assignee.clone(),
                types: self.types.clone(),
                exclude_types: self.exclude_type.clone(),
                readiness: self.readiness.iter().map(|class| class.readiness()).collect(),
                front_days: if self.no_front { 0 } else { self.days.unwrap_or(here.front_days) },
                hide_dispatched: self.hide_dispatched,
                limit: Some(limit(self.limit)),
                holder: here.holder,
            };
            context.engine.queue(graph, &filter).map(|listing| (filter, listing))
        })?;
        if self.format.json {
            Ok(output::json(&listing.to_json())?)
        } else {
            print(&listing, filter.project.as_deref())
        }
    }
}

impl Class {
    fn readiness(self) -> Readiness {
        match self {
            Self::Agent => Readiness::Agent,
            Self::Human => Readiness::Human,
            Self::Untriaged => Readiness::Untriaged,
        }
    }
}

fn print(listing: &Listing, project: Option<&str>) -> Result<()> {
    let queue = &listing.queue;
    match project {
        _ if queue.count > 0 => {}
        Some(project) => say!("nothing to do in {project} (`spor next --all` looks in every project)"),
        None => say!("nothing to do"),
    }
    for (place, item) in (1..).zip(&queue.items) {
        let advice = (item.suggest != "do").then(|| format!("suggest: {}", item.suggest));
        let run = listing.runs_on(item).next().map(|run| format!("in flight as run {}", run.number));
        let tags = [
            Some(&item.kind),
            item.status.as_ref(),
            item.project.as_ref().filter(|_| project.is_none()),
            run.as_ref().or(advice.as_ref()),
        ];
        let title = one_line(item.title.as_deref().unwrap_or_default(), 160);
        output::styled(&[
            (PLAIN, &format!("{place}. [{}] ", item.score)),
            (NAME, &item.id),
            (PLAIN, &format!(" — {title} ({})", tags.into_iter().flatten().join(", "))),
            (ASIDE, &format!("\n   {}", one_line(&item.why, 400))),
        ])?;
    }
    if queue.count > queue.items.len() {
        say!("({} more; --limit 0 shows all)", queue.count - queue.items.len());
    }
    for (reason, count) in &queue.hidden {
        say!("({} not shown: {reason})", counted(*count, "item"));
    }
    if listing.hidden_dispatched > 0 {
        say!("({} not shown: in flight)", counted(listing.hidden_dispatched, "item"));
    }
    if let Some(counts) = queue.counts_by_readiness {
        say!("readiness: {} agent-ready, {} need human, {} untriaged", counts.agent, counts.human, counts.untriaged);
    }
    if let Some((policy, error)) = queue.policy.as_ref().and_then(|policy| Some((&policy.id, policy.error.as_ref()?))) {
        output::note(&format!("warning: the queue policy {policy} was not applied: {error}"));
    }
    Ok(())
}
