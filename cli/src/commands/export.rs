//! `export`: the nodes as a tar archive.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use spor_engine::Check;
use spor_engine::text::counted;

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
        let (count, mut archive) = context.engine.read(Check::AllFiles, |graph| {
            let (ids, mut archive) = (graph.ids()?, tar::Builder::new(Vec::new()));
            for id in &ids {
                let Some(record) = graph.record(id)? else { continue };
                let text = record.text.unwrap_or_default();
                let mut header = tar::Header::new_ustar();
                header.set_size(text.len() as u64);
                header.set_mode(0o644);
                header.set_mtime((record.trail.updated_at / 1000).try_into().unwrap_or(0));
                archive.append_data(&mut header, format!("nodes/{}", record.trail.file), text.as_bytes())?;
            }
            Ok((ids.len(), archive.into_inner()?))
        })?;
        if self.gzip {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(&archive)?;
            archive = encoder.finish()?;
        }
        match &self.out {
            Some(file) => fs_err::write(context.path(file), &archive)?,
            None => std::io::stdout().write_all(&archive)?,
        }
        output::note(&format!("exported {} ({} bytes)", counted(count, "node"), archive.len()));
        Ok(())
    }
}
