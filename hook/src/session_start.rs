//! `session-start`: the briefing, or the one hint for a repo that has not opted in.

use spor_engine::brief::{self, Session, quote};
use spor_engine::ports::wall_clock;
use spor_hosts::StartSource;
use spor_projections::queue::Viewer;

use crate::call::{Call, Result};
use crate::memory::Mark;

pub(crate) fn brief(call: &Call) -> Result<Option<String>> {
    let site = &call.site;
    let (briefing, work_is_due) = call.answer(
        |graph| {
            let viewer = Viewer::acting_as(graph, &graph.tables().owner()?, site.front_days())?;
            let viewer = Viewer { in_team: site.home.is_replica(), ..viewer };
            let session = Session {
                slug: &site.slug(graph),
                viewer: &viewer,
                now: site.clock.now(),
                briefings: &Vec::from_iter(site.subtree_briefing()),
                serve_stored: true,
            };
            let has_jobs = graph.tables().jobs()?.iter().any(|job| job.is_due(wall_clock()));
            let mut briefing = brief::briefing(graph, &session)?;
            briefing.text.extend(site.home.notice(graph.tables())?.map(|notice| format!("\n{notice}")));
            Ok((briefing, has_jobs || crate::code::has_moved(call, graph, session.slug)?))
        },
        |(briefing, _)| &briefing.nodes,
    )?;
    let mut memory = call.memory();
    if matches!(call.payload.source, StartSource::Clear | StartSource::Compact) {
        call.carry_on(memory.forget_context());
    }
    call.note_shown(&mut memory, Mark::Briefed, &briefing.nodes);
    if work_is_due {
        call.carry_on(call.start_drain());
    }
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
    let (slug, has_repo_node) = call.with_views_as_they_are(|graph| {
        let slug = call.site.slug(graph);
        Ok((slug.clone(), graph.repo(&slug)?.is_some()))
    })?;
    let known = has_repo_node
        || ["brief", "repo"].iter().any(|prefix| home.folder.path().join(format!("{prefix}-{slug}.md")).exists());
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
