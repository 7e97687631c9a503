//! Streams the conversation out of any host's transcript.
//!
//! [`read`] gives a [`Transcript`], an iterator of [`Turn`]s. Memory is bounded by
//! [`MAX_ROW_BYTES`], not by the file. Appending to a transcript never renumbers its earlier turns,
//! so a count of turns is a valid cursor.

mod revisions;
mod rows;
mod shapes;

use std::borrow::Cow;
use std::io::{self, BufReader};
use std::path::Path;

use fs_err::File;

use self::revisions::Revisions;
use self::rows::{Row, Rows};
use crate::Host;
use crate::json::Json;
use crate::repair::repair;

/// A longer row is skipped whole: cutting it could cut a secret beyond recognition.
pub const MAX_ROW_BYTES: usize = 8 << 20;
const READ_BUFFER_BYTES: usize = 128 << 10;

/// Who spoke.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

/// One message: trimmed, never empty, and free of tool traffic and injected spans.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    pub role: Role,
    pub text: String,
}

/// The turns of one transcript, in order.
///
/// A failed read ends the iteration early; [`Transcript::take_error`] tells that from the end.
pub struct Transcript {
    rows: Rows<BufReader<File>>,
    revisions: Revisions,
    ended: bool,
    skipped: u64,
    repaired: u64,
    error: Option<io::Error>,
}

/// Opens a transcript, which must be a regular file.
///
/// The format is recognised from the content; `host` only settles a doubtful layout.
pub fn read(host: Host, path: impl AsRef<Path>) -> io::Result<Transcript> {
    let path = path.as_ref();
    // Checked before opening, because opening a FIFO waits for a writer.
    if !fs_err::metadata(path)?.is_file() {
        let message = format!("the transcript {} is not a regular file", path.display());
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    let input = BufReader::with_capacity(READ_BUFFER_BYTES, File::open(path)?);
    Ok(Transcript {
        rows: Rows::new(host, input)?,
        revisions: Revisions::default(),
        ended: false,
        skipped: 0,
        repaired: 0,
        error: None,
    })
}

impl Transcript {
    /// Rows so far that were too long, cut off or not JSON objects.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Rows so far that were read after replacing invalid UTF-8 or lone surrogates.
    pub fn repaired(&self) -> u64 {
        self.repaired
    }

    /// The I/O error that ended the iteration, if one did.
    pub fn take_error(&mut self) -> Option<io::Error> {
        self.error.take()
    }

    fn read_row(&mut self) {
        let row = self.rows.next().unwrap_or_else(|error| {
            self.error = Some(error);
            None
        });
        match row {
            None => self.ended = true,
            Some(Row::TooLong) => self.skipped += 1,
            Some(Row::Bytes(bytes)) => {
                let text = repair(bytes);
                if text.trim_ascii().is_empty() {
                    return;
                }
                // Repair can triple a row, so the limit applies once more.
                let fits = text.len() <= MAX_ROW_BYTES;
                match fits.then(|| shapes::message(Json::new(&text))) {
                    Some(Ok(message)) => {
                        self.repaired += u64::from(matches!(text, Cow::Owned(_)));
                        if let Some(message) = message {
                            self.revisions.push(message);
                        }
                    }
                    _ => self.skipped += 1,
                }
            }
        }
    }
}

impl Iterator for Transcript {
    type Item = Turn;

    fn next(&mut self) -> Option<Turn> {
        while !self.ended && !self.revisions.oldest_is_settled() {
            self.read_row();
        }
        self.revisions.pop()
    }
}
