//! Noticing a repository that can take no commit. Git does not sync what it writes, so a power cut can leave one.

use super::Repository;
use crate::Result;
use crate::markdown::Folder;

/// What cannot be read of HEAD, its tree and the index, if anything.
pub fn damage(folder: &Folder) -> Option<String> {
    let read = || -> Result<()> {
        let Some(repository) = Repository::around(folder)? else { return Ok(()) };
        if !repository.repo.head()?.is_unborn() {
            repository.files_in(Some(&repository.repo.head_commit()?), &repository.prefix)?;
        }
        Ok(repository.repo.index_or_empty().map(drop)?)
    };
    read().err().map(|error| error.to_string())
}
