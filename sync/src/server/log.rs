//! The server's log: one JSON object a line, on standard error.

use spor_engine::ports::Reporter;
use spor_engine::redact::redact;

/// Takes an engine's warnings to the log.
pub struct Log;

impl Log {
    pub fn start() {
        tracing_subscriber::fmt().json().flatten_event(true).with_writer(std::io::stderr).init();
    }
}

impl Reporter for Log {
    fn progress(&self, _: &str, _: u64, _: u64) {}

    fn progress_ended(&self) {}

    fn warn(&self, message: &str) {
        tracing::warn!("{}", redact(message));
    }
}
