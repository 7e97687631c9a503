//! `repos`: where repos are checked out on this machine, and their tags in the graph.

use std::path::PathBuf;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::json;
use spor_engine::text::one_line;
use spor_engine::{Check, refuse};
use spor_projections::Graph;
use spor_projections::event::Via;
use spor_projections::graph::Facet;

use super::Format;
use crate::context::{Context, project_token};
use crate::{output, say};

#[derive(clap::Args)]
pub struct Repos {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List each slug with its folder (the default)
    List,
    /// Say where a repo is checked out
    #[command(visible_alias = "set")]
    Add { slug: String, path: PathBuf },
    /// Forget where a repo is checked out
    #[command(aliases = ["remove", "forget"])]
    Rm { slug: String },
    /// List the graph's repo nodes with their slugs and tags
    Tags,
    /// Replace a repo's tags, or with none show them
    Tag {
        slug: String,
        #[arg(value_delimiter = ',')]
        tags: Vec<String>,
    },
    /// Take tags off a repo, or with none all of them
    Untag {
        slug: String,
        #[arg(value_delimiter = ',')]
        tags: Vec<String>,
    },
}

impl Repos {
    pub fn run(self, context: &Context) -> Result<()> {
        let (workspace, format) = (&context.site.workspace, self.format);
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                let repos = workspace.repos();
                let lines = repos.iter().map(|(slug, path)| format!("{slug}\t{}", path.display())).join("\n");
                let none = "no repos yet; a session in one registers it, and so does `spor repos add <slug> <path>`";
                format.report(&repos, if repos.is_empty() { none } else { &lines })
            }
            Action::Add { slug, path } => {
                workspace.add_repo(&slug, &path)?;
                let path = context.path(&path).canonicalize().unwrap_or(path);
                format.report(&json!({"slug": slug, "path": path}), &format!("mapped {slug} -> {}", path.display()))
            }
            Action::Rm { slug } => {
                if !workspace.remove_repo(&slug)? {
                    bail!("no folder is mapped to '{slug}'; `spor repos` lists those that are");
                }
                format.report(&json!({"removed": slug}), &format!("forgot {slug}"))
            }
            Action::Tags => list_tags(context, format),
            Action::Tag { slug, tags } if tags.is_empty() => {
                let slug = project_token(&slug);
                let (id, tags) = context
                    .engine
                    .read(Check::AllFiles, |graph| Ok((graph.repo_key(&slug)?, tags_of(context, graph, &slug)?)))?;
                format.report(&json!({"id": id, "tags": tags}), &format!("{id}: [{}]", tags.join(", ")))
            }
            Action::Tag { slug, tags } => retag(context, format, &slug, |_| tags.clone()),
            Action::Untag { slug, tags } => retag(context, format, &slug, |mut kept| {
                kept.retain(|own| !tags.is_empty() && !tags.iter().any(|tag| tag.trim().eq_ignore_ascii_case(own)));
                kept
            }),
        }
    }
}

/// A repo need not have a node yet, but a slug that nothing goes by is a slip.
fn tags_of(context: &Context, graph: &Graph<'_>, slug: &str) -> spor_engine::Result<Vec<String>> {
    if let Some(repo) = graph.repo(slug)? {
        return Ok(repo.list("tags").to_vec());
    }
    let known = context.project_here(graph).as_deref() == Some(slug)
        || context.site.workspace.repos().contains_key(slug)
        || graph.heads("")?.flatten().any(|node| node.stamp() == Some(slug));
    if !known {
        let slug = one_line(slug, 80);
        refuse!("no repo goes by '{slug}'; see `spor repos tags`, or run `spor repos add {slug} <path>` first");
    }
    Ok(Vec::new())
}

fn retag(context: &Context, format: Format, slug: &str, change: impl Fn(Vec<String>) -> Vec<String>) -> Result<()> {
    let slug = project_token(slug);
    let (id, tags) = context.engine.write(Check::AllFiles, Via::Command, |batch| {
        let tags = change(tags_of(context, &batch.graph()?, &slug)?);
        let id = batch.repo_node(&slug)?;
        batch.set_tags(&id, &tags).map(|tags| (id, tags))
    })?;
    format.report(&json!({"id": id, "tags": tags}), &format!("tags set: {id} -> [{}]", tags.join(", ")))
}

fn list_tags(context: &Context, format: Format) -> Result<()> {
    let repos = context.engine.read(Check::AllFiles, |graph| Ok(graph.heads_listed(Facet::Kind, "repo")?))?;
    if format.json {
        let rows =
            repos.iter().map(|repo| json!({"id": repo.id(), "slugs": repo.repo_slugs(), "tags": repo.list("tags")}));
        return Ok(output::json(&rows.collect_vec())?);
    }
    if repos.is_empty() {
        say!("no repo nodes yet; `spor repos tag <slug> <tag>` makes one");
    }
    for repo in repos {
        say!("{}\tslugs: [{}]\ttags: [{}]", repo.id(), repo.repo_slugs().join(", "), repo.list("tags").join(", "));
    }
    Ok(())
}
