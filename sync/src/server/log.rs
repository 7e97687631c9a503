//! The server's log: one JSON object a line, on standard error.

use spor_engine::ports::Reporter;
use spor_engine::redact::redact;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Takes an engine's warnings to the log.
pub struct Log;

impl Log {
    pub fn start() {
        // A library's lines can quote what a client sent.
        let ours = Targets::new().with_target("spor", tracing::Level::INFO);
        tracing_subscriber::fmt().json().flatten_event(true).with_writer(std::io::stderr).finish().with(ours).init();
    }
}

impl Reporter for Log {
    fn progress(&self, _: &str, _: u64, _: u64) {}

    fn progress_ended(&self) {}

    fn warn(&self, message: &str) {
        tracing::warn!("{}", redact(message));
    }
}
