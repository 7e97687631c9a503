use serde_json::Value;

/// What a command has to say, both for reading and for `--json`.
#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub json: Value,
}

impl Reply {
    pub fn new(text: impl Into<String>, json: Value) -> Self {
        Self { text: text.into(), json }
    }
}
