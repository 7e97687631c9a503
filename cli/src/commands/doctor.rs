//! `doctor`: whether the automatic machinery is healthy, and the cure for each thing that is not. It always exits 0.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use spor_engine::Check;
use spor_engine::distill::{WaitingKind, waiting};
use spor_engine::health::{GraphHealth, StoreHealth};
use spor_engine::ledger::SourceHealth;
use spor_engine::model::{Models, Purpose};
use spor_engine::redact::redact;
use spor_engine::text::{counted, one_line};
use spor_projections::work::Request;
use spor_workspace::Mode;

use super::Format;
use super::install::wirings;
use super::status::why_off;
use super::team::Standing;
use crate::context::Context;
use crate::{models, output, say};

/// Of one kind. A broken import can make thousands.
const PROBLEMS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Doctor {
    /// Report on this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Default, Serialize)]
struct Report {
    checks: Vec<Line>,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct Line {
    name: &'static str,
    state: String,
}

#[derive(Serialize)]
struct Problem {
    problem: String,
    cure: String,
}

impl Doctor {
    pub fn run(self, here: &Context) -> Result<()> {
        let elsewhere = self.cwd.map(|cwd| here.at(&here.path(&cwd)));
        let context = elsewhere.as_ref().unwrap_or(here);
        let mut report = Report::default();
        report.settings(context);
        report.hosts(context);
        if context.require_usable_settings().is_ok()
            && let Err(error) = report.home(context)
        {
            report.problem(
                format!("the home cannot be read: {error:#}"),
                "check its permissions and free space, then run `spor rebuild`",
            );
        }
        report.team(context);
        if self.format.json {
            return Ok(output::json(&report)?);
        }
        output::table(
            &report.checks.iter().map(|line| [format!("{}:", line.name), line.state.clone()]).collect::<Vec<_>>(),
        )?;
        match report.problems.len() {
            0 => output::styled(&[(output::GOOD, "\nNo problems found.")])?,
            count => output::styled(&[(output::BAD, &format!("\n{}:", counted(count, "problem")))])?,
        }
        for Problem { problem, cure } in &report.problems {
            say!("- {problem}\n  cure: {cure}");
        }
        Ok(())
    }
}

impl Report {
    fn line(&mut self, name: &'static str, state: impl AsRef<str>) {
        self.checks.push(Line { name, state: redact(state.as_ref()).into_owned() });
    }

    fn problem(&mut self, problem: impl AsRef<str>, cure: &str) {
        self.problems.push(Problem { problem: one_line(&redact(problem.as_ref()), 500), cure: cure.to_owned() });
    }

    fn problems(&mut self, problems: impl ExactSizeIterator<Item = String>, cure: &str) {
        let more = problems.len().saturating_sub(PROBLEMS_SHOWN);
        problems.take(PROBLEMS_SHOWN).for_each(|problem| self.problem(problem, cure));
        if more > 0 {
            self.problem(format!("{more} more like that"), cure);
        }
    }

    fn hosts(&mut self, context: &Context) {
        let wirings = wirings(context);
        let names = wirings.iter().map(|wiring| format!("{} ({})", wiring.host, wiring.scope)).collect::<Vec<_>>();
        self.line("hosts", if names.is_empty() { "none (run `spor install`)".to_owned() } else { names.join(", ") });
        for wiring in wirings.iter().filter(|wiring| !wiring.is_current()) {
            self.problem(wiring.line(), "run `spor upgrade`");
        }
    }

    fn settings(&mut self, context: &Context) {
        let workspace = &context.site.workspace;
        let remote = workspace.mode() == Mode::Remote;
        self.line("mode", if remote { "remote" } else { "local" });
        self.line("enabled", why_off(workspace.activation).map_or("yes".to_owned(), |why| format!("no ({why})")));
        self.line("graph home", context.engine.home.dir.display().to_string());
        self.problems(
            workspace.problems.iter().map(ToString::to_string),
            "change that setting; `spor config` shows where each comes from",
        );
    }

    fn team(&mut self, context: &Context) {
        let Some(team) = Standing::of(context) else { return };
        team.lines().into_iter().for_each(|(name, state)| self.line(name, state));
        if let Some(problem) = team.problem {
            self.problem(problem, "reads and writes go on meanwhile; `spor sync` sends the outbox once this is mended");
        }
        let letters = context.engine.read(Check::Nodes(&[]), waiting).unwrap_or_default();
        let letters: Vec<_> = letters.iter().filter(|item| item.kind == WaitingKind::Refused).collect();
        self.problems(
            letters
                .iter()
                .map(|letter| format!("the server refused {} ({}): {}", letter.id, letter.title, letter.summary)),
            "`spor review --full` shows its text; accept it to propose it again, or reject it",
        );
    }

    fn home(&mut self, context: &Context) -> Result<()> {
        let engine = &context.engine;
        let store = engine.store_health()?;
        self.store(&store);
        // Reading on would set a damaged journal aside, which is the user's call.
        if store.faults.is_empty() {
            self.graph(context, &engine.graph_health()?);
            self.models(context)?;
        }
        store.recent_errors.iter().for_each(|error| self.line("recent error", error));
        self.line(
            "error log",
            if store.recent_errors.is_empty() {
                "empty".to_owned()
            } else {
                engine.home.error_log().display().to_string()
            },
        );
        Ok(())
    }

    fn store(&mut self, store: &StoreHealth) {
        let events = counted(store.events, "event");
        self.line(
            "journal",
            format!("{events}, {}", if store.faults.is_empty() { "every hash and chain holds" } else { "DAMAGED" }),
        );
        let lag = match store.views_behind {
            _ if store.views_are_damaged => "DAMAGED".to_owned(),
            Some(0) => "current".to_owned(),
            Some(behind) => format!("{} behind, and caught up now", counted(behind, "event")),
            None => "missing, and built on first use".to_owned(),
        };
        self.line("views", lag);
        self.line("inbox", format!("{} from hooks", counted(store.inbox, "event")));
        if let Some((why, cure)) = &store.unwritable {
            self.problem(format!("nothing can be saved: {why}"), cure);
        }
        self.problems(
            store.faults.iter().cloned(),
            "run `spor rebuild`; unless every event can be saved, it keeps the damaged file and restores the graph \
             from the files and git",
        );
        if store.views_are_damaged {
            self.problem("the views are damaged", "run `spor rebuild`; nothing is lost");
        }
        self.problems(
            store.damaged_files.iter().map(|file| format!("{} is damaged, so what it held is lost", file.display())),
            "delete it; it held claims on work or one note from a hook, and no node",
        );
        if let Some(time) = store.written_in_the_future {
            self.problem(
                format!("the clock is behind the journal's last event, of {}", output::when(time)),
                "set the clock right before the next write, or `--at` will take that write's time for all before it",
            );
        }
        self.problems(
            store.set_aside.iter().map(|file| format!("a damaged journal is kept at {file}")),
            "delete it once you have no use for it",
        );
    }

    fn graph(&mut self, context: &Context, graph: &GraphHealth) {
        let home = &context.engine.home;
        let path = |file: &str| home.folder.path().join(file).display().to_string();
        self.line("graph", format!("{} in {}", counted(graph.nodes, "node"), context.graph_name()));
        let git = match (home.git_operation(), home.may_commit, graph.uncommitted) {
            _ if home.is_replica() => "kept by the server",
            _ if let Some((obstacle, cure)) = home.obstacle_to_commits() => {
                self.problem(format!("nothing is committed, as {obstacle}"), cure);
                "waiting"
            }
            (None, true, _) if let Some(damage) = spor_projections::git::damage(&home.folder) => {
                self.problem(
                    format!("{} is damaged, so nothing is committed ({damage})", home.dir.join(".git").display()),
                    "move it away and run `spor drain`, or `spor sync URL` for a shared graph; the journal keeps \
                     every revision",
                );
                "DAMAGED"
            }
            (Some(operation), ..) => {
                self.problem(
                    format!("a git {operation} is in progress in the graph, so edits are not taken in"),
                    "finish or abort it",
                );
                "waiting"
            }
            (None, false, _) => "inside another repo, so the commits are yours to make",
            (None, true, true) => "some changes wait for a commit; `spor drain` makes it",
            (None, true, false) => "every change is committed",
        };
        self.line("git", git);
        let failed = graph.jobs.iter().filter(|job| job.last_error.is_some()).collect::<Vec<_>>();
        self.line("work", format!("{} pending, {} of them failed", graph.jobs.len(), failed.len()));
        self.line("review", format!("{} waiting; `spor review` lists them", counted(graph.waiting_for_review, "item")));

        self.problems(
            graph.unreadable.iter().map(|(file, why)| format!("{}: {why}", path(file))),
            "mend the file, or move it out of the folder",
        );
        let secrets = graph.secrets.iter().map(|(file, kind)| format!("{} holds a secret ({kind})", path(file)));
        self.problems(secrets, "change the secret, and take it out of the file; agents and models see it redacted");
        self.problems(
            graph.unwritten.iter().map(|file| format!("{} lags behind the journal", path(file))),
            "make the folder writable, then run `spor drain`",
        );
        let failed = failed.iter().map(|job| {
            let retry = if job.due_at.is_some() { "it will be tried again" } else { "given up" };
            format!(
                "{} failed after {} ({retry}): {}",
                job.describe(),
                counted(job.attempts, "call"),
                job.last_error.as_deref().unwrap_or_default()
            )
        });
        self.problems(failed, "check the model's settings, then run `spor drain`");
        let configured = models::Configured { env: &context.env };
        let sessions =
            graph.jobs.iter().filter(|job| matches!(job.request, Request::Distill(_)) && job.last_error.is_none());
        let stuck = sessions.filter_map(|job| {
            configured
                .access(Purpose::Distill, job.request.origin())
                .err()
                .map(|reason| format!("{} waits: {reason}", job.describe()))
        });
        self.problems(stuck.collect::<Vec<_>>().into_iter(), "give it a model, then run `spor drain`");
        if graph.unknown_events > 0 {
            self.problem(
                format!("{} from a later release are kept but not understood", counted(graph.unknown_events, "event")),
                "upgrade Spor",
            );
        }
    }

    fn models(&mut self, context: &Context) -> Result<()> {
        let (engine, workspace) = (&context.engine, &context.site.workspace);
        let mut sources = engine.source_health()?;
        let config = &workspace.config;
        let purposes = [
            ("distill", Purpose::Distill, config.distill.enabled),
            ("capture", Purpose::Capture, config.distill.enabled),
            ("nudge", Purpose::Nudge, config.nudge.enabled),
        ];
        for (name, purpose, enabled) in purposes {
            let backend = match models::backend(workspace, &context.env, purpose, None) {
                Ok(backend) => backend.label(),
                Err(_) if !enabled => "off".to_owned(),
                Err(_) if purpose == Purpose::Capture => "no model, so a capture is a task".to_owned(),
                Err(reason) if config.model.api.is_some() => reason,
                Err(_) => "the calling host's own command".to_owned(),
            };
            let health = sources.remove(purpose.source()).unwrap_or_default();
            self.line(name, format!("{} ({backend})", last_week(&health)));
            if health.calls > 0 && health.failures == health.calls {
                self.problem(
                    format!("every {name} call of the last 7 days failed"),
                    "see its last error above, and check the model's settings",
                );
            }
        }
        let spent = engine.spent_today(&models::budget(workspace))?;
        let unpriced = if spent.unpriced > 0 { format!(", {} unpriced", spent.unpriced) } else { String::new() };
        self.line(
            "caps",
            format!(
                "today {} of {} calls, ${:.2} of ${:.2}{unpriced}",
                spent.calls, spent.daily_calls, spent.usd, spent.daily_usd
            ),
        );
        if let Some(reached) = spent.cap_reached() {
            self.problem(reached, "model work goes on tomorrow; to go on now, raise the cap and run `spor drain`");
        }
        Ok(())
    }
}

fn last_week(health: &SourceHealth) -> String {
    if health.calls == 0 {
        return "idle for 7 days".to_owned();
    }
    let share = (health.calls - health.failures) * 100 / health.calls;
    let success = health.last_success.map(|time| format!(", last at {}", output::when(time))).unwrap_or_default();
    let failure = health
        .last_error
        .as_ref()
        .map(|error| format!("; {} failed, last error: {error}", health.failures))
        .unwrap_or_default();
    format!("{share}% of {} in 7 days succeeded{success}{failure}", counted(health.calls, "call"))
}
