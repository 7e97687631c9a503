//! `get` and `query`.

use anyhow::Result;
use spor_engine::Check;
use spor_engine::lookup::{self, NodeFilter};
use spor_engine::text::{counted, one_line};
use spor_projections::graph::Portion;
use spor_projections::node::Node;

use super::Format;
use crate::arguments::key_and_value;
use crate::context::{AT_HELP, Context, Source};
use crate::{output, say};

#[derive(clap::Args)]
pub struct Get {
    id: String,
    #[arg(long, value_name = "WHEN", help = AT_HELP)]
    at: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Get {
    pub fn run(self, context: &Context) -> Result<()> {
        let id = self.id.as_str();
        let (engine, at) = (&context.engine, self.at.as_deref());
        if self.format.json {
            return Ok(output::json(&engine.read_at(at, Portion::Around(id), |graph| engine.node_json(graph, id))?)?);
        }
        let (head, text) =
            engine.read_at(at, Portion::Node(id), |graph| Ok((lookup::require(graph, id)?, graph.text(id)?)))?;
        output::file(&text.unwrap_or_default())?;
        if let Some(by) = &head.standing.superseded_by {
            output::note(&format!("note: superseded by {by}"));
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Query {
    /// Only this type (repeats; any may match)
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
    /// Only nodes whose field has, or whose list holds, this value (repeats; all must match)
    #[arg(long = "where", value_name = "KEY=VALUE", value_parser = key_and_value)]
    fields: Vec<(String, String)>,
    /// Only ids that start with this
    #[arg(long, value_name = "PREFIX", default_value = "", hide_default_value = true)]
    id_prefix: String,
    /// List the edges of those nodes
    #[arg(long)]
    edges: bool,
    /// List edges of this type
    #[arg(long, value_name = "TYPE")]
    edge_type: Option<String>,
    /// List edges that leave this node
    #[arg(long, value_name = "ID")]
    from: Option<String>,
    /// List edges that reach this node
    #[arg(long, value_name = "ID")]
    to: Option<String>,
    /// Print only ids
    #[arg(long)]
    ids: bool,
    /// Print ids and summaries
    #[arg(long)]
    summary: bool,
    /// Print whole files
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    format: Format,
}

impl Query {
    pub fn run(self, context: &Context) -> Result<()> {
        let filter =
            NodeFilter { types: self.types.clone(), fields: self.fields.clone(), id_prefix: self.id_prefix.clone() };
        if self.edges || self.edge_type.is_some() || self.from.is_some() || self.to.is_some() {
            return self.list_edges(context, &filter);
        }
        let found = context.read(&self.source, Check::AllFiles, |graph| {
            let text = |id: &str| if self.full || self.format.json { graph.text(id) } else { Ok(None) };
            filter
                .run(graph)?
                .into_iter()
                .map(|head| Ok((text(head.id())?.unwrap_or_default(), head)))
                .collect::<spor_engine::Result<Vec<_>>>()
        })?;
        if self.format.json {
            let nodes = found.iter().map(|(text, _)| Ok(Node::parse(text)?.to_json())).collect::<Result<Vec<_>>>()?;
            output::json(&nodes)?;
        } else if self.ids {
            output::text(&found.iter().map(|(_, head)| one_line(head.id(), usize::MAX) + "\n").collect::<String>())?;
        } else if self.full {
            output::file(&found.iter().map(|(text, _)| text.trim_end().to_owned() + "\n\n").collect::<String>())?;
        } else if self.summary {
            output::table(
                &found.iter().map(|(_, head)| [head.id(), head.summary()].map(String::from)).collect::<Vec<_>>(),
            )?;
        } else {
            output::table(
                &found
                    .iter()
                    .map(|(_, head)| [head.id(), head.kind(), head.title()].map(String::from))
                    .collect::<Vec<_>>(),
            )?;
            say!("({})", counted(found.len(), "node"));
        }
        Ok(())
    }

    fn list_edges(&self, context: &Context, filter: &NodeFilter) -> Result<()> {
        let edges = context.read(&self.source, Check::AllFiles, |graph| {
            let from = self.from.as_deref().map(|id| lookup::require(graph, id)).transpose()?;
            let sources = filter.run(graph)?.into_iter().map(|head| head.id().to_owned());
            let sources: Vec<String> = sources.filter(|id| from.as_ref().is_none_or(|from| from.id() == id)).collect();
            lookup::edges(graph, &sources, self.edge_type.as_deref(), self.to.as_deref())
        })?;
        if self.format.json {
            return Ok(output::json(&edges)?);
        }
        output::text(
            &edges.iter().map(|edge| format!("{} --{}--> {}\n", edge.from, edge.kind, edge.to)).collect::<String>(),
        )?;
        say!("({})", counted(edges.len(), "edge"));
        Ok(())
    }
}
