//! What a long-lived process keeps between requests, so that each need not start from nothing.
//!
//! An [`Engine`] lasts for one request. These outlive it, and threads may share them.

mod last_past;

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{Mutex, MutexGuard, PoisonError};

use spor_projections::Graph;
use spor_projections::MINUTE_MS;
use spor_projections::platform::Watch;

use crate::{Check, Engine, Result};
pub use last_past::LastPast;

/// Files that come and go show in the folder's own time, which every read checks. An edit in place does not.
#[derive(Default)]
pub struct WatchedFolder(Mutex<Option<Watch>>);

impl WatchedFolder {
    /// After this, [`Check::Nodes`] is as good as [`Check::AllFiles`].
    pub fn take_in_edits(&self, engine: &Engine) -> Result<()> {
        let (mut known, folder) = (locked(&self.0), engine.home.folder.path());
        if !engine.home.folder.is_working_copy() || known.as_ref().is_some_and(|watch| watch.was_quiet(folder)) {
            return Ok(());
        }
        // Watched before the files are looked at, so that no edit falls between the two.
        *known = None;
        let watch = Watch::start(folder);
        engine.read(Check::AllFiles, |_| Ok(()))?;
        // No file is looked at during a git operation, so the next request has to look again.
        *known = watch.filter(|_| engine.home.git_operation().is_none());
        Ok(())
    }
}

/// The last answer to each costly question, with all that it was worked out from.
pub struct Recent<T>(Mutex<HashMap<&'static str, (String, T)>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Recent<T> {
    /// The answer is used again until the journal, `inputs` or the minute changes.
    pub fn reusing(
        &self,
        question: &'static str,
        (engine, graph): (&Engine, &Graph<'_>),
        inputs: impl Debug,
        work_out: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let (cursor, minute) = (graph.tables().progress()?.cursor, engine.time_of(graph)? / MINUTE_MS);
        let key = format!("{:?}", (cursor, graph.as_of()?.is_some(), minute, inputs));
        if let Some((_, answer)) = locked(&self.0).get(question).filter(|(known, _)| *known == key) {
            return Ok(answer.clone());
        }
        let answer = work_out()?;
        locked(&self.0).insert(question, (key, answer.clone()));
        Ok(answer)
    }
}

/// What is kept here is whole at every step, so a request that panicked spoils nothing for the next.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
