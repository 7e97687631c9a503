//! Reading a file or a pipe that may have no end.

use std::io::{self, Read};

use anyhow::{Context as _, Result};
use spor_projections::node::{MAX_FILE_BYTES, ParseError};

/// `None` as soon as there is more than `most_bytes`.
pub fn at_most(input: impl Read, most_bytes: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    Ok((input.take(most_bytes as u64 + 1).read_to_end(&mut bytes)? <= most_bytes).then_some(bytes))
}

/// `what` names the input in a refusal.
pub fn utf8(bytes: Vec<u8>, what: &str) -> Result<String> {
    String::from_utf8(bytes).ok().with_context(|| format!("{what} is not UTF-8 text; save it as UTF-8"))
}

/// Text that is to go into a node.
pub fn node_text(input: impl Read, what: &str) -> Result<String> {
    utf8(at_most(input, MAX_FILE_BYTES)?.ok_or_else(|| spor_engine::Error::from(ParseError::TooLarge))?, what)
}
