//! Which node, if any, a finding has already become.
//!
//! A node names its `source`, and its id ends in a fingerprint of it. So the answer is in the graph's files and
//! their git history, which a teammate's clone has too, and outlives both an edit and a removal.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::git::Repository;
use spor_projections::graph::Scope;
use spor_projections::markdown::{Folder, stem};

use super::records::Name;
use super::{Finding, SourceKind, fingerprint};
use crate::Result;
use crate::text::kebab;

const ID_WORDS_BYTES: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// With the id to give it.
    New(String),
    Present(String),
    Removed,
}

/// One place for each finding.
pub(super) fn places(graph: &Graph<'_>, folder: &Folder, project: &str, findings: &[Finding]) -> Result<Vec<Place>> {
    let scope = graph.repo_scope(project)?;
    let mut by_source = HashMap::new();
    let mut by_ending = HashMap::new();
    for head in graph.heads("")? {
        let head = head?;
        if let Some(source) = head.text("source").filter(|_| head.is_backfilled() && scope.contains(&head)) {
            by_source.insert(source.to_owned(), head.id().to_owned());
        }
    }
    for number in 0.. {
        let Some(id) = graph.id_of(number)? else { break };
        by_ending.insert(ending(&id).to_owned(), id);
    }
    let sources: HashSet<&str> = findings.iter().map(|finding| finding.source.as_str()).collect();
    let orphans = by_source.iter().filter(|(source, _)| !sources.contains(source.as_str()));
    let orphans = orphans.map(|(source, id)| (Name::of(source), id)).into_group_map_by(|(name, _)| name.number());

    let mut taken: HashSet<&String> = sources.iter().filter_map(|source| by_source.get(*source)).collect();
    let mut places = Vec::new();
    for finding in findings {
        let by_id = endings(&scope, finding).filter_map(|ending| by_ending.get(&ending));
        let name = Name::of(&finding.source);
        let namesakes = orphans.get(&name.number()).filter(|_| finding.from == SourceKind::Adr).into_iter().flatten();
        let renamed = namesakes.filter(|(old, _)| name.may_have_been(old)).map(|(_, id)| *id).sorted();
        let id = by_source.get(&finding.source).or_else(|| by_id.chain(renamed).find(|id| taken.insert(id)));
        places.push(match id {
            Some(id) if graph.contains(id)? => Place::Present(id.clone()),
            Some(_) => Place::Removed,
            None => {
                let own = Some(tag(project, &finding.identity)).filter(|tag| !by_ending.contains_key(tag));
                let id = new_id(graph, finding, &own.unwrap_or_else(|| tag(project, &finding.source)));
                if graph.is_forgotten(&id)? { Place::Removed } else { Place::New(id) }
            }
        });
    }

    let is_to_add =
        |(place, finding): &(&mut Place, &Finding)| matches!(place, Place::New(_)) && finding.passed_over.is_none();
    let to_add: Vec<_> = places.iter_mut().zip(findings).filter(is_to_add).collect();
    // A broken repository must not keep a backfill out of the graph.
    let deleted = if to_add.is_empty() { HashSet::new() } else { deleted_in_git(folder).unwrap_or_default() };
    for (place, finding) in to_add {
        if endings(&scope, finding).any(|ending| deleted.contains(&ending)) {
            *place = Place::Removed;
        }
    }
    Ok(places)
}

/// The journal never sees a node that a teammate added and removed between two pulls.
fn deleted_in_git(folder: &Folder) -> Result<HashSet<String>> {
    let mut endings = HashSet::new();
    let Some(repository) = Repository::around(folder)? else { return Ok(endings) };
    for revision in repository.revisions()? {
        let deleted = revision?.changes.into_iter().filter(|change| change.blob.is_none());
        endings.extend(deleted.filter_map(|change| Some(ending(stem(&change.file)?).to_owned())));
    }
    Ok(endings)
}

fn ending(id: &str) -> &str {
    id.rsplit('-').next().unwrap_or(id)
}

/// Each ending that the finding's id may have been given, under any of the repo's names.
fn endings(scope: &Scope, finding: &Finding) -> impl Iterator<Item = String> {
    scope.stamps.iter().flat_map(|stamp| [&finding.identity, &finding.source].map(|name| tag(stamp, name)))
}

fn tag(project: &str, identity: &str) -> String {
    fingerprint(&format!("{project} {identity}"))
}

fn new_id(graph: &Graph<'_>, finding: &Finding, tag: &str) -> String {
    let prefix = graph.registry().node_type(finding.kind).and_then(|kind| kind.prefix.first().cloned());
    // The id stays when the proposal is accepted.
    let title = finding.title.strip_prefix("Proposed: ").unwrap_or(&finding.title);
    let words = kebab(title, ID_WORDS_BYTES);
    let dash = if words.is_empty() { "" } else { "-" };
    format!("{}{words}{dash}{tag}", prefix.unwrap_or_default())
}
