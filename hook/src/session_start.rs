//! `session-start`: the briefing, or the one hint for a repo that has not opted in.

use spor_engine::brief::{self, Said, Session, quote};
use spor_hosts::StartSource;
use spor_projections::queue::Viewer;
use spor_projections::{Graph, Tables, Views};

use crate::call::{Call, Result};
use crate::memory::Mark;

pub(crate) fn brief(call: &Call) -> Result<Option<String>> {
    let site = &call.site;
    let briefing = call.answer(
        |graph| {
            let viewer = Viewer::acting_as(graph, &graph.tables().owner()?, site.front_days())?;
            let session = Session {
                slug: &site.slug(graph),
                viewer: &viewer,
                now: site.clock.now(),
                briefings: &Vec::from_iter(site.subtree_briefing()),
                serve_stored: true,
            };
            Ok(brief::briefing(graph, &session)?)
        },
        |briefing| &briefing.nodes,
    )?;
    let mut memory = call.memory();
    if matches!(call.payload.source, StartSource::Clear | StartSource::Compact) {
        call.carry_on(memory.forget_context());
    }
    call.carry_on(memory.add(Mark::Briefed, briefing.nodes.iter().map(|node| Said::key(node))));
    Ok(Some(briefing.text))
}

/// Says once for each checkout that the graph knows it. Nothing is taken in, and nothing is quoted.
pub(crate) fn hint(call: &Call) -> Result<Option<String>> {
    let (home, workspace) = (&call.site.home, &call.site.workspace);
    let checkout = blake3::hash(workspace.main_checkout().as_os_str().as_encoded_bytes());
    let hinted = home.store.dir().join("hints").join(&checkout.to_hex()[..24]);
    if !home.folder.path().is_dir() || hinted.exists() {
        return Ok(None);
    }
    let views = call.open_views()?.unwrap_or_else(|| Views::in_memory(Tables::in_memory()));
    let graph = Graph::of(&views)?;
    let slug = call.site.slug(&graph);
    let mut known =
        ["brief", "repo"].iter().any(|prefix| home.folder.path().join(format!("{prefix}-{slug}.md")).exists());
    known |= graph.repo(&slug)?.is_some();
    if !known {
        return Ok(None);
    }
    home.store.create()?;
    fs_err::create_dir_all(hinted.with_file_name(""))?;
    fs_err::File::create(hinted)?;
    let slug = quote::label(&slug, 80);
    Ok(Some(format!(
        "Spor has memory for {slug} but is not enabled here. The user can turn it on with `spor enable`. This is said once."
    )))
}
