//! Making, checking and copying a whole home.

use std::path::Path;

use spor_journal::Snapshot;
use spor_projections::event::{Fact, NodeWritten, Via};
use spor_projections::graph::Portion;
use spor_projections::markdown::Folder;
use spor_projections::{Graph, Tables, Views, guarded};

use crate::engine::PATIENCE;
use crate::writer::Writer;
use crate::{Caller, Check, Drained, Engine, Home, Result, refuse};

#[derive(Debug, Default, serde::Serialize)]
pub struct Verified {
    pub events: u64,
    pub nodes: u64,
    pub faults: Vec<String>,
}

impl Engine {
    /// Makes the journal, the folder and the git repository, or whichever of them is missing.
    pub fn init(&self) -> Result<Drained> {
        if !self.home.is_replica() {
            fs_err::create_dir_all(self.home.folder.path())?;
        }
        self.mending_views(|| Writer::open(self, Check::AllFiles).map(drop))?;
        let mut drained = Drained::default();
        self.drain_files(Caller::Person, &mut drained)?;
        self.take_left_work();
        Ok(drained)
    }

    /// Checks every hash and chain, and that the views equal a fresh replay. It mends no damage, so that it can report it.
    pub fn verify(&self) -> Result<Verified> {
        let store = &self.home.store;
        if !store.exists() {
            self.read(Check::AllFiles, |_| Ok(()))?;
        }
        let (events, faults) = self.check_journal()?;
        let mut verified = Verified { events, faults, nodes: 0 };
        if verified.faults.is_empty() && store.exists() {
            match self.check_pages_of_views().and_then(|()| guarded(|| self.compare_views_with_replay(&mut verified))) {
                Err(error) if error.is_damaged_views() => verified.faults.push(error.to_string()),
                compared => compared?,
            }
        }
        Ok(verified)
    }

    fn compare_views_with_replay(&self, verified: &mut Verified) -> Result<()> {
        // Views first: the log can only be ahead of them, so the replay can stop where they do.
        let views = Views::open(&self.home.store, PATIENCE)?;
        let Some(log) = Snapshot::open(&self.home.store, PATIENCE)? else { return Ok(()) };
        let cursor = views.as_ref().map(|views| views.progress()).transpose()?.and_then(|progress| progress.cursor);
        let fitting = cursor.map_or(Ok(false), |cursor| log.contains(cursor))?;
        let mut replay = Tables::in_memory();
        let upto = cursor.filter(|_| fitting).map_or(u64::MAX, |cursor| cursor.position);
        replay.replay(&log, 1..=upto, drop)?;
        if let Some(views) = views.filter(|_| fitting) {
            let different = views.differences(&replay)?;
            verified.faults.extend(
                different.iter().map(|table| format!("the view '{table}' differs from a replay; run `spor rebuild`")),
            );
        }
        replay.replay(&log, upto.saturating_add(1)..=u64::MAX, drop)?;
        verified.nodes = Graph::of(&replay)?.totals()?.nodes;
        Ok(())
    }

    /// Gives a new home this journal and nothing else, whole or as it was `at` some time or event.
    /// An engine on that home then replays it into views and files.
    pub fn copy_journal_to(&self, dir: &Path, at: Option<&str>) -> Result<Home> {
        if dir.is_file() || dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            refuse!("{} is not empty; name a new folder", dir.display());
        }
        if self.home.is_replica() {
            refuse!("a replica cannot become a home of its own; `spor export` writes the team's nodes");
        }
        if !self.home.exists() {
            refuse!("there is no graph at {} to rebuild", self.home.dir.display());
        }
        self.take_inbox()?;
        let copy = Home::at(dir);
        self.read_log(Check::AllFiles, |graph, log| {
            let through =
                at.map_or(Ok(u64::MAX), |at| self.cut(graph, log, at, Portion::Everything).map(|cut| cut.position))?;
            Ok(log.copy_to(&copy.store.lock(PATIENCE)?, through)?)
        })?;
        Ok(copy)
    }

    /// Replays a copied journal into views, files and a git repository.
    pub fn restore(&self) -> Result<()> {
        match self.init()?.failures.first() {
            Some(failure) => refuse!("{failure}"),
            None => Ok(()),
        }
    }
}

/// The graph that a folder of node files makes, held in memory. Nothing is written anywhere.
pub fn read_folder(folder: &Folder) -> Result<Tables> {
    if !folder.path().is_dir() {
        refuse!("{} is not a folder of node files", folder.path().display());
    }
    let mut tables = Tables::in_memory();
    let findings = folder.survey(&Graph::of(&tables)?, 0)?.findings;
    let facts = findings.into_iter().filter_map(|found| {
        Some(Fact::from(NodeWritten {
            id: found.id,
            file: found.file,
            text: found.text?,
            base: None,
            via: Via::File,
            git: None,
        }))
    });
    tables.suppose(facts, 0, "")?;
    Ok(tables)
}
