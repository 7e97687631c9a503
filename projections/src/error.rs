pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The cure is always the same: throw the views away and replay the journal.
    #[error("the views are damaged ({0}); run `spor rebuild`")]
    ViewsDamaged(String),
    #[error(transparent)]
    Journal(#[from] spor_journal::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("git: {0}")]
    Git(String),
}

impl Error {
    /// Blames the views, and not the journal, for damage met while reading them.
    pub(crate) fn in_views(error: impl Into<spor_journal::Error>) -> Self {
        match error.into() {
            spor_journal::Error::Damaged(detail) => Self::ViewsDamaged(detail),
            error => Self::Journal(error),
        }
    }
}
