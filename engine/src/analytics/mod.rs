//! The flow of work: what was created and completed each week, how long it took, and what waits longest.

mod life;

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Span;
use jiff::civil::Date;
use serde::Serialize;
use spor_journal::Snapshot;
use spor_projections::DAY_MS;
use spor_projections::Graph;
use spor_projections::graph::Facet;
use spor_projections::queue::score::round;

use crate::Result;
use crate::ports::{iso, local};
use life::{Biographer, Evidence};

pub struct Request {
    pub now: i64,
    /// A scope token. `None` is every project.
    pub project: Option<String>,
    /// Empty for the types that are queued.
    pub types: Vec<String>,
    pub weeks: u16,
    pub top: usize,
    pub aging_days: u32,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub window: Window,
    pub weekly: Vec<Week>,
    pub totals: Flow,
    pub throughput: Throughput,
    pub cycle_time_days: CycleTime,
    pub wip: InProgress,
    pub bottlenecks: Vec<Waiting>,
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    pub weeks: u16,
    pub from_week: String,
    pub to_week: String,
    pub now: String,
    /// The zone whose midnights divide the weeks.
    pub time_zone: String,
}

#[derive(Debug, Serialize)]
pub struct Week {
    pub week: String,
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub flow: Flow,
    /// Open at the end of the week.
    pub backlog: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Flow {
    pub created: usize,
    pub completed: usize,
    pub net: i64,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Throughput {
    pub per_week: f64,
}

#[derive(Debug, Serialize)]
pub struct CycleTime {
    pub count: usize,
    pub median: Option<f64>,
    pub p90: Option<f64>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InProgress {
    pub open: usize,
    pub aging: usize,
    pub aging_days: u32,
    pub by_type: BTreeMap<String, usize>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub status: Option<String>,
    pub age_days: Option<i64>,
    pub title: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub nodes_considered: usize,
    pub completed_in_window: usize,
    /// Dated by a change of status, in the journal or in git.
    pub from_git_transition: usize,
    pub from_fallback: usize,
    pub from_resolution_edge: usize,
    pub has_timestamps: bool,
}

/// The local days on which a node began and ended.
type Days = (Option<Date>, Option<Date>);

pub fn report(graph: &Graph<'_>, log: Option<&Snapshot>, request: &Request) -> Result<Report> {
    let scope = request.project.as_deref().map(|token| graph.scope(token)).transpose()?;
    let queued = graph.registry().node_types.iter().filter(|kind| kind.queueable).map(|kind| &kind.name);
    let types = if request.types.is_empty() { queued.collect_vec() } else { request.types.iter().unique().collect() };
    let (now, day) = (local(request.now), |time: i64| local(time).date());
    let monday = plus_days(now.date(), -i64::from(now.date().weekday().to_monday_zero_offset()));
    let first = plus_days(monday, -7 * i64::from(request.weeks.saturating_sub(1)));
    let window = first..=plus_days(monday, 6);

    let (mut considered, mut days, mut open, mut completions) = (0, Vec::new(), Vec::new(), Vec::new());
    for kind in types {
        for head in graph.heads_listed(Facet::Kind, kind)? {
            if scope.as_ref().is_some_and(|scope| !scope.contains(&head)) {
                continue;
            }
            considered += 1;
            let life = Biographer { graph, log }.life(&head)?;
            if !life.is_over {
                days.push((life.began.map(day), None));
                open.push(Waiting {
                    id: head.id().to_owned(),
                    kind: kind.clone(),
                    status: head.status().map(str::to_owned),
                    age_days: life.began.map(|began| (request.now - began).max(0) / DAY_MS),
                    title: head.title().to_owned(),
                });
            } else if let Some((ended, evidence)) = life.ended {
                days.push((life.began.map(day), Some(day(ended))));
                let took = life.began.map(|began| (ended - began) as f64 / DAY_MS as f64);
                completions.extend(window.contains(&day(ended)).then_some((took, evidence)));
            }
        }
    }

    let weekly = (0..request.weeks).map(|index| week(plus_days(first, 7 * i64::from(index)), &days)).collect_vec();
    let totals = Flow::within(*window.start(), *window.end(), &days);
    let took = completions.iter().filter_map(|(took, _)| *took).sorted_by(f64::total_cmp).collect_vec();
    let dated_by = |wanted| completions.iter().filter(|(_, evidence)| *evidence == wanted).count();
    let wip = InProgress {
        open: open.len(),
        aging: open.iter().filter(|work| work.age_days >= Some(request.aging_days.into())).count(),
        aging_days: request.aging_days,
        by_type: open.iter().map(|work| work.kind.clone()).counts().into_iter().collect(),
    };
    open.retain(|work| work.age_days >= Some(request.aging_days.into()));
    open.sort_by(|a, b| b.age_days.cmp(&a.age_days).then_with(|| a.id.cmp(&b.id)));
    open.truncate(request.top);
    Ok(Report {
        window: Window {
            weeks: request.weeks,
            from_week: week_name(first),
            to_week: week_name(monday),
            now: iso(request.now),
            time_zone: now.strftime("%Z").to_string(),
        },
        weekly,
        totals,
        throughput: Throughput { per_week: round(totals.completed as f64 / f64::from(request.weeks.max(1))) },
        cycle_time_days: CycleTime { count: took.len(), median: quantile(&took, 0.5), p90: quantile(&took, 0.9) },
        wip,
        bottlenecks: open,
        coverage: Coverage {
            nodes_considered: considered,
            completed_in_window: completions.len(),
            from_git_transition: dated_by(Evidence::StatusChange),
            from_fallback: dated_by(Evidence::Fallback),
            from_resolution_edge: dated_by(Evidence::Resolver),
            has_timestamps: log.is_some(),
        },
    })
}

impl Flow {
    fn within(from: Date, to: Date, days: &[Days]) -> Self {
        let inside = |day: &Option<Date>| day.is_some_and(|day| (from..=to).contains(&day));
        let created = days.iter().filter(|(began, _)| inside(began)).count();
        let completed = days.iter().filter(|(_, ended)| inside(ended)).count();
        Self { created, completed, net: created as i64 - completed as i64 }
    }
}

fn week(monday: Date, days: &[Days]) -> Week {
    let sunday = plus_days(monday, 6);
    let open = days.iter().filter(|(began, ended)| *began <= Some(sunday) && ended.is_none_or(|ended| ended > sunday));
    Week {
        week: week_name(monday),
        from: monday.to_string(),
        to: sunday.to_string(),
        flow: Flow::within(monday, sunday, days),
        backlog: open.count(),
    }
}

fn week_name(day: Date) -> String {
    day.strftime("%G-W%V").to_string()
}

fn plus_days(day: Date, days: i64) -> Date {
    day.saturating_add(Span::new().days(days))
}

/// Interpolates between the two nearest of the sorted values.
fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = sorted.len().checked_sub(1)? as f64 * share;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some(round(below + (above - below) * place.fract()))
}
