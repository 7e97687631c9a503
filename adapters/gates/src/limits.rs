//! What one call may use.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

pub const CPU_TIME: Duration = Duration::from_millis(100);
pub const MEMORY_BYTES: usize = 64 << 20;
pub const STACK_BYTES: usize = 1 << 20;
pub const RESULT_BYTES: usize = 8 << 20;

/// The arguments are the caller's choice, so they get room of their own: this many bytes of
/// objects for each byte of JSON.
pub const MEMORY_PER_ARGUMENT_BYTE: usize = 16;

/// A point in the current thread's CPU time, which stands still while other work has the core.
#[derive(Clone, Copy)]
pub struct Deadline(Duration);

impl Deadline {
    pub fn start() -> Self {
        Self(thread_time() + CPU_TIME)
    }

    pub fn has_passed(self) -> bool {
        thread_time() > self.0
    }
}

fn thread_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
