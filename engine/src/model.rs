//! The one way to a model. Every call is in the ledger before it is made, and all its text passes the gate.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spor_journal::{Cause, EventId};
use spor_projections::event::{CallFinished, CallStarted, Fact, Origin, Usage};

use crate::ledger::{Budget, Prices};
use crate::redact::redact;
use crate::text::one_line;
use crate::writer::Writer;
use crate::{Check, Engine, Home, Result};

/// How long a call's prompt and reply are kept.
pub(crate) const TEXT_KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const ERROR_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Distill,
    Capture,
    Nudge,
    Backfill,
}

impl Purpose {
    /// Its name in the ledger.
    pub fn source(self) -> &'static str {
        match self {
            Self::Distill => "distill-local",
            Self::Capture => "capture",
            Self::Nudge => "nudge",
            Self::Backfill => "backfill",
        }
    }
}

pub trait Model {
    fn label(&self) -> String;
    /// The model asked for, where the backend has the notion.
    fn name(&self) -> Option<String>;
    fn complete(&self, prompt: &str) -> Completion;
}

pub struct Completion {
    pub text: Result<String, Failure>,
    pub model: Option<String>,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Failure {
    pub message: String,
    pub retry_after: Option<Duration>,
    /// Trying again would not help until someone changes something.
    pub permanent: bool,
}

/// A model, with the settings of the folder that asked for it.
pub struct Access {
    pub model: Box<dyn Model>,
    /// Whether distilled nodes wait for a verdict.
    pub review: bool,
    pub budget: Budget,
    pub prices: Prices,
}

pub struct Turn {
    pub from_user: bool,
    pub text: String,
}

/// What model work needs from the world.
pub trait Models {
    /// The model for this work, or why there is none.
    fn access(&self, purpose: Purpose, origin: &Origin) -> Result<Access, String>;
    /// Streams a session's conversation to `turn`, and gives the number of lines that could not be read.
    fn read_conversation(&self, origin: &Origin, transcript: &Path, turn: &mut dyn FnMut(Turn))
    -> std::io::Result<u64>;
    /// The commit at the tip of a branch, unless that is the repo's default branch.
    fn side_branch_tip(&self, origin: &Origin, branch: &str) -> Option<String>;
}

pub struct Ask<'a> {
    pub access: &'a Access,
    pub purpose: Purpose,
    pub origin: &'a Origin,
    /// The event that asked for the work. `None` when a person asks and waits.
    pub cause: Option<EventId>,
}

pub enum Answer<T> {
    /// With the event of the call's outcome.
    Given(T, EventId),
    Failed(Failure),
    /// No call was made: a spending cap is reached.
    Capped(String),
}

impl Home {
    /// The scrubbed prompts and replies, named for each call's first event.
    pub fn text_dir(&self) -> PathBuf {
        self.store.dir().join("text")
    }
}

impl Engine {
    /// Makes one call, holding no lock meanwhile. A reply that `read` turns down counts as a failed call.
    pub fn ask_model<T>(
        &self,
        ask: &Ask<'_>,
        prompt: &str,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Answer<T>> {
        let Access { model, budget, prices, .. } = ask.access;
        let asked_for = model.name();
        let started = CallStarted {
            source: ask.purpose.source().to_owned(),
            backend: scrubbed(&model.label()),
            model: asked_for.as_deref().map(scrubbed),
            session: ask.origin.session.clone(),
            project: Some(ask.origin.project.clone()),
        };
        let start = match self.within_budget(budget, || self.append_one(started.into(), ask.cause))? {
            Ok(start) => start,
            Err(cap) => return Ok(Answer::Capped(cap)),
        };
        let prompt = redact(prompt);
        self.keep_text(start, "prompt", &prompt);

        let began = Instant::now();
        let Completion { text, model, usage, cost_usd } = model.complete(&prompt);
        let latency_ms = began.elapsed().as_millis() as u64;
        // Priced now, so that a replay gives the same ledger whatever prices have become.
        let cost_usd = cost_usd.or_else(|| prices.cost(model.iter().chain(&asked_for).map(String::as_str), usage?));
        let model = model.as_deref().map(scrubbed);
        let outcome = text.and_then(|reply| {
            let reply = redact(&reply);
            self.keep_text(start, "reply", &reply);
            read(&reply).map_err(|message| Failure { message, ..Failure::default() })
        });
        let outcome = outcome.map_err(|failure| Failure { message: scrubbed(&failure.message), ..failure });
        let error = outcome.as_ref().err().map(|failure| failure.message.clone());
        let finish = self.append_one(CallFinished { model, usage, cost_usd, latency_ms, error }.into(), start)?;
        Ok(outcome.map_or_else(Answer::Failed, |answer| Answer::Given(answer, finish)))
    }

    /// Appends one event that changes no node, and gives its id.
    pub(crate) fn append_one(&self, fact: Fact, cause: impl Into<Option<EventId>>) -> Result<EventId> {
        let mut writer = self.mending_views(|| Writer::open(self, Check::Nodes(&[])))?;
        let events = writer.append(vec![fact.draft(self.clock.now(), self.actor(), cause.into().map(Cause::Event))])?;
        writer.project(&events)?;
        Ok(events[0].id)
    }

    /// No fold reads these, so losing one must not lose a call that is paid for.
    fn keep_text(&self, call: EventId, part: &str, text: &str) {
        let folder = self.home.text_dir();
        if let Err(error) = fs_err::create_dir_all(&folder)
            .and_then(|()| fs_err::write(folder.join(format!("{call}.{part}.txt")), text))
        {
            self.home.log_error(self.clock.now(), "model", &error.to_string());
        }
    }
}

fn scrubbed(text: &str) -> String {
    one_line(&redact(text), ERROR_CHARS)
}
