//! Why an operation was refused. Each message is one line with the cause and the way out.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", file.display())]
    Io { file: PathBuf, cause: io::Error },
    #[error("{}: {cause}; mend or remove the file", file.display())]
    Malformed { file: PathBuf, cause: String },
    #[error("another process is still changing {}; try again", .0.display())]
    Busy(PathBuf),
    #[error("unknown config key {name:?}; {}", advice(*near))]
    UnknownKey { name: String, near: Option<&'static str> },
    #[error("`{key}` {cause}")]
    BadValue { key: String, cause: String },
    #[error("`{0}` is a secret and a repo's file is shared; set it in your user config instead")]
    SecretInRepo(&'static str),
    #[error("{given:?} is not a slug (lower-case letters, digits and dashes); try `{suggestion}`")]
    BadSlug { given: String, suggestion: String },
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} is where Spor keeps your graph; run this inside a project", .0.display())]
    MarkerIsHome(PathBuf),
    #[error("could not run git ({0}); check that it is installed and on PATH")]
    GitMissing(io::Error),
    #[error("git {command} failed: {cause}")]
    Git { command: String, cause: String },
    #[error("{0:?} is not a commit in this repository; `git log --oneline` lists them")]
    UnknownRevision(String),
    #[error("{0:?} is not a path inside the repository; give it relative to the top level")]
    OutsideRepo(String),
}

impl Error {
    pub(crate) fn io(file: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { file: file.to_owned(), cause }
    }

    pub(crate) fn malformed(file: &Path, cause: impl Into<String>) -> Self {
        Self::Malformed { file: file.to_owned(), cause: cause.into() }
    }
}

fn advice(near: Option<&str>) -> String {
    near.map_or("`spor config` lists the keys".into(), |near| format!("did you mean `{near}`?"))
}
