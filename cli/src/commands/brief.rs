//! `brief` and `compile`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use spor_engine::brief::{self, Injection, Session, Subject};
use spor_engine::text::counted;
use spor_engine::{Check, lookup};
use spor_projections::Graph;
use spor_projections::compile::Outlook;
use spor_projections::event::Via;

use super::Format;
use crate::context::{Context, Source, project_token};
use crate::output;

/// The flags that `brief` and `compile` share.
#[derive(clap::Args)]
struct Options {
    /// The project to brief for, which brings its corrections and norms [default: this repo's]
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// One line a node
    #[arg(long)]
    digest: bool,
    /// Say nothing unless some node matches this share of the text, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_sim: Option<f64>,
    /// Write to a file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leave out the count on stderr
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}

impl Options {
    fn project(&self, context: &Context, graph: &Graph<'_>) -> Option<String> {
        let here = || self.source.nodes.is_none().then(|| context.project_here(graph)).flatten();
        self.project.as_deref().map(project_token).or_else(here)
    }

    fn compile(&self, context: &Context, graph: &Graph<'_>, subject: Subject<'_>) -> spor_engine::Result<Injection> {
        let outlook = context.site.outlook(self.project(context, graph));
        let outlook = Outlook { min_similarity: self.min_sim.or(outlook.min_similarity), ..outlook };
        brief::compile(graph, &outlook, subject, self.digest)
    }

    fn print(&self, context: &Context, briefing: &Injection) -> Result<()> {
        let text = if briefing.text.is_empty() { String::new() } else { briefing.text.trim_end().to_owned() + "\n" };
        match &self.out {
            Some(file) => fs_err::write(context.path(file), &text)?,
            None if self.format.json => {
                output::json(
                    &json!({"text": text, "nodes": briefing.nodes.iter().map(|node| node.id()).collect::<Vec<_>>()}),
                )?;
            }
            None => output::text(&text)?,
        }
        if !self.quiet && !self.format.json {
            output::note(&if text.is_empty() {
                "nothing relevant".to_owned()
            } else {
                format!("({})", counted(briefing.nodes.len(), "node"))
            });
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Brief {
    /// A node id, or a task in words [default: this repo, as a session's start sees it]
    subject: Vec<String>,
    /// Store the briefing of the repo or the node as the next version of its `brief-…` node
    #[arg(long, conflicts_with_all = ["nodes", "at", "out"])]
    save: bool,
    #[command(flatten)]
    options: Options,
}

impl Brief {
    pub fn run(self, context: &Context) -> Result<()> {
        let (words, options) = (self.subject.join(" "), &self.options);
        // Gives the briefing, and the name that it would be stored under.
        let compose = |graph: &Graph<'_>| match words.trim() {
            "" => {
                let slug = options.project(context, graph).unwrap_or_else(|| context.site.slug(graph));
                Ok((repo_briefing(context, graph, &slug, !self.save)?, Some(slug)))
            }
            id if lookup::names_a_node(graph, id)? => {
                Ok((options.compile(context, graph, Subject::Node(id))?, Some(id.to_owned())))
            }
            text => Ok((options.compile(context, graph, Subject::Text(text))?, None)),
        };
        if !self.save {
            return options.print(context, &context.read(&options.source, Check::AllFiles, compose)?.0);
        }
        let saved = context.engine.write(Check::AllFiles, Via::Command, |batch| match compose(&batch.graph()?)? {
            (briefing, Some(subject)) => batch.save_briefing(&subject, &briefing.text, &briefing.nodes),
            (_, None) => {
                spor_engine::refuse!("only the briefing of a repo or a node can be saved; give a node id, or no words")
            }
        })?;
        options.format.report(
            &saved,
            &format!("saved {} (version {}, {})", saved.id, saved.version, counted(saved.sources, "source")),
        )
    }
}

/// What the start of a session in this project would be told.
pub fn repo_briefing(
    context: &Context,
    graph: &Graph<'_>,
    slug: &str,
    serve_stored: bool,
) -> spor_engine::Result<Injection> {
    let session = Session {
        slug,
        viewer: &context.engine.viewer(graph, context.site.front_days())?,
        now: context.engine.time_of(graph)?,
        briefings: &Vec::from_iter(context.site.subtree_briefing()),
        serve_stored,
    };
    brief::briefing(graph, &session)
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Compile {
    /// The node to start from
    #[arg(long, value_name = "ID", group = "subject")]
    root: Option<String>,
    /// The words to start from
    #[arg(long, value_name = "TEXT", group = "subject", allow_hyphen_values = true)]
    query: Option<String>,
    /// Print the root's next briefing node with its edges and no body, for an agent to fill in
    #[arg(long, conflicts_with_all = ["query", "digest"])]
    skeleton: bool,
    #[command(flatten)]
    options: Options,
}

impl Compile {
    pub fn run(self, context: &Context) -> Result<()> {
        let subject = match (&self.root, &self.query) {
            (Some(id), _) => Subject::Node(id),
            (None, Some(text)) => Subject::Text(text),
            (None, None) => bail!("give --root or --query"),
        };
        let compiled = context.read(&self.options.source, Check::AllFiles, |graph| {
            let compiled = self.options.compile(context, graph, subject)?;
            let Some(root) = self.root.as_deref().filter(|_| self.skeleton) else { return Ok(compiled) };
            Ok(Injection {
                text: brief::skeleton(graph, root, &compiled.nodes, context.engine.clock.now())?.render(),
                ..compiled
            })
        })?;
        self.options.print(context, &compiled)
    }
}
