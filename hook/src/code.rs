//! The hooks' part in tying the graph to the code. None of it asks git: that is left to a drain.

use std::path::Path;

use spor_engine::code::coupling::Changed;
use spor_engine::code::{may_commit, reminders};
use spor_hosts::ToolUse;
use spor_projections::Graph;
use spor_projections::event::CommitNoticed;

use crate::call::{Call, Result};
use crate::memory::{Mark, Memory};

/// A patch can touch hundreds. The rest are looked up when they are next edited.
const FILES_LOOKED_UP: usize = 8;

/// Whether `HEAD` is not where the last scan of this work tree found it.
pub(crate) fn has_moved(call: &Call, graph: &Graph<'_>, project: &str) -> Result<bool> {
    let Some(stamp) = call.site.workspace.head_stamp() else { return Ok(false) };
    Ok(graph.totals()?.last_change > 0 && graph.checkout(project, &call.site.checkout())?.stamp != Some(stamp))
}

pub(crate) fn notice_commits(call: &Call, graph: &Graph<'_>) -> Result<()> {
    let site = &call.site;
    if site.workspace.in_git
        && matches!(&call.payload.tool, Some(ToolUse::Shell { command, .. }) if may_commit(command))
    {
        call.post(CommitNoticed { session: call.session(), project: site.slug(graph), checkout: site.checkout() })?;
        call.start_drain()?;
    }
    Ok(())
}

pub(crate) fn is_node_file(call: &Call, file: &Path) -> bool {
    let nodes = call.site.home.folder.path();
    let real = |folder: &Path| folder.canonicalize().ok();
    file.starts_with(nodes) || file.parent().and_then(real).is_some_and(|folder| Some(folder) == real(nodes))
}

/// The coupling norms that an edit sets off, and the nodes about the files that it is the first to touch.
pub(crate) fn remind(call: &Call, graph: &Graph<'_>, edited: &[Changed], memory: &mut Memory) -> Result<String> {
    let project = call.site.slug(graph);
    let mut text = String::new();
    if call.site.workspace.config.coupling_nudge.enabled {
        let told =
            reminders::couplings(graph, &project, edited, |id| memory.keys(Mark::Coupled).any(|told| told == id))?;
        call.carry_on(memory.add(Mark::Coupled, told.nodes.iter().map(|norm| norm.id().to_owned())));
        call.note_shown(memory, Mark::Said, &told.nodes);
        text += &told.text;
    }
    // Hashed, because a path may hold a line break or a secret.
    let key = |file: &Changed| blake3::hash(file.path().as_bytes()).to_hex()[..16].to_owned();
    let is_new = |file: &&Changed| {
        let key = key(file);
        memory.keys(Mark::Edited).all(|seen| seen != key)
    };
    let first_edits: Vec<Changed> = edited.iter().filter(is_new).take(FILES_LOOKED_UP).cloned().collect();
    if !first_edits.is_empty() {
        let told = reminders::about_files(graph, &project, &first_edits, &memory.said())?;
        call.carry_on(memory.add(Mark::Edited, first_edits.iter().map(key)));
        call.note_shown(memory, Mark::Said, &told.nodes);
        text += &told.text;
    }
    Ok(text)
}
