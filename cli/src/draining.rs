//! The order of a drain's work: the outbox, the code, the files, the models, and then their figures.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use spor_engine::code::Extent;
use spor_engine::team::Effort;
use spor_engine::{Caller, Denial, Drained, Error, Result};
use spor_sync::wire;
use spor_workspace::Activation;

use crate::context::Context;
use crate::models;

impl Context {
    /// The code comes first, so that no model holds up a link, and again after the models, for the nodes that they made.
    pub fn drain(&self, caller: Caller) -> Result<Drained> {
        let mut drained = Drained::default();
        self.drain_outbox(caller, &mut drained)?;
        // Hooks can start drains faster than they finish. The turn ends before any slow model is called.
        if caller == Caller::Background && self.engine.home.exists() {
            let Some(_turn) = self.engine.take_turn(&self.kind_of_drain())? else { return Ok(drained) };
            self.drain_code(caller, Extent::Changed, &mut drained)?;
            self.engine.drain_files(caller, &mut drained)?;
        } else {
            self.drain_code(caller, Extent::EveryNode, &mut drained)?;
        }
        self.engine.drain(caller, &models::Configured { env: &self.env }, &mut drained)?;
        for folder in std::mem::take(&mut drained.folders) {
            let there = self.at(Path::new(&folder));
            if there.engine.home.dir == self.engine.home.dir {
                there.drain_code(caller, Extent::Changed, &mut drained)?;
                if there.engine.take_left_work() {
                    self.engine.drain_files(caller, &mut drained)?;
                }
            }
        }
        match self.send_calls() {
            Err(error) if error.is_refusal() || error.denial().is_some() => {
                drained.waiting.insert(format!("the figures of model calls are not sent: {error}"));
            }
            sent => sent?,
        }
        Ok(drained)
    }

    /// In a team, tells the server what our model calls have cost.
    pub fn send_calls(&self) -> Result<()> {
        let Ok(server) = self.client() else { return Ok(()) };
        self.engine.send_calls(|calls| server.post(wire::CALLS, &serde_json::json!({"calls": calls})).map(drop))
    }

    /// A server that is away holds up none of the other work.
    fn drain_outbox(&self, caller: Caller, drained: &mut Drained) -> Result<()> {
        if self.engine.remote().is_none() {
            return Ok(());
        }
        let turn = (caller == Caller::Background).then(|| self.engine.take_turn("sync")).transpose()?;
        if matches!(turn, Some(None)) {
            return Ok(());
        }
        match self.engine.sync(Effort::Full) {
            Ok(synced) => drained.done.extend(synced.describe()),
            Err(error) if error.denial() == Some(Denial::Unavailable) => drained.waiting.extend([error.to_string()]),
            Err(error) => return Err(error),
        }
        self.engine.renew_claims_at_work()
    }

    /// Unasked, we look only at a repo that has opted in. One that git cannot read holds up no other work.
    fn drain_code(&self, caller: Caller, extent: Extent, drained: &mut Drained) -> Result<()> {
        if caller == Caller::Background && self.site.workspace.activation != Activation::Enabled {
            return Ok(());
        }
        match self.follow_code(caller, extent, &mut drained.code) {
            Err(Error::Refused(reason)) => drained.failures.push(format!("could not read the code repo: {reason}")),
            followed => followed?,
        }
        Ok(())
    }

    /// Drains stand in for each other only if they see the same code and would choose the same model.
    fn kind_of_drain(&self) -> String {
        let settings = self
            .env
            .iter()
            .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SPOR_") && *name != "SPOR_SESSION_ID");
        let mut hasher = DefaultHasher::new();
        (&self.site.workspace.root, settings.collect::<BTreeSet<_>>()).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}
