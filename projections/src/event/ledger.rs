//! Model calls. The prompt and the reply are not here: they are files that expire.

use serde::{Deserialize, Serialize};

/// Appended before the call is made, so that it counts toward caps and retries even if we die.
/// Its cause is the event that asked for the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallStarted {
    /// What the call is for: `distill-local`, `capture` or `nudge`.
    pub source: String,
    pub backend: String,
    /// The model asked for, where the backend has the notion.
    pub model: Option<String>,
    pub session: Option<String>,
    pub project: Option<String>,
}

/// Its cause is the call's start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallFinished {
    /// The model that the backend says answered.
    pub model: Option<String>,
    pub usage: Option<Usage>,
    /// `None` is unpriced, which is not zero.
    pub cost_usd: Option<f64>,
    pub latency_ms: u64,
    /// Why the call gave no usable answer.
    pub error: Option<String>,
}

/// Tokens. The four counts do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
}

/// Calls found in a file of `journal/llm-calls/` that the journal did not have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallsImported {
    pub file: String,
    pub calls: Vec<Call>,
}

/// One call, start and outcome together. Its time and id name it wherever it is recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    /// When it started, in milliseconds since the epoch.
    pub time: i64,
    pub source: String,
    /// Known only for a call that this journal started.
    pub backend: Option<String>,
    pub model: Option<String>,
    pub session: Option<String>,
    pub project: Option<String>,
    pub finished: bool,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
    pub latency_ms: Option<u64>,
    pub error: Option<String>,
    /// On a team's server, the member who sent it. It stays last, as the views store fields by their place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
}
