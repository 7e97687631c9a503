//! Putting back what the journal once held.

use spor_projections::event::NodeWritten;

use super::Batch;
use crate::{Result, refuse};

impl Batch<'_> {
    /// Gives a node an earlier file name and text, or removes it. The graph has held these very bytes, perhaps
    /// from a file that broke our rules, so they pass neither the checks nor redaction again.
    pub(crate) fn restore(&mut self, id: &str, filed: Option<(String, String)>) -> Result<()> {
        self.restored.insert(id.to_owned());
        let head = self.graph()?.head(id)?;
        let present = head.map(|head| self.writable_file(&head)).transpose()?;
        let stays = present.as_ref() == filed.as_ref().map(|(file, _)| file);
        if present.is_some() && !stays {
            self.remove(id)?;
        }
        let Some((file, text)) = filed else { return Ok(()) };
        if !stays && self.name_is_taken(&file)? {
            refuse!("{file} now holds something other than {id}; move that file away first");
        }
        self.record(NodeWritten { id: id.to_owned(), file, text, base: self.base(id)?, via: self.via, git: None })
            .map(drop)
    }
}
