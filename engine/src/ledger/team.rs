//! A team's costs. Each replica sends the figures of its own calls, and the server keeps them under the sender's name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spor_projections::event::{Call, CallsImported};
use spor_projections::ledger::{ALL_TIME, DAY, Ledger, call_key};

use crate::home::replace_json;
use crate::redact::redact;
use crate::text::one_line;
use crate::{Check, Engine, Result, deny, refuse};

const MOST_CALLS: usize = 500;
const LABEL_CHARS: usize = 200;
/// The year 2100. A calendar cannot show every instant that a number can name.
const LATEST_TIME: i64 = 4_102_444_800_000;

/// What the server has: every call before `before`, and these later ones. Losing it only means sending them again.
#[derive(Default, Serialize, Deserialize)]
struct Sent {
    before: i64,
    calls: BTreeSet<(i64, String)>,
}

impl Engine {
    fn calls_sent_file(&self) -> std::path::PathBuf {
        self.home.store.dir().join("calls-sent.json")
    }

    /// For a server that has lost some of what it was sent.
    pub(crate) fn send_all_calls_again(&self) -> Result<()> {
        Ok(replace_json(&self.calls_sent_file(), &Sent::default())?)
    }

    /// Hands `send` the finished calls that the server may lack, a page at a time.
    pub fn send_calls(&self, send: impl Fn(&[Call]) -> Result<()>) -> Result<()> {
        let file = self.calls_sent_file();
        let mut sent: Sent = serde_json::from_slice(&std::fs::read(&file).unwrap_or_default()).unwrap_or_default();
        // A call that began since then may be running still.
        let settled = self.clock.now() - DAY;
        let unsent = self.read(Check::Nodes(&[]), |graph| {
            let mut calls = Vec::new();
            for call in Ledger(graph.tables()).calls(sent.before.min(settled)..ALL_TIME.end)? {
                let call = call?;
                if call.finished && call.backend.is_some() && !sent.calls.contains(&(call.time, call.id.clone())) {
                    calls.push(figures_of(call));
                }
            }
            Ok(calls)
        })?;
        for page in unsent.chunks(MOST_CALLS) {
            send(page)?;
            sent.before = page.iter().fold(sent.before, |latest, call| latest.max(call.time)).min(settled);
            sent.calls.extend(page.iter().map(|call| (call.time, call.id.clone())));
            sent.calls.retain(|(time, _)| *time >= sent.before);
            replace_json(&file, &sent)?;
        }
        Ok(())
    }

    /// Keeps a member's calls, and says how many were news. An id is the member's own, so none replaces another's.
    pub fn keep_members_calls(&self, calls: Vec<Call>) -> Result<usize> {
        let Some(member) = self.member().filter(|_| self.hosting().is_some()) else { refuse!("this is not a server") };
        if calls.len() > MOST_CALLS {
            deny!(TooLarge, "a request holds up to {MOST_CALLS} calls");
        }
        let theirs = |call: Call| Call {
            id: format!("{}/{}", member.person, call.id),
            person: Some(member.person.clone()),
            time: call.time.clamp(0, LATEST_TIME),
            ..call
        };
        let calls: Vec<Call> = calls.into_iter().map(figures_of).map(theirs).collect();
        let news = self.read(Check::Nodes(&[]), |graph| {
            let mut news = Vec::new();
            for call in &calls {
                news.extend(Ledger(graph.tables()).call(&call_key(call))?.is_none().then(|| call.clone()));
            }
            Ok(news)
        })?;
        let count = news.len();
        if count > 0 {
            self.append_one(CallsImported { file: String::new(), calls: news }.into(), None)?;
        }
        Ok(count)
    }
}

/// A failure's reason can quote the model, and a backend's name is a command line, so both stay behind.
fn figures_of(call: Call) -> Call {
    let label = |text: String| one_line(&redact(&text), LABEL_CHARS);
    Call {
        id: label(call.id),
        source: label(call.source),
        model: call.model.map(label),
        session: call.session.map(label),
        project: call.project.map(label),
        error: call.error.map(|_| "failed".to_owned()),
        backend: None,
        ..call
    }
}
