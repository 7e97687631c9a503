//! `post-tool`: note what the agent changed, and pass on what is waiting for it.

use std::path::{Path, PathBuf};

use spor_engine::redact::redact;
use spor_hosts::{FileEdit, ToolUse};
use spor_projections::Graph;
use spor_projections::event::FilesTouched;

use crate::call::{Call, Result};
use crate::nudge;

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
    let edited: Vec<Edited<'_>> =
        edits.iter().filter_map(|edit| Some(Edited { file: in_work_tree(call, &edit.path)?, edit })).collect();
    let mut memory = call.memory();
    let text = call.with_views_as_they_are(|graph| {
        if !edited.is_empty() {
            note_edits(call, graph, &edited)?;
            nudge::queue(call, graph, &edited, &mut memory)?;
        }
        nudge::hand_over(&nudge::waiting(call, graph, &memory)?, &mut memory)
    })?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn note_edits(call: &Call, graph: &Graph<'_>, edited: &[Edited<'_>]) -> Result<()> {
    let Some(session) = call.session() else { return Ok(()) };
    let files = edited.iter().map(|edited| redact(&edited.file).into_owned()).collect();
    call.post(FilesTouched { session, project: call.site.slug(graph), files })
}

/// `None` for a file outside the work tree, whose path is nobody's business, and for the graph's own files.
fn in_work_tree(call: &Call, path: &Path) -> Option<String> {
    let root = &call.site.workspace.root;
    let plain = path.starts_with(root) && !path.components().any(|part| part == std::path::Component::ParentDir);
    let path: PathBuf =
        if plain { path.components().collect() } else { path.parent()?.canonicalize().ok()?.join(path.file_name()?) };
    let file = path.strip_prefix(root).ok().filter(|_| !path.starts_with(call.site.home.folder.path()))?;
    file.to_str().map(str::to_owned)
}
