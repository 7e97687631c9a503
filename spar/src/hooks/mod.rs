//! `spar hook <name>`. It fails open: whatever happens, it exits 0 in time, and objects only on purpose.

mod handover;
mod suite;
mod writes;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use spor_hosts::{HookEvent, Host, Payload, SparHook, StartSource};

use crate::config::Config;
use crate::desk::{Desk, forget_old_state};
use crate::machine::variable;
use crate::task::{OCCASION_COLUMNS, Phase};
use crate::work::gaps;
use crate::{Machine, Result, Shared, text};

const PAYLOAD_PATIENCE: Duration = Duration::from_secs(2);
const LARGEST_PAYLOAD_BYTES: u64 = 64 << 20;
/// The shell parser recurses. Only the pages that it touches cost anything.
const STACK_BYTES: usize = 256 << 20;
/// A secret is redacted before the prompt is cut to a line, so this much of it is looked at.
const PROMPT_CHARS_READ: usize = 8_000;

struct Call<'a> {
    host: Host,
    payload: &'a Payload,
    session: &'a str,
    machine: &'a Machine,
    config: &'a Config,
}

enum Progress {
    CalledBy(Host),
    Answer(String),
}

/// The words are read by hand, since a parser's exit code 2 would block the agent's tool.
pub fn main(words: &[OsString], shared: Shared) {
    std::panic::set_hook(Box::new(|_| {}));
    let words: Vec<&str> = words.iter().filter_map(|word| word.to_str()).flat_map(|word| word.splitn(2, '=')).collect();
    let host = match words.get(1..) {
        Some([]) => Some(Host::ClaudeCode),
        Some(["--agent" | "--host", name]) => name.parse().ok(),
        _ => None,
    };
    let hook = SparHook::ALL.into_iter().find(|hook| words.first() == Some(&hook.verb()));
    let Some((mut host, hook)) = host.zip(hook) else { return };

    let (sender, progress) = mpsc::channel();
    let _worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || -> Option<()> {
        let mut bytes = Vec::new();
        io::stdin().take(LARGEST_PAYLOAD_BYTES).read_to_end(&mut bytes).ok()?;
        let payload = Payload::parse(host, &bytes).ok()?;
        let host = Host::real_caller(host, &payload, variable);
        sender.send(Progress::CalledBy(host)).ok()?;
        sender.send(Progress::Answer(respond(hook, host, &payload, shared).ok()??)).ok()
    });
    let mut answer = None;
    if let Ok(Progress::CalledBy(caller)) = progress.recv_timeout(PAYLOAD_PATIENCE) {
        host = caller;
        let time_left = Duration::from_secs(hook.timeout_seconds().into()) - PAYLOAD_PATIENCE;
        if let Ok(Progress::Answer(line)) = progress.recv_timeout(time_left) {
            answer = Some(line);
        }
    }
    if let Some(line) = answer.as_deref().or(host.pass(hook)) {
        let _ = io::stdout().write_all(format!("{line}\n").as_bytes());
    }
}

fn respond(hook: SparHook, host: Host, payload: &Payload, shared: Shared) -> Result<Option<String>> {
    // Without a session nothing could open the gate again. Spor's own model calls have no user to ask.
    let Some(session) = payload.session.as_deref().filter(|_| variable("SPOR_DISTILLING").is_none()) else {
        return Ok(None);
    };
    let mut machine = Machine::from_process(host.name(), shared)?;
    machine.cwd.extend(&payload.cwd);
    let config = machine.config()?;
    if config.projects.is_empty() {
        return Ok(None);
    }
    let call = Call { host, payload, session, machine: &machine, config: &config };
    match hook {
        SparHook::Gate => writes::gate(&call),
        SparHook::Skeleton => writes::skeleton(&call),
        SparHook::Boundary => boundary(&call).map(|()| None),
        SparHook::Due => due(&call),
        SparHook::Handover => handover::check(&call),
    }
}

impl<'a> Call<'a> {
    fn desk(&self) -> Result<Desk<'a>> {
        Desk::open(self.machine, self.config, self.session, None)
    }
}

/// A prompt begins a new task only if the last one has lapsed. Under a plan, the step is the task.
fn boundary(call: &Call<'_>) -> Result<()> {
    let (mut desk, now) = (call.desk()?, call.machine.millis());
    if desk.project.is_none() {
        return Ok(());
    }
    if desk.step().is_none() && desk.task().has_lapsed(now, call.config.idle_minutes) {
        desk.start_afresh();
        let opening: String = call.payload.prompt.chars().take(PROMPT_CHARS_READ).collect();
        desk.task_mut().occasion = text::shortened(&call.machine.scrub(&opening), OCCASION_COLUMNS);
    } else if desk.task().phase != Phase::Trivial {
        // Talk alone must not keep a trivial mark alive all day.
        desk.task_mut().active_at = now;
    }
    desk.save()
}

fn due(call: &Call<'_>) -> Result<Option<String>> {
    if call.config.project_at(&call.machine.cwd).is_none() || call.payload.source == StartSource::Compact {
        return Ok(None);
    }
    forget_old_state(call.machine);
    let record = call.machine.record()?;
    let Some(gap) = record.due(call.machine.today()).into_iter().next() else { return Ok(None) };
    let (mut desk, today) = (call.desk()?, Some(call.machine.today().to_string()));
    if std::mem::replace(&mut desk.session.offered_on, today.clone()) == today {
        return Ok(None);
    }
    desk.save()?;
    let question = gaps::question_on(gap, &gaps::review_commands(gap, call.session));
    Ok(Some(call.host.remind(HookEvent::SessionStart, call.payload, &question)))
}
