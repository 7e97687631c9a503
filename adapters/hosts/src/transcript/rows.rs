//! Cuts a transcript into rows without ever holding more than one.

use std::io::{self, BufRead, Read};

use memchr::memmem;

use super::MAX_ROW_BYTES;
use crate::Host;
use crate::repair::BOM;

pub(super) enum Row<'a> {
    Bytes(&'a [u8]),
    TooLong,
}

pub(super) struct Rows<R> {
    input: R,
    /// Present if the file is one JSON document; otherwise each line is a row.
    document: Option<DocumentScanner>,
    row: Vec<u8>,
}

impl<R: BufRead> Rows<R> {
    pub fn new(host: Host, mut input: R) -> io::Result<Self> {
        let document = is_document(host, input.fill_buf()?).then(DocumentScanner::default);
        Ok(Rows { input, document, row: Vec::new() })
    }

    pub fn next(&mut self) -> io::Result<Option<Row<'_>>> {
        self.row.clear();
        match &mut self.document {
            Some(scanner) => scanner.read_item(&mut self.input, &mut self.row)?,
            None => read_line(&mut self.input, &mut self.row)?,
        }
        Ok(match self.row.len() {
            0 => None,
            1..=MAX_ROW_BYTES => Some(Row::Bytes(&self.row)),
            _ => Some(Row::TooLong),
        })
    }
}

fn is_document(host: Host, head: &[u8]) -> bool {
    let head = head.strip_prefix(BOM).unwrap_or(head).trim_ascii_start();
    let openings: [&[u8]; 6] = [b"{\n", b"{\r", b"[\n", b"[{", b"{\"info\"", b"{\"messages\""];
    openings.iter().any(|opening| head.starts_with(opening))
        || (host == Host::OpenCode && memmem::find(head, b"\"messages\":").is_some())
}

/// Keeps at most one byte more than the limit, which is how the caller sees an overlong line.
fn read_line(input: &mut impl BufRead, row: &mut Vec<u8>) -> io::Result<()> {
    input.by_ref().take(MAX_ROW_BYTES as u64 + 1).read_until(b'\n', row)?;
    if row.len() > MAX_ROW_BYTES && !row.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(())
}

/// Finds the objects in a document's outermost lists, as in `{"messages": [{…}, {…}]}`.
///
/// It only balances brackets. A JSON parser would give up on the rest of the file at the first
/// damaged message, and would hold an oversized string in memory.
#[derive(Default)]
struct DocumentScanner {
    depth: usize,
    /// The depth just inside the list being read.
    list_depth: Option<usize>,
    in_item: bool,
    in_string: bool,
    escaped: bool,
}

impl DocumentScanner {
    /// Like [`read_line`], for the next item. One that the file cuts off is given as far as it goes.
    fn read_item(&mut self, input: &mut impl BufRead, row: &mut Vec<u8>) -> io::Result<()> {
        loop {
            let chunk = input.fill_buf()?;
            let mut used = 0;
            let mut complete = chunk.is_empty();
            while used < chunk.len() && !complete {
                let was_in_item = self.in_item;
                let length = self.advance(&chunk[used..]);
                if was_in_item || self.in_item {
                    let room = MAX_ROW_BYTES + 1 - row.len();
                    row.extend_from_slice(&chunk[used..used + length.min(room)]);
                }
                used += length;
                complete = was_in_item && !self.in_item;
            }
            input.consume(used);
            if complete {
                return Ok(());
            }
        }
    }

    /// Takes one byte, or a run of them inside a string, and says how many.
    fn advance(&mut self, bytes: &[u8]) -> usize {
        if self.escaped {
            self.escaped = false;
            return 1;
        }
        if self.in_string {
            let Some(at) = memchr::memchr2(b'"', b'\\', bytes) else { return bytes.len() };
            self.escaped = bytes[at] == b'\\';
            self.in_string = self.escaped;
            return at + 1;
        }
        match bytes[0] {
            b'"' => self.in_string = true,
            b'{' => {
                self.in_item |= self.list_depth == Some(self.depth);
                self.depth += 1;
            }
            b'[' => {
                self.depth += 1;
                if self.depth <= 2 {
                    self.list_depth.get_or_insert(self.depth);
                }
            }
            b'}' | b']' => {
                self.list_depth.take_if(|depth| *depth == self.depth);
                self.depth = self.depth.saturating_sub(1);
                self.in_item &= self.list_depth != Some(self.depth);
            }
            _ => {}
        }
        1
    }
}
