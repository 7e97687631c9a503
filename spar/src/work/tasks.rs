//! Getting a task through the gate: its level, the prediction, and the ways round.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use super::{ANSWER_CHARS, admit_concepts};
use crate::config::{Config, real};
use crate::desk::Desk;
use crate::fact::Fact;
use crate::level::{self, Level, Suggestion};
use crate::proposals::{self, LARGEST_MIB, MARKER, Proposal, Source};
use crate::task::{Move, Phase, Task};
use crate::text::{concept_key, counted, is_blank};
use crate::{Machine, Reply, Result, logbook, refuse, text};

pub const QUESTIONS: [&str; 3] = [
    "Where does this belong, and why there?",
    "How would you approach it? (two sentences)",
    "Where will this go wrong?",
];
const ANSWER_FLAGS: &str = r#"--q1 "…" --q2 "…" --q3 "…""#;

fn suggestion(machine: &Machine, concepts: &[String]) -> Suggestion {
    match machine.record() {
        Ok(record) => level::suggest(&record, concepts, machine.today()),
        // The gate cannot be passed without a level.
        Err(error) => Suggestion { level: Level::Standard, reason: format!("the gap log cannot be read ({error})") },
    }
}

/// The level that these concepts would get. Nothing is recorded.
pub fn preview_level(machine: &Machine, concepts: &[String]) -> Result<Reply> {
    let Suggestion { level, reason } = suggestion(machine, &admit_concepts(machine, concepts)?);
    let text = format!("spar: {level}, {reason}\n{}\nThen call predict.", asking(&machine.config()?));
    Ok(Reply::new(text, json!({"level": level, "reason": reason})))
}

pub fn suggest_level(desk: &mut Desk<'_>, concepts: &[String]) -> Result<Reply> {
    let concepts = admit_concepts(desk.machine, concepts)?;
    let keys = |concepts: &[String]| concepts.iter().map(|concept| concept_key(concept)).sorted().collect_vec();
    let task = desk.task();
    let has_moved_on = match task.phase {
        Phase::Trivial | Phase::Closed => true,
        Phase::Asked | Phase::Predicted => task.edits > 0 && keys(&task.concepts) != keys(&concepts),
        Phase::Open | Phase::HandedOver => false,
    };
    if has_moved_on {
        desk.start_afresh();
    }
    let (reason, fact) = take_suggestion(desk, concepts);
    logbook::note(desk.machine, vec![fact])?;
    let mut reply = level_reply(desk, reason);
    if desk.task().phase.has_prediction() {
        reply.text += &format!(
            "\nThis task has its prediction. If the work is new, run `{}` and ask again.",
            desk.command("next")
        );
    }
    Ok(reply)
}

fn take_suggestion(desk: &mut Desk<'_>, concepts: Vec<String>) -> (String, Fact) {
    let (Suggestion { level, reason }, now) = (suggestion(desk.machine, &concepts), desk.machine.millis());
    let task = desk.task_mut();
    (task.level, task.concepts) = (level, concepts.clone());
    task.advance(Move::Level, now);
    (reason, Fact::Suggested { task: task.id.clone(), level: desk.level().unwrap_or(level), concepts })
}

pub fn set_level(desk: &mut Desk<'_>, to: Level) -> Result<Reply> {
    let now = desk.machine.millis();
    let task = desk.task_mut();
    let from = task.phase.has_level().then_some(task.level);
    task.level = to;
    task.advance(Move::Level, now);
    if from != Some(to) {
        let fact = Fact::Overridden { task: task.id.clone(), from, to };
        logbook::note(desk.machine, vec![fact])?;
    }
    Ok(level_reply(desk, "chosen by the user".into()))
}

fn level_reply(desk: &Desk<'_>, reason: String) -> Reply {
    let level = desk.level().unwrap_or_default();
    let reason = if desk.session.rush { format!("rush is on until `{} --off`", desk.command("rush")) } else { reason };
    let next =
        if level == Level::Rush || desk.task().phase.has_prediction() { brief(desk, level) } else { questions(desk) };
    let json = json!({"task": desk.task().id, "level": level, "reason": reason, "concepts": desk.task().concepts});
    Reply::new(format!("spar: {level}, {reason}\n{next}"), json)
}

/// What the agent must ask, and how to record the answers.
pub fn questions(desk: &Desk<'_>) -> String {
    format!(
        "{}\nRecord their own words, \"no idea\" included:\n  {} {ANSWER_FLAGS}",
        asking(desk.config),
        desk.command("predict")
    )
}

fn asking(config: &Config) -> String {
    let language = match config.language.as_str() {
        "en" | "" => String::new(),
        other => format!(" in the language {}", text::quoted(other)),
    };
    let list = QUESTIONS.iter().zip(1..).map(|(question, number)| format!("  {number}. {question}")).join("\n");
    format!("Before you write anything, ask the user{language}, and wait for the answers:\n{list}")
}

/// Who writes what from here on.
fn brief(desk: &Desk<'_>, level: Level) -> String {
    let (propose, done) = (desk.command("propose"), desk.command("done"));
    match level {
        Level::Rush => "Do it all, and ask one half-minute question afterwards. See `spar guide the-loop`.".into(),
        Level::Standard => format!("Implement it, then run `{done}`. See `spar guide the-closing-review`."),
        Level::Skeleton => format!(
            "Write the signatures, the wiring and a failing test. Leave the deciding lines to the user, each place marked \
             `{MARKER} …)`.\nStore your own solution, unseen, from stdin: `{propose} --file <path>`.\n\
             When the user has finished, run `{done}`. See `spar guide handing-work-back`."
        ),
        Level::Transcript => format!(
            "Write a failing test and no other file. Give the code in the chat, for the user to type and place.\n\
             Store each file as it should end up, from stdin: `{propose} --file <path>`.\n\
             When the user has finished, run `{done}`. See `spar guide handing-work-back`."
        ),
    }
}

/// `concepts` serve a task that has no level yet.
pub fn predict(desk: &mut Desk<'_>, concepts: &[String], answers: [&str; 3]) -> Result<Reply> {
    let machine = desk.machine;
    let concepts = admit_concepts(machine, concepts)?;
    let [q1, q2, q3] = answers.map(|answer| machine.admit("an answer", answer, ANSWER_CHARS));
    let answers = [q1?, q2?, q3?];
    // Until work has begun the answers can be amended. After that they are about something new.
    if desk.task().phase.has_prediction() && (desk.task().edits > 0 || desk.task().phase != Phase::Predicted) {
        let Task { level, concepts, .. } = desk.start_afresh();
        *desk.task_mut() = Task { phase: Phase::Asked, level, concepts, ..Task::default() };
    }
    let (mut facts, mut suggested) = (Vec::new(), String::new());
    if !desk.task().phase.has_level() || !concepts.is_empty() {
        let (reason, fact) = take_suggestion(desk, concepts);
        facts.push(fact);
        suggested = format!(", {reason}");
    }
    let level = desk.level().unwrap_or_default();
    let task = desk.task_mut();
    (task.answers, task.edits) = (answers.clone(), 0);
    task.advance(Move::Predict, machine.millis());
    let blanks = answers.iter().filter(|answer| is_blank(answer)).count();
    let json = json!({"task": task.id, "level": level, "blanks": blanks});
    facts.push(Fact::Predicted { task: task.id.clone(), level, concepts: task.concepts.clone(), answers });
    logbook::note(machine, facts)?;
    let blank = if blanks > 0 { format!("; {} kept as \"no idea\"", counted(blanks, "answer")) } else { String::new() };
    Ok(Reply::new(format!("spar: prediction recorded at {level}{suggested}{blank}\n{}", brief(desk, level)), json))
}

pub fn mark_trivial(desk: &mut Desk<'_>) -> Result<Reply> {
    let now = desk.machine.millis();
    if desk.task().phase != Phase::Trivial {
        logbook::note(desk.machine, vec![Fact::MarkedTrivial { task: desk.task().id.clone() }])?;
    }
    desk.task_mut().advance(Move::Mark, now);
    let text = format!(
        "spar: marked trivial, so the gate is open for this task. For the next one, run `{}`.",
        desk.command("next")
    );
    Ok(Reply::new(text, json!({"task": desk.task().id, "trivial": true})))
}

pub fn rush(desk: &mut Desk<'_>, on: bool) -> Result<Reply> {
    if std::mem::replace(&mut desk.session.rush, on) != on {
        logbook::note(desk.machine, vec![Fact::Rushed { on }])?;
    }
    let text = if on { level_reply(desk, String::new()).text } else { "spar: rush is off".into() };
    Ok(Reply::new(text, json!({"rush": on})))
}

pub fn engage(desk: &mut Desk<'_>) -> Result<Reply> {
    desk.session.engaged = true;
    Ok(Reply::new("spar: the gate is on for this session", json!({"engaged": true})))
}

pub fn next(desk: &mut Desk<'_>) -> Result<Reply> {
    desk.start_afresh();
    let text =
        if desk.session.rush { "a new task, but rush is still on" } else { "a new task; the gate is armed again" };
    Ok(Reply::new(format!("spar: {text}"), json!({"task": desk.task().id})))
}

pub fn propose(desk: &mut Desk<'_>, file: &Path, content: &[u8]) -> Result<Reply> {
    let machine = desk.machine;
    if content.len() as u64 > LARGEST_MIB << 20 {
        refuse!("the proposal is over {LARGEST_MIB} MiB; propose a smaller file");
    }
    let content = text::decode(content);
    if content.trim().is_empty() {
        refuse!("the proposal is empty; pass the file's whole text on stdin, or with --text");
    }
    let path = machine.cwd.join(file);
    if path.is_dir() {
        refuse!("{} is a folder; name the file that the code belongs in", path.display());
    }
    if !desk.task().phase.has_level() {
        refuse!("this task has no level yet; run `{} --concept <concept>` first", desk.command("suggest-level"));
    }
    let path = desk.config.locate(&path).map_or_else(|| real(&path), |place| place.path());
    let lines = content.lines().count();
    proposals::keep(machine, desk.task(), Proposal { file: path.clone(), content, source: Source::Chat })?;
    if desk.task().is_shared() {
        desk.task_mut().advance(Move::HandOver, machine.millis());
    }
    let text = format!("spar: kept {} for {}", counted(lines, "line"), file.display());
    Ok(Reply::new(text, json!({"file": path.to_string_lossy(), "lines": lines})))
}
