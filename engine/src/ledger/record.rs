//! The lines of `journal/llm-calls/*.jsonl`. Prompts and replies are neither read nor written.

use std::io::{BufRead, Read};

use serde::Deserialize;
use serde_json::{Value, json};
use spor_projections::event::{Call, Usage};

use super::UNKNOWN;
use crate::moment::start_of;
use crate::ports::iso;
use crate::redact::redact;
use crate::text::one_line;

const MAX_LINE_BYTES: u64 = 64 << 20;
const MAX_TEXT_CHARS: usize = 200;

/// A field of the wrong type counts as missing: the call was made all the same.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    id: Value,
    ts: Value,
    source: Value,
    session: Value,
    project: Value,
    model: Value,
    usage: Value,
    cost_usd: Value,
    latency_ms: Value,
    error: Value,
    unfinished: Value,
}

pub(super) enum Content {
    Call(Box<Call>),
    Blank,
    Bad,
}

pub(super) struct Line {
    pub content: Content,
    /// The offset after it. `None` for a last line with no newline, which may still be being written.
    pub end: Option<u64>,
}

/// The lines of the file `name`, from a reader that stands at `offset`.
pub(super) fn lines(
    name: &str,
    mut reader: impl BufRead,
    mut offset: u64,
) -> impl Iterator<Item = std::io::Result<Line>> {
    let mut bytes = Vec::new();
    let mut next = move || {
        bytes.clear();
        let start = offset;
        offset += reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64;
        if offset - start == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
            offset += reader.skip_until(b'\n')? as u64;
            return Ok(Some(Line { content: Content::Bad, end: Some(offset) }));
        }
        let content = match String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim() {
            "" => Content::Blank,
            text => parse(text, name, start).map_or(Content::Bad, |call| Content::Call(call.into())),
        };
        Ok((offset > start).then(|| Line { content, end: bytes.ends_with(b"\n").then_some(offset) }))
    };
    std::iter::from_fn(move || next().transpose())
}

/// A record with no id is named by its place, and one with no time is dated by its file.
fn parse(line: &str, file: &str, offset: u64) -> Option<Call> {
    let record: Record = serde_json::from_str(line).ok().filter(|_| line.starts_with('{'))?;
    let time = match record.ts.as_str() {
        Some(ts) => spor_projections::node::parse_instant(ts).ok()?,
        None => record.source.as_str().and_then(|_| start_of(file.get(..10)?, 0).ok())?,
    };
    let tokens = |name: &str| record.usage[name].as_f64().map_or(0, |count| count as u64);
    Some(Call {
        id: text(&record.id).unwrap_or_else(|| format!("{file}@{offset}")),
        time,
        source: text(&record.source).unwrap_or_else(|| UNKNOWN.into()),
        backend: None,
        model: text(&record.model),
        session: text(&record.session),
        project: text(&record.project),
        finished: record.unfinished != true,
        usage: record.usage.is_object().then(|| Usage {
            input_tokens: tokens("input_tokens"),
            output_tokens: tokens("output_tokens"),
            cache_read_input_tokens: tokens("cache_read_input_tokens"),
            cache_creation_input_tokens: tokens("cache_creation_input_tokens"),
        }),
        cost_usd: record.cost_usd.as_f64(),
        latency_ms: record.latency_ms.as_u64(),
        error: (!record.error.is_null()).then(|| text(&record.error).unwrap_or_else(|| "failed".into())),
        person: None,
    })
}

fn text(value: &Value) -> Option<String> {
    Some(one_line(&redact(value.as_str()?), MAX_TEXT_CHARS)).filter(|text| !text.is_empty())
}

/// A failure's reason can quote the model, so it stays in the journal.
pub(super) fn render(call: &Call) -> String {
    let mut record = json!({
        "id": call.id, "ts": iso(call.time), "source": call.source, "backend": call.backend,
        "session": call.session, "project": call.project, "latency_ms": call.latency_ms, "model": call.model,
        "usage": call.usage, "cost_usd": call.cost_usd, "error": call.error.as_ref().map(|_| "failed"),
    });
    if !call.finished {
        record["unfinished"] = true.into();
    }
    format!("{record}\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use spor_projections::ledger::{Tally, call_key};

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(64))]

        #[test]
        fn a_written_call_is_read_back_whatever_precedes_it(
            noise in prop::collection::vec(any::<u8>(), 0..200),
            time in 0..4_000_000_000_000i64,
            cost_usd in prop::option::of(0.0..9.0),
            error in prop::option::of(".*"),
            (output_tokens, finished) in (0..1u64 << 32, any::<bool>()),
        ) {
            let usage = Some(Usage { output_tokens, ..Usage::default() });
            let call = Call { id: format!("llm-{time}-0a1b2c3d4e5f"), time, cost_usd, error, usage, finished, ..Call::default() };
            let file = [&noise[..], b"\n", render(&call).as_bytes()].concat();
            let last = lines("calls.jsonl", &file[..], 0).last().unwrap().unwrap();
            prop_assert_eq!(last.end, Some(file.len() as u64));
            let Content::Call(read) = last.content else { panic!("not read as a call") };
            prop_assert_eq!((call_key(&read), Tally::of(&read), read.finished), (call_key(&call), Tally::of(&call), finished));
        }
    }
}
