//! The ledger view: every model call, and sums of them ready for any span of time.
//!
//! The fold knows no time zone, so it sums over fixed periods of several lengths. A query covers its
//! span with the longest periods that fit, and reads single calls only at the ragged ends.

pub(crate) mod fold;
mod tally;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::ops::{Bound, Range};

pub use tally::Tally;

use crate::Result;
use crate::event::Call;
use crate::tables::{Table, Tables, decode, key};

const QUARTER_HOUR: i64 = 15 * 60 * 1000;
pub const DAY: i64 = 96 * QUARTER_HOUR;
/// The lengths of the summed periods, longest first.
const PERIODS: [i64; 3] = [1024 * DAY, 32 * DAY, DAY];
pub const ALL_TIME: Range<i64> = -(1 << 52)..1 << 52;

/// By [`call_key`].
const CALLS: Table<Call> = Table::new("ledger.calls");
/// By period, project, source and model.
const SUMS: Table<Tally> = Table::new("ledger.sums");
/// By period, project and session. Kept apart because sessions are many.
const SESSION_SUMS: Table<Tally> = Table::new("ledger.session_sums");
/// By [`quarters_key`]: a UTC day's quarter hours, in order. Every zone in use starts its days on one.
const QUARTERS: Table<Vec<(u8, Tally)>> = Table::new("ledger.quarters");
/// By [`call_key`]: calls started here that have not been seen in `journal/llm-calls/`.
pub const UNFILED: Table<()> = Table::new("cache.ledger.unfiled");

#[derive(Clone, Debug)]
pub struct Filter {
    /// When the calls started, in milliseconds since the epoch.
    pub span: Range<i64>,
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    Project,
    Source,
    Model,
    Session,
    Person,
}

impl Label {
    /// Empty for a call that has none.
    fn of(self, call: &Call) -> &str {
        match self {
            Self::Project => call.project.as_deref().unwrap_or_default(),
            Self::Source => &call.source,
            Self::Model => call.model.as_deref().unwrap_or_default(),
            Self::Session => call.session.as_deref().unwrap_or_default(),
            Self::Person => call.person.as_deref().unwrap_or_default(),
        }
    }

    /// The table that sums by this label, and the label's place in its keys. Without one, the calls are read.
    fn summed_in(self) -> Option<(&'static Table<Tally>, usize)> {
        match self {
            Self::Project => Some((&SUMS, 0)),
            Self::Source => Some((&SUMS, 1)),
            Self::Model => Some((&SUMS, 2)),
            Self::Session => Some((&SESSION_SUMS, 1)),
            Self::Person => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Ledger<'t>(pub &'t Tables);

impl<'t> Ledger<'t> {
    pub fn call(&self, key: &[u8]) -> Result<Option<Call>> {
        self.0.get(&CALLS, key)
    }

    /// The call that a `call.started` event began.
    pub fn started_by(&self, event: spor_journal::EventId) -> Result<Option<Call>> {
        self.0.get(&fold::STARTS, event.0)?.map_or(Ok(None), |key| self.call(&key))
    }

    /// The calls that started in `span`, oldest first.
    pub fn calls(&self, span: Range<i64>) -> Result<impl Iterator<Item = Result<Call>> + use<'t>> {
        let end = Bound::Excluded(time_key(span.end.max(span.start)).to_vec());
        self.0.range_with(&CALLS, time_key(span.start).to_vec(), end, |_, call| decode(call))
    }

    /// Sums by a label, in no order. Calls that lack the label are under the empty name.
    pub fn by_label(&self, label: Label, filter: &Filter) -> Result<HashMap<String, Tally>> {
        let mut sums: HashMap<String, Tally> = HashMap::new();
        self.cover(label, filter, &PERIODS, &mut |name, tally| match sums.get_mut(name) {
            Some(sum) => *sum += tally,
            None => drop(sums.insert(name.to_owned(), tally)),
        })?;
        Ok(sums)
    }

    /// Sums by the caller's calendar, under each day's first instant. `day_of` gives the day that holds an instant.
    pub fn by_day(&self, filter: &Filter, day_of: impl Fn(i64) -> Range<i64>) -> Result<BTreeMap<i64, Tally>> {
        let Filter { span, project } = filter;
        let mut sums: BTreeMap<i64, Tally> = BTreeMap::new();
        let [first, last] = [span.start, span.end.max(span.start)].map(|time| quarters_key(project.as_deref(), time));
        let mut day = 0..0;
        let read = |key: &[u8], quarters: &[u8]| Ok((time_ending(key), decode::<Vec<(u8, Tally)>>(quarters)?));
        for row in self.0.range_with(&QUARTERS, first, Bound::Included(last), read)? {
            let (midnight, quarters) = row?;
            for (index, tally) in quarters {
                let start = midnight + i64::from(index) * QUARTER_HOUR;
                let wanted = start.max(span.start)..(start + QUARTER_HOUR).min(span.end);
                if !day.contains(&start) {
                    day = day_of(start);
                }
                if wanted == (start..start + QUARTER_HOUR) && wanted.end <= day.end {
                    *sums.entry(day.start).or_default() += tally;
                } else {
                    self.each_call(&filter.during(wanted), |call| {
                        *sums.entry(day_of(call.time).start).or_default() += Tally::of(call);
                    })?;
                }
            }
        }
        Ok(sums)
    }

    fn cover(&self, label: Label, filter: &Filter, periods: &[i64], add: &mut dyn FnMut(&str, Tally)) -> Result<()> {
        let Some(((&length, shorter), (table, place))) = periods.split_first().zip(label.summed_in()) else {
            return self.each_call(filter, |call| add(label.of(call), Tally::of(call)));
        };
        let span = &filter.span;
        let whole = floor(span.start + length - 1, length)..floor(span.end, length);
        if whole.is_empty() {
            return self.cover(label, filter, shorter, add);
        }
        let (start, end) = (period_key(length, whole.start), period_key(length, whole.end));
        let labels_at = start.len();
        let read = |key: &[u8], tally: &[u8]| {
            let part = |place| key[labels_at..].split(|&byte| byte == 0).nth(place).unwrap_or_default();
            if filter.project.as_ref().is_none_or(|project| project.as_bytes() == part(0)) {
                add(&String::from_utf8_lossy(part(place)), decode(tally)?);
            }
            Ok(())
        };
        self.0.range_with(table, start, Bound::Excluded(end), read)?.collect::<Result<()>>()?;
        self.cover(label, &filter.during(span.start..whole.start), shorter, add)?;
        self.cover(label, &filter.during(whole.end..span.end), shorter, add)
    }

    fn each_call(&self, filter: &Filter, mut visit: impl FnMut(&Call)) -> Result<()> {
        for call in self.calls(filter.span.clone())? {
            let call = call?;
            if filter.project.as_ref().is_none_or(|project| project == Label::Project.of(&call)) {
                visit(&call);
            }
        }
        Ok(())
    }
}

impl Filter {
    fn during(&self, span: Range<i64>) -> Self {
        Self { span, project: self.project.clone() }
    }
}

/// What makes two records the same call. Keys sort by time.
pub fn call_key(call: &Call) -> Vec<u8> {
    [&time_key(call.time), call.id.as_bytes()].concat()
}

fn floor(time: i64, length: i64) -> i64 {
    time - time.rem_euclid(length)
}

/// The sign bit is flipped so that bytes sort as numbers do.
fn time_key(time: i64) -> [u8; 8] {
    (time ^ i64::MIN).to_be_bytes()
}

fn time_ending(key: &[u8]) -> i64 {
    key.last_chunk().map_or(0, |bytes| i64::from_be_bytes(*bytes) ^ i64::MIN)
}

fn period_key(length: i64, time: i64) -> Vec<u8> {
    [&((length / DAY) as u16).to_be_bytes()[..], &time_key(floor(time, length))].concat()
}

/// One project's row for a day, or the row of all projects together.
fn quarters_key(project: Option<&str>, time: i64) -> Vec<u8> {
    let scope = project.map_or_else(|| key(["all"]), |project| key(["project", project]));
    [&scope[..], &time_key(floor(time, DAY))].concat()
}
