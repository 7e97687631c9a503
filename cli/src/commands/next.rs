//! `next`: the queue.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use spor_engine::text::{counted, one_line};
use spor_engine::{Check, lookup};
use spor_projections::queue::{self, Hidden, Queue, Readiness, Request, Viewer};

use super::Format;
use crate::arguments::limit;
use crate::context::{Context, Source, project_token};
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
        let (engine, site) = (&context.engine, &context.site);
        let front_days = if self.no_front { 0 } else { self.days.unwrap_or(site.front_days()) };
        let (project, queue) = context.read(&self.source, Check::AllFiles, |graph| {
            let types = |typed: &[String]| {
                typed.iter().map(|kind| lookup::known_type(graph, kind)).collect::<Result<Vec<_>, _>>()
            };
            let named = self
                .project
                .as_ref()
                .or(site.workspace.config.queue.project.as_ref())
                .map(|typed| project_token(typed));
            let here = || self.source.nodes.is_none().then(|| context.project_here(graph)).flatten();
            let request = Request {
                now: engine.clock.now(),
                project: named.or_else(here).filter(|_| !self.all_projects),
                viewer: Viewer::acting_as(graph, engine.actor(), front_days)?,
                assignee: self
                    .assignee
                    .as_deref()
                    .map(|id| lookup::require(graph, id))
                    .transpose()?
                    .map(|person| person.id().to_owned()),
                include_types: types(&self.types)?,
                exclude_types: types(&self.exclude_type)?,
                readiness: self.readiness.iter().map(|class| class.readiness()).collect(),
                limit: Some(limit(self.limit)),
                ..Request::default()
            };
            let queue = queue::rank(graph, &request, engine.scripts.as_ref())?;
            Ok((request.project, queue))
        })?;
        if !self.format.json {
            return print(&queue, project.as_deref());
        }
        let mut json = json!(queue);
        json["items"].as_array_mut().into_iter().flatten().for_each(|item| item["in_flight"] = false.into());
        Ok(output::json(&json)?)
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

fn print(queue: &Queue, project: Option<&str>) -> Result<()> {
    match project {
        _ if queue.count > 0 => {}
        Some(project) => say!("nothing to do in {project} (`spor next --all` looks in every project)"),
        None => say!("nothing to do"),
    }
    for (place, item) in (1..).zip(&queue.items) {
        let advice = (item.suggest != "do").then(|| format!("suggest: {}", item.suggest));
        let tags = [
            Some(&item.kind),
            item.status.as_ref(),
            item.project.as_ref().filter(|_| project.is_none()),
            advice.as_ref(),
        ];
        let title = one_line(item.title.as_deref().unwrap_or_default(), 160);
        say!("{place}. [{}] {} — {title} ({})", item.score, item.id, tags.into_iter().flatten().join(", "));
        say!("   {}", one_line(&item.why, 400));
    }
    if queue.count > queue.items.len() {
        say!("({} more; --limit 0 shows all)", queue.count - queue.items.len());
    }
    for (reason, count) in &queue.hidden {
        let reason = match reason {
            Hidden::Muted => "muted by you",
            Hidden::Dormant => "asleep until a wake date",
            Hidden::Archived => "in archived repos",
            Hidden::Leased => "claimed by others",
            Hidden::Reserved => "reserved by others",
            Hidden::Blocked => "blocked by other work",
        };
        say!("({} not shown: {reason})", counted(*count, "item"));
    }
    if let Some(counts) = queue.counts_by_readiness {
        say!("readiness: {} agent-ready, {} need human, {} untriaged", counts.agent, counts.human, counts.untriaged);
    }
    if let Some((policy, error)) = queue.policy.as_ref().and_then(|policy| Some((&policy.id, policy.error.as_ref()?))) {
        output::note(&format!("warning: the queue policy {policy} was not applied: {error}"));
    }
    Ok(())
}
