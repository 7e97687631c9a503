//! Printing. Users' text stays text: nothing in it can steer the terminal.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use serde::Serialize;
pub use spor_engine::ports::when;
use spor_engine::text::{one_line, printable};
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const HEADING: Style = Style::new().bold();
/// A node's id, a command or a flag.
pub const NAME: Style = AnsiColor::Cyan.on_default();
pub const ASIDE: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
const PREFIXES: [(&str, Style); 2] = [("error:", BAD.bold()), ("warning:", AnsiColor::Yellow.on_default().bold())];

/// The flag that every reporting command has. It may stand before or after a subcommand.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Format {
    /// Prints `value` under `--json`, and otherwise `line`.
    pub fn report(self, value: &impl Serialize, line: &str) -> anyhow::Result<()> {
        Ok(if self.json { json(value) } else { text(&format!("{line}\n")) }?)
    }
}

/// Prints one formatted line to stdout, and returns early if that fails.
#[macro_export]
macro_rules! say {
    ($($format:tt)*) => {
        $crate::output::text(&(format!($($format)*) + "\n"))?
    };
}

pub fn text(text: &str) -> io::Result<()> {
    io::stdout().write_all(printable(text).as_bytes())
}

/// One line of styled parts.
pub fn styled(parts: &[(Style, &str)]) -> io::Result<()> {
    io::stdout().write_all((painted(AutoStream::choice(&io::stdout()), parts) + "\n").as_bytes())
}

/// `choice` is `Never` in a pipe, on a dumb terminal and under `NO_COLOR`.
fn painted(choice: ColorChoice, parts: &[(Style, &str)]) -> String {
    let paint = |(style, text): &(Style, &str)| {
        let style = if choice == ColorChoice::Never { PLAIN } else { *style };
        format!("{style}{}{style:#}", printable(text))
    };
    parts.iter().map(paint).collect()
}

/// The hunks of a unified diff, each line behind `indent`.
pub fn hunks<'a>(indent: &str, lines: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
    lines.into_iter().try_for_each(|line| {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            Some('@') => ASIDE,
            _ => PLAIN,
        };
        styled(&[(PLAIN, indent), (style, line)])
    })
}

/// A file's exact bytes, unless a terminal would act on them.
pub fn file(contents: &str) -> io::Result<()> {
    if io::stdout().is_terminal() { text(contents) } else { io::stdout().write_all(contents.as_bytes()) }
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    file(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// A line on stderr: a warning, a count, an error.
pub fn note(line: &str) {
    let (prefix, style) = PREFIXES.into_iter().find(|(prefix, _)| line.starts_with(prefix)).unwrap_or(("", PLAIN));
    let parts = [(style, prefix), (PLAIN, &line[prefix.len()..])];
    let _ = writeln!(io::stderr(), "{}", painted(AutoStream::choice(&io::stderr()), &parts));
}

/// Rows with every column but the last padded to its widest cell.
pub fn table<const N: usize>(rows: &[[String; N]]) -> io::Result<()> {
    table_aligned(rows, 0..0)
}

/// A table whose `figures` columns are aligned to the right.
pub fn table_aligned<const N: usize>(rows: &[[String; N]], figures: std::ops::Range<usize>) -> io::Result<()> {
    let rows: Vec<[String; N]> = rows.iter().map(|row| row.each_ref().map(|cell| one_line(cell, usize::MAX))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded = |column: usize| {
            let cell = &row[column];
            let padding = " ".repeat(widths[column].min(200).saturating_sub(cell.width()));
            if figures.contains(&column) { format!("{padding}{cell}  ") } else { format!("{cell}{padding}  ") }
        };
        let cells: String = (0..N).map(padded).collect();
        cells.trim_end().to_owned() + "\n"
    };
    text(&rows.iter().map(line).collect::<String>())
}
