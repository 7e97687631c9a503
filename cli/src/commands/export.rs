//! `export`: the nodes as a tar archive.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use spor_engine::Check;
use spor_engine::text::counted;
use spor_projections::Graph;
use spor_sync::archive::{self, Archive};

use crate::context::Context;
use crate::output;

#[derive(clap::Args)]
pub struct Export {
    /// Write it here [default: stdout]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Compress it
    #[arg(long)]
    gzip: bool,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<()> {
        if self.out.is_none() && std::io::stdout().is_terminal() {
            bail!("an archive is no use on a terminal; give --out FILE, or pipe it");
        }
        let pack = |graph: &Graph<'_>| archive::pack(graph, self.gzip, |_, file, text| Some((file, text)));
        let Archive { bytes: archive, nodes: count, .. } = context.engine.read(Check::AllFiles, pack)?;
        match &self.out {
            Some(file) => fs_err::write(context.path(file), &archive)?,
            None => std::io::stdout().write_all(&archive)?,
        }
        output::note(&format!("exported {} ({} bytes)", counted(count, "node"), archive.len()));
        Ok(())
    }
}
