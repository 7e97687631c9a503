//! Open work: the queue, its flow, and claims on it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use spor_engine::leases::Action;
use spor_engine::queue::Filter;
use spor_engine::{Check, Result, analytics, lookup, refuse};
use spor_journal::Snapshot;
use spor_projections::Graph;

use super::{Tool, bounded, given};
use crate::session::Call;

/// The open work, best first, each item with why it ranks there. Blocked work and what other agents have claimed is
/// left out and counted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowQueue {
    /// This repo's by default; `*` for every project
    project: Option<String>,
    /// Only these types of node
    #[serde(default)]
    types: Vec<String>,
    #[serde(default)]
    exclude_types: Vec<String>,
    /// A person's id, or `me`: what they are assigned or steward
    assignee: Option<String>,
    /// 20 by default, at most 100
    limit: Option<usize>,
    /// The `next_offset` of the page before
    #[serde(default)]
    offset: usize,
    /// The name that you claim under, if you gave one
    session: Option<String>,
}

impl Tool for ShowQueue {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let (project, limit) = (given(&self.project), bounded(self.limit, 20, 100));
        call.read(&[], |graph| {
            let here = call.place.queue_filter(graph, project);
            let filter = Filter {
                holder: call.holder(given(&self.session), &here.holder),
                project: here.project.filter(|_| project != Some("*")),
                assignee: given(&self.assignee).map(str::to_owned),
                types: self.types.clone(),
                exclude_types: self.exclude_types.clone(),
                ..here
            };
            let inputs = (&filter, self.offset, limit, call.engine.leases(), call.engine.runs_in_flight());
            call.reusing(graph, inputs, || call.engine.queue_page(graph, &filter, self.offset, limit))
        })
    }
}

/// How work flows: what was created and completed each week, how long it took, and what has been open longest.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Analytics {
    /// Every project by default
    project: Option<String>,
    #[serde(default)]
    types: Vec<String>,
    /// 12 by default
    weeks: Option<u16>,
    /// How many of the oldest open items to list: 10 by default
    top: Option<usize>,
    /// From how many days open work counts as aging: 30 by default
    aging: Option<u32>,
}

impl Tool for Analytics {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let report = |graph: &Graph<'_>, log: Option<&Snapshot>| {
            let request = analytics::Request {
                now: call.engine.clock.now(),
                project: given(&self.project).map(|typed| call.place.project(typed)),
                types: self.types.iter().map(|kind| lookup::known_type(graph, kind)).collect::<Result<_>>()?,
                weeks: self.weeks.unwrap_or(12).clamp(1, 520),
                top: bounded(self.top, 10, 100),
                aging_days: self.aging.unwrap_or(30),
            };
            call.reusing(graph, &self, || Ok(json!(analytics::report(graph, log, &request)?)))
        };
        let from_journal = call.engine.read_log(Check::Nodes(&[]), |graph, log| report(graph, Some(log)))?;
        from_journal.map_or_else(|| call.read(&[], |graph| report(graph, None)), Ok)
    }
}

/// Progress towards a goal: the tree of work that blocks it, and how much of that is done.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RenderProgram {
    /// The goal
    id: String,
    /// 20 by default
    max_depth: Option<usize>,
    /// 200 by default, at most 500
    max_nodes: Option<usize>,
}

impl Tool for RenderProgram {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let (id, depth, nodes) = (self.id.trim(), bounded(self.max_depth, 20, 500), bounded(self.max_nodes, 200, 500));
        call.read(&[id], |graph| Ok(json!(call.engine.program(graph, id, depth, nodes)?)))
    }
}

/// The queue to choose from, for a holder whose claims end with this server.
fn claimant(call: &mut Call<'_>, session: &Option<String>) -> Result<Filter> {
    let here = call.read(&[], |graph| Ok(call.place.queue_filter(graph, None)))?;
    let holder = call.holder(given(session), &here.holder);
    Ok(Filter { holder: call.tied(holder)?, ..here })
}

fn act(call: &mut Call<'_>, held: &Held, action: Action) -> Result<Value> {
    let holder = claimant(call, &held.session)?.holder;
    Ok(call.engine.lease(held.id.trim(), &holder, action)?.to_json())
}

/// Take a piece of work for 45 minutes, so that no other agent does it. Without an `id`, chooses the best free item
/// of the queue and claims it in one step. The claim ends when this session does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    id: Option<String>,
    /// A name of your own, if other agents share this connection
    session: Option<String>,
}

impl Tool for Claim {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        let filter = claimant(call, &self.session)?;
        let claimed = match self.id.as_deref().map(str::trim) {
            Some("") => refuse!("`id` is empty; leave it out to claim the best free item"),
            Some(id) => call.engine.lease(id, &filter.holder, Action::Claim { force: false }),
            None => call.engine.claim_next(Check::Nodes(&[]), &filter),
        };
        Ok(claimed?.to_json())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Held {
    id: String,
    /// The name that you claimed under, if you gave one
    session: Option<String>,
}

/// Keep your claim for another 45 minutes.
#[derive(Deserialize, JsonSchema)]
pub struct Renew(Held);

impl Tool for Renew {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        act(call, &self.0, Action::Renew)
    }
}

/// Keep your claim for longer, up to 8 hours from now.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Extend {
    id: String,
    /// Milliseconds from now
    ms: i64,
    /// The name that you claimed under, if you gave one
    session: Option<String>,
}

impl Tool for Extend {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        act(call, &Held { id: self.id, session: self.session }, Action::Extend { ms: self.ms })
    }
}

/// Turn your claim into a two-day reservation that outlives this session. A later session takes it up by claiming it.
#[derive(Deserialize, JsonSchema)]
pub struct Reserve(Held);

impl Tool for Reserve {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        act(call, &self.0, Action::Reserve)
    }
}

/// Give your claim up.
#[derive(Deserialize, JsonSchema)]
pub struct Release(Held);

impl Tool for Release {
    fn call(self, call: &mut Call<'_>) -> Result<Value> {
        act(call, &self.0, Action::Release { force: false })
    }
}
