//! Printing. Users' text stays text: nothing in it can steer the terminal.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;
use spor_engine::ports::local;
use spor_engine::text::{is_unprintable, one_line};

/// Prints one formatted line to stdout, and returns early if that fails.
#[macro_export]
macro_rules! say {
    ($($format:tt)*) => {
        $crate::output::text(&(format!($($format)*) + "\n"))?
    };
}

fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c| is_unprintable(c) && c != '\n' && c != '\t', "\u{fffd}")
}

pub fn text(text: &str) -> io::Result<()> {
    io::stdout().write_all(printable(text).as_bytes())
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
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Rows with every column but the last padded to its widest cell.
pub fn table<const N: usize>(rows: &[[String; N]]) -> io::Result<()> {
    table_aligned(rows, 0..0)
}

/// A table whose `figures` columns are aligned to the right.
pub fn table_aligned<const N: usize>(rows: &[[String; N]], figures: std::ops::Range<usize>) -> io::Result<()> {
    let rows: Vec<[String; N]> = rows.iter().map(|row| row.each_ref().map(|cell| one_line(cell, usize::MAX))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded = |column: usize| match (&row[column], widths[column].min(200)) {
            (cell, width) if figures.contains(&column) => format!("{cell:>width$}  "),
            (cell, width) => format!("{cell:width$}  "),
        };
        let cells: String = (0..N).map(padded).collect();
        cells.trim_end().to_owned() + "\n"
    };
    text(&rows.iter().map(line).collect::<String>())
}

/// A local time, to the minute.
pub fn when(millis: i64) -> String {
    local(millis).strftime("%Y-%m-%d %H:%M").to_string()
}
