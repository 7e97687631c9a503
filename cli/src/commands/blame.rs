//! `blame`: the nodes behind a commit.

use anyhow::{Result, bail};
use serde_json::json;
use spor_engine::code::blame::{Trailers, blame};
use spor_engine::code::{Extent, Followed};
use spor_engine::text::{counted, one_line};
use spor_engine::{Caller, Check};
use spor_projections::code::is_sha;

use super::Format;
use crate::context::{Context, project_token};
use crate::{output, say};

#[derive(clap::Args)]
pub struct Blame {
    /// Any git revision, or the sha of a commit in another repo
    revision: String,
    /// Only links to this repo's commit
    #[arg(long, value_name = "SLUG")]
    repo: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Blame {
    pub fn run(self, context: &Context) -> Result<()> {
        let typed = self.revision.trim();
        let commit = match context.site.workspace.code_repo().map(|repo| repo.commit(typed)) {
            Some(Ok(commit)) => Some(commit),
            _ if is_sha(typed) => None,
            Some(Err(error)) => return Err(error.into()),
            None => bail!(
                "'{}' is not 7 to 64 hex digits; run this inside the repo to name a revision",
                one_line(typed, 60)
            ),
        };
        if commit.is_some() {
            context.follow_code(Caller::Person, Extent::Changed, &mut Followed::default())?;
        }
        let sha = commit.as_ref().map_or_else(|| typed.to_lowercase(), |commit| commit.sha.clone());
        let repo = self.repo.as_deref().map(project_token);
        let matches = context.engine.read(Check::AllFiles, |graph| {
            let project = context.project_here(graph);
            let trailers = commit
                .as_ref()
                .zip(project.as_deref())
                .map(|(commit, project)| Trailers { project, ids: &commit.node_ids });
            blame(graph, &sha, repo.as_deref(), trailers.as_ref())
        })?;

        if self.format.json {
            // Digits are echoed as they were given, so that a script can match the answer to its question.
            let asked = Some(typed.to_lowercase()).filter(|digits| is_sha(digits) && sha.starts_with(digits));
            let mut answer = json!({"sha": asked.unwrap_or(sha)});
            if let Some(repo) = repo {
                answer["repo"] = json!(repo);
            }
            answer["matches"] = json!(matches);
            return Ok(output::json(&answer)?);
        }
        if matches.is_empty() {
            say!("no nodes reference commit {sha:.12}{}", repo.map_or(String::new(), |repo| format!(" in {repo}")));
            return Ok(());
        }
        say!("{sha:.12} is referenced by {}:", counted(matches.len(), "node"));
        let rows = matches.into_iter().map(|found| {
            let tags = [Some(found.kind), found.status, found.repo, found.inferred.then(|| "inferred".to_owned())];
            [found.id, tags.into_iter().flatten().collect::<Vec<_>>().join(", "), found.title]
        });
        Ok(output::table(&rows.collect::<Vec<_>>())?)
    }
}
