//! `man`: a manual page for each program and each of its commands.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Arg, Command, CommandFactory};
use clap_mangen::roff::{Roff, bold, roman};
use spor_engine::text::counted;
use spor_hosts::{HookEvent, Host};

use super::examples_of;
use crate::arguments::Arguments;
use crate::context::Context;
use crate::say;

#[derive(clap::Args)]
pub struct Man {
    /// The folder for the pages, which is made if need be
    dir: PathBuf,
}

impl Man {
    pub fn run(self, context: &Context) -> Result<()> {
        let dir = context.path(&self.dir);
        fs_err::create_dir_all(&dir)?;
        let mut pages = 0;
        for program in [Arguments::command(), hook(), spor_spar::Arguments::command()] {
            let mut program = program.disable_help_subcommand(true);
            program.build();
            pages += write_pages(&program, &dir)?;
        }
        say!("wrote {} to {}", counted(pages, "page"), dir.display());
        Ok(())
    }
}

fn write_pages(command: &Command, dir: &Path) -> io::Result<usize> {
    let page = clap_mangen::Man::new(command.clone()).source(concat!("Spor ", env!("CARGO_PKG_VERSION")));
    let mut file = fs_err::File::create(dir.join(page.get_filename()))?;
    page.render(&mut file)?;
    let examples = command.get_bin_name().and_then(|name| name.strip_prefix("spor ")).map(examples_of);
    if let Some(examples) = examples.filter(|examples| !examples.is_empty()) {
        let mut roff = Roff::new();
        roff.control("SH", ["EXAMPLES"]);
        for example in examples {
            roff.control("TP", []).text([bold(example.line)]).text([roman(example.meaning)]);
        }
        file.write_all(roff.render().as_bytes())?;
    }
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    Ok(1 + shown.map(|command| write_pages(command, dir)).sum::<io::Result<usize>>()?)
}

/// `spor-hook` reads its arguments by hand, so it has no tree of its own.
fn hook() -> Command {
    let flag = |name: &'static str, value: &'static str| Arg::new(name).long(name).value_name(value);
    Command::new("spor-hook")
        .about("Answer a coding agent's hook")
        .long_about("Reads the agent's JSON on stdin, prints at most one line, and always exits 0 within a second.")
        .arg(Arg::new("EVENT").required(true).value_parser(HookEvent::ALL.map(HookEvent::verb)).help("What happened"))
        .arg(flag("host", "HOST").value_parser(Host::ALL.map(Host::name)).help("The agent that calls"))
        .arg(flag("scope", "SCOPE").value_parser(["user", "repo"]).help("Whose settings hold the hook"))
        .arg(flag("debounce", "SECONDS").help("How long a session must stay quiet before it is distilled"))
        .after_help(
            "`spor-hook doctor` and `spor-hook agents-md` are run by hand: see spor-doctor(1) and spor-agents-md(1).",
        )
}
