//! The view of sessions and pending model work: what is asked for and not yet done.

use serde::{Deserialize, Serialize};
use spor_journal::{Event, EventId};

use crate::Result;
use crate::event::{CaptureQueued, Fact, NudgeQueued, NudgeRaised, Origin, SessionEnded};
use crate::tables::{Table, Tables, key, key_parts};

/// By the id of the event that asked.
const JOBS: Table<Job> = Table::new("work.jobs");
const SESSIONS: Table<SessionState> = Table::new("work.sessions");
/// By session. Apart from the rest, as every prompt reads it and it is nearly always empty.
const NUDGES: Table<Vec<NudgeRaised>> = Table::new("work.nudges");
const DRAFTS: Table<Held> = Table::new("work.drafts");
/// By project and source.
const SOURCES_READ: Table<()> = Table::new("work.sources_read");
/// By node id.
const SERVED: Table<Served> = Table::new("work.served");

const FILES_KEPT: usize = 200;
/// No job is put off for longer, by a debounce or by a model's provider.
pub const LONGEST_DELAY_SECONDS: u32 = 24 * 3600;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    Distill(SessionEnded),
    Capture(CaptureQueued),
    Nudge(NudgeQueued),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub id: EventId,
    pub position: u64,
    pub queued_at: i64,
    pub request: Request,
    /// Model calls begun since it last made progress, whether or not they ended.
    pub attempts: u32,
    pub last_error: Option<String>,
    /// By the wall clock. `None` once we have given up.
    pub due_at: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionState {
    /// In the order first touched.
    pub files: Vec<String>,
    pub turns_distilled: u64,
    job: Option<EventId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    pub id: String,
    pub text: String,
    pub event: EventId,
}

/// How often hooks have shown a node to an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Served {
    pub times: u64,
    pub last_at: i64,
}

impl Request {
    pub fn origin(&self) -> &Origin {
        match self {
            Self::Distill(SessionEnded { origin, .. })
            | Self::Capture(CaptureQueued { origin, .. })
            | Self::Nudge(NudgeQueued { origin, .. }) => origin,
        }
    }
}

/// A time further off than any delay was set before the clock was put back, so waiting for it could take years.
pub fn has_come(due: i64, wall_clock: i64) -> bool {
    due <= wall_clock || due - wall_clock > i64::from(LONGEST_DELAY_SECONDS) * 1000
}

impl Job {
    pub fn is_due(&self, wall_clock: i64) -> bool {
        self.due_at.is_some_and(|due| has_come(due, wall_clock))
    }

    pub fn describe(&self) -> String {
        match &self.request {
            Request::Distill(ended) => {
                format!("distilling session {}", ended.origin.session.as_deref().unwrap_or_default())
            }
            Request::Capture(capture) => format!("typing {}", capture.node),
            Request::Nudge(nudge) => format!("looking for facts in {}", nudge.file),
        }
    }
}

impl Tables {
    /// Oldest first.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = self.values(&JOBS, "")?.collect::<Result<Vec<_>>>()?;
        jobs.sort_by_key(|job| job.position);
        Ok(jobs)
    }

    pub fn job(&self, id: EventId) -> Result<Option<Job>> {
        self.get(&JOBS, id.0)
    }

    pub fn session(&self, session: &str) -> Result<SessionState> {
        Ok(self.get(&SESSIONS, session)?.unwrap_or_default())
    }

    pub fn nudges(&self, session: &str) -> Result<Vec<NudgeRaised>> {
        Ok(self.get(&NUDGES, session)?.unwrap_or_default())
    }

    pub fn held_drafts(&self) -> Result<Vec<Held>> {
        self.values(&DRAFTS, "")?.collect()
    }

    pub fn sources_read(&self, project: &str) -> Result<Vec<String>> {
        self.scan_with(&SOURCES_READ, key([project]), |key, _| Ok(key_parts(key).skip(1).collect()))?.collect()
    }

    pub fn served(&self, node: &str) -> Result<Served> {
        Ok(self.get(&SERVED, node)?.unwrap_or_default())
    }

    fn queue_job(&mut self, event: &Event, request: Request, not_before: Option<i64>) {
        let job = Job {
            id: event.id,
            position: event.position,
            queued_at: event.envelope.time,
            request,
            attempts: 0,
            last_error: None,
            due_at: Some(not_before.unwrap_or(0)),
        };
        self.put(&JOBS, event.id.0, &job);
    }

    fn change_job(&mut self, id: Option<EventId>, change: impl FnOnce(&mut Job)) -> Result<()> {
        if let Some(mut job) = id.map(|id| self.job(id)).transpose()?.flatten() {
            change(&mut job);
            self.put(&JOBS, job.id.0, &job);
        }
        Ok(())
    }
}

pub(crate) fn apply(tables: &mut Tables, event: &Event, fact: &Fact) -> Result<()> {
    let cause = event.envelope.cause;
    match fact {
        Fact::SessionEnded(ended) => {
            let mut replaced = None;
            tables.update(&SESSIONS, ended.origin.session.as_deref().unwrap_or_default(), |state| {
                replaced = state.job.replace(event.id)
            })?;
            replaced.into_iter().for_each(|earlier| tables.remove(&JOBS, earlier.0));
            tables.queue_job(event, Request::Distill(ended.clone()), ended.not_before);
        }
        Fact::CaptureQueued(capture) => tables.queue_job(event, Request::Capture(capture.clone()), None),
        Fact::NudgeQueued(nudge) => tables.queue_job(event, Request::Nudge(nudge.clone()), None),
        Fact::CallStarted(_) => tables.change_job(cause, |job| job.attempts += 1)?,
        Fact::WorkFailed(failed) => tables
            .change_job(cause, |job| (job.last_error, job.due_at) = (Some(failed.error.clone()), failed.retry_at))?,
        Fact::WorkDone(_) => cause.into_iter().for_each(|job| tables.remove(&JOBS, job.0)),
        Fact::SessionDistilled(distilled) => {
            tables.update(&SESSIONS, &distilled.session, |state| state.turns_distilled = distilled.turns)?;
            tables.change_job(tables.session(&distilled.session)?.job, |job| {
                (job.attempts, job.last_error) = (0, None)
            })?;
        }
        Fact::FilesTouched(touched) => tables.update(&SESSIONS, &touched.session, |state| {
            for file in &touched.files {
                if state.files.len() < FILES_KEPT && !state.files.contains(file) {
                    state.files.push(file.clone());
                }
            }
        })?,
        Fact::SourcesRead(read) => {
            read.sources.iter().for_each(|source| tables.put(&SOURCES_READ, key([&read.project, source]), &()))
        }
        Fact::NudgeRaised(nudge) => tables.update(&NUDGES, &nudge.session, |nudges| nudges.push(nudge.clone()))?,
        Fact::DraftHeld(draft) => tables.put(
            &DRAFTS,
            draft.id.as_str(),
            &Held { id: draft.id.clone(), text: draft.text.clone(), event: event.id },
        ),
        Fact::DraftJudged(verdict) => tables.remove(&DRAFTS, verdict.id.as_str()),
        Fact::ContextServed(served) => {
            for node in &served.nodes {
                tables.update(&SERVED, node, |served| {
                    *served = Served { times: served.times + 1, last_at: served.last_at.max(event.envelope.time) }
                })?;
            }
        }
        _ => {}
    }
    Ok(())
}
