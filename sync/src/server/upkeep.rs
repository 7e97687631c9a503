//! A server's work between requests: its markdown and git commits, other servers' events, model calls, and the sweep.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use spor_engine::ports::wall_clock;
use spor_engine::{Caller, Check, Drained, Engine, Result};

use super::Hub;

const TICK: Duration = Duration::from_secs(1);
/// Upkeep rests this many times as long as it worked, so that a large graph's commits leave room for requests.
const REST_TO_WORK: u32 = 10;
const LONGEST_REST: Duration = Duration::from_secs(30);
const BETWEEN_SWEEPS: Duration = Duration::from_secs(3600);

pub struct Upkeep {
    stop: [Sender<()>; 3],
    files: JoinHandle<()>,
}

impl Upkeep {
    /// A slow model has a thread of its own.
    pub fn start(hub: &Arc<Hub>) -> std::io::Result<Self> {
        let (stop_files, files) = repeat("files", hub, TICK, keep_files)?;
        let (stop_models, _) = repeat("models", hub, TICK, ask_models)?;
        let (stop_sweeps, _) = repeat("sweep", hub, BETWEEN_SWEEPS, super::sweep::sweep)?;
        Ok(Self { stop: [stop_files, stop_models, stop_sweeps], files })
    }

    /// Writes and commits the files once more. Model work is not waited for: it stays pending.
    pub fn finish(self) {
        drop(self.stop);
        if self.files.join().is_err() {
            tracing::error!("the files' thread had died");
        }
    }
}

type Work = fn(&Hub, &Engine, &mut Drained) -> Result<()>;

fn repeat(
    name: &'static str,
    hub: &Arc<Hub>,
    least_rest: Duration,
    work: Work,
) -> std::io::Result<(Sender<()>, JoinHandle<()>)> {
    let (hub, (stop, stopped)) = (hub.clone(), channel());
    let thread = std::thread::Builder::new().name(name.into()).spawn(move || {
        let (engine, mut rest, mut running) = (hub.engine(), TICK, true);
        while running {
            running = stopped.recv_timeout(rest) == Err(RecvTimeoutError::Timeout);
            let (began, mut drained) = (Instant::now(), Drained::default());
            let failure = work(&hub, &engine, &mut drained).err().map(|error| error.to_string());
            let failures: Vec<String> =
                failure.into_iter().chain(drained.failures).chain(drained.model_failures).collect();
            failures.iter().for_each(|failure| tracing::warn!(job = name, failure, "upkeep failed"));
            let is_stuck = !failures.is_empty() || !drained.waiting.is_empty();
            rest = if is_stuck { LONGEST_REST } else { (began.elapsed() * REST_TO_WORK).clamp(TICK, LONGEST_REST) };
            rest = rest.max(least_rest);
        }
    })?;
    Ok((stop, thread))
}

fn keep_files(_: &Hub, engine: &Engine, drained: &mut Drained) -> Result<()> {
    engine.follow_shared_log()?;
    engine.finish_forgetting(Caller::Background, drained)?;
    engine.drain_files(Caller::Background, drained)?;
    engine.hosting().and_then(|hosting| hosting.log.as_ref()).map_or(Ok(()), |log| log.vacuum())
}

fn ask_models(hub: &Hub, engine: &Engine, drained: &mut Drained) -> Result<()> {
    let jobs = engine.read(Check::Nodes(&[]), |graph| Ok(graph.tables().jobs()?))?;
    if jobs.iter().any(|job| job.is_due(wall_clock())) {
        engine.drain(Caller::Background, hub.wiring.models().as_ref(), drained)?;
    }
    Ok(())
}
