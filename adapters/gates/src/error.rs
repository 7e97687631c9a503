//! Why a call gave no result.

use crate::limits::{CPU_TIME, MEMORY_BYTES, RESULT_BYTES};

const MESSAGE_CHARS: usize = 500;

/// Displays as one line, fit to be the reason for a refused write.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ScriptError {
    #[error("syntax error: {0}")]
    Syntax(String),
    /// The script's own message.
    #[error("{0}")]
    Thrown(String),
    #[error("the export `{0}` is not a function")]
    NotAFunction(String),
    #[error("time limit of {} ms exceeded", CPU_TIME.as_millis())]
    TimeLimit,
    #[error("memory limit of {} MiB exceeded", MEMORY_BYTES >> 20)]
    MemoryLimit,
    #[error("stack limit exceeded")]
    StackLimit,
    #[error("result size limit of {} MiB exceeded", RESULT_BYTES >> 20)]
    ResultLimit,
    #[error("the result is not JSON: {0}")]
    NotJson(String),
    #[error("the result is a promise, but scripts must be synchronous")]
    Promise,
    /// Not the script's fault: the system refused a thread or memory.
    #[error("the sandbox failed: {0}")]
    Host(String),
}

/// Makes a script's text safe to print: one bounded line, with no terminal controls.
pub(crate) fn one_line(message: &str) -> String {
    let mut chars = message.trim().chars().map(|c| if is_printable(c) { c } else { ' ' });
    let mut line: String = chars.by_ref().take(MESSAGE_CHARS).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !c.is_whitespace()
}
