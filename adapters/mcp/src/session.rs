//! What lasts from one call to the next, and what happens around each.

use std::fmt::Debug;
use std::fs::File;
use std::path::PathBuf;

use serde_json::Value;
use spor_engine::lasting::{Recent, WatchedFolder};
use spor_engine::leases::Holder;
use spor_engine::{Check, Denial, Engine, Error, Result};
use spor_projections::Graph;

use crate::tools::{Effect, Entry};
use crate::{Enter, Place, as_data};

pub struct Session {
    enter: Enter,
    folder: WatchedFolder,
    presence: Option<Presence>,
    recent: Recent<Value>,
}

/// Held open while the server lives, so that its claims lapse when it dies.
struct Presence {
    mark: PathBuf,
    _file: File,
}

/// What a tool works with.
pub struct Call<'a> {
    pub place: &'a dyn Place,
    pub engine: &'a Engine,
    tool: &'static str,
    presence: &'a mut Option<Presence>,
    recent: &'a Recent<Value>,
}

impl Session {
    pub fn new(enter: Enter) -> Self {
        Self { enter, folder: WatchedFolder::default(), presence: None, recent: Recent::default() }
    }

    pub fn call(&mut self, tool: &Entry, arguments: Value) -> Result<Value> {
        let place = (self.enter)()?;
        let engine = place.engine();
        let answer = self.folder.take_in_edits(engine).and_then(|()| {
            let (presence, recent) = (&mut self.presence, &self.recent);
            (tool.call)(arguments, &mut Call { place: &*place, engine, tool: tool.name, presence, recent })
        });
        let answer = answer.map(|mut answer| {
            if engine.take_queued() {
                answer["queued"] = true.into();
            }
            answer
        });
        place.finish();
        let answer = answer.map_err(|error| match error {
            // It may name a server's files.
            Error::Storage(cause) if engine.hosting().is_some() => {
                engine.reporter.warn(&cause.to_string());
                Error::Denied(Denial::Unavailable, "the server failed; its log has the cause".into())
            }
            error => error,
        });
        answer.map(|answer| as_data::present(answer, tool.effect == Effect::Reads))
    }
}

impl Call<'_> {
    /// Only the files of `about` are looked at: the watch has vouched for the rest.
    pub fn read<T>(&self, about: &[&str], query: impl Fn(&Graph<'_>) -> Result<T>) -> Result<T> {
        self.engine.read(Check::Nodes(about), query)
    }

    /// For an answer that weighs all open work: it is used again until the journal, `inputs` or the minute changes.
    pub fn reusing(
        &self,
        graph: &Graph<'_>,
        inputs: impl Debug,
        work_out: impl Fn() -> Result<Value>,
    ) -> Result<Value> {
        self.recent.reusing(self.tool, (self.engine, graph), inputs, work_out)
    }

    /// The session that the agent names, else the one that the server was started for, else the server's own.
    pub fn holder(&self, named: Option<&str>, here: &Holder) -> Holder {
        let session = Holder::of(named).session.or_else(|| here.session.clone());
        if here.any_session {
            return Holder { session, ..here.clone() };
        }
        Holder { session: session.or_else(|| Some(own_name())), ..Holder::default() }
    }

    /// Ties a holder's claims to the life of this process, unless that is a team's server.
    pub fn tied(&mut self, holder: Holder) -> Result<Holder> {
        if self.engine.hosting().is_some() {
            return Ok(holder);
        }
        let home = &self.engine.home;
        let is_announced =
            self.presence.as_ref().is_some_and(|presence| home.store.dir().join(&presence.mark).exists());
        if !is_announced && home.exists() {
            *self.presence = self.engine.announce(&own_name()).map(|(mark, _file)| Some(Presence { mark, _file }))?;
        }
        Ok(Holder { presence: self.presence.as_ref().map(|presence| presence.mark.clone()), ..holder })
    }
}

fn own_name() -> String {
    format!("mcp-{}", std::process::id())
}
