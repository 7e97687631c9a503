//! Accounting for model calls: reports, prices, the daily caps, and the files of `journal/llm-calls/`.
//!
//! For `doctor`: [`Engine::spent_today`] gives today's calls and dollars against the caps (the
//! command line's `models::budget` makes its argument, and [`SpentToday::cap_reached`] words the cure), and
//! [`Engine::source_health`] each source's last seven days.

mod budget;
mod files;
mod prices;
mod record;
mod team;

use std::collections::BTreeMap;

pub use budget::{Budget, SpentToday};
pub use prices::{Price, Prices};
pub use spor_projections::ledger::{ALL_TIME, Filter, Label, Tally};
use spor_projections::ledger::{DAY, Ledger};

use crate::moment::{day_around, zone_name};
use crate::ports::local;
use crate::{Check, Engine, Result};

const HEALTH_DAYS: i64 = 7;
/// The name for calls that lack the label they are grouped by.
const UNKNOWN: &str = "unknown";
/// Whose calls are those that no member sent.
const SERVER: &str = "server";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    /// Local days, named as `2027-01-04`.
    Day,
    #[serde(untagged)]
    Label(Label),
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Costs {
    pub by_source: BTreeMap<String, Tally>,
    /// Days in order; anything else in none.
    pub groups: Vec<(String, Tally)>,
    /// Lines of `journal/llm-calls/` that are no record of a call.
    pub skipped_lines: u64,
    /// The time zone that the days are in.
    pub zone: String,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct SourceHealth {
    pub calls: u64,
    pub failures: u64,
    /// Milliseconds since the epoch, as are the other times.
    pub last_success: Option<i64>,
    pub last_failure: Option<i64>,
    pub last_error: Option<String>,
}

impl Engine {
    pub fn costs(&self, filter: &Filter, grouping: Grouping) -> Result<Costs> {
        let skipped_lines = self.sync_call_files()?;
        self.read(Check::Nodes(&[]), |graph| {
            let ledger = Ledger(graph.tables());
            let by_label = |label| {
                let mut sums = ledger.by_label(label, filter)?;
                if let Some(unlabelled) = sums.remove("") {
                    *sums.entry(if label == Label::Person { SERVER } else { UNKNOWN }.into()).or_default() +=
                        unlabelled;
                }
                Result::<_>::Ok(sums.into_iter())
            };
            let groups = match grouping {
                Grouping::Label(label) => by_label(label)?.collect(),
                Grouping::Day => {
                    let days = ledger.by_day(filter, day_around)?.into_iter();
                    days.map(|(start, sum)| (local(start).date().to_string(), sum)).collect()
                }
            };
            Ok(Costs {
                by_source: by_label(Label::Source)?.collect(),
                groups,
                skipped_lines,
                zone: zone_name(self.clock.now()),
            })
        })
    }

    /// How each source's calls to a model have gone in the last seven days.
    pub fn source_health(&self) -> Result<BTreeMap<String, SourceHealth>> {
        self.sync_call_files()?;
        self.read(Check::Nodes(&[]), |graph| {
            let mut sources: BTreeMap<String, SourceHealth> = BTreeMap::new();
            for call in Ledger(graph.tables()).calls(self.clock.now() - HEALTH_DAYS * DAY..ALL_TIME.end)? {
                let call = call?;
                let source = sources.entry(call.source).or_default();
                source.calls += 1;
                if call.error.is_some() {
                    source.failures += 1;
                    (source.last_failure, source.last_error) = (Some(call.time), call.error);
                } else if call.finished {
                    source.last_success = Some(call.time);
                }
            }
            Ok(sources)
        })
    }
}
