//! The ways to reach a model.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spor_hosts::Host;

use crate::http::{self, anthropic, openai};
use crate::{Failure, Reply, command};

/// Where prompts go. `Debug` prints the [label](Backend::label), so it shows no key.
#[derive(Clone, PartialEq, Eq)]
pub enum Backend {
    /// A script for `sh -c`: the prompt on standard input, the reply on standard output.
    Command(String),
    /// A coding agent's headless mode, with the login it already has.
    Host { host: Host, program: Option<PathBuf>, model: Option<String> },
    /// The Messages API. `url` is the server, its `/v1` or the whole endpoint.
    Anthropic { url: String, key: String, model: String },
    /// The Chat Completions API, which Ollama and llama.cpp serve without a key. `url` is as above.
    OpenAi { url: String, key: Option<String>, model: String },
}

impl Backend {
    /// A name for logs. It holds no key or URL, but a command appears as it was written.
    pub fn label(&self) -> String {
        match self {
            Backend::Command(script) => format!("cmd:{script}"),
            Backend::Host { host, .. } => {
                let model = self.model().map(|model| format!(" --model {model}"));
                format!("cli:{}{}", host.headless().program, model.unwrap_or_default())
            }
            Backend::Anthropic { model, .. } => format!("anthropic:{model}"),
            Backend::OpenAi { model, .. } => format!("openai:{model}"),
        }
    }

    /// Whether a call could start. This runs nothing and contacts no server.
    pub fn is_available(&self) -> bool {
        match self {
            Backend::Command(script) => !script.trim().is_empty(),
            Backend::Host { host, program, .. } => command::locate(*host, program.as_deref()).is_ok(),
            Backend::Anthropic { url, .. } | Backend::OpenAi { url, .. } => http::parse_url(url).is_ok(),
        }
    }

    /// Sends `prompt` and waits at most `timeout`. Do not call this from an async task.
    ///
    /// Only a [`Backend::Command`] runs in `cwd`. A reply that is empty, refused or cut off is a
    /// failure. Whatever processes the call started have been killed when it returns.
    pub fn complete(&self, prompt: &str, cwd: &Path, timeout: Duration) -> Result<Reply, Failure> {
        let result = match self {
            Backend::Command(script) => command::ask_script(script, prompt, cwd, timeout),
            Backend::Host { host, program, model } => {
                command::ask_host(*host, program.as_deref(), model.as_deref(), prompt, timeout)
            }
            Backend::Anthropic { url, key, model } => {
                http::ask(&anthropic::API, url, Some(key), model, prompt, timeout)
            }
            Backend::OpenAi { url, key, model } => http::ask(&openai::API, url, key.as_deref(), model, prompt, timeout),
        };
        let mut reply = result.map_err(|mut failure| {
            failure.model = failure.model.or_else(|| self.model().map(Box::from));
            failure.abridged()
        })?;
        reply.model = reply.model.or_else(|| self.model().map(str::to_owned));
        if reply.text.trim().is_empty() {
            return Err(reply.rejected("the reply was empty"));
        }
        Ok(reply)
    }

    /// The model asked for, if we choose it.
    pub fn model(&self) -> Option<&str> {
        match self {
            Backend::Command(_) => None,
            Backend::Host { host, model, .. } => model.as_deref().or(host.headless().default_model),
            Backend::Anthropic { model, .. } | Backend::OpenAi { model, .. } => Some(model),
        }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.label())
    }
}
