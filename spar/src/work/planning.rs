//! Working a ticket in steps.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use crate::config::{Config, Project};
use crate::desk::{Desk, read_plan};
use crate::held::Held;
use crate::level::Level;
use crate::plan::{self, Plan, Status, Step};
use crate::text::{quoted, shell_word};
use crate::{Error, Machine, Reply, Result, proposals, refuse, text};

const MOST_STEPS: usize = 200;
const TITLE_CHARS: usize = 200;

fn untracked(machine: &Machine) -> Error {
    let here = shell_word(&machine.cwd.to_string_lossy());
    Error::Refused(format!("{here} is not in a tracked project; pass --cwd, or run `spar setup --project {here}`"))
}

fn plan_here<'a>(machine: &Machine, config: &'a Config) -> Result<(&'a Project, Held)> {
    let project = config.project_at(&machine.cwd).ok_or_else(|| untracked(machine))?;
    Ok((project, Held::open(plan::file(project))?))
}

pub fn show(machine: &Machine) -> Result<Reply> {
    Ok(match read_plan(&plan_here(machine, &machine.config()?)?.1)? {
        Some(plan) => describe(&plan),
        None => Reply::new("spar: no plan; start one with `spar plan --from <file>` or `--step <title>`", json!(null)),
    })
}

pub fn steps_from(machine: &Machine, file: &Path) -> Result<Vec<String>> {
    let steps = plan::steps_in(&text::read(&machine.cwd.join(file), 4)?);
    if steps.is_empty() {
        refuse!("{} has no `## Task` or `### Task` heading; add some, or name the steps with --step", file.display());
    }
    Ok(steps)
}

pub fn start(machine: &Machine, title: Option<&str>, steps: &[String], replace: bool) -> Result<Reply> {
    if steps.len() > MOST_STEPS {
        refuse!("that is over {MOST_STEPS} steps; split the plan");
    }
    let title = machine.admit_name("the title", title.unwrap_or("untitled"), TITLE_CHARS)?;
    let steps = steps.iter().map(|step| machine.admit_name("a step", step, TITLE_CHARS)).try_collect()?;
    let config = machine.config()?;
    let (project, mut file) = plan_here(machine, &config)?;
    if !replace && let Some(old) = read_plan(&file)?.filter(|old| old.active().is_some()) {
        refuse!("the plan {} is not finished; pass --replace to drop it", quoted(&old.title));
    }
    plan::keep_out_of_git(machine, &project.path)?;
    discard_proposals(machine, &file);
    let plan = Plan::new(title, format!("{:.3}", machine.now), steps);
    file.save(&plan)?;
    Ok(describe(&plan))
}

pub fn clear(machine: &Machine) -> Result<Reply> {
    let (_, file) = plan_here(machine, &machine.config()?)?;
    let existed = file.path.exists();
    if existed {
        discard_proposals(machine, &file);
        fs_err::remove_file(&file.path)?;
        let _ = file.path.parent().map(std::fs::remove_dir);
    }
    Ok(Reply::new(
        if existed { "spar: the plan is cleared" } else { "spar: there was no plan" },
        json!({"cleared": existed}),
    ))
}

fn discard_proposals(machine: &Machine, file: &Held) {
    let steps = read_plan(file).into_iter().flatten().flat_map(|plan| plan.steps);
    steps.for_each(|step| proposals::discard(machine, &step.task));
}

pub fn finish_step(desk: &mut Desk<'_>) -> Result<Reply> {
    desk.project.ok_or_else(|| untracked(desk.machine))?;
    let Some(Step { task, .. }) = desk.step() else { refuse!("no plan is running; start one with `spar plan`") };
    if desk.level().is_some_and(Level::hands_over) && !task.has_test() {
        refuse!(
            "this step is at {} and has left no test; write one first (`spar guide handing-work-back`)",
            task.level
        );
    }
    proposals::discard(desk.machine, task);
    let plan = desk.plan.as_mut().expect("a step is active");
    plan.go_to(plan.current + 1);
    let reply = describe(plan);
    desk.start_afresh();
    Ok(reply)
}

fn describe(plan: &Plan) -> Reply {
    let level = |step: &Step| step.task.phase.has_level().then_some(step.task.level);
    let line = |(step, number): (&Step, usize)| {
        let mark = match step.status {
            Status::Done => 'x',
            Status::Active => '>',
            Status::Todo => ' ',
        };
        format!(
            "  [{mark}] {number}. {}{}",
            step.title,
            level(step).map_or(String::new(), |level| format!(", {level}"))
        )
    };
    let place = match plan.active() {
        Some(_) => format!("step {} of {}", plan.current + 1, plan.steps.len()),
        None => "finished".into(),
    };
    let steps = plan.steps.iter().map(|step| {
        json!({"title": step.title, "status": step.status, "phase": step.task.phase, "level": level(step), "concepts": step.task.concepts})
    });
    Reply::new(
        format!("spar: plan {}, {place}\n{}", quoted(&plan.title), plan.steps.iter().zip(1..).map(line).join("\n")),
        json!({"title": plan.title, "created": plan.created, "current": plan.current, "steps": steps.collect_vec()}),
    )
}
