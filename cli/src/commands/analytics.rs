//! `analytics`: the flow of work.

use anyhow::Result;
use itertools::Itertools;
use spor_engine::analytics::{self, Report, Request};
use spor_engine::text::one_line;
use spor_engine::{Check, lookup};
use spor_journal::Snapshot;
use spor_projections::Graph;

use super::Format;
use crate::arguments::limit;
use crate::context::{Context, Source, project_token};
use crate::{output, say};

#[derive(clap::Args)]
pub struct Analytics {
    /// A slug, a repo node or a project node [default: every project]
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// Only these types [default: those that are queued]
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// How many weeks, ending with this one
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..=520))]
    weeks: u16,
    /// How many of the oldest open items to list; 0 for all
    #[arg(long, default_value_t = 10)]
    top: usize,
    /// From how many days open work counts as aging
    #[arg(long, value_name = "DAYS", default_value_t = 30)]
    aging: u32,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

impl Analytics {
    pub fn run(self, context: &Context) -> Result<()> {
        let report = |graph: &Graph<'_>, log: Option<&Snapshot>| {
            let request = Request {
                now: context.engine.clock.now(),
                project: self.project.as_deref().map(project_token),
                types: self.types.iter().map(|kind| lookup::known_type(graph, kind)).try_collect()?,
                weeks: self.weeks,
                top: limit(self.top),
                aging_days: self.aging,
            };
            analytics::report(graph, log, &request)
        };
        let from_journal = match self.source.nodes {
            None => context.engine.read_log(Check::AllFiles, |graph, log| report(graph, Some(log)))?,
            Some(_) => None,
        };
        let from_files = || context.read(&self.source, Check::AllFiles, |graph| report(graph, None));
        let report = from_journal.map_or_else(from_files, Ok)?;
        if self.format.json { Ok(output::json(&report)?) } else { print(&report) }
    }
}

fn print(
    Report { window, weekly, totals, throughput, cycle_time_days: cycle, wip, bottlenecks, .. }: &Report,
) -> Result<()> {
    say!("Work from {} to {} ({})\n", window.from_week, window.to_week, window.time_zone);
    say!("week      created  completed   net   open");
    for week in weekly {
        let flow = week.flow;
        say!("{} {:>8} {:>10} {:>+5} {:>6}", week.week, flow.created, flow.completed, flow.net, week.backlog);
    }
    say!("\nin all:     {} created, {} completed ({} a week)", totals.created, totals.completed, throughput.per_week);
    if let Some((median, p90)) = cycle.median.zip(cycle.p90) {
        say!("cycle time: median {median} days, 90th percentile {p90} (of {})", cycle.count);
    }
    let by_type = wip.by_type.iter().map(|(kind, count)| format!("; {count} {kind}")).join("");
    say!("open:       {} ({} for {} days or more{by_type})", wip.open, wip.aging, wip.aging_days);
    if !bottlenecks.is_empty() {
        say!("\nOpen longest");
    }
    let rows = bottlenecks
        .iter()
        .map(|work| [format!("{}d", work.age_days.unwrap_or(0)), work.id.clone(), one_line(&work.title, 100)]);
    Ok(output::table(&rows.collect_vec())?)
}
