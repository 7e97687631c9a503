//! The nodes as a tar archive.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use spor_engine::Result;
use spor_projections::Graph;

pub struct Archive {
    pub bytes: Vec<u8>,
    pub nodes: usize,
    pub skipped: usize,
}

/// `entry` takes a node's id, file name and text, and gives the name and text to store, or `None` to leave it out.
pub fn pack(
    graph: &Graph<'_>,
    gzip: bool,
    entry: impl Fn(&str, String, String) -> Option<(String, String)>,
) -> Result<Archive> {
    let (ids, mut archive, mut nodes) = (graph.ids()?, tar::Builder::new(Vec::new()), 0);
    for id in &ids {
        let Some(record) = graph.record(id)? else { continue };
        let Some((file, text)) = entry(id, record.trail.file, record.text.unwrap_or_default()) else { continue };
        let mut header = tar::Header::new_ustar();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        header.set_mtime((record.trail.updated_at / 1000).try_into().unwrap_or(0));
        archive.append_data(&mut header, format!("nodes/{file}"), text.as_bytes())?;
        nodes += 1;
    }
    let mut bytes = archive.into_inner()?;
    if gzip {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&bytes)?;
        bytes = encoder.finish()?;
    }
    Ok(Archive { bytes, nodes, skipped: ids.len() - nodes })
}
