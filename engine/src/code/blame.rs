//! From a commit to the nodes behind it.

use serde::Serialize;
use spor_projections::Graph;
use spor_projections::graph::Head;

use crate::Result;

#[derive(Clone, Debug, Serialize)]
pub struct Match {
    pub repo: Option<String>,
    pub sha: String,
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub summary: String,
    pub status: Option<String>,
    pub project: Option<String>,
    pub inferred: bool,
}

/// A commit's own word on its nodes, which holds even where no scan has been: on another branch, say.
pub struct Trailers<'a> {
    pub project: &'a str,
    pub ids: &'a [String],
}

/// In id order. `repo` keeps only the links that name that repo.
pub fn blame(graph: &Graph<'_>, sha: &str, repo: Option<&str>, trailers: Option<&Trailers<'_>>) -> Result<Vec<Match>> {
    let scope = repo.map(|repo| graph.repo_scope(repo)).transpose()?;
    let mut matches = Vec::new();
    for head in graph.linked_to_commit(sha)? {
        let link =
            head.commit_links().find(|link| link.is(sha) && scope.as_ref().is_none_or(|scope| link.is_in(scope)));
        matches.extend(link.map(|link| Match::of(&head, link.repo, &link.sha, link.inferred)));
    }
    let in_scope =
        |trailers: &&Trailers<'_>| scope.as_ref().is_none_or(|scope| scope.stamps.contains(trailers.project));
    if let Some(Trailers { project, ids }) = trailers.filter(in_scope) {
        for id in *ids {
            let unlinked = graph.head(id)?.filter(|_| matches.iter().all(|found| found.id != *id));
            matches.extend(unlinked.map(|head| Match::of(&head, Some(project), sha, false)));
        }
    }
    matches.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(matches)
}

impl Match {
    fn of(node: &Head, repo: Option<&str>, sha: &str, inferred: bool) -> Self {
        Self {
            repo: repo.map(str::to_owned),
            sha: sha.to_owned(),
            id: node.id().to_owned(),
            kind: node.kind().to_owned(),
            title: node.title().to_owned(),
            summary: node.summary().to_owned(),
            status: node.status().map(str::to_owned),
            project: node.stamp().map(str::to_owned),
            inferred,
        }
    }
}
