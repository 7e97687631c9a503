use spor_projections::node::{DateError, ParseError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad input: one line that names the cause and the way out. Nothing was changed.
    #[error("{0}")]
    Refused(String),
    /// A refusal of a kind that a server's clients tell apart.
    #[error("{1}")]
    Denied(Denial, String),
    #[error("{}{}", .0, cure(.0).map(|cure| format!("; {cure}")).unwrap_or_default())]
    Storage(spor_projections::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Denial {
    NotFound,
    Forbidden,
    /// The graph is not as the writer took it to be.
    Conflict,
    TransitionDenied,
    AlreadyClaimed,
    LeaseLost,
    TooLarge,
    /// A server or its database gave no answer. Trying again later may work.
    Unavailable,
}

impl Error {
    /// Whether the request was at fault, and not the machinery.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::Storage(_) | Self::Denied(Denial::Unavailable, _))
    }

    pub fn denial(&self) -> Option<Denial> {
        if let Self::Denied(denial, _) = self { Some(*denial) } else { None }
    }

    pub fn is_damaged_views(&self) -> bool {
        matches!(self, Self::Storage(spor_projections::Error::ViewsDamaged(_)))
    }

    /// The disk is full, or not ours to write.
    pub(crate) fn is_unwritable(&self) -> bool {
        matches!(self, Self::Storage(error) if io_error(error).and_then(cure_for_disk).is_some())
    }

    pub(crate) fn is_damaged_journal(&self) -> bool {
        matches!(self, Self::Storage(spor_projections::Error::Journal(spor_journal::Error::Damaged(_))))
    }
}

fn io_error(error: &spor_projections::Error) -> Option<&std::io::Error> {
    use spor_projections::Error::{Io, Journal};
    if let Io(error) | Journal(spor_journal::Error::Io(error)) = error { Some(error) } else { None }
}

fn cure(error: &spor_projections::Error) -> Option<&'static str> {
    match error {
        spor_projections::Error::Journal(spor_journal::Error::Damaged(_)) => Some("`spor doctor` names the cure"),
        error => io_error(error).and_then(cure_for_disk),
    }
}

pub(crate) fn cure_for_disk(error: &std::io::Error) -> Option<&'static str> {
    use std::io::ErrorKind::{FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    match error.kind() {
        StorageFull | QuotaExceeded => Some("free some space on that disk"),
        FileTooLarge => Some("raise the limit on file sizes (`ulimit -f`)"),
        PermissionDenied | ReadOnlyFilesystem => Some("check its permissions, and any sandbox that this runs in"),
        _ => None,
    }
}

impl From<spor_projections::Error> for Error {
    fn from(error: spor_projections::Error) -> Self {
        Self::Storage(error)
    }
}

impl From<spor_journal::Error> for Error {
    fn from(error: spor_journal::Error) -> Self {
        Self::Storage(error.into())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Storage(error.into())
    }
}

impl From<DateError> for Error {
    fn from(error: DateError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::Refused(format!("not a usable node: {error}"))
    }
}

/// Returns [`Error::Refused`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::Error::Refused(format!($($message)+)).into())
    };
}

/// Returns [`Error::Denied`] of some [`Denial`], with a formatted message.
#[macro_export]
macro_rules! deny {
    ($denial:ident, $($message:tt)+) => {
        return Err($crate::Error::Denied($crate::Denial::$denial, format!($($message)+)).into())
    };
}
