//! What a host writes to a hook's standard input.

use std::path::PathBuf;

use crate::json::Json;
use crate::repair::repair;
use crate::{Host, ToolUse, strip_injections};

/// A hook's input, in one shape for every host. A field that is missing, null, empty or of the
/// wrong type reads as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Payload {
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The host's own name for the event. Copilot sends none.
    pub event_name: Option<String>,
    pub source: StartSource,
    /// What the user typed, trimmed, with injected spans removed.
    pub prompt: String,
    pub transcript: Option<PathBuf>,
    pub tool: Option<ToolUse>,
    /// Only Cursor sends this, which gives it away when it runs another host's hooks.
    pub cursor_version: Option<String>,
}

/// Why a session started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StartSource {
    #[default]
    Startup,
    Resume,
    Clear,
    Compact,
}

/// The input was not a JSON object.
#[derive(Debug, thiserror::Error)]
#[error("the payload from {} is not a JSON object", host.title())]
pub struct PayloadError {
    host: Host,
    source: serde_json::Error,
}

impl Payload {
    /// Reads a payload. Every host's spelling is accepted whatever `host` is, because hosts run
    /// each other's hooks. The tool's response is stepped over, not decoded.
    pub fn parse(host: Host, json: &[u8]) -> Result<Payload, PayloadError> {
        let text = repair(json);
        let root = Json::new(&text);
        let [
            session,
            camel_session,
            conversation,
            cwd,
            roots,
            event_name,
            source,
            prompt,
            transcript,
            camel_transcript,
            tool_name,
            camel_tool_name,
            tool_input,
            tool_args,
            cursor_version,
        ] = root
            .try_fields([
                "session_id",
                "sessionId",
                "conversation_id",
                "cwd",
                "workspace_roots",
                "hook_event_name",
                "source",
                "prompt",
                "transcript_path",
                "transcriptPath",
                "tool_name",
                "toolName",
                "tool_input",
                "toolArgs",
                "cursor_version",
            ])
            .map_err(|source| PayloadError { host, source })?;

        let first_root = || roots.decode::<Vec<String>>()?.into_iter().find(|dir| !dir.is_empty());
        let cwd = cwd.text().or_else(first_root).map(PathBuf::from);
        let call = match (tool_name.or(camel_tool_name).keyword(), event_name.keyword()) {
            // Cursor's single-purpose events carry the arguments at the top level.
            ("", "afterFileEdit") => Some(("edit", root)),
            ("", "beforeShellExecution" | "afterShellExecution") => Some(("shell", root)),
            ("", _) => None,
            (name, _) => Some((name, tool_input.or(tool_args))),
        };
        Ok(Payload {
            // Cursor sends `conversation_id` with every event, and `session_id` with only some.
            session: [conversation, session, camel_session].into_iter().find_map(Json::text),
            event_name: event_name.text(),
            source: match source.keyword() {
                "resume" => StartSource::Resume,
                "clear" => StartSource::Clear,
                "compact" => StartSource::Compact,
                _ => StartSource::Startup,
            },
            prompt: strip_injections(prompt.text().unwrap_or_default()),
            transcript: transcript.or(camel_transcript).text().map(PathBuf::from),
            tool: call.map(|(name, arguments)| ToolUse::read(name, arguments, cwd.as_deref())),
            cursor_version: cursor_version.text(),
            cwd,
        })
    }
}
