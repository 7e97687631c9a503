//! From the command line to a [`Command`], or to one line that says what is wrong with it.

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::builder::Styles;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};
use itertools::Itertools;
use spor_engine::redact::redact;

use crate::commands::Command;
use crate::{help, output};

const STYLES: Styles = Styles::plain().header(output::HEADING).usage(output::HEADING).literal(output::NAME);

/// What people type from habit, and the command that does it here.
const HABITS: [(&str, &str); 8] = [
    ("list", "query"),
    ("ls", "query"),
    ("find", "search"),
    ("new", "add"),
    ("done", "resolve"),
    ("close", "resolve"),
    ("delete", "rm"),
    ("pull", "sync"),
];

/// Memory for coding agents: a graph of decisions, rejected ideas, norms and tasks, kept in a journal and in git.
#[derive(Parser)]
#[command(name = "spor", disable_version_flag = true, max_term_width = 110, styles = STYLES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the version
    #[arg(short = 'v', short_alias = 'V', long)]
    version: bool,
}

/// `None` once help has been printed.
pub fn parse(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Option<Command>> {
    let words: Vec<OsString> = words.into_iter().map(|word| as_text_if_a_sentence(word.into())).collect();
    match Arguments::try_parse_from(&words) {
        Ok(Arguments { version: true, .. }) => Ok(Some(Command::Version)),
        Ok(Arguments { command: None, .. }) => Ok(help::command().print_help().map(|()| None)?),
        Ok(Arguments { command, .. }) => Ok(command),
        Err(plain) if plain.kind() == ErrorKind::DisplayHelp => {
            Ok(help::command().try_get_matches_from(&words).err().unwrap_or(plain).print().map(|()| None)?)
        }
        Err(mut error) => {
            keep_the_best_suggestion(&mut error, &words);
            let verb = words
                .get(1)
                .and_then(|verb| verb.to_str())
                .filter(|verb| Arguments::command().find_subcommand(verb).is_some());
            // It quotes what was typed, which may be a URL with a password.
            let rendered = redact(&error.render().to_string()).into_owned();
            let said =
                rendered.split("\n\n").take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
            let said = said.map(|part| part.trim().trim_start_matches("error: ").replace("tip: ", "")).join("; ");
            bail!("{said} (see `spor help{}`)", verb.map_or(String::new(), |verb| format!(" {verb}")))
        }
    }
}

/// The parser lists every command that is faintly like the one typed, with the likeliest last.
fn keep_the_best_suggestion(error: &mut clap::Error, words: &[OsString]) {
    let habit = HABITS.iter().find(|(typed, _)| words.get(1).is_some_and(|verb| verb == typed));
    let likeliest = match error.get(ContextKind::SuggestedSubcommand) {
        Some(ContextValue::Strings(names)) => names.last().cloned(),
        _ => None,
    };
    if error.kind() == ErrorKind::InvalidSubcommand
        && let Some(best) = habit.map(|(_, command)| (*command).to_owned()).or(likeliest)
    {
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![format!("did you mean '{best}'?").into()]));
    }
}

/// No flag has a space in its name, so "--force is a trap" is text. A leading space hides it from the parser.
fn as_text_if_a_sentence(word: OsString) -> OsString {
    match word.to_str() {
        Some(text)
            if text.starts_with('-')
                && text.split('=').next().is_some_and(|name| name.contains(char::is_whitespace)) =>
        {
            format!(" {text}").into()
        }
        _ => word,
    }
}

pub fn key_and_value(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as key=value")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

/// A count where 0 means no limit.
pub fn limit(count: usize) -> usize {
    if count == 0 { usize::MAX } else { count }
}

#[test]
fn the_commands_are_well_formed() {
    Arguments::command().debug_assert();
}

#[test]
fn every_command_that_a_skill_mentions_parses() {
    use spor_hosts::install::{SKILLS, agents_md};

    for text in SKILLS.iter().map(|skill| skill.text).chain([agents_md::ADVICE]) {
        let commands = text.split('`').skip(1).step_by(2).filter(|code| code.starts_with("spor ")).collect_vec();
        assert!(!commands.is_empty(), "{text}");
        for command in commands {
            let words = shlex::split(&command.replace("<date>", "2030-01-31")).unwrap();
            let error = Arguments::try_parse_from(words).err().filter(|error| error.kind() != ErrorKind::DisplayHelp);
            assert!(error.is_none(), "{command}: {error:?}");
        }
        for mention in text.split("/spor:").skip(1) {
            assert!(SKILLS.iter().any(|skill| mention.starts_with(skill.name)), "/spor:{mention}");
        }
    }
}
