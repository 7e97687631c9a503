//! What `doctor` reports on. The store is looked at before anything is caught up, so that lag shows.

use spor_journal::{Snapshot, database};
use spor_projections::work::Job;
use spor_projections::{Graph, Views, guarded};

use crate::engine::PATIENCE;
use crate::redact::first_secret;
use crate::{Check, Engine, Result, distill};

const RECENT_ERRORS: usize = 3;

#[derive(Debug, Default)]
pub struct StoreHealth {
    pub events: u64,
    pub faults: Vec<String>,
    /// Journals that were found damaged and set aside.
    pub set_aside: Vec<String>,
    /// Events that the views have not read. `None` if there are no usable views.
    pub views_behind: Option<u64>,
    pub inbox: usize,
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
        let log = std::fs::read_to_string(self.home.error_log()).unwrap_or_default();
        let names = std::fs::read_dir(store.dir())
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path().display().to_string());
        let (events, faults) = self.check_journal();
        let position = guarded(|| {
            Views::open(store, PATIENCE)?.map(|views| Ok::<_, crate::Error>(views.progress()?.position())).transpose()
        });
        Ok(StoreHealth {
            events,
            faults,
            set_aside: names.filter(|path| path.contains("/events.damaged-")).collect(),
            views_behind: position.unwrap_or_default().map(|position| events.saturating_sub(position)),
            inbox: store.inbox().depth(usize::MAX)?,
            recent_errors: log.lines().rev().take(RECENT_ERRORS).map(str::to_owned).collect(),
        })
    }

    /// The number of events, and all that is wrong with their hashes and chains.
    pub(crate) fn check_journal(&self) -> (u64, Vec<String>) {
        let checked = database::guarded(|| {
            let Some(log) = Snapshot::open(&self.home.store, PATIENCE)? else { return Ok((0, Vec::new())) };
            Ok((log.head()?.map_or(0, |head| head.position), log.verify()?.iter().map(ToString::to_string).collect()))
        });
        checked.unwrap_or_else(|error: spor_journal::Error| (0, vec![format!("the journal: {error}")]))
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
