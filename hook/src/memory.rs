//! What a session has been told already, in a file that can be lost at no cost but a repeat.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use spor_engine::brief::Said;
use spor_journal::Store;

const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Briefed,
    Said,
    /// The host has dropped the briefing, and has not been given it again.
    Compacted,
    /// A file that a model was asked to look at for facts.
    NudgeAsked,
    NudgeGiven,
    /// A coupling norm that the session was reminded of.
    Coupled,
    /// A file whose nodes were looked up.
    Edited,
}

/// One line for each thing said: a mark, a space, a key.
pub(crate) struct Memory {
    /// `None` when the host names no session.
    path: Option<PathBuf>,
    lines: String,
}

impl Mark {
    fn prefix(self) -> &'static str {
        match self {
            Self::Briefed => "b ",
            Self::Said => "s ",
            Self::Compacted => "z ",
            Self::NudgeAsked => "a ",
            Self::NudgeGiven => "g ",
            Self::Coupled => "c ",
            Self::Edited => "e ",
        }
    }
}

impl Memory {
    pub fn of(store: &Store, session: Option<&str>) -> Self {
        // Hashed, because a session id is the host's text and not a file name.
        let path = session.map(|session| folder(store).join(&blake3::hash(session.as_bytes()).to_hex()[..24]));
        let lines = path.as_ref().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        Self { path, lines: String::from_utf8_lossy(&lines).into_owned() }
    }

    pub fn keys(&self, mark: Mark) -> impl Iterator<Item = &str> {
        self.lines.lines().filter_map(move |line| line.strip_prefix(mark.prefix()))
    }

    pub fn said(&self) -> Said {
        let all = |mark| self.keys(mark).map(str::to_owned).collect();
        Said { in_briefing: all(Mark::Briefed), since: all(Mark::Said) }
    }

    pub fn add(&mut self, mark: Mark, keys: impl IntoIterator<Item = String>) -> io::Result<()> {
        let lines: String = keys.into_iter().map(|key| format!("{}{key}\n", mark.prefix())).collect();
        let Some(path) = self.path.as_ref().filter(|_| !lines.is_empty()) else { return Ok(()) };
        let open = || fs_err::OpenOptions::new().create(true).append(true).open(path);
        let mut file = open()
            .or_else(|_| fs_err::create_dir(path.parent().unwrap_or(path)).and_then(|()| open()).or_else(|_| open()))?;
        self.lines += &lines;
        file.write_all(lines.as_bytes())
    }

    /// The host has dropped its context, so everything may be said again.
    pub fn forget_context(&mut self) -> io::Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| !self.lines.is_empty()) else { return Ok(()) };
        let in_context = |line: &str| {
            [Mark::Briefed, Mark::Said, Mark::Edited, Mark::Compacted]
                .iter()
                .any(|mark| line.starts_with(mark.prefix()))
        };
        self.lines = self.lines.split_inclusive('\n').filter(|line| !in_context(line)).collect();
        fs_err::write(path, &self.lines)
    }
}

fn folder(store: &Store) -> PathBuf {
    store.dir().join("sessions")
}

pub fn forget_old_sessions(store: &Store) -> io::Result<()> {
    spor_engine::remove_files_older_than(&folder(store), KEPT_FOR)
}
