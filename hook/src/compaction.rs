//! `pre-compact`, for hosts that accept no context at a compaction: the next prompt brings the briefing again.

use spor_engine::brief::BUDGET_BYTES;

use crate::call::{Call, Result};
use crate::memory::Mark;
use crate::{prompt, session_start};

pub(crate) fn note(call: &Call) -> Result<()> {
    let mut memory = call.memory();
    memory.forget_context()?;
    if call.site.home.store.exists() {
        memory.add(Mark::Compacted, [String::new()])?;
    }
    Ok(())
}

/// The digest, after the briefing if one is owed.
pub(crate) fn answer_prompt(call: &Call) -> Result<Option<String>> {
    let mut memory = call.memory();
    if memory.keys(Mark::Compacted).next().is_none() {
        return prompt::digest(call);
    }
    memory.forget_context()?;
    let briefing = session_start::brief(call)?.unwrap_or_default();
    // A digest takes up to half of the budget.
    let digest = if briefing.len() <= BUDGET_BYTES / 2 { prompt::digest(call)? } else { None };
    Ok(Some(digest.map_or_else(|| briefing.clone(), |digest| format!("{briefing}\n{digest}"))))
}
