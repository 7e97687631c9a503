//! The files that a command would change, before and after.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// Claude Code's `.claude.json` grows to several megabytes.
const LARGEST_FILE_MIB: u64 = 32;
const BOM: &str = "\u{feff}";

/// A file's new text, `None` for no file, or why it cannot be changed and what to do about that.
pub(super) type Edited = Result<Option<String>, String>;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) String);

impl Error {
    pub(super) fn in_file(file: &Path, cause: String) -> Self {
        Self(format!("{}: {cause}", file.display()))
    }
}

/// What a file is changed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Hooks,
    Mcp,
    Skill,
    Instructions,
    Manifest,
}

#[derive(Debug)]
pub struct Change {
    pub part: Part,
    pub file: PathBuf,
    /// `None` where there is no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Debug, Default)]
pub struct Plan(Vec<Change>);

impl Plan {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.0.iter().filter(|change| change.before != change.after)
    }

    /// Edits a file as the plan has it so far. `edit` never sees a byte order mark, and the file keeps its own.
    pub(super) fn edit(
        &mut self,
        part: Part,
        file: &Path,
        edit: impl FnOnce(Option<&str>) -> Edited,
    ) -> Result<(), Error> {
        let failure = |cause| Error::in_file(file, cause);
        let at = match self.0.iter().position(|change| same_file(&change.file, file)) {
            Some(at) => at,
            None => {
                let before = read(file).map_err(failure)?;
                self.0.push(Change { part, file: file.to_owned(), after: before.clone(), before });
                self.0.len() - 1
            }
        };
        let change = &mut self.0[at];
        let text = change.after.as_deref();
        let mark = if text.is_some_and(|text| text.starts_with(BOM)) { BOM } else { "" };
        let edited = edit(text.map(|text| &text[mark.len()..])).map_err(failure)?;
        change.after = match edited {
            Some(text) => Some(format!("{mark}{text}")),
            // A link leads into someone's dotfiles, so it stays, and leads to a file that still parses.
            None if change.before.is_some() && file.is_symlink() => {
                let is_json = file.extension().is_some_and(|ending| ending == "json" || ending == "jsonc");
                Some(if is_json { "{}\n" } else { "" }.to_owned())
            }
            None => None,
        };
        Ok(())
    }
}

pub(super) fn same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

fn read(file: &Path) -> Edited {
    match std::fs::metadata(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error.to_string()),
        Ok(found) if !found.is_file() => Err("not a regular file; move it away".into()),
        Ok(found) if found.len() > LARGEST_FILE_MIB << 20 => {
            Err(format!("over {LARGEST_FILE_MIB} MiB, which is too large to edit; trim it"))
        }
        Ok(_) => std::fs::read_to_string(file).map(Some).map_err(|error| match error.kind() {
            ErrorKind::InvalidData => "not UTF-8 text; save it as UTF-8".into(),
            _ => error.to_string(),
        }),
    }
}

/// Gives `edited` the line endings of `original`.
pub(super) fn with_line_endings_of(original: &str, edited: String) -> String {
    if original.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited }
}
