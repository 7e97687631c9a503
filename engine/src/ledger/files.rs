//! Keeping `journal/llm-calls/` and the ledger in step, both ways.
//!
//! A call is known by its time and id, so a line can be read any number of times and count once. The
//! marks of what has been read only save work: they are a cache, and losing them changes no sum.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use spor_projections::Tables;
use spor_projections::event::{Call, CallsImported, Fact};
use spor_projections::ledger::{ALL_TIME, Ledger, UNFILED, call_key};
use spor_projections::tables::Table;

use super::record::{self, Content};
use crate::ports::local;
use crate::writer::Writer;
use crate::{Check, Engine, Home, Result};

/// By file name.
const MARKS: Table<Mark> = Table::new("cache.ledger.marks");
const CALLS_PER_EVENT: usize = 1000;
/// This bounds the memory of a long import.
const CALLS_PER_COMMIT: usize = 50_000;
/// A call with no outcome after this long is written as it stands.
const ABANDONED_AFTER_MS: i64 = 60 * 60 * 1000;

/// A file's size, and its time of change in seconds and nanoseconds.
type Stamp = (u64, i64, i64);

/// How far a file has been read.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Mark {
    stamp: Stamp,
    /// The end of the last whole line.
    offset: u64,
    /// A hash of the bytes just before `offset`, which tells a file that grew from one that was rewritten.
    tail: u64,
    bad_lines: u64,
    /// Whether a cut-off line follows `offset`.
    bad_ending: bool,
}

pub(super) fn folder(home: &Home) -> PathBuf {
    home.dir.join("journal").join("llm-calls")
}

/// The file for the local day of an instant.
pub(super) fn file_name(time: i64) -> String {
    format!("{}.jsonl", local(time).date())
}

impl Engine {
    /// Takes in the calls that only the files have, and writes those that only the journal has.
    /// Gives the number of lines in the files that are no record of a call.
    pub fn sync_call_files(&self) -> Result<u64> {
        let files = listing(&folder(&self.home))?;
        let settled = self.read(Check::Nodes(&[]), |graph| {
            let marks = marks(graph.tables())?;
            let unchanged = marks.iter().map(|(name, mark)| (name, &mark.stamp)).eq(&files);
            Ok((unchanged && due(graph.tables(), self.clock.now())?.is_empty()).then(|| skipped(&marks)))
        })?;
        if let Some(skipped) = settled {
            return Ok(skipped);
        }
        let synced = self.mending_views(|| {
            let writer = Writer::open(self, Check::Nodes(&[]))?;
            FileSync { engine: self, writer, folder: folder(&self.home), found: Vec::new() }.run()
        });
        self.reporter.progress_ended();
        self.unless_unwritable(synced, "calls that only journal/llm-calls has are not counted")
    }
}

struct FileSync<'e> {
    engine: &'e Engine,
    writer: Writer<'e>,
    folder: PathBuf,
    /// Calls that wait to be appended, and the file of each.
    found: Vec<(String, Call)>,
}

impl FileSync<'_> {
    fn run(mut self) -> Result<u64> {
        // Reading comes first, because it finds the lines that an interrupted run has already written.
        self.read_changed_files()?;
        let due = due(&self.writer.views, self.engine.clock.now())?;
        for (name, calls) in &due.iter().chunk_by(|call| file_name(call.time)) {
            let calls: Vec<&Call> = calls.collect();
            match append(&self.folder.join(name), &calls.iter().copied().map(record::render).join("")) {
                Ok(()) => calls.iter().for_each(|call| self.writer.views.remove(&UNFILED, call_key(call))),
                Err(error) => self.engine.reporter.warn(&format!("the journal has calls that no file has: {error}")),
            }
        }
        if !due.is_empty() {
            self.read_changed_files()?;
        }
        self.writer.views.commit()?;
        Ok(skipped(&marks(&self.writer.views)?))
    }

    fn read_changed_files(&mut self) -> Result<()> {
        let files = listing(&self.folder)?;
        let mut marks = marks(&self.writer.views)?;
        if marks.iter().any(|(name, mark)| files.get(name).is_none_or(|stamp| stamp.0 < mark.offset)) {
            // Lines are gone. Whichever of our own calls no file shows now will be written again.
            std::mem::take(&mut marks).into_keys().for_each(|name| self.writer.views.remove(&MARKS, name));
            let own = Ledger(&self.writer.views).calls(ALL_TIME)?.filter_ok(|call| call.backend.is_some());
            let keys: Vec<_> = own.map_ok(|call| call_key(&call)).try_collect()?;
            keys.into_iter().for_each(|key| self.writer.views.put(&UNFILED, key, &()));
        }
        for (done, (name, &stamp)) in files.iter().enumerate() {
            let mark = marks.remove(name);
            if mark.is_some_and(|mark| mark.stamp == stamp) {
                continue;
            }
            self.engine.reporter.progress("taking in model calls", done as u64, files.len() as u64);
            match fs_err::File::open(self.folder.join(name)) {
                Ok(file) => self.read(name, file, stamp, mark.unwrap_or_default())?,
                Err(error) => self.engine.reporter.warn(&format!("its calls are not counted: {error}")),
            }
        }
        self.flush()
    }

    fn read(&mut self, name: &str, mut file: fs_err::File, stamp: Stamp, before: Mark) -> Result<()> {
        let grew = stamp.0 > before.stamp.0 && tail(&file, before.offset).is_ok_and(|tail| tail == before.tail);
        let mut mark = Mark { stamp, bad_ending: false, ..if grew { before } else { Mark::default() } };
        file.seek(SeekFrom::Start(mark.offset))?;
        for line in record::lines(name, BufReader::with_capacity(1 << 16, &file), mark.offset) {
            let line = line?;
            match line.content {
                Content::Call(call) => self.note(name, *call)?,
                Content::Bad if line.end.is_some() => mark.bad_lines += 1,
                Content::Bad => mark.bad_ending = true,
                Content::Blank => {}
            }
            let Some(end) = line.end else { break };
            mark.offset = end;
        }
        mark.tail = tail(&file, mark.offset)?;
        self.writer.views.put(&MARKS, name, &mark);
        Ok(())
    }

    fn note(&mut self, file: &str, call: Call) -> Result<()> {
        self.found.push((file.to_owned(), call));
        if self.found.len() == CALLS_PER_COMMIT {
            self.flush()?;
            self.writer.views.commit()?;
        }
        Ok(())
    }

    /// Appends the calls found so far that are news to the ledger. Of two records of one call, the later counts.
    fn flush(&mut self) -> Result<()> {
        let latest: BTreeMap<_, _> = self.found.drain(..).map(|(file, call)| (call_key(&call), (file, call))).collect();
        let mut news = Vec::new();
        for (key, (file, call)) in latest {
            match Ledger(&self.writer.views).call(&key)? {
                Some(own) if own.backend.is_some() => self.writer.views.remove(&UNFILED, key),
                Some(held) if held == call => {}
                _ => news.push((file, call)),
            }
        }
        let mut drafts = Vec::new();
        for (file, calls) in news.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            for calls in &calls.into_iter().chunks(CALLS_PER_EVENT) {
                let imported =
                    CallsImported { file: crate::redact::redact(&file).into_owned(), calls: calls.collect() };
                drafts.push(Fact::from(imported).draft(self.engine.clock.now(), self.engine.actor(), None));
            }
        }
        let events = self.writer.append(drafts)?;
        Ok(self.writer.views.fold(&events)?)
    }
}

fn listing(folder: &Path) -> io::Result<BTreeMap<String, Stamp>> {
    let mut files = BTreeMap::new();
    if !folder.is_dir() {
        return Ok(files);
    }
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        if let Some(name) = entry.file_name().into_string().ok().filter(|name| name.ends_with(".jsonl"))
            && let Some(file) = entry.path().metadata().ok().filter(|file| file.is_file())
        {
            files.insert(name, (file.len(), file.mtime(), file.mtime_nsec()));
        }
    }
    Ok(files)
}

fn marks(tables: &Tables) -> Result<BTreeMap<String, Mark>> {
    Ok(tables.scan(&MARKS, "")?.map_ok(|(name, mark)| (String::from_utf8_lossy(&name).into(), mark)).try_collect()?)
}

fn skipped(marks: &BTreeMap<String, Mark>) -> u64 {
    marks.values().map(|mark| mark.bad_lines + u64::from(mark.bad_ending)).sum()
}

/// Our own calls that are over and in no file, oldest first.
fn due(tables: &Tables, now: i64) -> Result<Vec<Call>> {
    let mut due = Vec::new();
    for entry in tables.scan(&UNFILED, "")? {
        due.extend(
            Ledger(tables).call(&entry?.0)?.filter(|call| call.finished || now - call.time > ABANDONED_AFTER_MS),
        );
    }
    Ok(due)
}

fn tail(file: &fs_err::File, end: u64) -> io::Result<u64> {
    let start = end.saturating_sub(4096);
    let mut bytes = vec![0; (end - start) as usize];
    file.file().read_exact_at(&mut bytes, start)?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&bytes);
    Ok(hasher.finish())
}

/// Starts on a new line, even after one that a crash cut off.
fn append(path: &Path, lines: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    let mut file = fs_err::OpenOptions::new().create(true).read(true).append(true).open(path)?;
    let mut last = [b'\n'];
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.file().read_exact_at(&mut last, offset)?;
    }
    file.write_all([if last == [b'\n'] { "" } else { "\n" }, lines].concat().as_bytes())
}
