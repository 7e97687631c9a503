//! The world as one call sees it: where, when, and with which tools.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::config::Config;
use crate::record::Record;
use crate::{Error, Result, logbook, refuse, text};

/// Rules that spar has in common with Spor. The binary hands them in, so that spar knows nothing of Spor's crates.
#[derive(Clone, Copy)]
pub struct Shared {
    /// Takes credentials out of text.
    pub redact: fn(&str) -> Cow<'_, str>,
    /// Replaces a file in one step, keeping its permissions and any link to it. A new file is private if the flag is set.
    pub replace_file: fn(&Path, &str, bool) -> io::Result<()>,
    /// Whether a glob matches a relative path.
    pub glob_matches: fn(&str, &str) -> bool,
}

/// How an agent's shell can start this program. Hooks run it by its path, and would otherwise shut a gate that a
/// missing or older `spar` on the PATH cannot open.
pub fn program() -> String {
    let search = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&search).find_map(|folder| folder.join("spar").canonicalize().ok());
    match std::env::current_exe().and_then(|running| running.canonicalize()) {
        Ok(running) if on_path.as_ref() != Some(&running) => text::shell_word(&running.to_string_lossy()),
        _ => "spar".into(),
    }
}

impl Shared {
    /// An error as one line that is safe to show.
    pub(crate) fn complaint(&self, error: &Error) -> String {
        text::shortened(&(self.redact)(&error.to_string()), 1_000)
    }
}

#[derive(Clone)]
pub struct Machine {
    /// spar's own folder. It does not exist until `setup` names a project.
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub now: Timestamp,
    /// Who is calling: `cli`, `mcp` or a host's name.
    pub actor: &'static str,
    pub shared: Shared,
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A path as someone typed it where no shell expands `~`.
pub fn with_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), variable("HOME")) {
        (Ok(below), Some(home)) => Path::new(&home).join(below),
        _ => path.to_owned(),
    }
}

impl Machine {
    pub fn from_process(actor: &'static str, shared: Shared) -> Result<Self> {
        let Ok(cwd) = std::env::current_dir() else { refuse!("the current folder cannot be read; change to another") };
        let Some(home) = variable("SPAR_HOME").or_else(|| Some(variable("HOME")? + "/.spar")) else {
            refuse!("no home folder; set HOME or SPAR_HOME")
        };
        let now = match variable("SPOR_NOW") {
            None => Timestamp::now(),
            Some(time) => time
                .trim()
                .parse()
                .map_err(|_| Error::Refused("SPOR_NOW is not a time such as 2027-03-10T12:00:00Z".into()))?,
        };
        Ok(Self { home: cwd.join(with_home(Path::new(&home))), cwd, now, actor, shared })
    }

    pub fn millis(&self) -> i64 {
        self.now.as_millisecond()
    }

    pub fn today(&self) -> Date {
        TimeZone::system().to_datetime(self.now).date()
    }

    pub fn config(&self) -> Result<Config> {
        Config::read(&self.home)
    }

    /// The config, for a command that would create something: none may before a project has been named.
    pub fn require_setup(&self) -> Result<Config> {
        let config = self.config()?;
        if config.projects.is_empty() {
            refuse!("no project has been named yet; run `spar setup --project <folder>`");
        }
        Ok(config)
    }

    /// The fold of the whole journal.
    pub fn record(&self) -> Result<Record> {
        logbook::read(self)
    }

    /// Text that is about to be kept, without credentials. `what` names it if it is too long.
    pub fn admit(&self, what: &str, typed: &str, most_chars: usize) -> Result<String> {
        if typed.trim().chars().nth(most_chars).is_some() {
            refuse!("{what} is over {most_chars} characters; shorten it");
        }
        Ok(self.scrub(typed))
    }

    /// The same for a name, which is one line and cannot be empty.
    pub fn admit_name(&self, what: &str, typed: &str, most_chars: usize) -> Result<String> {
        match text::one_line(&self.admit(what, typed, most_chars)?) {
            name if name.is_empty() => refuse!("{what} is empty; give it a few words"),
            name => Ok(name),
        }
    }

    pub fn scrub(&self, typed: &str) -> String {
        (self.shared.redact)(&text::printable(typed)).trim().to_owned()
    }

    /// Writes a file that only its owner may read, and the folders above it.
    pub fn write_private(&self, file: &Path, contents: &str) -> Result<()> {
        crate::held::create_folder_for(file)?;
        Ok((self.shared.replace_file)(file, contents, true)?)
    }
}
