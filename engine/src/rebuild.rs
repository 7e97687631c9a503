//! Replaying the journal into fresh views.

use spor_journal::Journal;
use spor_projections::{Graph, ViewsWriter, guarded, views_path};

use crate::engine::PATIENCE;
use crate::writer::Writer;
use crate::{Check, Engine, Result, recovery};

impl Engine {
    /// Makes the views anew beside the old ones, which go on being read and written until the new are ready.
    pub fn rebuild(&self) -> Result<()> {
        let store = &self.home.store;
        let _only_one = store.named_lock("rebuild", PATIENCE)?;
        // The replay checks every event, but not the rest of the file.
        match self.check_pages_of_journal() {
            Err(spor_journal::Error::Damaged(damage)) => recovery::recover(self, &store.lock(PATIENCE)?, &damage)?,
            checked => checked?,
        }
        // Whoever closes a replaced file last waits while its blocks are freed. That must not be a hook.
        let _old = std::fs::File::open(views_path(store));
        let built = guarded(|| self.build_aside());
        self.reporter.progress_ended();
        match built {
            Ok(()) => self.mending_views(|| Writer::open(self, Check::Nodes(&[])).map(drop)),
            // It takes a writer to deal with damage.
            Err(error) if error.is_damaged_journal() || error.is_damaged_views() => self.replace_damaged_views(),
            Err(error) => {
                ViewsWriter::discard_aside(store)?;
                Err(error)
            }
        }
    }

    /// Throws the views away first, as nothing may be read from them.
    pub(crate) fn replace_damaged_views(&self) -> Result<()> {
        ViewsWriter::discard(&self.home.store.lock(PATIENCE)?)?;
        guarded(|| Writer::open(self, Check::AllFiles).map(drop))
    }

    fn build_aside(&self) -> Result<()> {
        let store = &self.home.store;
        if !store.exists() {
            return Ok(());
        }
        // Made before the journal is read, so that any erasure which the replay does not see discards them.
        let mut views = ViewsWriter::aside(&store.lock(PATIENCE)?)?;
        let progress = |done, total| self.reporter.progress("replaying the journal", done, total);
        // The second pass takes most of what was written during the first, so that writers wait for little.
        for check in [Check::AllFiles, Check::Nodes(&[])] {
            views.catch_up_beside_writers(store, PATIENCE, progress)?;
            self.fill_caches(&mut views, check)?;
        }
        let lock = store.lock(PATIENCE)?;
        let journal = Journal::open(&lock)?;
        let log = journal.snapshot()?;
        if views.fit(&log)? {
            views.catch_up(&log, progress)?;
            self.fill_caches(&mut views, Check::Nodes(&[]))?;
            views.take_over(&lock)?;
        }
        Ok(ViewsWriter::discard_aside(store)?)
    }

    /// Stores what comes from no event. Edits to files are left for a writer to take in.
    fn fill_caches(&self, views: &mut ViewsWriter, check: Check<'_>) -> Result<()> {
        views.remember_owner(self.actor())?;
        if let Some(survey) = self.survey(&Graph::of(views)?, check)? {
            survey.remember_unless_edited(views);
        }
        Ok(views.commit()?)
    }
}
