//! The commands that an agent runs for its session's task.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use crate::desk::Desk;
use crate::fact::Kind;
use crate::level::Level;
use crate::machine::variable;
use crate::proposals::LARGEST_MIB;
use crate::work::gaps::{self, NewGap};
use crate::work::{at_desk, closing, planning, tasks};
use crate::{Machine, Reply, Result, refuse};

#[derive(clap::Args)]
pub struct Session {
    /// The session, as spar's messages name it [default: $CLAUDE_CODE_SESSION_ID]
    #[arg(long = "session", value_name = "ID", allow_hyphen_values = true)]
    id: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Arm the gate for a session, where it waits for that
    On(Session),
    /// Set the task's level from the gap log, and say why
    SuggestLevel {
        #[command(flatten)]
        session: Session,
        /// An idea that the task turns on; repeat it for each
        #[arg(long = "concept", value_name = "CONCEPT", num_args = 1..)]
        concepts: Vec<String>,
    },
    /// Overrule the task's level
    Level {
        #[command(flatten)]
        session: Session,
        /// 0 rush, 1 standard, 2 skeleton or 3 transcript
        #[arg(value_parser = level, allow_negative_numbers = true)]
        level: Level,
    },
    /// Record the user's three answers, which opens the gate
    Predict {
        #[command(flatten)]
        session: Session,
        /// Where it belongs, and why there
        #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
        q1: String,
        /// How they would approach it
        #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
        q2: String,
        /// Where it will go wrong
        #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
        q3: String,
    },
    /// Open the gate for a task that has nothing to teach
    Mark {
        #[command(flatten)]
        session: Session,
        /// A rename, formatting, comments, a local pattern repeated
        #[arg(long, required = true)]
        trivial: bool,
    },
    /// Drop to level 0 for the rest of the session
    Rush {
        #[command(flatten)]
        session: Session,
        /// End the rush
        #[arg(long)]
        off: bool,
    },
    /// Begin a new task, and arm the gate again
    Next(Session),
    /// Store the agent's version of a file, for the closing review
    Propose {
        #[command(flatten)]
        session: Session,
        /// Where the code belongs
        #[arg(long)]
        file: PathBuf,
        /// The whole file [default: stdin]
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
    },
    /// Show the prediction, and how the user's code differs from the agent's
    Done(Session),
    /// Write down a gap
    Log {
        #[command(flatten)]
        session: Session,
        /// The idea that was missed, in words that fit any project
        #[arg(long)]
        concept: String,
        /// What the user thought
        #[arg(long, allow_hyphen_values = true)]
        model: String,
        /// What is true
        #[arg(long, allow_hyphen_values = true)]
        reality: String,
        /// Only a misconception counts against calibration, and an improvement is no gap
        #[arg(long, default_value_t, ignore_case = true)]
        kind: Kind,
        /// Which of the three answers was wrong
        #[arg(long, value_name = "1-3")]
        question: Option<u8>,
    },
    /// Finish the plan's active step: `spar step done`
    Step {
        #[arg(value_parser = ["done"])]
        action: String,
        #[command(flatten)]
        session: Session,
    },
}

fn level(typed: &str) -> Result<Level, &'static str> {
    typed.trim().parse().unwrap_or(u8::MAX).try_into()
}

impl Session {
    fn run(self, machine: &Machine, work: impl FnOnce(&mut Desk<'_>) -> Result<Reply>) -> Result<Reply> {
        let Some(id) = self.id.or_else(|| variable("CLAUDE_CODE_SESSION_ID")) else {
            refuse!("--session <id> is required; the gate's message names the id")
        };
        at_desk(machine, &id, work)
    }
}

impl Command {
    pub fn run(self, machine: &Machine) -> Result<Reply> {
        match self {
            Command::On(session) => session.run(machine, tasks::engage),
            Command::SuggestLevel { session, concepts } => {
                session.run(machine, |desk| tasks::suggest_level(desk, &concepts))
            }
            Command::Level { session, level } => session.run(machine, |desk| tasks::set_level(desk, level)),
            Command::Predict { session, q1, q2, q3 } => {
                session.run(machine, |desk| tasks::predict(desk, &[], [&q1, &q2, &q3]))
            }
            Command::Mark { session, .. } => session.run(machine, tasks::mark_trivial),
            Command::Rush { session, off } => session.run(machine, |desk| tasks::rush(desk, !off)),
            Command::Next(session) => session.run(machine, tasks::next),
            Command::Propose { session, file, text } => {
                let content = text.map_or_else(piped, |text| Ok(text.into_bytes()))?;
                session.run(machine, |desk| tasks::propose(desk, &file, &content))
            }
            Command::Done(session) => session.run(machine, closing::done),
            Command::Log { session, concept, model, reality, kind, question } => {
                let new =
                    NewGap { concept: &concept, your_model: &model, reality: &reality, kind, question, project: None };
                session.run(machine, |desk| gaps::log(desk, &new))
            }
            Command::Step { session, .. } => session.run(machine, planning::finish_step),
        }
    }
}

/// Reads one byte past the limit, so that too much is refused and not cut short.
fn piped() -> Result<Vec<u8>> {
    let mut content = Vec::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin().take((LARGEST_MIB << 20) + 1).read_to_end(&mut content)?;
    }
    Ok(content)
}
