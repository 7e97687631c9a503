//! `log --export` and `log --import`.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use spor_engine::Check;
use spor_engine::text::counted;
use spor_journal::backup::MAGIC;

use super::Format;
use crate::context::Context;

const STANDARD_STREAM: &str = "-";

pub fn export(context: &Context, typed: &Path, format: Format) -> Result<()> {
    if typed == Path::new(STANDARD_STREAM) {
        if io::stdout().is_terminal() {
            bail!("a backup is binary; name a file, or pipe it");
        }
        context.engine.export_journal(BufWriter::new(io::stdout().lock()))?;
        return Ok(());
    }
    let (file, events) = save(context.path(typed), ("journal", MAGIC), |out| context.engine.export_journal(out))?;
    let line = format!("exported {} to {}", counted(events, "event"), file.display());
    format.report(&json!({"file": file, "events": events}), &line)
}

/// Writes a backup of some `kind`, which starts with `magic`. Gives its real path and its number of events.
pub fn save(
    typed: PathBuf,
    (kind, magic): (&str, &[u8]),
    write: impl FnOnce(BufWriter<&File>) -> spor_engine::Result<u64>,
) -> Result<(PathBuf, u64)> {
    let file = typed.canonicalize().unwrap_or(typed);
    if file.exists() && !may_replace(&file, magic)? {
        bail!("{} exists and is not a {kind} backup; name another file", file.display());
    }
    // Written aside, and for its owner alone, so that a failure cannot cost the last good backup.
    let folder = file.parent().filter(|folder| folder.is_dir());
    let folder = folder.with_context(|| format!("{} is in no folder that exists; make it first", file.display()))?;
    let unfinished = tempfile::NamedTempFile::new_in(folder)?;
    let events = write(BufWriter::new(unfinished.as_file()))?;
    unfinished.as_file().sync_all()?;
    unfinished.persist(&file)?;
    Ok((file, events))
}

/// An earlier backup may be replaced, and so may an empty file.
fn may_replace(file: &Path, magic: &[u8]) -> Result<bool> {
    let mut start = Vec::new();
    Ok(file.is_file() && {
        fs_err::File::open(file)?.take(magic.len() as u64).read_to_end(&mut start)?;
        start.is_empty() || start == magic
    })
}

pub fn import(context: &Context, typed: &Path, format: Format) -> Result<()> {
    let file = context.path(typed);
    let counts = if file.is_file() {
        context.engine.import_journal(&file)?
    } else {
        // A backup is read more than once, which a pipe does not allow.
        let mut copy = tempfile::NamedTempFile::new()?;
        let mut input: Box<dyn Read> = if typed == Path::new(STANDARD_STREAM) {
            Box::new(io::stdin())
        } else {
            Box::new(fs_err::File::open(&file)?)
        };
        let mut start = Vec::new();
        input.by_ref().take(MAGIC.len() as u64).read_to_end(&mut start)?;
        // What is no backup may have no end, and its start is enough to refuse it.
        io::copy(&mut start.chain(input.take(if start == MAGIC { u64::MAX } else { 0 })), &mut copy)?;
        context.engine.import_journal(copy.path())?
    };
    let nodes = context.engine.read(Check::Nodes(&[]), |graph| Ok(graph.totals()?.nodes))?;
    let mut line = match counts.imported {
        0 => "nothing to import: this home has all of the backup's graph and ledger".to_owned(),
        events => format!("imported {}; the graph has {}", counted(events, "event"), counted(nodes, "node")),
    };
    if counts.skipped > 0 && counts.imported > 0 {
        line += &format!(
            "\nleft out {}, as this home has session activity of its own",
            counted(counts.skipped, "local event")
        );
    }
    let mut json = json!(counts);
    json["nodes"] = nodes.into();
    format.report(&json, &line)
}
