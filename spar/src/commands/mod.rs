//! The command line: the list of commands, and the one place that turns their results into output and an exit code.

mod install;
mod session;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::config::{Activation, real};
use crate::work::{gaps, planning, report, setup};
use crate::{Error, Machine, Reply, Result, Shared, guide, mcp, refuse, text};

const HOOKS: &str = "An agent's host runs `spar hook <gate|skeleton|boundary|due|handover> [--agent <AGENT>]`, with its \
    payload on stdin.";

/// Keep learning while the agent writes the code: predict first, compare afterwards, and meet your gaps again.
#[derive(Parser)]
#[command(name = "spar", version, max_term_width = 110, after_help = HOOKS)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Answer in JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Act as if started in this folder
    #[arg(long, global = true, value_name = "FOLDER", display_order = 100)]
    cwd: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Wire spar into your agents: hooks, MCP server and skill
    Install(install::Hosts),
    /// Take it out of them again
    Uninstall(install::Hosts),
    /// Name a project, change its settings, or print them
    Setup(setup::Setup),
    /// Choose whether the gate is always on, or waits for `spar on`
    Activation {
        #[arg(ignore_case = true)]
        mode: Option<Activation>,
    },
    #[command(flatten)]
    Session(session::Command),
    /// Start, show or clear the project's plan
    Plan(Plan),
    /// List the gaps that have come due
    Due,
    /// Record whether a gap that came back was explained well
    Review(Review),
    /// Raise the level of some concepts for a while, or list those
    Focus {
        /// They replace what is in focus now
        concepts: Vec<String>,
        /// Take everything out of focus
        #[arg(long, conflicts_with = "concepts")]
        clear: bool,
    },
    /// Show calibration, the curriculum and what is due
    Stats,
    /// Write the same as one HTML file, and open it
    Dashboard(crate::page::Destination),
    /// Draw one idea as a small picture, and open it
    Card(Box<crate::card::Flags>),
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
    /// Print a section of the skill, or list them
    Guide { topic: Option<String> },
    /// Write spar as a plugin that is its own marketplace
    Emit {
        /// Where to write it
        #[arg(required_unless_present = "root")]
        folder: Option<PathBuf>,
        /// The same, as a flag
        #[arg(long, value_name = "FOLDER", conflicts_with = "folder")]
        root: Option<PathBuf>,
    },
    /// Serve the tools over MCP, on standard input and output
    Mcp,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("steps").args(["step", "from"])))]
struct Plan {
    /// What the whole plan is for
    #[arg(long, requires = "steps")]
    title: Option<String>,
    /// One step; repeat it for each
    #[arg(long, value_name = "TITLE")]
    step: Vec<String>,
    /// Read the steps from a markdown file's `## Task` and `### Task` headings
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Drop an unfinished plan for this one
    #[arg(long, requires = "steps")]
    replace: bool,
    /// Remove the plan
    #[arg(long, conflicts_with = "steps")]
    clear: bool,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("verdict").args(["ok", "nok"]).required(true)))]
struct Review {
    /// Such as g-0007
    gap: String,
    /// Explained well: it moves up a box
    #[arg(long)]
    ok: bool,
    /// Not explained: it starts over tomorrow
    #[arg(long)]
    nok: bool,
    /// Accepted like the other commands' flag; a gap belongs to no session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl Command {
    fn run(self, machine: &Machine) -> Result<Reply> {
        match self {
            Command::Install(hosts) => hosts.install(machine),
            Command::Uninstall(hosts) => hosts.uninstall(machine),
            Command::Setup(setup) => setup.run(machine),
            Command::Activation { mode } => setup::activation(machine, mode),
            Command::Session(command) => command.run(machine),
            Command::Plan(plan) => plan.run(machine),
            Command::Due => gaps::due(machine),
            Command::Review(review) => gaps::review(machine, &review.gap, review.ok),
            Command::Focus { concepts, clear } => {
                gaps::focus(machine, (clear || !concepts.is_empty()).then_some(&concepts))
            }
            Command::Stats => report::stats(machine),
            Command::Guide { topic } => guide::show(topic.as_deref()),
            Command::Emit { folder, root } => install::emit(machine, &folder.or(root).unwrap_or_default()),
            Command::Mcp => mcp::serve(machine).map(|()| Reply::new("", serde_json::Value::Null)),
            Command::Dashboard(destination) => crate::dashboard::run(machine, &destination),
            Command::Card(card) => card.run(machine),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "spar", &mut script);
                let script = text::decode(&script);
                Ok(Reply::new(&script, serde_json::json!({"script": script})))
            }
        }
    }
}

impl Plan {
    fn run(self, machine: &Machine) -> Result<Reply> {
        match self.from.map_or(Ok(self.step), |file| planning::steps_from(machine, &file))? {
            _ if self.clear => planning::clear(machine),
            steps if steps.is_empty() => planning::show(machine),
            steps => planning::start(machine, self.title.as_deref(), &steps, self.replace),
        }
    }
}

pub fn main(words: Vec<OsString>, shared: Shared) -> ExitCode {
    // redb panics on some damaged pages. That is caught, and reported as an error of the journal.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if place.file().contains("redb") => {}
        _ => report(panic),
    }));
    match run(words, shared) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {}", shared.complaint(&error));
            ExitCode::FAILURE
        }
    }
}

fn run(words: Vec<OsString>, shared: Shared) -> Result<()> {
    let Arguments { command, json, cwd } = match Arguments::try_parse_from(&words) {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => return Ok(help.print()?),
        Err(error) => refuse!("{}", complaint(&error, words.get(1))),
    };
    let Some(command) = command else { return Ok(Arguments::command().print_help()?) };
    let machine = Machine::from_process("cli", shared)?;
    let reply = command.run(&moved_to(machine, cwd.as_deref())?)?;
    let output = if json { format!("{:#}", reply.json) } else { text::printable(reply.text.trim_end()) };
    if !output.is_empty() {
        writeln!(io::stdout(), "{output}")?;
    }
    Ok(())
}

fn moved_to(machine: Machine, folder: Option<&Path>) -> Result<Machine> {
    match folder.map(|folder| real(&machine.cwd.join(folder))) {
        None => Ok(machine),
        Some(cwd) if cwd.is_dir() => Ok(Machine { cwd, ..machine }),
        Some(cwd) => refuse!("--cwd names {}, which is not a folder", cwd.display()),
    }
}

/// What the parser says, without its usage text.
fn complaint(error: &clap::Error, verb: Option<&OsString>) -> String {
    let said = error.to_string();
    let cause = said.split("\nUsage:").next().and_then(|said| said.split("\nFor more").next()).unwrap_or_default();
    let topic = verb.and_then(|verb| Some(format!(" {}", Arguments::command().find_subcommand(verb)?.get_name())));
    let cause = cause.trim().trim_start_matches("error: ").replace("\n\n  tip:", ";");
    format!("{cause} (see `spar help{}`)", topic.unwrap_or_default())
}

#[test]
fn the_command_list_is_well_formed() {
    Arguments::command().debug_assert();
}

#[test]
fn every_command_that_the_skill_mentions_parses() {
    let code = spor_hosts::install::SPAR_SKILL.split('`').skip(1).step_by(2);
    for command in code.filter(|code| code.starts_with("spar ")) {
        let error = Arguments::try_parse_from(shlex::split(command).unwrap()).err().filter(clap::Error::use_stderr);
        assert!(error.is_none(), "{command}: {error:?}");
    }
}
