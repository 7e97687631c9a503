//! The command tree as people read it: in groups, and with examples. It is built only when someone asks.

pub mod man;

use std::fmt::Write;

use clap::CommandFactory;
use clap::builder::{StyledStr, Styles};

use crate::arguments::Arguments;

/// Each heading, and the command that it starts at. The rest follow in the order in which they are declared.
const GROUPS: [(&str, &str); 6] = [
    ("Set up", "demo"),
    ("Record", "add"),
    ("Work with agents", "claim"),
    ("Read", "get"),
    ("Share", "sync"),
    ("Look after the store", "cost"),
];

const FIRST_STEPS: &str = "\
New here? `spor demo` shows the whole loop. Then run `spor install <agent>` once, and `spor enable` in a repo.
`spor help <command>` has the flags and examples. Every command that reports takes --json.";

struct Example {
    line: &'static str,
    meaning: &'static str,
}

fn examples() -> impl Iterator<Item = Example> {
    let rows = include_str!("examples.txt").lines().filter_map(|row| row.split_once("  # "));
    rows.map(|(line, meaning)| Example { line, meaning })
}

fn examples_of(command: &str) -> Vec<Example> {
    examples().filter(|example| example.line.split(' ').nth(1) == Some(command)).collect()
}

pub fn command() -> clap::Command {
    let plain = Arguments::command();
    let styles = plain.get_styles().clone();
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n{}\n{header}Options:{header:#}\n{{options}}\n\n{FIRST_STEPS}",
        groups(&plain),
        header = styles.get_header()
    );
    plain.help_template(template).mut_subcommands(|command| match examples_of(command.get_name()).as_slice() {
        [] => command,
        examples => command.after_help(listing(examples, &styles)),
    })
}

fn groups(tree: &clap::Command) -> String {
    let (header, literal) = (tree.get_styles().get_header(), tree.get_styles().get_literal());
    let shown = || tree.get_subcommands().filter(|command| !command.is_hide_set());
    let width = shown().map(|command| command.get_name().len()).max().unwrap_or(0);
    let row = |command: &clap::Command| {
        let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
        let heading = GROUPS.iter().find(|(_, first)| *first == name);
        let heading = heading.map(|(heading, _)| format!("\n{header}{heading}:{header:#}\n")).unwrap_or_default();
        format!("{heading}  {literal}{name:width$}{literal:#}  {about}\n")
    };
    shown().map(row).collect()
}

fn listing(examples: &[Example], styles: &Styles) -> StyledStr {
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut text = StyledStr::from(format!("{header}Examples:{header:#}"));
    for Example { line, meaning } in examples {
        write!(text, "\n  {literal}{line}{literal:#}\n      {meaning}").expect("a string takes any write");
    }
    text
}

#[test]
fn every_example_parses() {
    assert_eq!(examples().count(), include_str!("examples.txt").lines().count());
    for Example { line, .. } in examples() {
        let error = Arguments::command().try_get_matches_from(shlex::split(line).unwrap()).err();
        assert!(error.is_none(), "{line}: {error:?}");
    }
}
