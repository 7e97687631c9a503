//! `cost`: what model calls have cost.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::{Value, json};
use spor_engine::ledger::{ALL_TIME, Costs, Filter, Grouping, Label, Tally};
use spor_engine::text::{counted, one_line};
use spor_engine::{Engine, Home, moment};
use spor_sync::wire::CostRequest;

use super::Format;
use crate::context::{Context, project_token};
use crate::{arguments, output, say, wiring};

const SESSIONS_SHOWN: usize = 100;
const BAR_CELLS: f64 = 16.0;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

#[derive(clap::Args)]
pub struct Cost {
    /// From this local day or time: 2027-01-04, yesterday, "7 days ago"
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Up to and including this local day or time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Only this project's calls
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// What each row sums
    #[arg(long, value_enum, default_value = "source", ignore_case = true)]
    by: By,
    /// Keep the N latest days or costliest rows, and sum the rest; 0 keeps all [default: all, or 100 sessions]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Read this graph home, and not the one in use here
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Every member's calls, and the server's own
    #[arg(long, conflicts_with = "home")]
    team: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum By {
    Day,
    Project,
    Source,
    Model,
    Session,
    Person,
}

/// What the table and the JSON both show.
struct Report {
    costs: Costs,
    /// How many rows the limit left out, and their sum.
    others: Option<(usize, Tally)>,
    total: Tally,
}

impl Cost {
    pub fn run(self, context: &Context) -> Result<()> {
        let other = self.other_home(context)?;
        let engine = other.as_ref().unwrap_or(&context.engine);
        let mut costs = self.costs(context, engine)?;
        let others = self.keep_the_top(&mut costs.groups);
        let total = costs.by_source.values().copied().sum();
        let report = Report { costs, others, total };
        if report.costs.skipped_lines > 0 {
            let lines = counted(report.costs.skipped_lines, "unreadable line");
            output::note(&format!("warning: skipped {lines} in {}/journal/llm-calls", engine.home.dir.display()));
        }
        let whose = if self.team { context.graph_name() } else { engine.home.dir.display().to_string() };
        if self.format.json { Ok(output::json(&self.json(&report))?) } else { self.print(&report, &whose) }
    }

    fn other_home(&self, context: &Context) -> Result<Option<Engine>> {
        let Some(dir) = self.home.as_ref().map(|dir| context.path(dir)) else { return Ok(None) };
        if dir == context.engine.home.dir || dir.canonicalize().is_ok_and(|dir| dir == context.engine.home.dir) {
            return Ok(None);
        }
        if !dir.is_dir() {
            bail!("{} is not a folder; --home takes a graph home, such as ~/.spor", dir.display());
        }
        Ok(Some(wiring::engine(Home::at(&dir), context.site.clock)))
    }

    fn costs(&self, context: &Context, engine: &Engine) -> Result<Costs> {
        let now = engine.clock.now();
        let first = self.since.as_ref().map_or(Ok(ALL_TIME.start), |since| moment::start_of(since, now))?;
        let last = self.until.as_ref().map_or(Ok(ALL_TIME.end), |until| moment::end_of(until, now))?;
        if first > last {
            bail!("--since is later than --until; swap them");
        }
        let grouping = match self.by {
            By::Day => Grouping::Day,
            By::Project => Grouping::Label(Label::Project),
            By::Source => Grouping::Label(Label::Source),
            By::Model => Grouping::Label(Label::Model),
            By::Session => Grouping::Label(Label::Session),
            By::Person if self.team => Grouping::Label(Label::Person),
            By::Person => bail!("all of these calls are yours; add --team to see each member's"),
        };
        let (end, server) = (last.min(ALL_TIME.end) + 1, self.team.then(|| context.client()).transpose()?);
        if self.team {
            context.send_calls()?;
        }
        let of = |project| match &server {
            Some(server) => server.costs(&CostRequest { from: Some(first), to: Some(end), project, by: grouping }),
            None => engine.costs(&Filter { span: first..end, project }, grouping),
        };
        let costs = of(self.project.clone())?;
        // Records from elsewhere may name a project in any way, so the name as typed goes first.
        match self.project.as_deref().map(project_token) {
            slug if costs.groups.is_empty() && slug != self.project => Ok(of(slug)?),
            _ => Ok(costs),
        }
    }

    /// Puts the rows in order, and takes out those past the limit.
    fn keep_the_top(&self, rows: &mut Vec<(String, Tally)>) -> Option<(usize, Tally)> {
        let limit = arguments::limit(self.limit.unwrap_or(if self.by == By::Session { SESSIONS_SHOWN } else { 0 }));
        let extra = rows.len().saturating_sub(limit);
        let sum = |rows: std::vec::Drain<'_, (String, Tally)>| (extra, rows.map(|(_, tally)| tally).sum());
        if self.by == By::Day {
            return (extra > 0).then(|| sum(rows.drain(..extra)));
        }
        let weight = |tally: &Tally| Reverse((tally.nanodollars, tally.calls));
        let order = |a: &(String, Tally), b: &(String, Tally)| (weight(&a.1), &a.0).cmp(&(weight(&b.1), &b.0));
        let others = (extra > 0).then(|| {
            rows.select_nth_unstable_by(limit, order);
            sum(rows.drain(limit..))
        });
        rows.sort_unstable_by(order);
        others
    }

    fn json(&self, Report { costs, others, total }: &Report) -> Value {
        let by_source: Value = costs.by_source.iter().map(|(source, tally)| (source, bucket(tally))).collect();
        let mut report = json!({
            "total": bucket(total),
            "bySource": by_source,
            "matched": total.calls,
            "sources": costs.by_source.keys().collect_vec(),
            "filters": {"since": self.since, "until": self.until, "project": self.project},
            "timeZone": costs.zone,
            "skippedLines": costs.skipped_lines,
        });
        report[format!("by{:?}", self.by)] = costs.groups.iter().map(|(name, tally)| (name, bucket(tally))).collect();
        if let Some((rows, tally)) = others {
            report["others"] = bucket(tally);
            report["others"]["rows"] = json!(rows);
        }
        report
    }

    fn print(&self, Report { costs, others, total }: &Report, whose: &str) -> Result<()> {
        let filters = [("project", &self.project), ("since", &self.since), ("until", &self.until)];
        let filters =
            filters.iter().filter_map(|(name, value)| Some(format!(" · {name} {}", value.as_ref()?))).join("");
        say!("Model calls of {whose}");
        let zone = &costs.zone;
        say!("{} call{}{filters} · days in {zone}\n", thousands(total.calls), if total.calls == 1 { "" } else { "s" });
        if total.calls == 0 {
            say!("(no recorded calls)");
            return Ok(());
        }
        // With no dollars to compare, the bars compare calls.
        let size = |tally: &Tally| if total.nanodollars > 0 { tally.nanodollars } else { tally.calls };
        let largest = costs.groups.iter().map(|(_, tally)| size(tally)).max().unwrap_or(0);
        let heading = format!("{:?}", self.by).to_lowercase();
        let mut rows = vec![[&heading, "calls", "failed", "in tok", "out tok", "cached", "cost", ""].map(String::from)];
        rows.extend(costs.groups.iter().map(|(name, tally)| row(name, tally, bar(size(tally), largest))));
        rows.extend(
            others.map(|(count, tally)| row(&format!("({} more)", thousands(count as u64)), &tally, String::new())),
        );
        rows.push(row("total", total, String::new()));
        output::table_aligned(&rows, 1..7)?;
        if total.unpriced() > 0 {
            let (unpriced, calls) = (thousands(total.unpriced()), thousands(total.calls));
            say!("\nunpriced: {unpriced} of {calls}. A cost followed by (priced/calls) sums the priced calls only.");
        }
        Ok(())
    }
}

fn bucket(tally: &Tally) -> Value {
    json!({
        "calls": tally.calls,
        "errors": tally.errors,
        "input_tokens": tally.input_tokens,
        "output_tokens": tally.output_tokens,
        "cache_read_input_tokens": tally.cache_read_input_tokens,
        "cache_creation_input_tokens": tally.cache_creation_input_tokens,
        "cost_usd": tally.dollars(),
        "cost_known": tally.priced,
        "cost_unknown": tally.unpriced(),
    })
}

fn row(name: &str, tally: &Tally, bar: String) -> [String; 8] {
    let cached = tally.cache_read_input_tokens.saturating_add(tally.cache_creation_input_tokens);
    let [calls, failed, input, output, cached] =
        [tally.calls, tally.errors, tally.input_tokens, tally.output_tokens, cached].map(thousands);
    let dollars = match tally.dollars() {
        tiny if tiny > 0.0 && tiny < 0.00005 => "<$0.0001".to_owned(),
        dollars => format!("${dollars:.4}"),
    };
    let cost = match (tally.priced, tally.unpriced()) {
        (0, _) => "unpriced".to_owned(),
        (_, 0) => dollars,
        (priced, _) => format!("{dollars} ({}/{calls})", thousands(priced)),
    };
    [one_line(name, 60), calls, failed, input, output, cached, cost, bar]
}

fn bar(size: u64, largest: u64) -> String {
    let eighths = (size as f64 / largest.max(1) as f64 * BAR_CELLS * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

fn thousands(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}
