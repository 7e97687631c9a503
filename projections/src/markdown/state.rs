//! What the journal says of the files: whose each is, and how far they have been written and committed.

use serde::{Deserialize, Serialize};

use super::stamp::STAMPS;
use crate::Result;
use crate::event::{Fact, Via};
use crate::graph::{Graph, Record, parse_stored};
use crate::tables::{Table, Tables};

/// By file name, for every node that is there.
pub(crate) const FILES: Table<Filed> = Table::new("markdown.files");
/// By file name: each earlier text that the file may still show, oldest first. `None` is no file at all.
pub(crate) const UNWRITTEN: Table<Vec<Option<String>>> = Table::new("markdown.unwritten");
/// Earlier versions of stored briefings, by their name in `history/`.
pub(crate) const ARCHIVE: Table<String> = Table::new("markdown.archive");
pub(crate) const UNARCHIVED: Table<()> = Table::new("markdown.unarchived");
/// Our git commits, by the big-endian position of the last change that each holds.
const COMMITS: Table<String> = Table::new("markdown.commits");
const COMMITTED_THROUGH: Table<u64> = Table::new("markdown.committed_through");

/// Each commit lists the whole folder anew, at about 28 bytes a file. This many entries make 14 MB.
const LOOSE_TREE_ENTRIES: u64 = 500_000;
const MOST_COMMITS_BETWEEN_PACKING: u64 = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Filed {
    pub id: String,
    #[serde(with = "serde_bytes")]
    pub blob: [u8; 20],
}

pub(crate) fn note_change(
    tables: &mut Tables,
    id: &str,
    before: Option<&Record>,
    after: &Record,
    blob: Option<[u8; 20]>,
    via: Via,
) -> Result<()> {
    let file = after.trail.file.as_str();
    let before = before.and_then(|record| Some((record.trail.file.as_str(), record.text.as_deref()?)));
    if let Some((old_file, _)) = before
        && tables.get(&FILES, old_file)?.is_some_and(|filed| filed.id == id)
    {
        tables.remove(&FILES, old_file);
        tables.remove(&STAMPS, old_file);
    }
    if let Some(blob) = blob {
        tables.put(&FILES, file, &Filed { id: id.to_owned(), blob });
    }
    if via == Via::File {
        if tables.contains(&UNWRITTEN, file)? {
            tables.remove(&UNWRITTEN, file);
        }
        return Ok(());
    }
    let old_text = before.map(|(_, text)| text);
    tables.update(&UNWRITTEN, file, |earlier| earlier.push(old_text.map(str::to_owned)))?;
    old_text.zip(after.text.as_deref()).map_or(Ok(()), |(old, new)| archive_briefing(tables, file, old, new))
}

fn archive_briefing(tables: &mut Tables, file: &str, old_text: &str, new_text: &str) -> Result<()> {
    let old = parse_stored(old_text)?;
    if old.kind() != "briefing" || old.text("version") == parse_stored(new_text)?.text("version") {
        return Ok(());
    }
    let version: u64 = old.text("version").and_then(|version| version.parse().ok()).unwrap_or(0);
    let name = format!("{}.v{version}.md", file.trim_end_matches(".md"));
    tables.put(&ARCHIVE, name.as_str(), &old_text.to_owned());
    tables.put(&UNARCHIVED, name, &());
    Ok(())
}

pub(crate) fn apply(tables: &mut Tables, fact: &Fact) -> Result<()> {
    match fact {
        Fact::FilesWritten(written) => {
            for file in tables.names_in(&UNWRITTEN)?.into_iter().filter(|file| !written.except.contains(file)) {
                tables.discard(&UNWRITTEN, file)?;
            }
            for name in tables.names_in(&UNARCHIVED)? {
                tables.remove(&UNARCHIVED, name);
            }
        }
        Fact::FilesLost(_) => {
            for file in tables.names_in(&FILES)? {
                tables.update(&UNWRITTEN, file, |earlier| earlier.push(None))?;
            }
            for name in tables.names_in(&ARCHIVE)? {
                tables.put(&UNARCHIVED, name, &());
            }
        }
        Fact::FilesCommitted(committed) => {
            tables.put(&COMMITTED_THROUGH, "", &committed.through);
            if let Some(commit) = &committed.commit {
                tables.put(&COMMITS, committed.through.to_be_bytes(), commit);
            }
        }
        _ => {}
    }
    Ok(())
}

impl Graph<'_> {
    /// The files that lag behind the journal.
    pub fn unwritten_files(&self) -> Result<Vec<String>> {
        self.tables().names_in(&UNWRITTEN)
    }

    /// The position up to which changes are in git.
    pub fn committed_through(&self) -> Result<u64> {
        Ok(self.tables().get(&COMMITTED_THROUGH, "")?.unwrap_or(0))
    }

    pub fn has_uncommitted_changes(&self) -> Result<bool> {
        Ok(self.totals()?.last_change > self.committed_through()?)
    }

    /// Whether the commits since the last packing have added enough loose objects to be worth another.
    pub fn packing_is_due(&self) -> Result<bool> {
        let made = self.tables().scan_with(&COMMITS, "", |_, _| Ok(()))?.count() as u64;
        let between = LOOSE_TREE_ENTRIES / self.totals()?.nodes.max(1);
        Ok(made.is_multiple_of(between.clamp(2, MOST_COMMITS_BETWEEN_PACKING)))
    }

    /// Our first git commit made after the change at `position`.
    pub fn commit_holding(&self, position: u64) -> Result<Option<String>> {
        let start = position.to_be_bytes().to_vec();
        let later = self
            .tables()
            .range_with(&COMMITS, start, std::ops::Bound::Unbounded, |_, commit| crate::tables::decode(commit));
        later?.next().transpose()
    }

    /// The id of the node that lives in `nodes/<file>`.
    pub fn node_in_file(&self, file: &str) -> Result<Option<String>> {
        Ok(self.tables().get(&FILES, file)?.map(|filed| filed.id))
    }
}
