//! `add`, `ask`, `correct`, `supersede` and `resolve`: a new node from a few words.

use anyhow::Result;
use serde_json::json;
use spor_engine::Check;
use spor_engine::model::Purpose;
use spor_engine::text::without_bom_and_crlf;
use spor_engine::write::{Batch, Correction, NewNode};
use spor_projections::event::{Origin, Via};
use spor_projections::node::{Edge, Value, parse_date};

use super::Format;
use crate::context::{Context, project_token};
use crate::{input, models};

/// What every new node can be given.
#[derive(clap::Args)]
struct Words {
    /// What to record; `-` reads it from stdin
    #[arg(required = true)]
    text: Vec<String>,
    /// Its title [default: the text's first ten words]
    #[arg(long)]
    title: Option<String>,
    /// Its id [default: made from the title]
    #[arg(long)]
    id: Option<String>,
    /// The project that it belongs to
    #[arg(long, value_name = "SLUG")]
    project: Option<String>,
    /// A file, folder or glob that it is about (repeats)
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Words {
    fn node(&self, context: &Context, kind: &str) -> Result<NewNode> {
        let typed = self.text.join(" ");
        let text = if typed == "-" { input::node_text(std::io::stdin(), "the input")? } else { typed };
        let workspace = &context.site.workspace;
        let in_repo = |path: &String| {
            let absolute: std::path::PathBuf = workspace.cwd.join(path).components().collect();
            absolute.strip_prefix(&workspace.root).map_or_else(|_| path.clone(), |path| path.display().to_string())
        };
        let paths = (!self.paths.is_empty())
            .then(|| ("paths".to_owned(), Value::List(self.paths.iter().map(in_repo).collect())));
        Ok(NewNode {
            kind: kind.to_owned(),
            text: without_bom_and_crlf(&text),
            title: self.title.clone(),
            id: self.id.clone(),
            project: self.project.as_deref().map(project_token),
            fields: paths.into_iter().collect(),
            edges: Vec::new(),
        })
    }
}

/// Runs `make`, and gives the new node's id and type.
fn capture(
    context: &Context,
    about: &[&str],
    make: impl Fn(&mut Batch<'_>) -> spor_engine::Result<String>,
) -> spor_engine::Result<(String, String)> {
    context.engine.write(Check::Nodes(about), Via::Capture, |batch| {
        let id = make(batch)?;
        Ok((id.clone(), batch.require(&id)?.kind().to_owned()))
    })
}

pub fn has_a_model(context: &Context) -> bool {
    context.engine.server_types_captures()
        || models::backend(&context.site.workspace, &context.env, Purpose::Capture, None).is_ok()
}

pub fn add_here(context: &Context, new: &NewNode, left_to_a_model: bool) -> spor_engine::Result<(String, String)> {
    let about: Vec<&str> = new.edges.iter().map(|edge| edge.to.as_str()).chain(new.id.as_deref()).collect();
    capture(context, &about, |batch| {
        let project = context.stamp(&batch.graph()?, new.project.as_deref());
        let new = NewNode { project: Some(project.clone()), ..new.clone() };
        let folder = context.site.workspace.cwd.display().to_string();
        if left_to_a_model {
            batch.capture(&new, Origin { folder, project, host: None, session: None })
        } else {
            batch.add(&new)
        }
    })
}

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    words: Words,
    /// decision, task, issue, norm, artifact, …; `spor schema` lists them [default: a configured model chooses, else task]
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// Such as `rejected`, for an idea that was turned down
    #[arg(long)]
    status: Option<String>,
    /// The work that it came out of
    #[arg(long, value_name = "ID")]
    during: Option<String>,
    /// A node that must wait for it (repeats)
    #[arg(long, value_name = "ID")]
    blocks: Vec<String>,
    /// A deadline
    #[arg(long, value_name = "DATE")]
    needed_by: Option<String>,
}

impl Add {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut new = self.words.node(context, self.kind.as_deref().unwrap_or("task"))?;
        // An id or a status says what it is already.
        let left_to_a_model = self.kind.is_none() && new.id.is_none() && self.status.is_none() && has_a_model(context);
        new.fields.extend(self.status.map(|status| ("status".to_owned(), status.trim().to_lowercase().into())));
        if let Some(date) = self.needed_by {
            new.fields.push(("needed_by".to_owned(), parse_date(&date)?.to_string().into()));
        }
        new.edges.extend(self.during.map(|id| Edge::new("derived-from", id)));
        new.edges.extend(self.blocks.into_iter().map(|id| Edge::new("blocks", id)));
        let (id, kind) = add_here(context, &new, left_to_a_model)?;
        let folder = context.graph_name();
        let later = if left_to_a_model { "; a model will give it its type and id" } else { "" };
        self.words.format.report(&json!({"id": id, "type": kind}), &format!("added {id} ({kind}) to {folder}{later}"))
    }
}

#[derive(clap::Args)]
pub struct Ask {
    #[command(flatten)]
    words: Words,
    /// A node that the question is about (repeats)
    #[arg(long, value_name = "ID")]
    mention: Vec<String>,
}

impl Ask {
    pub fn run(self, context: &Context) -> Result<()> {
        let new = self.words.node(context, "question")?.asking(&self.mention);
        let (id, kind) = add_here(context, &new, false)?;
        let folder = context.graph_name();
        self.words.format.report(&json!({"id": id, "type": kind}), &format!("question filed: {id} (open) in {folder}"))
    }
}

#[derive(clap::Args)]
pub struct Follow {
    /// The node that this follows on from
    #[arg(value_name = "ID")]
    earlier: String,
    #[command(flatten)]
    words: Words,
    /// The new node's type
    #[arg(long = "type", value_name = "TYPE", default_value = "", hide_default_value = true)]
    kind: String,
}

impl Follow {
    pub fn supersede(self, context: &Context) -> Result<()> {
        self.run(context, "supersedes", |batch, earlier, new| batch.supersede(earlier, new))
    }

    pub fn resolve(self, context: &Context) -> Result<()> {
        self.run(context, "resolves", |batch, earlier, new| batch.resolve(earlier, new))
    }

    fn run(
        self,
        context: &Context,
        verb: &str,
        follow: fn(&mut Batch<'_>, &str, &NewNode) -> spor_engine::Result<String>,
    ) -> Result<()> {
        let (new, earlier) = (self.words.node(context, &self.kind)?, self.earlier.as_str());
        let (id, kind) = capture(context, &[earlier], |batch| follow(batch, earlier, &new))?;
        self.words.format.report(
            &json!({"id": id, "type": kind, verb: earlier}),
            &format!("added {id} ({kind}), which {verb} {earlier}"),
        )
    }
}

#[derive(clap::Args)]
pub struct Correct {
    /// A node id, `project:<slug>` or `global`
    target: String,
    /// What briefings must say
    #[arg(conflicts_with = "guidance")]
    text: Vec<String>,
    /// The same, as a flag
    #[arg(long)]
    guidance: Option<String>,
    /// A node to bring in always (repeats)
    #[arg(long, value_name = "ID")]
    pin: Vec<String>,
    /// A node to leave out (repeats)
    #[arg(long, value_name = "ID")]
    exclude: Vec<String>,
    /// Its title
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Correct {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { target, text, guidance, pin, exclude, title, format } = self;
        let correction =
            Correction { target, guidance: guidance.unwrap_or_else(|| text.join(" ")), title, pin, exclude }
                .with_slug(project_token);
        let target = correction.target.as_str();
        let id = context.engine.write(Check::Nodes(&[target]), Via::Correction, |batch| batch.correct(&correction))?;
        let folder = context.graph_name();
        format.report(
            &json!({"id": id, "target": target}),
            &format!("correction created: {id} (targets {target}) in {folder}"),
        )
    }
}
