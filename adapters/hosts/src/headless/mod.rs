//! Asking a host for one model reply.
//!
//! [`Host::headless`] gives a [`Headless`] recipe: the command to run, with the prompt on standard
//! input, and how to read an [`Outcome`] from what it prints. Run it in an empty folder: some hosts
//! trust their working folder, and would otherwise load a repository's instructions.

mod outputs;

use crate::Host;
use crate::repair::repair;

/// How to run a host once, with tools and hooks off as far as it allows.
#[derive(Debug)]
pub struct Headless {
    pub program: &'static str,
    /// Used when the caller names no model. With neither, the host chooses.
    pub default_model: Option<&'static str>,
    /// Variables to add to the environment.
    pub env: &'static [(&'static str, &'static str)],
    /// A file in the working folder where the host leaves its usage figures.
    pub usage_file: Option<&'static str>,
    options: &'static [&'static str],
    operands: &'static [&'static str],
    read: fn(stdout: &str, usage_file: &str) -> Outcome,
}

/// What a headless run reported. A failed run can still have figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub text: String,
    pub error: Option<String>,
    pub model: Option<String>,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
}

/// Tokens used by a call. The four counts never overlap, so each can be priced separately.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Input that was neither read from a cache nor written to one.
    pub input: u64,
    /// Includes reasoning.
    pub output: u64,
    pub cache_read: u64,
    pub cache_creation: u64,
}

impl Usage {
    /// Corrects figures from a source that counts cached tokens as input too.
    pub fn with_cache_taken_from_input(self) -> Usage {
        let input = self.input.saturating_sub(self.cache_read).saturating_sub(self.cache_creation);
        Usage { input, ..self }
    }

    fn plus(self, other: Usage) -> Usage {
        Usage {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_creation: self.cache_creation.saturating_add(other.cache_creation),
        }
    }
}

impl Headless {
    /// The arguments after the program's name.
    pub fn args(&self, model: Option<&str>) -> Vec<String> {
        let model = model.or(self.default_model).into_iter().flat_map(|model| ["--model", model]);
        let options = self.options.iter().copied();
        options.chain(model).chain(self.operands.iter().copied()).map(str::to_owned).collect()
    }

    /// Reads a run's output, and the content of its [`usage_file`](Self::usage_file) if it left one.
    pub fn parse(&self, stdout: &[u8], usage_file: Option<&[u8]>) -> Outcome {
        (self.read)(&repair(stdout), &repair(usage_file.unwrap_or_default()))
    }
}

/// Replaces Claude Code's own system prompt, which is long and is paid for on every call.
const SYSTEM_PROMPT: &str = "Follow the instructions in the message. Reply in the form it asks for.";
const COPILOT_USAGE_FILE: &str = "usage.json";

impl Host {
    pub fn headless(self) -> &'static Headless {
        match self {
            Host::ClaudeCode => &Headless {
                program: "claude",
                default_model: Some("haiku"),
                env: &[],
                usage_file: None,
                options: &[
                    "-p",
                    "--output-format",
                    "json",
                    "--safe-mode",
                    "--tools",
                    "",
                    "--no-session-persistence",
                    "--system-prompt",
                    SYSTEM_PROMPT,
                ],
                operands: &[],
                read: |stdout, _| outputs::result_object(stdout),
            },
            Host::Codex => &Headless {
                program: "codex",
                default_model: None,
                env: &[],
                usage_file: None,
                options: &[
                    "exec",
                    "--json",
                    "--ephemeral",
                    "--skip-git-repo-check",
                    "--disable",
                    "hooks",
                    "-s",
                    "read-only",
                ],
                operands: &["-"],
                read: |stdout, _| outputs::codex(stdout),
            },
            Host::Gemini => &Headless {
                program: "gemini",
                default_model: None,
                env: &[],
                usage_file: None,
                options: &["--skip-trust", "-o", "json"],
                operands: &[],
                read: |stdout, _| outputs::gemini(stdout),
            },
            Host::Cursor => &Headless {
                program: "agent",
                default_model: None,
                env: &[],
                usage_file: None,
                options: &["-p", "--trust", "--mode", "ask", "--output-format", "json"],
                operands: &[],
                read: |stdout, _| outputs::result_object(stdout),
            },
            Host::Copilot => &Headless {
                program: "copilot",
                default_model: None,
                env: &[],
                usage_file: Some(COPILOT_USAGE_FILE),
                options: &["-s", "--available-tools=none", "--usage-output-file", COPILOT_USAGE_FILE],
                operands: &[],
                read: outputs::copilot,
            },
            Host::OpenCode => &Headless {
                program: "opencode",
                default_model: None,
                // OpenCode allows every tool unless told otherwise, and has no flag for it.
                env: &[("OPENCODE_PERMISSION", r#"{"*":"deny"}"#)],
                usage_file: None,
                options: &["run", "--pure", "--title", "spor", "--format", "json"],
                operands: &[],
                read: |stdout, _| outputs::opencode(stdout),
            },
        }
    }
}
