//! `distill`: note that the session has ended, and leave the work to a drain.

use std::path::Path;

use spor_engine::ports::wall_clock;
use spor_projections::event::{Origin, SessionEnded};
use spor_workspace::Env;

use crate::call::{Call, Result};

pub(crate) fn note(call: &Call, debounce_seconds: u32, env: &Env) -> Result<()> {
    let (payload, workspace) = (&call.payload, &call.site.workspace);
    let derived = || {
        let variable = |name: &str| env.get(name).map(str::to_owned);
        call.host.transcript_path(payload.session.as_deref()?, Path::new(env.get("HOME")?), variable)
    };
    let Some(transcript) = payload.transcript.clone().or_else(derived).filter(|_| workspace.config.distill.enabled)
    else {
        return Ok(());
    };
    let transcript = workspace.cwd.join(transcript).display().to_string();
    let origin = call.with_views_as_they_are(|graph| Ok(call.origin(graph)))?;
    // The cursor is kept by session, so a nameless one is known by its transcript.
    let session =
        origin.session.clone().unwrap_or_else(|| blake3::hash(transcript.as_bytes()).to_hex()[..16].to_owned());
    let not_before = (debounce_seconds > 0).then(|| wall_clock() + i64::from(debounce_seconds) * 1000);
    call.post(SessionEnded {
        origin: Origin { session: Some(session), ..origin },
        transcript,
        branch: workspace.branch(),
        not_before,
    })?;
    if not_before.is_none() || !call.site.home.has_waiting_drain() {
        call.start_drain()?;
    }
    Ok(())
}
