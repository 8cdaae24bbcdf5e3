//! A file with its blanks filled, and every other cell as it was written.

use foldhash::{HashMap, HashSet};

use super::spelling::{Speller, is_padded};
use super::{FillError, Imputation, impute};
use crate::dataset::{self, ColumnKind, Note, Roles, Task};
use crate::explain::{Columns, Progress};
use crate::read::{Dialect, ReadOptions, Reader, Source};
use crate::table::{Cells, Column, Decimal, Strings, Table, Typed, infer, numeral};

/// A column of more codes is learned as numbers, and filled with the nearest that occurs.
const MOST_CODES: usize = 256;

/// A table of text.
#[derive(Clone, Debug)]
pub struct Filled {
    /// The name of each column; empty where the header left it out.
    pub names: Vec<String>,
    /// The cells, by column and then by row.
    pub cells: Vec<Strings>,
    /// The columns that had blanks filled, and how many.
    pub counts: Vec<(String, usize)>,
    /// Text columns in which a usual spelling of "missing" was taken for a level, each with that spelling.
    pub kept: Vec<(String, String)>,
    /// How the file was saved.
    pub dialect: Dialect,
    /// What a user should know of how it was read.
    pub notes: Vec<Note>,
}

impl Filled {
    /// Fills the columns that training would use under `roles`, whose target and task play no part.
    pub fn new(
        source: &Source,
        options: &ReadOptions,
        mut roles: Roles,
        how: Imputation,
        progress: Progress,
    ) -> Result<Self, FillError> {
        let (whole, mut cells) = Reader::read_as_written(source, options).map_err(dataset::Error::from)?;
        let mut table = whole.table;
        let names = table
            .columns
            .iter()
            .map(|column| if column.unnamed { String::new() } else { column.name.clone() })
            .collect();

        blank_as_numbers_do(&mut table, &cells);
        make_codes_categories(&table, &mut roles);

        // Without a target no row is dropped, and the columns get their types exactly as they would in training.
        let data = dataset::from_table(&table, &Roles { targets: Vec::new(), task: Some(Task::Anomaly), ..roles })?;
        let (before, columns) = (&data.dataset.features, Columns::of(&data.schema));
        let after = impute(before, &columns, how, progress)?;

        let rows = data.table_rows();
        let places: HashMap<&str, usize> = table.names().zip(0..).collect();
        let (mut counts, mut kept) = (Vec::new(), Vec::new());
        for (index, column) in data.schema.columns().iter().enumerate() {
            let lookalike =
                column.kind.levels().and_then(|levels| levels.iter().find(|level| numeral::is_missing(level)));
            kept.extend(lookalike.map(|level| (column.name.clone(), level.clone())));
            let (place, feature) = (places[column.name.as_str()], columns.features(index).start);
            let (known, guesses) = (before[feature].values.to_vec(), after[feature].values.to_vec());
            let gaps: Vec<usize> =
                (0..known.len()).filter(|&row| known[row].is_nan() && !guesses[row].is_nan()).collect();
            if gaps.is_empty() {
                continue;
            }
            let decimal = table.columns[place].cells.to_texts().conventions.decimal.or(whole.dialect.decimal);
            let written = rows.iter().map(|&row| cells[place][row].trim()).collect();
            let speller = Speller::new(&known, written, decimal.unwrap_or(Decimal::Point));
            let spell = |guess: f64| match &column.kind {
                ColumnKind::Category { levels } => levels[guess as usize].clone(),
                ColumnKind::Number => speller.number(guess),
                _ => speller.nearest(guess),
            };
            let spelled: HashMap<usize, String> = gaps.iter().map(|&row| (rows[row], spell(guesses[row]))).collect();
            cells[place] = cells[place]
                .iter()
                .enumerate()
                .map(|(row, cell)| spelled.get(&row).map_or(cell, String::as_str))
                .collect();
            counts.push((column.name.clone(), gaps.len()));
        }
        let notes = whole.notes.into_iter().map(Note::Reading).chain(data.notes).collect();
        Ok(Self { names, cells, counts, kept, dialect: whole.dialect, notes })
    }
}

/// In text, `NA` may be a level. It is a blank there too if the file's columns of numbers use it for theirs.
fn blank_as_numbers_do(table: &mut Table, written: &[Strings]) {
    let holds_numbers =
        |column: &Column| matches!(infer(&column.cells, None), Ok(Typed::Numbers(_) | Typed::Measures { .. }));
    let cells = table.columns.iter().zip(written).filter(|(column, _)| holds_numbers(column));
    let spellings: HashSet<&str> =
        cells.flat_map(|(_, cells)| cells.iter().map(str::trim)).filter(|cell| numeral::is_missing(cell)).collect();
    for column in &mut table.columns {
        if let Cells::Texts(texts) = &mut column.cells {
            *texts = texts.without(|level| spellings.contains(level));
        }
    }
}

/// Padded whole numbers that repeat are codes, and the mean of two codes says nothing.
fn make_codes_categories(table: &Table, roles: &mut Roles) {
    let holds_codes = |column: &&Column| {
        let Cells::Texts(texts) = &column.cells else { return false };
        let levels = || texts.levels().iter().filter(|level| !numeral::is_missing(level));
        levels().any(is_padded)
            && levels().all(|level| level.bytes().all(|byte| byte.is_ascii_digit()))
            && levels().count() <= MOST_CODES.min(table.rows / 2)
    };
    let codes = table.columns.iter().filter(holds_codes).map(|column| column.name.clone());
    roles.categorical.extend(codes);
}
