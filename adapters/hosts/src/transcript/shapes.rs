//! Recognises a message in a row, whichever host wrote it.

use super::{Role, Turn};
use crate::json::Json;
use crate::strip_injections;

pub(super) struct Message {
    pub turn: Turn,
    /// Set where the host may write the same message again.
    pub id: Option<String>,
}

/// The message in `row`, if it holds conversation text; an error if it is not a JSON object.
pub(super) fn message(row: Json) -> serde_json::Result<Option<Message>> {
    let [kind, role, id, content, message, payload, data, info, parts, not_said @ ..] = row.try_fields([
        "type",
        "role",
        "id",
        "content",
        "message",
        "payload",
        "data",
        "info",
        "parts",
        // Claude Code's marks on rows that are not the user's conversation with the agent.
        "isMeta",
        "isSidechain",
        "isCompactSummary",
        "isApiErrorMessage",
    ])?;
    if not_said.into_iter().any(Json::is_true) {
        return Ok(None);
    }
    let mut revisable_id = None;
    let turn = match kind.keyword() {
        // Codex's `response_item` rows say the same again, mixed with injections.
        "event_msg" => codex_turn(payload),
        // Copilot
        "user.message" => turn("user", data.get("content")),
        "assistant.message" => turn("assistant", data.get("content")),
        // Claude Code
        speaker @ ("user" | "assistant") if message.is_present() => turn(speaker, message.get("content").or(message)),
        // Gemini
        speaker @ ("user" | "gemini" | "assistant") => {
            revisable_id = id.text();
            turn(speaker, content)
        }
        // OpenCode
        "" if parts.is_present() => opencode_turn(info, parts),
        // Cursor
        "" => turn(role.keyword(), message.get("content").or(content)).map(without_query_tags),
        _ => None,
    };
    Ok(turn.filter(|turn| !turn.text.is_empty()).map(|turn| Message { turn, id: revisable_id }))
}

fn codex_turn(payload: Json) -> Option<Turn> {
    let [kind, item, message] = payload.fields(["type", "item", "message"]);
    let [item_kind, content] = item.fields(["type", "content"]);
    match (kind.keyword(), item_kind.keyword()) {
        ("item_completed", "UserMessage") => turn("user", content),
        ("item_completed", "AgentMessage") => turn("assistant", content),
        // Older versions have no items.
        ("user_message", _) => turn("user", message),
        ("agent_message", _) => turn("assistant", message),
        _ => None,
    }
}

fn opencode_turn(info: Json, parts: Json) -> Option<Turn> {
    let [role, is_summary] = info.fields(["role", "summary"]);
    // A compaction summary retells turns that are still in the file.
    if is_summary.is_true() { None } else { turn(role.keyword(), parts) }
}

fn without_query_tags(turn: Turn) -> Turn {
    let inner = turn.text.strip_prefix("<user_query>");
    match inner.and_then(|rest| rest.strip_suffix("</user_query>")) {
        Some(query) => Turn { role: turn.role, text: query.trim().to_owned() },
        None => turn,
    }
}

/// `content` is a string or a list of blocks.
fn turn(speaker: &str, content: Json) -> Option<Turn> {
    let role = match speaker {
        "user" => Role::User,
        "assistant" | "gemini" => Role::Assistant,
        _ => return None,
    };
    let mut text = content.text().unwrap_or_default();
    content.for_each_item(|block| match spoken_text(block) {
        Some(first) if text.is_empty() => text = first,
        Some(further) => text.extend(["\n", &further]),
        None => {}
    });
    Some(Turn { role, text: strip_injections(text) })
}

fn spoken_text(block: Json) -> Option<String> {
    let [kind, text, not_said @ ..] = block.fields(["type", "text", "synthetic", "ignored", "thought"]);
    let is_text = matches!(kind.keyword(), "" | "text" | "Text");
    (is_text && !not_said.into_iter().any(Json::is_true)).then(|| text.or(block).text())?
}
