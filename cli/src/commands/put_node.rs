//! `put-node`: a whole file, from a path or stdin.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use spor_engine::Check;
use spor_engine::write::IfExists;
use spor_projections::event::Via;
use spor_projections::node::Node;

use super::Format;
use crate::context::Context;
use crate::{input, output};

#[derive(clap::Args)]
pub struct PutNode {
    /// The node file [default: stdin]
    file: Option<PathBuf>,
    /// What to do if the id is taken
    #[arg(long, default_value = "error")]
    if_exists: Taken,
    /// The revision that an update was made from, as `get --json` gives it
    #[arg(long)]
    revision: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Taken {
    Error,
    Skip,
    Update,
}

impl PutNode {
    pub fn run(self, context: &Context) -> Result<()> {
        let source: Box<dyn Read> = match self.file.filter(|file| file.as_os_str() != "-") {
            Some(file) => Box::new(fs_err::File::open(context.path(&file))?),
            None => Box::new(std::io::stdin()),
        };
        let text = input::node_text(source, "the file")?;
        let node = Node::parse(&text).map_err(spor_engine::Error::from)?;
        let if_exists = match self.if_exists {
            Taken::Error => IfExists::Error,
            Taken::Skip => IfExists::Skip,
            Taken::Update => IfExists::Update,
        };
        let put = context.engine.write(Check::Nodes(&[node.id()]), Via::Command, |batch| {
            batch.put_node(&text, if_exists, self.revision.as_deref())
        })?;
        if !self.format.json {
            put.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
        }
        self.format.report(&put.to_json(), &format!("{} {} (revision {})", put.status, put.id, put.revision))
    }
}
