//! How a call ends.

use std::time::Duration;

use crate::Usage;

const MESSAGE_BYTES: usize = 2000;

/// A complete answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    /// The model that the backend named, else the one asked for.
    pub model: Option<String>,
    pub usage: Option<Usage>,
    /// The backend's own figure. `None` means unknown, not free.
    pub cost_usd: Option<f64>,
}

/// A call that gave no usable answer, with whatever it is known to have cost.
#[derive(Clone, Debug, Default, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// May quote the backend's output. The API key is removed; other secrets are not.
    pub message: String,
    pub model: Option<Box<str>>,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
    /// The same call will fail again until someone changes a setting, a key or a balance.
    pub permanent: bool,
}

impl Reply {
    /// Turns down an answer, keeping its figures, because it was paid for all the same.
    pub(crate) fn rejected(self, reason: impl Into<String>) -> Failure {
        Failure {
            model: self.model.map(Box::from),
            usage: self.usage,
            cost_usd: self.cost_usd,
            ..Failure::transient(reason)
        }
    }
}

impl Failure {
    pub(crate) fn transient(message: impl Into<String>) -> Failure {
        Failure { message: message.into(), ..Failure::default() }
    }

    pub(crate) fn permanent(message: impl Into<String>) -> Failure {
        Failure { permanent: true, ..Failure::transient(message) }
    }

    pub(crate) fn timed_out(timeout: Duration) -> Failure {
        Failure::transient(format!("timed out after {timeout:?}"))
    }

    pub(crate) fn too_long() -> Failure {
        Failure::transient(format!("the reply is longer than {} MiB", crate::MAX_REPLY_BYTES >> 20))
    }

    /// Keeps the start and cuts between words, so that a secret stays recognisable or goes whole.
    pub(crate) fn abridged(mut self) -> Failure {
        if self.message.len() > MESSAGE_BYTES {
            let head = &self.message[..self.message.floor_char_boundary(MESSAGE_BYTES)];
            self.message = format!("{} …", &head[..head.rfind(char::is_whitespace).unwrap_or(0)]);
        }
        self
    }
}
