//! Gives each call a thread, and stops waiting for one that the interpreter cannot interrupt.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;

use crate::error::ScriptError;
use crate::interpreter::{self, Call, Outcome};
use crate::limits;

/// QuickJS checks its depth only now and then, so the thread needs more than the script gets.
const THREAD_STACK_BYTES: usize = 4 * limits::STACK_BYTES;

/// The wait is counted in ticks, so that a suspended process loses one tick and not all of them.
const TICK: Duration = Duration::from_millis(100);
const PATIENCE_TICKS: u32 = 50;

/// Calls scripts. It costs nothing until the first call, and threads may share it.
#[derive(Debug, Default)]
pub struct Sandbox {
    abandoned: Mutex<Vec<Abandoned>>,
}

/// QuickJS looks at the clock every 10,000 steps, and one step of a built-in can be very long.
/// A thread cannot be killed, so its code is refused until it ends, lest such threads pile up.
#[derive(Debug)]
struct Abandoned {
    code: String,
    thread: JoinHandle<()>,
}

impl Sandbox {
    /// Evaluates `code` as a module and calls `export`. `None` means that there is no such export.
    ///
    /// The result is what `JSON.stringify` makes of it: `NaN` and the infinities become null,
    /// and so does returning nothing.
    pub fn call(&self, code: &str, export: &str, args: &[Value]) -> Result<Option<Value>, ScriptError> {
        self.call_within(PATIENCE_TICKS, code, export, args)
    }

    fn call_within(&self, ticks: u32, code: &str, export: &str, args: &[Value]) -> Outcome {
        if self.still_running().iter().any(|abandoned| abandoned.code == code) {
            return Err(ScriptError::TimeLimit);
        }
        let args = args.iter().map(Value::to_string).collect();
        let call = Call { code: code.to_owned(), export: export.to_owned(), args };
        let (sender, receiver) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("spor-script".to_owned())
            .stack_size(THREAD_STACK_BYTES)
            // Sending fails only when nobody waits any longer.
            .spawn(move || drop(sender.send(interpreter::run(&call))))
            .map_err(|error| ScriptError::Host(error.to_string()))?;
        for _ in 0..ticks {
            match receiver.recv_timeout(TICK) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(ScriptError::Host("the interpreter panicked".to_owned()));
                }
            }
        }
        self.still_running().push(Abandoned { code: code.to_owned(), thread });
        Err(ScriptError::TimeLimit)
    }

    fn still_running(&self) -> MutexGuard<'_, Vec<Abandoned>> {
        let mut abandoned = self.abandoned.lock().unwrap_or_else(PoisonError::into_inner);
        abandoned.retain(|abandoned| !abandoned.thread.is_finished());
        abandoned
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_stuck_in_a_built_in_is_abandoned_once_and_other_code_still_runs() {
        let sandbox = Sandbox::default();
        let stuck = "export const f = () => [].reverse.call({ length: 2 ** 40 });";
        for _ in 0..3 {
            assert_eq!(sandbox.call_within(1, stuck, "f", &[]), Err(ScriptError::TimeLimit));
        }
        assert_eq!(sandbox.still_running().len(), 1);
        assert_eq!(sandbox.call("export const f = () => 1;", "f", &[]), Ok(Some(1.into())));
    }
}
