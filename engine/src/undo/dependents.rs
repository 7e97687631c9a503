//! Whether a later change to another node rests on what an undo would take away.

use spor_projections::graph::Facet;
use spor_projections::{Graph, lint};

use super::Unit;
use crate::Result;
use crate::why::bearing;

/// `before` is the graph now, and `after` is the graph with `changed` taken back.
pub(super) fn check<'a>(
    unit: &Unit,
    before: &Graph<'_>,
    after: &Graph<'_>,
    changed: impl Iterator<Item = &'a String>,
) -> Result<()> {
    if unit.later.is_empty() {
        return Ok(());
    }
    let is_later = |id: &str| unit.later_change_to(id).is_some();
    for id in changed {
        if !after.contains(id)? {
            // With its file gone, the links that are left are those that others state.
            if let Some(link) = after.links(id)?.into_iter().find(|link| is_later(&link.other)) {
                return unit.refuse(&link.other, &format!("{} has a `{}` edge with {id}", link.other, link.kind));
            }
            for correction in after.heads_listed(Facet::Kind, "correction")?.iter().filter(|head| is_later(head.id())) {
                if let Some(effect) = bearing(correction, id) {
                    return unit.refuse(correction.id(), &format!("{} {effect} {id}", correction.id()));
                }
            }
        }
        for (link, work) in before.linked(id, |link| link.is_to("resolves") && is_later(&link.other))? {
            let closed_by_it = before
                .registry()
                .node_type(work.kind())
                .is_some_and(|kind| kind.status.needs_resolver.iter().any(|status| work.status() == Some(status)));
            if closed_by_it
                && after
                    .head(&link.other)?
                    .is_some_and(|then| then.status() == work.status() && then.standing.resolved_by.is_none())
            {
                return unit.refuse(&link.other, &format!("{} was closed because {id} resolves it", link.other));
            }
        }
        for kind in ["blocks", "supersedes"] {
            let mut on_the_way = after.reach([id.clone()], usize::MAX, |link| link.is_to(kind))?.into_iter();
            if lint::is_in_cycle(after, id, kind)?
                && !lint::is_in_cycle(before, id, kind)?
                && let Some(culprit) = on_the_way.find(|other| is_later(other))
            {
                return unit.refuse(&culprit, &format!("{id} would be in a cycle of `{kind}` edges"));
            }
        }
    }
    Ok(())
}
