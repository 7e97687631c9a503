pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The cause and the way out, in one line.
    #[error("{0}")]
    Refused(String),
    #[error("spar's journal: {0}")]
    Journal(#[from] spor_journal::Error),
    #[error(transparent)]
    Install(#[from] spor_hosts::install::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Returns early with [`Error::Refused`].
macro_rules! refuse {
    ($($format:tt)*) => {
        return Err($crate::Error::Refused(format!($($format)*)))
    };
}
pub(crate) use refuse;
