//! `drain`: all pending work, now.

use anyhow::Result;
use spor_engine::Caller;

use super::Format;
use crate::context::Context;
use crate::{Failed, output, say};

#[derive(clap::Args)]
pub struct Drain {
    /// As started by a hook or a command: leave the work to a drain that is running, and log failures
    #[arg(long, hide = true)]
    background: bool,
    #[command(flatten)]
    format: Format,
}

impl Drain {
    pub fn run(self, context: &Context) -> Result<()> {
        let (engine, home) = (&context.engine, &context.engine.home);
        let drained = context.drain(if self.background { Caller::Background } else { Caller::Person });
        // What this drain could not do, another that it started could not either, and so on for ever.
        engine.take_left_work();
        let failures =
            drained.as_ref().map_or_else(|error| vec![error.to_string()], |drained| drained.failures.clone());
        failures.iter().for_each(|failure| home.log_error(engine.clock.now(), "drain", failure));
        let drained = drained?;
        drained.model_failures.iter().for_each(|failure| home.log_error(engine.clock.now(), "model", failure));
        spor_hook::forget_old_sessions(&home.store)?;

        if self.format.json {
            output::json(&drained)?;
        } else {
            let commits = drained.commits.iter().map(|commit| format!("committed {commit:.7}"));
            let waiting = drained.waiting.iter().map(|reason| format!("waiting: {reason}"));
            let failed = drained.model_failures.iter().map(|failure| format!("failed, and still pending: {failure}"));
            let lines: Vec<String> = drained
                .done
                .iter()
                .cloned()
                .chain(drained.code.lines())
                .chain(commits)
                .chain(waiting)
                .chain(failed)
                .collect();
            if !lines.is_empty() || failures.is_empty() {
                say!("{}", if lines.is_empty() { "nothing is pending".to_owned() } else { lines.join("\n") });
            }
            failures.iter().for_each(|failure| output::note(&format!("error: {failure}")));
        }
        if failures.is_empty() { Ok(()) } else { Err(Failed.into()) }
    }
}
