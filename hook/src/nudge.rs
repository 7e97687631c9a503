//! The capture nudge's two ends: asking for it after an edit, and handing it over on a later hook.

use spor_engine::distill::{MAX_NUDGES, render_nudge};
use spor_engine::redact::redact;
use spor_projections::Graph;
use spor_projections::event::{NudgeQueued, NudgeRaised};

use crate::call::{Call, Result};
use crate::memory::{Mark, Memory};
use crate::post_tool::Edited;

const LEAST_WORDS: usize = 50;
const TEXT_BYTES: usize = 8_000;
/// Agents read these already.
const INSTRUCTION_FILES: [&str; 4] = ["claude.md", "agents.md", "gemini.md", "memory.md"];

/// Asks for one look at each markdown file that the session fills with prose.
pub(crate) fn queue(call: &Call, graph: &Graph<'_>, edited: &[Edited<'_>], memory: &mut Memory) -> Result<()> {
    let settings = &call.site.workspace.config.nudge;
    if !settings.enabled || call.payload.session.is_none() {
        return Ok(());
    }
    for Edited { file, edit } in edited.iter().filter(|edited| is_prose(edited)) {
        let spent = memory.keys(Mark::NudgeAsked).count() as u64 >= settings.max_calls
            || memory.keys(Mark::NudgeGiven).count() >= MAX_NUDGES;
        if spent || memory.keys(Mark::NudgeAsked).any(|asked| asked == file) {
            continue;
        }
        let mut text = redact(&edit.new_text).into_owned();
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        call.post(NudgeQueued { origin: call.origin(graph), file: redact(file).into_owned(), text })?;
        memory.add(Mark::NudgeAsked, [file.clone()])?;
        call.start_drain()?;
    }
    Ok(())
}

fn is_prose(Edited { file, edit }: &Edited<'_>) -> bool {
    let file = file.to_lowercase();
    let name = file.rsplit('/').next().unwrap_or_default();
    name.ends_with(".md")
        && !INSTRUCTION_FILES.contains(&name)
        && !file.contains('\n')
        && !file.split('/').any(|folder| matches!(folder, "nodes" | ".claude"))
        && edit.new_text.split_whitespace().nth(LEAST_WORDS - 1).is_some()
}

/// The nudges that have come back since the session's last hook.
pub(crate) fn waiting(call: &Call, graph: &Graph<'_>, memory: &Memory) -> Result<Vec<NudgeRaised>> {
    let given = memory.keys(Mark::NudgeGiven).count();
    let Some(session) = call.session().filter(|_| memory.keys(Mark::NudgeAsked).count() > given) else {
        return Ok(Vec::new());
    };
    Ok(graph.tables().nudges(&session)?.into_iter().skip(given).collect())
}

pub(crate) fn hand_over(nudges: &[NudgeRaised], memory: &mut Memory) -> Result<String> {
    memory.add(Mark::NudgeGiven, nudges.iter().map(|nudge| nudge.file.clone()))?;
    Ok(nudges.iter().map(render_nudge).collect())
}
