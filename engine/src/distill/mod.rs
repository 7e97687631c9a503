//! Model work: distilling a session, typing a capture, and looking for facts in what an agent wrote.
//!
//! Hooks and commands only ask for this work. The drain does it, one job at a time, and a job stays
//! pending until a valid answer completes it.

mod admit;
mod capture;
mod condense;
mod drafter;
mod nudge;
mod passage;
mod prompt;
mod reply;
mod review;
mod session;

use std::collections::HashSet;
use std::time::Duration;

use spor_journal::{Cause, EventId};
use spor_projections::event::{WorkDone, WorkFailed};
use spor_projections::work::{Job, Request, has_come};

use crate::model::{Access, Ask, Failure, Models, Purpose};
use crate::ports::wall_clock;
use crate::write::Batch;
use crate::{Caller, Check, Drained, Engine, Result};
pub use admit::PENDING;
use drafter::Drafter;
pub use nudge::{MAX_NUDGES, render_nudge};
pub use passage::Distilled;
pub use review::{Verdict, Waiting, WaitingKind, waiting};

/// The wait before each retry. After the last, only a drain run by hand tries again.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(15 * 60)];
/// A session that has waited this long for a model is dropped. Hosts delete their transcripts about then.
const EXPIRES_AFTER_MS: i64 = 30 * spor_projections::DAY_MS;
/// Held by the one background drain that stays for a debounced session's end.
const WAITER: &str = "wait";
const WAITER_POLL: Duration = Duration::from_millis(500);

/// Why a job stopped short.
enum Halt {
    Failed(Failure),
    /// Nothing is wrong with the work: a cap is reached, or there is no model.
    Waiting(String),
}

/// A finished job's outcome in words, or why it is not finished.
type Step<T = String> = Result<Result<T, Halt>>;

/// One job in hand.
struct Worker<'a> {
    engine: &'a Engine,
    models: &'a dyn Models,
    job: &'a Job,
}

impl Engine {
    /// Does every job that is due, each at most once.
    pub(crate) fn do_model_work(&self, caller: Caller, models: &dyn Models, drained: &mut Drained) -> Result<()> {
        let mut tried = HashSet::new();
        // Looked for again once the lock is let go, as a drain that found it taken has left its job to us.
        while self.next_job(caller, &tried)?.is_some() {
            let Some(_lock) = self.job_lock("model", caller)? else { break };
            while let Some(job) = self.next_job(caller, &tried)? {
                tried.insert(job.id);
                drained.folders.insert(job.request.origin().folder.clone());
                Worker { engine: self, models, job: &job }.run(caller, drained)?;
                self.drain_files(Caller::Background, drained)?;
            }
        }
        Ok(())
    }

    fn next_job(&self, caller: Caller, tried: &HashSet<EventId>) -> Result<Option<Job>> {
        let mut jobs = self.jobs()?.into_iter().filter(|job| !tried.contains(&job.id));
        Ok(jobs.find(|job| caller == Caller::Person || job.is_due(wall_clock())))
    }

    fn jobs(&self) -> Result<Vec<Job>> {
        self.take_inbox()?;
        self.read(Check::Nodes(&[]), |graph| Ok(graph.tables().jobs()?))
    }

    /// Sleeps until a debounced session's end falls due. False at once if there is none, or another drain waits for it.
    pub(crate) fn wait_for_debounced_work(&self) -> Result<bool> {
        let debounced =
            |job: &Job| job.last_error.is_none() && job.due_at.is_some_and(|due| !has_come(due, wall_clock()));
        let mut waited = false;
        while self.home.exists() && self.jobs()?.iter().any(debounced) {
            let Some(lock) = self.job_lock(WAITER, Caller::Background)? else { break };
            let due = || {
                Ok::<_, crate::Error>(
                    self.jobs()?.iter().filter(|job| debounced(job)).filter_map(|job| job.due_at).min(),
                )
            };
            let (mut next, inbox) = (due()?, self.home.store.inbox());
            while self.home.store.exists() && next.is_some_and(|next| !has_come(next, wall_clock())) {
                std::thread::sleep(WAITER_POLL);
                if inbox.depth(1)? > 0 {
                    next = next.into_iter().chain(due()?).min();
                }
            }
            drop(lock);
            waited = true;
            if self.jobs()?.iter().any(|job| job.is_due(wall_clock())) {
                break;
            }
        }
        Ok(waited)
    }
}

impl crate::Home {
    /// Whether a drain is already waiting for debounced work, and so will see more of it.
    pub fn has_waiting_drain(&self) -> bool {
        matches!(self.store.named_lock(WAITER, Duration::ZERO), Err(spor_journal::Error::Busy { .. }))
    }
}

impl Worker<'_> {
    fn run(&self, caller: Caller, drained: &mut Drained) -> Result<()> {
        let job = self.job;
        // A drain that dies in a call leaves no failure behind, only the call's start.
        let exhausted = caller == Caller::Background && job.attempts as usize > RETRY_DELAYS.len();
        let outcome = match &job.request {
            _ if exhausted => {
                Ok(Err(Halt::Failed(Failure { message: "the model's calls never ended".into(), ..Failure::default() })))
            }
            Request::Distill(ended) => self.distill(ended),
            Request::Capture(capture) => self.type_capture(capture, caller),
            Request::Nudge(nudge) => self.look_for_facts(nudge),
        };
        let halt = match outcome {
            Ok(Ok(outcome)) => {
                drained.done.push(format!("{}: {outcome}", job.describe()));
                return Ok(());
            }
            Ok(Err(halt)) => halt,
            Err(error) if error.is_refusal() => {
                Halt::Failed(Failure { message: error.to_string(), permanent: true, retry_after: None })
            }
            Err(error) => return Err(error),
        };
        match halt {
            Halt::Waiting(reason) if self.engine.clock.now() - job.queued_at > EXPIRES_AFTER_MS => {
                drained.done.push(format!(
                    "{}: {}",
                    job.describe(),
                    self.finish(&format!("dropped after 30 days: {reason}"))?
                ));
            }
            Halt::Waiting(reason) => drop(drained.waiting.insert(format!("{}: {reason}", job.describe()))),
            Halt::Failed(failure) => {
                drained.model_failures.push(format!("{}: {}", job.describe(), failure.message));
                self.record_failure(failure)?;
            }
        }
        Ok(())
    }

    fn record_failure(&self, failure: Failure) -> Result<()> {
        let job = self.engine.read(Check::Nodes(&[]), |graph| Ok(graph.tables().job(self.job.id)?))?;
        let attempts = job.map_or(1, |job| job.attempts.max(1)) as usize;
        let delay = RETRY_DELAYS
            .get(attempts - 1)
            .filter(|_| !failure.permanent)
            .map(|delay| *delay.max(&failure.retry_after.unwrap_or_default()));
        let failed =
            WorkFailed { error: failure.message, retry_at: delay.map(|delay| wall_clock() + delay.as_millis() as i64) };
        self.engine.append_one(failed.into(), self.job.id).map(drop)
    }

    fn drafter<'d>(&'d self, access: &'d Access, purpose: Purpose) -> Drafter<'d> {
        let ask = Ask { access, purpose, origin: self.job.request.origin(), cause: Some(self.job.id) };
        Drafter { engine: self.engine, ask }
    }

    fn finish(&self, outcome: &str) -> Result<String> {
        self.engine.append_one(WorkDone { outcome: outcome.to_owned() }.into(), self.job.id)?;
        Ok(outcome.to_owned())
    }

    /// Finishes the job in the same batch as its results, so that a crash cannot repeat them.
    fn finish_in(&self, batch: &mut Batch<'_>, outcome: String) -> Result<String> {
        batch.cause = Some(Cause::Event(self.job.id));
        batch.record(WorkDone { outcome: outcome.clone() }).map(|_| outcome)
    }
}
