//! What `doctor` reports on. The store is looked at before anything is caught up, so that lag shows.

use std::path::PathBuf;
use std::time::Duration;

use fs_err::os::unix::fs::FileExt;
use spor_journal::{Snapshot, WriteLock, database};
use spor_projections::work::Job;
use spor_projections::{Graph, Views, guarded};

use crate::engine::PATIENCE;
use crate::error::cure_for_disk;
use crate::redact::first_secret;
use crate::{Check, Engine, Result, distill};

const RECENT_ERRORS: usize = 3;
/// About what one command adds to the journal, the views and git.
const ROOM_FOR_A_WRITE: usize = 512 << 10;
const BETWEEN_CHECKS: Duration = Duration::from_secs(24 * 3600);
const CLOCK_SLACK_MS: i64 = 3_600_000;

#[derive(Debug, Default)]
pub struct StoreHealth {
    pub events: u64,
    pub faults: Vec<String>,
    /// Journals that were found damaged and set aside.
    pub set_aside: Vec<String>,
    /// Events that the views have not read. `None` if there are no usable views.
    pub views_behind: Option<u64>,
    pub views_are_damaged: bool,
    pub inbox: usize,
    /// Inbox entries and other small files that could not be read.
    pub damaged_files: Vec<PathBuf>,
    /// Why nothing can be written, and the cure.
    pub unwritable: Option<(String, &'static str)>,
    /// The time of the last event, if the clock has been set back since.
    pub written_in_the_future: Option<i64>,
    pub recent_errors: Vec<String>,
}

#[derive(Debug, Default)]
pub struct GraphHealth {
    pub nodes: u64,
    pub unknown_events: u64,
    /// Each file, and why it is not a node.
    pub unreadable: Vec<(String, String)>,
    /// Each file, and the kind of secret in it.
    pub secrets: Vec<(String, &'static str)>,
    pub unwritten: Vec<String>,
    pub uncommitted: bool,
    pub jobs: Vec<Job>,
    pub waiting_for_review: usize,
}

impl Engine {
    pub fn store_health(&self) -> Result<StoreHealth> {
        let store = &self.home.store;
        let log = std::fs::read(self.home.error_log()).unwrap_or_default();
        let names = std::fs::read_dir(store.dir())
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path().display().to_string());
        let unwritable = self.try_writing().err();
        let (events, faults) = self.check_journal()?;
        let views_damage = self.check_pages_of_views().err();
        let position = guarded(|| {
            Views::open(store, PATIENCE)?.map(|views| Ok::<_, crate::Error>(views.progress()?.position())).transpose()
        });
        Ok(StoreHealth {
            events,
            faults,
            set_aside: names.filter(|path| path.contains("/events.damaged-")).collect(),
            views_behind: position.unwrap_or_default().map(|position| events.saturating_sub(position)),
            views_are_damaged: views_damage.is_some_and(|error| error.is_damaged_views()),
            inbox: store.inbox().depth(usize::MAX)?,
            damaged_files: store.inbox().damaged()?.into_iter().chain(self.damaged_leases()).collect(),
            unwritable: unwritable.map(|error| (error.to_string(), cure_for_disk(&error).unwrap_or("check that disk"))),
            written_in_the_future: self.last_event_time().filter(|time| *time > self.clock.now() + CLOCK_SLACK_MS),
            recent_errors: String::from_utf8_lossy(&log).lines().rev().take(RECENT_ERRORS).map(str::to_owned).collect(),
        })
    }

    fn try_writing(&self) -> std::io::Result<()> {
        if !self.home.exists() {
            return Ok(());
        }
        let store = self.home.store.dir();
        let probe = if store.exists() { store } else { &self.home.dir }.join(".spor-probe");
        // As far in as a commit would write, which a limit on file sizes may forbid.
        let end = self.home.store.events_path().metadata().map_or(0, |file| file.len());
        let written = fs_err::File::create(&probe).and_then(|file| file.write_all_at(&vec![1; ROOM_FOR_A_WRITE], end));
        let _ = std::fs::remove_file(probe);
        written
    }

    /// A check that has the writers' lock sees more, but none is worth waiting for it.
    fn lock_if_idle(&self) -> Option<WriteLock> {
        self.home.store.exists().then(|| self.home.store.lock(Duration::ZERO).ok()).flatten()
    }

    pub(crate) fn check_pages_of_journal(&self) -> spor_journal::Result<()> {
        database::check_pages(&self.home.store.events_path(), self.lock_if_idle().as_ref())
    }

    pub(crate) fn check_pages_of_views(&self) -> Result<()> {
        Ok(Views::check_pages(&self.home.store, self.lock_if_idle().as_ref())?)
    }

    /// Reads check what they meet, but a damaged pointer can lead them to another sound page. Once a day every page is
    /// checked, so that such damage does not last.
    pub(crate) fn check_pages_when_due(&self) -> Result<()> {
        let (store, last) = (&self.home.store, self.home.store.dir().join("checked"));
        let age = last.metadata().and_then(|file| file.modified()).map(|time| time.elapsed().unwrap_or(Duration::MAX));
        if !store.exists() || age.as_ref().is_ok_and(|age| *age < BETWEEN_CHECKS) {
            return Ok(());
        }
        fs_err::write(last, "\n")?;
        // The first day starts now.
        if age.is_err() {
            return Ok(());
        }
        database::check_pages(&store.events_path(), None)?;
        match Views::check_pages(store, None) {
            Err(spor_projections::Error::ViewsDamaged(_)) => self.replace_damaged_views(),
            checked => Ok(checked?),
        }
    }

    fn last_event_time(&self) -> Option<i64> {
        let last = database::guarded(|| {
            let Some(log) = Snapshot::open(&self.home.store, PATIENCE)? else { return Ok(None) };
            log.after(0)?.next_back().transpose()
        });
        Some(last.ok()??.envelope.time)
    }

    /// The number of events, and all that is wrong with their hashes, their chains and the file that holds them.
    pub(crate) fn check_journal(&self) -> Result<(u64, Vec<String>)> {
        let store = &self.home.store;
        let (mut events, mut faults) = (0, Vec::new());
        let pages = self.check_pages_of_journal();
        let read = database::guarded(|| {
            if let Some(log) = Snapshot::open(store, PATIENCE)? {
                faults = log.verify()?.iter().map(ToString::to_string).collect();
                events = log.head()?.map_or(0, |head| head.position);
            }
            Ok(())
        });
        match pages.and(read).err() {
            None => {}
            Some(error @ spor_journal::Error::Damaged(_)) => faults.push(format!("the journal: {error}")),
            Some(error) => return Err(error.into()),
        }
        Ok((events, faults))
    }

    pub fn graph_health(&self) -> Result<GraphHealth> {
        self.take_inbox()?;
        self.read(Check::AllFiles, |graph| {
            let folder = Some(&self.home.folder).filter(|folder| folder.is_working_copy());
            let problems = folder.map(|folder| folder.survey(graph, 0)).transpose()?.unwrap_or_default().problems;
            Ok(GraphHealth {
                nodes: graph.totals()?.nodes,
                unknown_events: graph.tables().progress()?.unknown_events,
                unreadable: problems.into_iter().map(|problem| (problem.file, problem.error.to_string())).collect(),
                secrets: files_with_secrets(graph)?,
                unwritten: graph.unwritten_files()?,
                uncommitted: self.home.may_commit && graph.has_uncommitted_changes()?,
                jobs: graph.tables().jobs()?,
                waiting_for_review: distill::waiting(graph)?.len(),
            })
        })
    }
}

fn files_with_secrets(graph: &Graph<'_>) -> Result<Vec<(String, &'static str)>> {
    let mut found = Vec::new();
    for id in graph.ids()? {
        let Some(record) = graph.record(&id)? else { continue };
        found.extend(record.text.as_deref().and_then(first_secret).map(|kind| (record.trail.file, kind)));
    }
    Ok(found)
}
