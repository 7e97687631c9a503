//! How much of a task is the user's, and which level the record suggests.

use std::fmt;

use itertools::Itertools;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::record::Record;
use crate::text::{concept_key, counted, quoted};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Level {
    Rush,
    #[default]
    Standard,
    Skeleton,
    Transcript,
}

impl Level {
    pub const ALL: [Level; 4] = [Level::Rush, Level::Standard, Level::Skeleton, Level::Transcript];

    pub fn name(self) -> &'static str {
        ["rush", "standard", "skeleton", "transcript"][self as usize]
    }

    /// Whether the user writes some of the code, and so needs a test to check it by.
    pub fn hands_over(self) -> bool {
        self >= Level::Skeleton
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "level {} ({})", *self as u8, self.name())
    }
}

impl From<Level> for u8 {
    fn from(level: Level) -> u8 {
        level as u8
    }
}

impl TryFrom<u8> for Level {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        Level::ALL.get(usize::from(number)).copied().ok_or("a level is 0, 1, 2 or 3")
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub level: Level,
    pub reason: String,
}

/// Open gaps count together over all of the task's concepts.
pub fn suggest(record: &Record, concepts: &[String], today: Date) -> Suggestion {
    let open_on = |concept: &String| {
        let key = concept_key(concept);
        record.gaps.iter().filter(|gap| gap.key == key && gap.is_open()).count()
    };
    let open: usize = concepts.iter().map(open_on).sum();
    let those = |holds: &dyn Fn(&String) -> bool| concepts.iter().filter(|c| holds(c)).map(|c| quoted(c)).join(", ");
    let gaps = || format!("{} on {}", counted(open, "open gap"), those(&|concept| open_on(concept) > 0));
    let unknown = those(&|concept| record.no_idea.contains(&concept_key(concept)));
    let (level, reason) = match open {
        3.. => (Level::Transcript, gaps()),
        _ if !unknown.is_empty() => (Level::Transcript, format!("the last answer on {unknown} was \"no idea\"")),
        1.. => (Level::Skeleton, gaps()),
        0 if concepts.is_empty() => (Level::Standard, "no concept was named".into()),
        0 => (Level::Standard, format!("no open gaps on {}", those(&|_| true))),
    };
    let focused = those(&|concept| record.is_focused(&concept_key(concept), today));
    match Level::try_from(level as u8 + 1) {
        Ok(level) if !focused.is_empty() => {
            Suggestion { level, reason: format!("{reason}; one higher because {focused} is in focus") }
        }
        _ => Suggestion { level, reason },
    }
}
