//! `post-tool`: note what the agent changed, and pass on what is waiting for it.

use spor_engine::code::coupling::Changed;
use spor_engine::redact::redact;
use spor_hosts::{FileEdit, ToolUse};
use spor_projections::Graph;
use spor_projections::event::FilesTouched;

use crate::call::{Call, Result};
use crate::{code, nudge};

/// An edit to a file of the work tree.
pub(crate) struct Edited<'a> {
    /// From the top of the work tree.
    pub file: String,
    pub edit: &'a FileEdit,
}

pub(crate) fn respond(call: &Call) -> Result<Option<String>> {
    let edits = match &call.payload.tool {
        Some(ToolUse::Edit(edits)) => edits.as_slice(),
        _ => &[],
    };
    let (of_nodes, others): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| code::is_node_file(call, &edit.path));
    if !of_nodes.is_empty() {
        call.carry_on(call.start_drain());
    }
    // The path of a file outside the work tree is nobody's business.
    let in_work_tree = others.into_iter().filter_map(|edit| Some((call.site.changed(&edit.path)?, edit)));
    let (edited, changed): (Vec<Edited<'_>>, Vec<Changed>) =
        in_work_tree.map(|(changed, edit)| (Edited { file: changed.path().to_owned(), edit }, changed)).unzip();
    let mut memory = call.memory();
    let text = call.with_views_as_they_are(|graph| {
        call.carry_on(code::notice_commits(call, graph));
        let mut text = String::new();
        if !edited.is_empty() {
            note_edits(call, graph, &edited)?;
            let home = &call.site.home;
            if home.is_replica() && home.note_work(&graph.tables().owner()?, call.site.clock.now())? {
                call.carry_on(call.start_drain());
            }
            nudge::queue(call, graph, &edited, &mut memory)?;
            text += &code::remind(call, graph, &changed, &mut memory)?;
        }
        Ok(text + &nudge::hand_over(&nudge::waiting(call, graph, &memory)?, &mut memory)?)
    })?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn note_edits(call: &Call, graph: &Graph<'_>, edited: &[Edited<'_>]) -> Result<()> {
    let Some(session) = call.session() else { return Ok(()) };
    let files = edited.iter().map(|edited| redact(&edited.file).into_owned()).collect();
    call.post(FilesTouched { session, project: call.site.slug(graph), files })
}
