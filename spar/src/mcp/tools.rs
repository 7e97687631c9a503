//! The tools. Each is a struct of its arguments, whose doc comments are what the agent reads.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::fact::Kind;
use crate::level::Level;
use crate::work::gaps::{self, NewGap};
use crate::work::{at_desk, closing, report, tasks};
use crate::{Error, Machine, Reply, Result, refuse};

type Run = fn(JsonObject, &Machine, &str) -> Result<Reply>;

pub fn all() -> Vec<(Tool, Run)> {
    vec![
        tool::<SuggestLevel>("suggest_level"),
        tool::<SetLevel>("set_level"),
        tool::<Predict>("predict"),
        tool::<MarkTrivial>("mark_trivial"),
        tool::<Propose>("propose"),
        tool::<Done>("done"),
        tool::<LogGap>("log_gap"),
        tool::<NextDue>("next_due"),
        tool::<ReviewGap>("review_gap"),
        tool::<Stats>("stats"),
    ]
}

struct Caller<'a> {
    machine: &'a Machine,
    session: &'a str,
    /// The session is the server's own, which no gate watches.
    is_ungated: bool,
}

trait Arguments: DeserializeOwned + JsonSchema {
    /// Whether it takes a `session`.
    const OF_A_SESSION: bool = true;
    const ONLY_READS: bool = false;

    fn run(self, caller: &Caller<'_>) -> Result<Reply>;
}

fn tool<T: Arguments>(name: &'static str) -> (Tool, Run) {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    let description = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
    if T::OF_A_SESSION {
        schema["properties"]["session"] =
            json!({"type": "string", "description": "The session id, if a message from spar has named one."});
    }
    // Some hosts' models take only one type for a value, and no formats.
    let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
    for property in properties.values_mut().filter_map(Value::as_object_mut) {
        property.retain(|key, _| key != "format" && key != "default");
        if let Some(Value::Array(types)) = property.get("type") {
            property.insert("type".into(), types[0].clone());
        }
    }
    let required = schema.get("required").cloned().unwrap_or(json!([]));
    let plain = [("type", "object".into()), ("properties", properties.into()), ("required", required)];
    let hints = ToolAnnotations::new().read_only(T::ONLY_READS).destructive(false).open_world(false);
    let tool = Tool::new(name, description, JsonObject::from_iter(plain.map(|(key, value)| (key.to_owned(), value))));
    (tool.with_annotations(hints), |mut arguments, machine, own_session| {
        // Models fill an optional argument with nothing, and mean to leave it out.
        arguments.retain(|_, value| !value.is_null());
        let named =
            arguments.remove("session").and_then(|id| Some(id.as_str()?.trim().to_owned())).filter(|id| !id.is_empty());
        let parsed = serde_path_to_error::deserialize::<_, T>(Value::Object(arguments));
        let caller = Caller { machine, session: named.as_deref().unwrap_or(own_session), is_ungated: named.is_none() };
        parsed.map_err(|error| Error::Refused(format!("bad arguments: {error}")))?.run(&caller)
    })
}

/// How much of a task the user should do themselves, and why, with the questions to ask them. Without a session it
/// records nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SuggestLevel {
    /// One to three ideas that the task turns on, such as "transaction boundaries in an ORM".
    concepts: Vec<String>,
}

impl Arguments for SuggestLevel {
    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        if self.concepts.is_empty() {
            refuse!("name at least one concept");
        }
        if caller.is_ungated {
            return tasks::preview_level(caller.machine, &self.concepts);
        }
        at_desk(caller.machine, caller.session, |desk| tasks::suggest_level(desk, &self.concepts))
    }
}

/// Overrule the task's level, when the user asks for another.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetLevel {
    /// 0 rush, 1 standard, 2 skeleton or 3 transcript.
    #[schemars(with = "u8", range(max = 3))]
    level: Level,
}

impl Arguments for SetLevel {
    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        at_desk(caller.machine, caller.session, |desk| tasks::set_level(desk, self.level))
    }
}

/// Record the user's three answers in their own words, "no idea" included. Never answer for them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Predict {
    /// The concepts given to suggest_level, if that was called without a session.
    #[serde(default)]
    concepts: Vec<String>,
    /// Where it belongs, and why there.
    q1: String,
    /// How they would approach it.
    q2: String,
    /// Where it will go wrong.
    q3: String,
}

impl Arguments for Predict {
    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        at_desk(caller.machine, caller.session, |desk| {
            // With no hooks to see the work, each prediction is the only sign of a new task.
            if caller.is_ungated && desk.task().phase.has_prediction() && desk.step().is_none() {
                desk.start_afresh();
            }
            tasks::predict(desk, &self.concepts, [&self.q1, &self.q2, &self.q3])
        })
    }
}

/// Open the gate for a task that teaches nothing: a rename, formatting, comments. In doubt, it is not trivial.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MarkTrivial {}

impl Arguments for MarkTrivial {
    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        at_desk(caller.machine, caller.session, tasks::mark_trivial)
    }
}

/// At levels 2 and 3, store a file as you would have finished it, for done to compare with.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Propose {
    /// Where the code belongs.
    file: String,
    /// The whole file.
    text: String,
}

impl Arguments for Propose {
    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        at_desk(caller.machine, caller.session, |desk| tasks::propose(desk, self.file.as_ref(), self.text.as_bytes()))
    }
}

/// The closing review: the user's prediction, and how their code differs from yours.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Done {}

impl Arguments for Done {
    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        at_desk(caller.machine, caller.session, closing::done)
    }
}

/// Write down one thing that the user had wrong, so that it comes back. No code, business rules or secrets.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LogGap {
    /// The idea that was missed, in words that fit any project.
    concept: String,
    /// What the user thought.
    your_model: String,
    /// What is true.
    reality: String,
    /// A misconception, unless you say otherwise.
    #[serde(default)]
    kind: Kind,
    /// Which of the three answers was wrong.
    #[schemars(range(min = 1, max = 3))]
    question: Option<u8>,
    /// The project's name, if it is not this one.
    project: Option<String>,
}

impl Arguments for LogGap {
    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        let Self { concept, your_model, reality, kind, question, project } = &self;
        let project = project.as_deref().filter(|name| !name.trim().is_empty());
        let new = NewGap { concept, your_model, reality, kind: *kind, question: *question, project };
        at_desk(caller.machine, caller.session, |desk| gaps::log(desk, &new))
    }
}

/// The one gap to ask the user about today, if any is due.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NextDue {}

impl Arguments for NextDue {
    const OF_A_SESSION: bool = false;
    const ONLY_READS: bool = true;

    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        let record = caller.machine.record()?;
        let question =
            record.due(caller.machine.today()).first().map(|gap| gaps::question_on(gap, "Then call review_gap."));
        Ok(Reply::new(question.unwrap_or("spar: nothing is due".into()), Value::Null))
    }
}

/// Record whether the user explained a gap that came back.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReviewGap {
    /// Such as g-0007.
    gap_id: String,
    correct: bool,
}

impl Arguments for ReviewGap {
    const OF_A_SESSION: bool = false;

    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        gaps::review(caller.machine, &self.gap_id, self.correct)
    }
}

/// Calibration by week, the concepts by weakness, and what is due.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Stats {}

impl Arguments for Stats {
    const OF_A_SESSION: bool = false;
    const ONLY_READS: bool = true;

    fn run(self, caller: &Caller<'_>) -> Result<Reply> {
        report::stats(caller.machine)
    }
}
