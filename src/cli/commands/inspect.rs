//! `rf inspect`: how a table is read, before anything is learned from it.

use std::path::PathBuf;

use crate::dataset::{self, ColumnSummary, ColumnType, Description};
use crate::read::{Dialect, Source};
use crate::table::Decimal;
use anyhow::Result;
use clap::Args;
use serde::Serialize;

use crate::cli::reading::ReadingFlags;
use crate::cli::terminal::{self, Grid, Terminal};
use crate::cli::{progress, reading_advice, words};

/// A wider table is cut short on the screen, but never in JSON.
const MOST_COLUMNS: usize = 500;
const MOST_PROBLEMS: usize = 10;

/// Show how a table is read: its layout, and the type of each column
#[derive(Args)]
#[command(after_help = "\
Examples:
  rf inspect data.csv
  rf inspect sales.xlsx --sheet 2024
  rf inspect air.csv --na -200 --json")]
pub struct Inspect {
    /// The table: a file, several with the same columns, or - for standard input
    #[arg(value_name = "DATA", required = true)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Serialize)]
struct Json<'a> {
    rows: usize,
    copies: usize,
    columns: Vec<JsonColumn<'a>>,
    dialect: &'a Dialect,
}

#[derive(Serialize)]
struct JsonColumn<'a> {
    #[serde(flatten)]
    column: &'a ColumnSummary,
    problem: Option<String>,
}

impl Inspect {
    pub fn run(self, terminal: Terminal) -> Result<()> {
        let sources: Vec<Source> = self.data.iter().map(Source::new).collect();
        let table = progress::during(terminal, "Reading", || dataset::describe(&sources, &self.reading.options()))?;
        terminal.reading_notes(&table.notes);
        let columns = table.columns.iter().map(|column| JsonColumn { column, problem: problem(column) }).collect();
        let json = Json { rows: table.rows, copies: table.copies, columns, dialect: &table.dialect };
        terminal.result(&json, || text(&table))
    }
}

fn text(Description { rows, copies, columns, dialect, .. }: &Description) -> String {
    let size = format!("{}, {}", words::counted(*rows, "row"), words::counted(columns.len(), "column"));
    let mut facts = vec![("Table", size), ("Layout", layout(dialect))];
    let share = words::percent(*copies as f64 / *rows as f64);
    facts.extend(
        (*copies > 0)
            .then(|| ("Copies", format!("{} ({share}) the same as an earlier one", words::counted(*copies, "row")))),
    );
    let mut text = terminal::facts(&facts) + "\n";

    let mut grid = Grid::new(3, ["Column", "Type", "Values", "Missing", "Distinct"]);
    for column in columns.iter().take(MOST_COLUMNS) {
        let (missing, distinct) = (words::count(column.missing), words::count(column.distinct));
        grid.row([terminal::short(&column.name), kind(column), values(column), missing, distinct]);
    }
    text += &grid.text();
    if let Some(more @ 1..) = columns.len().checked_sub(MOST_COLUMNS) {
        text += &format!("… and {}; --json lists them all.\n", words::counted(more, "more column"));
    }
    if columns.iter().any(|column| column.left_out && !column.is_free_text && column.distinct > 0) {
        text += "\nTraining leaves out a column that only names the row; --use brings it back.\n";
    }
    if columns.iter().any(|column| column.is_free_text) {
        text += "\nTraining leaves out free text; --text learns from its words.\n";
    }
    for problem in columns.iter().filter_map(problem).take(MOST_PROBLEMS) {
        text += &format!("\n{}\n", terminal::safe(&problem));
    }
    text
}

fn problem(column: &ColumnSummary) -> Option<String> {
    column.problem.as_ref().map(reading_advice::cell)
}

fn layout(Dialect { delimiter, decimal, encoding, header, .. }: &Dialect) -> String {
    let parts = [
        Some(if *header { "a header" } else { "no header" }.to_owned()),
        delimiter.map(|delimiter| format!("{delimiter} between fields")),
        (*decimal == Some(Decimal::Comma)).then(|| "decimal comma".to_owned()),
        encoding.map(|encoding| encoding.to_string()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn kind(column: &ColumnSummary) -> String {
    match column {
        ColumnSummary { distinct: 0, .. } => "empty".to_owned(),
        ColumnSummary { problem: Some(_), kind, .. } => format!("{kind} (see below)"),
        ColumnSummary { is_free_text: true, kind, .. } => format!("{kind} (for --text)"),
        ColumnSummary { left_out: true, kind, .. } => format!("{kind} (names the row)"),
        _ => column.kind.to_string(),
    }
}

fn values(column: &ColumnSummary) -> String {
    if matches!(column.kind, ColumnType::Number | ColumnType::Date) && column.problem.is_none() {
        return column.examples.join(" to ");
    }
    let more = if column.distinct > column.examples.len() { ", …" } else { "" };
    terminal::short(&(column.examples.join(", ") + more))
}
