//! `prompt-context`: the digest.

use spor_engine::brief::{self, Prompt};

use crate::call::{Call, Result};
use crate::memory::Mark;
use crate::nudge;

pub(crate) fn digest(call: &Call) -> Result<Option<String>> {
    let (site, text) = (&call.site, call.payload.prompt.as_str());
    if text.is_empty() || brief::is_slash_command(text) {
        return Ok(None);
    }
    let mut memory = call.memory();
    let said = memory.said();
    let prompt = Prompt { text, root: &site.workspace.root, cwd: &site.workspace.cwd };
    let (digest, nudges) = call.answer(
        |graph| {
            let digest = brief::digest(graph, &prompt, &site.outlook(Some(site.slug(graph))), &said)?;
            Ok((digest.unwrap_or_default(), nudge::waiting(call, graph, &memory)?))
        },
        |(digest, _)| &digest.nodes,
    )?;
    call.note_shown(&mut memory, Mark::Said, &digest.nodes);
    Ok(Some(digest.text + &nudge::hand_over(&nudges, &mut memory)?).filter(|text| !text.is_empty()))
}
