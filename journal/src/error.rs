use std::path::PathBuf;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another process has held {} for {} s; try again when it has finished", .lock.display(), .waited.as_secs())]
    Busy { lock: PathBuf, waited: Duration },
    #[error("the journal has grown since it was read")]
    HeadMoved,
    #[error("the journal has format {0}, which needs a newer release")]
    NewerFormat(u64),
    #[error("event {0} of a batch names a cause that does not come before it")]
    LateCause(usize),
    #[error("an event may hold up to {} MiB; do this in smaller parts", crate::event::LARGEST_PART >> 20)]
    TooLarge,
    #[error("the backup {0}")]
    BadBackup(String),
    /// The file is there, but its bytes are not what we wrote.
    #[error("damaged data: {0}")]
    Damaged(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Storage(redb::Error),
}

impl From<redb::Error> for Error {
    fn from(error: redb::Error) -> Self {
        use std::io::ErrorKind::{InvalidData, UnexpectedEof};
        match error {
            redb::Error::Io(error) if !matches!(error.kind(), InvalidData | UnexpectedEof) => Self::Io(error),
            redb::Error::Io(_)
            | redb::Error::Corrupted(_)
            | redb::Error::UpgradeRequired(_)
            | redb::Error::TableDoesNotExist(_)
            | redb::Error::TableIsMultimap(_)
            | redb::Error::TypeDefinitionChanged(_)
            | redb::Error::TableTypeMismatch(_) => Self::Damaged(error.to_string()),
            error => Self::Storage(error),
        }
    }
}

impl From<rmp_serde::decode::Error> for Error {
    fn from(error: rmp_serde::decode::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

macro_rules! through_redb_error {
    ($($source:ident),+) => {$(
        impl From<redb::$source> for Error {
            fn from(error: redb::$source) -> Self {
                redb::Error::from(error).into()
            }
        }
    )+};
}

through_redb_error!(CommitError, CursorError, DatabaseError, StorageError, TableError, TransactionError);
