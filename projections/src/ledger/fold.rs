//! From ledger events to calls and their sums.

use std::collections::{BTreeMap, HashMap};

use spor_journal::Event;

use super::*;
use crate::event::Fact;

/// The key of the call that each `call.started` event began, by the event's id.
pub(super) const STARTS: Table<serde_bytes::ByteBuf> = Table::new("ledger.starts");

/// Gathers changes to the sums, so that a row which many calls touch is rewritten once.
#[derive(Default)]
pub(crate) struct LedgerFold {
    sums: HashMap<Vec<u8>, Tally>,
    session_sums: HashMap<Vec<u8>, Tally>,
    quarters: HashMap<Vec<u8>, BTreeMap<u8, Tally>>,
}

impl LedgerFold {
    pub fn apply(&mut self, tables: &mut Tables, event: &Event, fact: &Fact) -> Result<()> {
        match fact {
            Fact::CallStarted(start) => {
                let call = Call {
                    id: format!("llm-{}-{}", event.envelope.time, event.id.short()),
                    time: event.envelope.time,
                    source: start.source.clone(),
                    backend: Some(start.backend.clone()),
                    model: start.model.clone(),
                    session: start.session.clone(),
                    project: start.project.clone(),
                    ..Call::default()
                };
                tables.put(&STARTS, event.id.0, &call_key(&call).into());
                tables.put(&UNFILED, call_key(&call), &());
                self.put(tables, &call)
            }
            Fact::CallFinished(outcome) => {
                let Some(start) = event.envelope.cause else { return Ok(()) };
                let Some(key) = tables.get(&STARTS, start.0)? else { return Ok(()) };
                let Some(started) = tables.get(&CALLS, key)? else { return Ok(()) };
                let call = Call {
                    finished: true,
                    model: outcome.model.clone().or(started.model),
                    usage: outcome.usage,
                    cost_usd: outcome.cost_usd,
                    latency_ms: Some(outcome.latency_ms),
                    error: outcome.error.clone(),
                    ..started
                };
                self.put(tables, &call)
            }
            Fact::CallsImported(imported) => imported.calls.iter().try_for_each(|call| self.put(tables, call)),
            _ => Ok(()),
        }
    }

    /// A later record of a call replaces the earlier one, so it counts once, with its final figures.
    fn put(&mut self, tables: &mut Tables, call: &Call) -> Result<()> {
        let key = call_key(call);
        if let Some(earlier) = tables.get(&CALLS, &key)? {
            self.count(&earlier, Tally::of(&earlier).negated());
        }
        self.count(call, Tally::of(call));
        tables.put(&CALLS, key, call);
        Ok(())
    }

    fn count(&mut self, call: &Call, tally: Tally) {
        let project = Label::Project.of(call);
        let labels = key([project, Label::Source.of(call), Label::Model.of(call)]);
        let session = key([project, Label::Session.of(call)]);
        for length in PERIODS {
            let period = period_key(length, call.time);
            *self.sums.entry([&period[..], &labels].concat()).or_default() += tally;
            *self.session_sums.entry([&period[..], &session].concat()).or_default() += tally;
        }
        let quarter = (call.time.rem_euclid(DAY_MS) / QUARTER_HOUR) as u8;
        for scope in [None, Some(project)] {
            *self.quarters.entry(quarters_key(scope, call.time)).or_default().entry(quarter).or_default() += tally;
        }
    }

    pub fn finish(self, tables: &mut Tables) -> Result<()> {
        for (table, changes) in [(&SUMS, self.sums), (&SESSION_SUMS, self.session_sums)] {
            for (key, mut sum) in changes {
                sum += tables.get(table, &key)?.unwrap_or_default();
                if sum.calls == 0 { tables.remove(table, key) } else { tables.put(table, key, &sum) }
            }
        }
        for (key, mut quarters) in self.quarters {
            for (quarter, stored) in tables.get(&QUARTERS, &key)?.unwrap_or_default() {
                *quarters.entry(quarter).or_default() += stored;
            }
            let quarters: Vec<_> = quarters.into_iter().filter(|(_, sum)| sum.calls > 0).collect();
            if quarters.is_empty() { tables.remove(&QUARTERS, key) } else { tables.put(&QUARTERS, key, &quarters) }
        }
        Ok(())
    }
}
