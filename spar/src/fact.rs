//! What spar's journal holds. Bodies are MessagePack with named fields, so a field can be added.

use std::fmt;

use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use spor_journal::{Draft, Event};

use crate::level::Level;

const VERSION: u16 = 1;

/// `task` is a task's id, which is all that ties a gap to the prediction that it spoils.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Suggested {
        task: String,
        level: Level,
        concepts: Vec<String>,
    },
    Overridden {
        task: String,
        from: Option<Level>,
        to: Level,
    },
    /// The three answers, as they were given. A second one for a task replaces the first.
    Predicted {
        task: String,
        level: Level,
        concepts: Vec<String>,
        answers: [String; 3],
    },
    /// A prediction that was taken in from older files, which kept no answers.
    Tallied {
        task: String,
        level: Level,
        blanks: u8,
    },
    /// The prediction has been compared with what was built.
    Examined {
        task: String,
    },
    MarkedTrivial {
        task: String,
    },
    Rushed {
        on: bool,
    },
    Logged(Box<Entry>),
    Reviewed {
        gap: String,
        correct: bool,
    },
    Focused {
        concepts: Vec<Focus>,
    },
    /// Marks one of the older files as taken in.
    Imported {
        file: String,
        skipped: usize,
    },
}

/// A gap as it was written down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub id: String,
    pub concept: String,
    pub kind: Kind,
    pub your_model: String,
    pub reality: String,
    /// Which of the three questions was answered wrongly.
    pub question: Option<u8>,
    pub level: Option<Level>,
    pub task: Option<String>,
    /// The step's title or the start of the prompt. It reminds the user, and stays out of what they might show others.
    pub occasion: String,
    pub project: String,
    pub stack: Option<String>,
    /// Where a gap from older files had got to.
    pub carried: Option<Standing>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Misconception,
    TypoBug,
    Improvement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// From 1 to 5.
    #[serde(rename = "box")]
    pub box_number: u8,
    #[serde(serialize_with = "write_day", deserialize_with = "read_day")]
    pub due: Date,
    pub hits: u32,
    pub misses: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Focus {
    pub concept: String,
    /// The last day that it holds.
    #[serde(serialize_with = "write_day", deserialize_with = "read_day")]
    pub until: Date,
}

pub(crate) fn write_day<S: Serializer>(day: &Date, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(day)
}

fn read_day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Date, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["misconception", "typo-bug", "improvement"][*self as usize])
    }
}

impl Fact {
    fn kind(&self) -> &'static str {
        match self {
            Fact::Suggested { .. } => "level.suggested",
            Fact::Overridden { .. } => "level.overridden",
            Fact::Predicted { .. } => "task.predicted",
            Fact::Tallied { .. } => "task.tallied",
            Fact::Examined { .. } => "task.examined",
            Fact::MarkedTrivial { .. } => "task.trivial",
            Fact::Rushed { .. } => "session.rushed",
            Fact::Logged(_) => "gap.logged",
            Fact::Reviewed { .. } => "gap.reviewed",
            Fact::Focused { .. } => "focus.set",
            Fact::Imported { .. } => "file.imported",
        }
    }

    pub(crate) fn draft(&self, time: i64, actor: &str) -> Draft {
        let body = rmp_serde::to_vec_named(self).expect("a fact holds only plain data");
        let (stream, actor, kind) = ("learning".into(), actor.into(), self.kind().into());
        Draft { stream, time, actor, kind, version: VERSION, cause: None, body }
    }

    /// `None` for what a later release wrote.
    pub(crate) fn of(event: &Event) -> Option<Fact> {
        rmp_serde::from_slice(event.body.as_ref().filter(|_| event.envelope.version == VERSION)?).ok()
    }
}

#[test]
fn stored_bytes_are_pinned() {
    let fact = Fact::Reviewed { gap: "g-0001".into(), correct: true };
    let draft = fact.draft(0, "cli");
    assert_eq!(draft.body, b"\x81\xa8reviewed\x82\xa3gap\xa6g-0001\xa7correct\xc3");
    assert_eq!(Fact::of(&draft.clone().supposed_at(1)), Some(fact));
    assert_eq!(Fact::of(&Draft { version: 2, ..draft }.supposed_at(1)), None);
}
