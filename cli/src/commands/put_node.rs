//! `put-node`: a whole file, from a path or stdin.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use spor_engine::Check;
use spor_engine::write::IfExists;
use spor_projections::event::Via;
use spor_projections::node::{MAX_FILE_BYTES, Node, ParseError};

use super::Format;
use crate::context::Context;
use crate::output;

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
        let input: Box<dyn Read> = match self.file.filter(|file| file.as_os_str() != "-") {
            Some(file) => Box::new(fs_err::File::open(context.path(&file))?),
            None => Box::new(std::io::stdin()),
        };
        let mut bytes = Vec::new();
        input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(spor_engine::Error::from(ParseError::TooLarge).into());
        }
        let text = String::from_utf8(bytes).ok().context("the file is not UTF-8 text; save it as UTF-8")?;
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
