//! Rows of named cells, as CSV, as JSON lines, or on a terminal as a table. All have the same columns.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::csv_out::CsvFlags;
use super::output::Output;
use super::screen_table::ScreenTable;
use super::terminal::{self, Terminal};

const ROWS_PER_TASK: usize = 4096;

pub struct Records {
    names: Vec<String>,
    /// Without these, the rows are JSON.
    csv: Option<CsvFlags>,
    /// Whether a person is reading, so that a cell must not be able to steer their terminal.
    on_screen: bool,
    /// What such a person gets instead of CSV.
    table: Option<Mutex<ScreenTable>>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    Count(usize),
    Set(Vec<&'a str>),
}

impl<'a> Cell<'a> {
    /// A number, or the class that has this index.
    pub fn target(classes: Option<&'a [String]>, value: f64) -> Self {
        classes.map_or(Self::Number(value), |classes| Self::Text(classes[value as usize].as_str().into()))
    }
}

impl Records {
    /// The columns `kept` from the input, then the command's `own`.
    pub fn new(kept: &[String], own: Vec<String>, csv: CsvFlags, terminal: Terminal, output: &Output) -> Self {
        // A kept column that shares a name with one of ours gives way, since scripts look for ours.
        let mut taken: HashSet<String> = own.iter().chain(kept).cloned().collect();
        let mut names = kept.to_vec();
        for name in names.iter_mut().filter(|name| own.contains(name)) {
            while !taken.insert(name.clone()) {
                name.push_str("_input");
            }
        }
        names.extend(own);
        let (csv, on_screen) = ((!terminal.json).then_some(csv), output.is_stdout() && io::stdout().is_terminal());
        let table = (on_screen && csv.is_some()).then(|| Mutex::new(ScreenTable::new(&names, terminal::width())));
        Self { names, csv, on_screen, table }
    }

    /// For a user who asked for CSV by name.
    pub fn without_table(self) -> Self {
        Self { table: None, ..self }
    }

    /// What comes before the rows. A table's header waits for them, since they set its widths.
    pub fn header(&self) -> Vec<u8> {
        let names = [self.names.iter().map(|name| Cell::Text(name.into()))];
        self.csv.filter(|_| self.table.is_none()).map_or_else(Vec::new, |csv| self.csv_text(csv, names))
    }

    /// Writes so many rows, which threads format in pieces.
    pub fn write<'a, Row>(
        &self,
        out: &mut dyn Write,
        rows: usize,
        cells: impl Fn(usize) -> Row + Sync,
    ) -> io::Result<()>
    where
        Row: IntoIterator<Item = Cell<'a>>,
    {
        if let Some(mut table) = self.table.as_ref().and_then(|table| table.lock().ok()) {
            let size = table.page_rows();
            return (0..rows).step_by(size).try_for_each(|start| {
                let page: Vec<Vec<Cell>> = (start..rows).take(size).map(|row| Vec::from_iter(cells(row))).collect();
                out.write_all(terminal::as_wanted(table.page(&page)).as_bytes())
            });
        }
        let piece = |start: usize| {
            let rows = (start..rows.min(start + ROWS_PER_TASK)).map(|row| cells(row).into_iter());
            match self.csv {
                Some(csv) => self.csv_text(csv, rows),
                None => self.json_text(rows),
            }
        };
        let pieces: Vec<Vec<u8>> = (0..rows).into_par_iter().step_by(ROWS_PER_TASK).map(piece).collect();
        pieces.iter().try_for_each(|text| out.write_all(text))
    }

    /// Writes the header and all the rows.
    pub fn write_all<'a, Row>(
        &self,
        output: &Output,
        rows: usize,
        cells: impl Fn(usize) -> Row + Sync,
    ) -> anyhow::Result<()>
    where
        Row: IntoIterator<Item = Cell<'a>>,
    {
        output.write(|out| Ok(out.write_all(&self.header()).and_then(|()| self.write(out, rows, cells))?)).map(drop)
    }

    fn csv_text<'a>(&self, flags: CsvFlags, rows: impl IntoIterator<Item = impl Iterator<Item = Cell<'a>>>) -> Vec<u8> {
        let mut csv = flags.writer();
        for row in rows {
            row.for_each(|cell| match cell {
                Cell::Number(value) => csv.number(value),
                Cell::Count(count) => csv.number(count as f64),
                Cell::Text(text) if self.on_screen => csv.text(&terminal::safe(&text)),
                Cell::Text(text) => csv.text(&text),
                Cell::Set(classes) if self.on_screen => csv.text(&terminal::safe(&classes.join(";"))),
                Cell::Set(classes) => csv.text(&classes.join(";")),
            });
            csv.end_row();
        }
        csv.into_bytes()
    }

    fn json_text<'a>(&self, rows: impl Iterator<Item = impl Iterator<Item = Cell<'a>>>) -> Vec<u8> {
        let mut text = Vec::new();
        for row in rows {
            let written = serde_json::Serializer::new(&mut text).collect_map(self.names.iter().zip(row));
            written.expect("names and cells are plain, and memory takes them all");
            text.push(b'\n');
        }
        text
    }
}
