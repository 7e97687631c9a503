//! Faults found while resolving a workspace.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::Error;

/// Something wrong with the configuration. Displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// `None` when the fault is in the environment; the cause then names the variable.
    pub file: Option<PathBuf>,
    pub cause: String,
    /// We cannot tell what the person meant, so commands should stop and hooks stay silent.
    pub fatal: bool,
}

impl Problem {
    pub(crate) fn warning(file: &Path, cause: String) -> Self {
        Self { file: Some(file.to_owned()), cause, fatal: false }
    }

    pub(crate) fn fatal(file: Option<&Path>, cause: String) -> Self {
        Self { file: file.map(Path::to_owned), cause, fatal: true }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Io { file, cause } => Self::fatal(Some(&file), format!("cannot be read: {cause}")),
            Error::Malformed { file, cause } => Self::fatal(Some(&file), format!("{cause}; mend or remove the file")),
            other => Self::fatal(None, other.to_string()),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}: {}", file.display(), self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Problem {}
