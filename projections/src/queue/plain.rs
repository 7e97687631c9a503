//! Passing over work that cannot reach the top of the queue, without reading it.
//!
//! Most open work is plain: it is untriaged, and only its priority and its age count. Among plain items of one
//! priority the older never ranks lower, so a queue with a limit needs only the oldest few of each. The fold lists
//! each plain item with a sketch, which holds what it takes to choose them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Readiness, Request, custom, score};
use crate::Result;
use crate::graph::{Facet, Graph, Scope, Shelved};

const ASSIGNED: &str = "assigned";
/// The fields, other than `priority` and `date`, that bear on a score or on readiness.
const TELLING_FIELDS: [&str; 4] = ["wake", "needed_by", "requires", "readiness"];

/// `None` unless the item is plain, as far as that can be known without the day and the viewer.
pub(crate) fn sketch(graph: &Graph<'_>, Shelved { head, blocking, blocked_by }: &Shelved) -> Option<String> {
    let assigns = |kind: &str| graph.registry().edge_type(kind).map_or(kind, |(kind, _)| &kind.name) == ASSIGNED;
    let is_plain = *blocking == 0
        && blocked_by.is_empty()
        && !matches!(head.kind(), "question" | "capture-pending" | "schema")
        && !custom::has_signals(graph, head)
        && TELLING_FIELDS.iter().all(|key| head.value(key).is_none())
        && !head.edges.iter().any(|edge| assigns(&edge.kind));
    let time = |time: Option<i64>| time.map(|time| time.to_string()).unwrap_or_default();
    let written = head.trail.writes.iter().map(|(time, _)| *time).max();
    is_plain
        .then(|| format!("{} {} {} {}", score::priority(head), time(head.instant("date")), time(written), head.kind()))
}

/// The items that the request need not weigh.
#[derive(Default)]
pub(super) struct PassedOver {
    pub ids: HashSet<String>,
    /// How many of them are in the queue, below its limit.
    pub counted: usize,
}

pub(super) fn passed_over(
    graph: &Graph<'_>,
    request: &Request,
    (scope, archived): (Option<&Scope>, &Scope),
    open_questions: &HashSet<String>,
) -> Result<PassedOver> {
    let Some(limit) = request.limit.filter(|_| sketches_suffice(graph, request)) else {
        return Ok(PassedOver::default());
    };
    let mut telling: HashSet<String> = request.leases.keys().cloned().collect();
    for question in open_questions {
        telling.extend(graph.links(question)?.into_iter().map(|link| link.other));
    }
    let stamps = scope.map_or(vec![None], |scope| scope.stamps.iter().map(|stamp| Some(stamp.as_str())).collect());
    let shows_untriaged = request.readiness.is_empty() || request.readiness.contains(&Readiness::Untriaged);
    let (mut passed, mut by_priority) = (PassedOver::default(), HashMap::<String, Vec<_>>::new());
    for stamp in stamps {
        graph.each_listed(Facet::PlainWork, stamp, |[stamp, id, sketch]| {
            let Some([priority, date, written, kind]) = sketch.splitn(4, ' ').collect_array() else { return };
            let in_front = written.parse().is_ok_and(|time| request.viewer.counts_as_lately(time, request.now));
            if in_front || telling.contains(id) || archived.stamps.contains(stamp) {
                return;
            }
            if shows_untriaged && request.admits_type(kind) {
                let age = date.parse().map_or(0, |date| score::days_since(date, request.now));
                by_priority.entry(priority.to_owned()).or_default().push((Reverse(age), id.to_owned()));
            } else {
                passed.ids.insert(id.to_owned());
            }
        })?;
    }
    for mut items in by_priority.into_values().filter(|items| items.len() > limit) {
        items.select_nth_unstable(limit);
        passed.counted += items.len() - limit;
        passed.ids.extend(items.drain(limit..).map(|(_, id)| id));
    }
    Ok(passed)
}

/// Otherwise something that no sketch knows of may move or hide any item.
fn sketches_suffice(graph: &Graph<'_>, request: &Request) -> bool {
    let registry = graph.registry();
    registry.queue_policy.is_none()
        && registry.edge_type(ASSIGNED).is_none_or(|(kind, _)| kind.inverse_label.is_none())
        && request.assignee.is_none()
        && request.front.is_none()
        && request.activity.is_empty()
        && request.viewer.person.as_ref().is_none_or(|person| person.list("queue_mute").is_empty())
}
