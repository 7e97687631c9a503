//! What one session has in hand: its own state, and the plan of the project that it works in.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::{Activation, Config, Project};
use crate::held::Held;
use crate::level::Level;
use crate::machine::program;
use crate::plan::{self, Plan};
use crate::task::Task;
use crate::{Machine, Result, proposals, refuse, text};

const KEEP_STATE: Duration = Duration::from_secs(90 * 24 * 60 * 60);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Session {
    pub rush: bool,
    /// `spar on` has been run.
    pub engaged: bool,
    /// The day on which a due gap was offered. A session that is resumed gets no second one that day.
    pub offered_on: Option<String>,
    /// Where the gate last saw a write, for a session whose own folder is outside every project.
    pub project: Option<PathBuf>,
    /// Its task while no plan is running.
    current: Task,
}

/// Holds the locks of both files until it is dropped.
pub struct Desk<'a> {
    pub machine: &'a Machine,
    pub config: &'a Config,
    pub id: &'a str,
    pub session: Session,
    pub project: Option<&'a Project>,
    pub plan: Option<Plan>,
    /// The session's file could not be understood, so the session starts afresh.
    pub was_damaged: bool,
    session_file: Held,
    plan_file: Option<Held>,
}

pub fn state_file(machine: &Machine, name: &str, ending: &str) -> PathBuf {
    let safe = name.chars().take(128).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    machine.home.join("state").join(safe.collect::<String>() + ending)
}

/// Sessions never say that they are over for good.
pub fn forget_old_state(machine: &Machine) {
    for entry in std::fs::read_dir(machine.home.join("state")).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEEP_STATE) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

pub fn read_plan(file: &Held) -> Result<Option<Plan>> {
    match file.value() {
        Ok(plan) => Ok(plan),
        Err(error) => refuse!("{} is not a plan ({error}); mend it, or run `spar plan --clear`", file.path.display()),
    }
}

impl<'a> Desk<'a> {
    /// Without a `project` it is the one round the current folder, or else the one last written to.
    pub fn open(machine: &'a Machine, config: &'a Config, id: &'a str, project: Option<&'a Project>) -> Result<Self> {
        if id.trim().is_empty() {
            refuse!("the session's id is empty; pass the one that spar's message named");
        }
        let session_file = Held::open(state_file(machine, id.trim(), ".json"))?;
        let session = session_file.value::<Session>();
        let (was_damaged, session) = (session.is_err(), session.ok().flatten().unwrap_or_default());
        let project = project
            .or_else(|| config.project_at(&machine.cwd))
            .or_else(|| config.project_at(session.project.as_ref()?));
        let plan_file = project.map(|project| Held::open(plan::file(project))).transpose()?;
        let plan = plan_file.as_ref().map(read_plan).transpose()?.flatten();
        Ok(Self { machine, config, id, session, project, plan, was_damaged, session_file, plan_file })
    }

    pub fn save(&mut self) -> Result<()> {
        if let (Some(plan), Some(file)) = (&self.plan, &mut self.plan_file) {
            file.save(plan)?;
        }
        self.session_file.save(&self.session)
    }

    pub fn step(&self) -> Option<&plan::Step> {
        self.plan.as_ref()?.active()
    }

    pub fn task(&self) -> &Task {
        self.step().map_or(&self.session.current, |step| &step.task)
    }

    pub fn task_mut(&mut self) -> &mut Task {
        let step = self.plan.as_mut().and_then(|plan| plan.steps.get_mut(plan.current));
        step.map_or(&mut self.session.current, |step| &mut step.task)
    }

    /// Puts a new task in the place of this one, and gives the old one.
    pub fn start_afresh(&mut self) -> Task {
        let old = std::mem::take(self.task_mut());
        proposals::discard(self.machine, &old);
        old
    }

    /// What the user was doing, in a line.
    pub fn occasion(&self) -> &str {
        self.step().map_or(&self.task().occasion, |step| &step.title)
    }

    pub fn level(&self) -> Option<Level> {
        if self.session.rush { Some(Level::Rush) } else { self.task().phase.has_level().then_some(self.task().level) }
    }

    /// Whether the hooks ask anything of this session.
    pub fn is_watched(&self) -> bool {
        let armed = self.session.engaged || self.config.activation == Activation::Always;
        armed && !self.session.rush && !self.was_damaged
    }

    /// A command line for this session, that works from the session's own folder.
    pub fn command(&self, verb: &str) -> String {
        let elsewhere = self.project.filter(|project| self.config.project_at(&self.machine.cwd) != Some(project));
        let cwd = elsewhere.map(|project| format!(" --cwd {}", text::shell_word(&project.path.to_string_lossy())));
        format!("{} {verb} --session {}{}", program(), text::shell_word(self.id), cwd.unwrap_or_default())
    }
}
