//! What the engine needs from the world. The command line wires these.

use jiff::{Timestamp, ZonedDateTime};
pub use spor_projections::Scripts;

/// The real time, or one pinned instant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub pinned: Option<Timestamp>,
}

impl Clock {
    /// Milliseconds since the epoch.
    pub fn now(&self) -> i64 {
        self.pinned.unwrap_or_else(Timestamp::now).as_millisecond()
    }
}

/// The real time in milliseconds. Work is scheduled by it, as a pinned clock would never let anything fall due.
pub fn wall_clock() -> i64 {
    Timestamp::now().as_millisecond()
}

/// An instant in the user's time zone.
pub fn local(millis: i64) -> ZonedDateTime {
    Timestamp::from_millisecond(millis).unwrap_or_default().to_zoned_datetime(jiff::tz::TimeZone::system())
}

/// A local time, to the minute.
pub fn when(millis: i64) -> String {
    local(millis).strftime("%Y-%m-%d %H:%M").to_string()
}

/// An instant in UTC, as `2027-01-04T12:00:00.000Z`.
pub fn iso(millis: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(millis).unwrap_or_default())
}

/// Where the engine tells of things that are not a command's result.
pub trait Reporter {
    /// Called often during long work. `total` is zero when it is not known.
    fn progress(&self, task: &str, done: u64, total: u64);
    fn progress_ended(&self);
    fn warn(&self, message: &str);
}

/// The `git` program, for all that involves a remote.
pub trait Git {
    /// Gives what it printed, or why it failed.
    fn run(&self, dir: &std::path::Path, args: &[&str]) -> Result<String, String>;
}
