//! The figures of a run, as markdown tables with a column for each size.

use std::sync::Mutex;

use itertools::Itertools;

struct Cell {
    table: String,
    column: String,
    row: String,
    text: String,
}

static HEADING: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));
static CELLS: Mutex<Vec<Cell>> = Mutex::new(Vec::new());

/// Says where the figures that follow belong.
pub fn heading(table: &str, column: impl Into<String>) {
    let column = column.into();
    eprintln!("{table}: {column}");
    *HEADING.lock().unwrap() = (table.to_owned(), column);
}

/// Keeps a figure for the tables, and shows it on stderr meanwhile.
pub fn figure(row: &str, text: String) {
    eprintln!("  {row:48}{text}");
    let (table, column) = HEADING.lock().unwrap().clone();
    CELLS.lock().unwrap().push(Cell { table, column, row: row.to_owned(), text });
}

pub fn print() {
    let cells = CELLS.lock().unwrap();
    for table in cells.iter().map(|cell| &cell.table).unique() {
        let cells = cells.iter().filter(|cell| cell.table == *table).collect_vec();
        let columns = cells.iter().map(|cell| &cell.column).unique().collect_vec();
        println!("## {table}\n\n| | {} |\n|---|{}", columns.iter().join(" | "), "--:|".repeat(columns.len()));
        for row in cells.iter().map(|cell| &cell.row).unique() {
            let at = |column| cells.iter().find(|cell| (&cell.row, &cell.column) == (row, column));
            let mut texts = columns.iter().map(|column| at(*column).map_or("", |cell| &cell.text));
            println!("| {row} | {} |", texts.join(" | "));
        }
        println!();
    }
}

/// A time in milliseconds, and its ratio to the time of `true`.
pub fn timing(time: f64, floor: f64) -> String {
    format!("{} ({}×)", duration(time), rounded(time / floor))
}

pub fn duration(milliseconds: f64) -> String {
    if milliseconds < 1000.0 { rounded(milliseconds) + " ms" } else { rounded(milliseconds / 1000.0) + " s" }
}

pub fn megabytes(bytes: u64) -> String {
    rounded(bytes as f64 / 1e6) + " MB"
}

pub fn rounded(figure: f64) -> String {
    if figure < 10.0 { format!("{figure:.1}") } else { grouped(figure.round() as usize) }
}

/// `12,345`
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
