//! A server's log, tokens and leases in one file, whichever store they come from or go to.
//!
//! ```text
//! "spor-server 1\n"
//! the records' length as a big-endian u64, their blake3 hash, and the records in MessagePack
//! the journal, as `spor log --export` writes it
//! ```

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use serde_bytes::ByteBuf;
use spor_engine::team::{State, is_shared};
use spor_engine::{Engine, Error, Home, Result, refuse};
use spor_journal::Journal;
use spor_journal::backup::Backup;

use super::{PATIENCE, RedbState};

/// What a server's backup of any format starts with.
pub const MAGIC: &[u8] = b"spor-server ";
const VERSION: &[u8] = b"1\n";

type Records = Vec<(String, ByteBuf)>;
type Events = Backup<BufReader<fs_err::File>>;

/// Gives the number of events. The server may be running.
pub fn write(engine: &Engine, mut out: impl Write) -> Result<u64> {
    let Some(hosting) = engine.hosting() else { refuse!("this is not a server") };
    // Read first, so that the log has every person and node that they name.
    let records: Records = hosting.state.list("")?.into_iter().map(|(key, value)| (key, value.into())).collect();
    let records = rmp_serde::to_vec(&records).map_err(std::io::Error::other)?;
    let length = (records.len() as u64).to_be_bytes();
    out.write_all(&[MAGIC, VERSION, &length, blake3::hash(&records).as_bytes(), &records].concat())?;
    engine.follow_shared_log()?;
    engine.export_journal(out)
}

/// Makes an empty home a server's. The whole file is checked before anything changes.
/// A journal's backup will do as well, though it has no tokens.
pub fn restore(file: &Path, home: Home) -> Result<Home> {
    let checked = open(file).and_then(|(_, mut events)| events.try_for_each(|event| event.map(drop)));
    checked.map_err(|error| match error {
        spor_journal::Error::BadBackup(fault) => {
            Error::Refused(format!("{} {fault}; `spor serve backup FILE` makes one", file.display()))
        }
        error => error.into(),
    })?;
    let (records, events) = open(file)?;
    let home = home.give_to_server()?;
    // The `local` stream tells of another home's files and commits.
    let events = events.filter(|stored| stored.as_ref().map_or(true, |stored| is_shared(&stored.event.envelope)));
    let state = RedbState::open(&home.store)?;
    for (key, value) in records {
        state.update(&key, &mut |_| Ok(Some(value.to_vec())))?;
    }
    // Last, and in one commit: a restore that is cut short leaves a home that has no admin, and so will not serve.
    let lock = home.store.lock(PATIENCE)?;
    Journal::open(&lock)?.import(events, Vec::new())?;
    Ok(home)
}

fn open(file: &Path) -> spor_journal::Result<(Records, Events)> {
    let bad = |fault: &str| spor_journal::Error::BadBackup(fault.to_owned());
    let mut input = BufReader::new(fs_err::File::open(file)?);
    let start = input.fill_buf()?;
    if start.starts_with(spor_journal::backup::MAGIC) {
        return Ok((Vec::new(), Backup::open(input)?));
    }
    if !start.starts_with(MAGIC) {
        return Err(bad("is not a server's backup"));
    }
    let mut next = |length: u64| {
        let mut bytes = Vec::new();
        input.by_ref().take(length).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(bad("is cut short or damaged")) }
    };
    if !next((MAGIC.len() + VERSION.len()) as u64)?.ends_with(VERSION) {
        return Err(bad("has a format that needs a newer release"));
    }
    let length = next(8)?.iter().fold(0, |length, byte| length << 8 | u64::from(*byte));
    let (hash, records) = (next(blake3::OUT_LEN as u64)?, next(length)?);
    if hash != blake3::hash(&records).as_bytes() {
        return Err(bad("does not match its checksum"));
    }
    Ok((rmp_serde::from_slice(&records)?, Backup::open(input)?))
}
