//! The queue: open work, ranked.
//!
//! The fold keeps the list of open work. Scores depend on the day and on who asks, so [`rank`] works
//! them out on each read.

mod assess;
mod custom;
pub(crate) mod plain;
pub mod score;
#[cfg(test)]
mod tests;
mod viewer;
mod why;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::graph::{Facet, Graph, Head, Scope};
use crate::{Result, Scripts};
use assess::{Depth, assess};
pub use viewer::Viewer;

/// The sweeps allowed for sinking blocked items below their blockers, which a cycle would never finish.
const SWEEPS: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub now: i64,
    /// A scope token. `None` is every project.
    pub project: Option<String>,
    pub viewer: Viewer,
    /// A person's id. Shows what they are assigned or steward, blocked and leased work included.
    pub assignee: Option<String>,
    pub include_types: Vec<String>,
    pub exclude_types: Vec<String>,
    pub readiness: Vec<Readiness>,
    /// The viewer's recent writes by id, in place of those that the journal shows.
    pub front: Option<HashMap<String, u64>>,
    /// Everyone's touches by id.
    pub activity: HashMap<String, u64>,
    pub leases: HashMap<String, Lease>,
    /// Ids whose lease is the viewer's, whatever its `by` says. A local graph need not have a person node.
    pub own_leases: HashSet<String>,
    pub limit: Option<usize>,
}

impl Request {
    fn admits_type(&self, kind: &str) -> bool {
        let named = |types: &[String]| types.iter().any(|named| named == kind);
        !named(&self.exclude_types) && (self.include_types.is_empty() || named(&self.include_types))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lease {
    pub by: String,
    pub expires: i64,
    pub reserved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Readiness {
    Agent,
    Human,
    Untriaged,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Queue {
    pub items: Vec<Item>,
    /// Before the limit.
    pub count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts_by_readiness: Option<ReadinessCounts>,
    /// How many were left out, by reason.
    #[serde(flatten)]
    pub hidden: BTreeMap<Hidden, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<PolicyOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hidden {
    Muted,
    Dormant,
    Archived,
    Leased,
    Reserved,
    Blocked,
    /// A question for someone else.
    Routed,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct ReadinessCounts {
    pub agent: usize,
    pub human: usize,
    pub untriaged: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct PolicyOutcome {
    pub id: String,
    pub applied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Item {
    pub id: String,
    pub title: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub status: Option<String>,
    pub project: Option<String>,
    pub priority: Option<String>,
    #[serde(serialize_with = "as_number")]
    pub score: f64,
    pub signals: Map<String, Value>,
    pub suggest: &'static str,
    /// `None` while untriaged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readiness: Option<Readiness>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readiness_reasons: Vec<String>,
    pub why: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<String>,
    #[serde(flatten)]
    pub lease: Option<HeldLease>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HeldLease {
    pub lease_state: &'static str,
    pub lease_by: String,
    pub lease_by_name: String,
}

/// A whole number is written without `.0`.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

fn as_number<S: serde::Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    number(*value).serialize(serializer)
}

pub fn rank(graph: &Graph<'_>, request: &Request, scripts: &dyn Scripts) -> Result<Queue> {
    let mut queue = Queue::default();
    let mut custom = custom::Custom::new(scripts);
    let questions = graph.heads_listed(Facet::Kind, "question")?.into_iter().filter(|head| head.standing.is_open());
    let open_questions = &questions.map(|question| question.id().to_owned()).collect();
    // A policy sees every signal of every item.
    let depth = if graph.registry().queue_policy.is_some() { Depth::Full } else { Depth::Ranking { open_questions } };
    for head in candidates(graph, request, open_questions, &mut queue)? {
        match assess(graph, request, &head, depth, &mut custom)? {
            Err(reason) => *queue.hidden.entry(reason).or_default() += 1,
            Ok(item) => {
                let class = (item.kind != "schema").then(|| item.readiness.unwrap_or(Readiness::Untriaged));
                if request.readiness.is_empty() || class.is_some_and(|class| request.readiness.contains(&class)) {
                    queue.items.push(item);
                }
            }
        }
    }
    sink_below_blockers(&mut queue.items);
    queue.policy = graph.registry().queue_policy.as_ref().map(|policy| custom.apply_policy(policy, &mut queue.items));

    let age = |item: &Item| item.signals["age_days"].as_i64().unwrap_or(0);
    queue
        .items
        .sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| age(b).cmp(&age(a))).then_with(|| a.id.cmp(&b.id)));
    let count = |class| queue.items.iter().filter(|item| item.kind != "schema" && item.readiness == class).count();
    let counts = ReadinessCounts {
        agent: count(Some(Readiness::Agent)),
        human: count(Some(Readiness::Human)),
        untriaged: count(None) + queue.count,
    };
    queue.counts_by_readiness = (counts.agent + counts.human > 0 || !request.readiness.is_empty()).then_some(counts);
    queue.count += queue.items.len();
    queue.items.truncate(request.limit.unwrap_or(usize::MAX));
    for item in queue.items.iter_mut().filter(|item| item.why.is_empty()) {
        let Some(head) = graph.head(&item.id)? else { continue };
        if let Ok(full) = assess(graph, request, &head, Depth::Full, &mut custom)? {
            *item = Item { score: item.score, ..full };
        }
    }
    Ok(queue)
}

/// Open work and proposed schemas that the request asks for. Work in archived repos is only counted, as is
/// work that cannot come within the limit.
fn candidates(
    graph: &Graph<'_>,
    request: &Request,
    open_questions: &HashSet<String>,
    queue: &mut Queue,
) -> Result<Vec<Rc<Head>>> {
    let scope = request.project.as_deref().map(|token| graph.scope(token)).transpose()?;
    let mut archived = Scope::default();
    for repo in graph.heads_listed(Facet::Kind, "repo")? {
        let asked_for = scope.as_ref().is_some_and(|scope| scope.keys.iter().eq([repo.id()]));
        if repo.status() == Some("archived") && !asked_for {
            archived.stamps.extend(graph.repo_scope(repo.id())?.stamps);
        }
    }
    let mut ids = match &scope {
        Some(scope) => {
            scope.stamps.iter().map(|stamp| graph.listed(Facet::OpenWork, stamp)).collect::<Result<Vec<_>>>()?.concat()
        }
        None => graph.listed_under(Facet::OpenWork, "")?.into_iter().map(|(_, id)| id).collect(),
    };
    let passed_over = plain::passed_over(graph, request, (scope.as_ref(), &archived), open_questions)?;
    ids.retain(|id| !passed_over.ids.contains(id));
    queue.count = passed_over.counted;
    for stamp in &archived.stamps {
        ids.extend(graph.listed(Facet::FinishedWork, stamp)?);
    }
    let schemas = graph.heads_listed(Facet::Kind, "schema")?;
    ids.extend(
        schemas.iter().filter(|schema| schema.status() == Some("proposed")).map(|schema| schema.id().to_owned()),
    );
    ids.sort();

    let mut admitted = Vec::new();
    for id in ids {
        let Some(head) = graph.head(&id)? else { continue };
        let theirs = |person: &String| {
            let links = graph.links(&id)?.into_iter();
            Ok::<_, crate::Error>(
                links
                    .filter(|link| link.other == *person)
                    .any(|link| link.is_to("assigned") || link.is_from("stewards")),
            )
        };
        if scope.as_ref().is_some_and(|scope| !scope.contains(&head))
            || !request.assignee.as_ref().map_or(Ok(true), theirs)?
            || !request.admits_type(head.kind())
        {
            continue;
        }
        if archived.contains(&head) {
            *queue.hidden.entry(Hidden::Archived).or_default() += 1;
        } else {
            admitted.push(head);
        }
    }
    Ok(admitted)
}

/// Where blocked work is shown, it never outranks what it waits for.
fn sink_below_blockers(items: &mut [Item]) {
    let places: HashMap<String, usize> =
        items.iter().enumerate().map(|(place, item)| (item.id.clone(), place)).collect();
    for _ in 0..SWEEPS {
        let mut moved = false;
        for place in 0..items.len() {
            let blockers = items[place].blocked_by.iter().filter_map(|id| places.get(id));
            if let Some(lowest) = blockers.map(|&blocker| items[blocker].score).reduce(f64::min)
                && items[place].score >= lowest
            {
                items[place].score = score::round(lowest - 0.01);
                moved = true;
            }
        }
        if !moved {
            break;
        }
    }
}
