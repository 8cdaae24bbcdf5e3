//! A file with its blanks filled, and every other cell as it was written.

use foldhash::HashMap;

use super::{Imputation, impute, nearest_rows};
use crate::dataset::{self, ColumnKind, Note, Roles, Task};
use crate::explain::{Columns, Progress};
use crate::read::{Dialect, ReadOptions, Reader, Source};
use crate::table::{Cells, Column, Decimal, Strings};
use crate::train;

/// Why a file could not be filled.
#[derive(Debug, thiserror::Error)]
pub enum FillError {
    /// It could not be read.
    #[error(transparent)]
    Reading(#[from] dataset::Error),
    /// Its columns could not be learned.
    #[error(transparent)]
    Training(#[from] train::Error),
}

/// A table of text.
#[derive(Clone, Debug)]
pub struct Filled {
    /// The name of each column; empty where the header left it out.
    pub names: Vec<String>,
    /// The cells, by column and then by row.
    pub cells: Vec<Strings>,
    /// The columns that had blanks filled, and how many.
    pub counts: Vec<(String, usize)>,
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
        roles: Roles,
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

        // With a made-up target that no row lacks, the columns get their types exactly as they would in training.
        let mut target = "(row)".to_owned();
        while table.names().any(|name| name == target) {
            target.push('_');
        }
        table.columns.push(Column::new(&target, Cells::Numbers((0..table.rows).map(|row| row as f64).collect())));
        let data = dataset::from_table(&table, &Roles { target, task: Some(Task::Regression), ..roles })?;
        let (before, columns) = (&data.dataset.features, Columns::of(&data.schema));
        let after = impute(before, &columns, how, progress)?;

        let rows: Vec<usize> = (0..table.rows).filter(|row| data.dropped_rows.binary_search(row).is_err()).collect();
        let places: HashMap<&str, usize> = table.names().zip(0..).collect();
        let mut counts = Vec::new();
        for (index, column) in data.schema.columns().iter().enumerate() {
            let (place, feature) = (places[column.name.as_str()], columns.features(index).start);
            let (known, guesses) = (before[feature].values.to_vec(), after[feature].values.to_vec());
            let gaps: Vec<usize> =
                (0..known.len()).filter(|&row| known[row].is_nan() && !guesses[row].is_nan()).collect();
            if gaps.is_empty() {
                continue;
            }
            let decimal = table.columns[place].cells.to_texts().conventions.decimal.or(whole.dialect.decimal);
            let spell = speller(&column.kind, &known, decimal, |row| &cells[place][rows[row]]);
            let spelled: HashMap<usize, String> = gaps.iter().map(|&row| (rows[row], spell(guesses[row]))).collect();
            drop(spell);
            cells[place] = cells[place]
                .iter()
                .enumerate()
                .map(|(row, cell)| spelled.get(&row).map_or(cell, String::as_str))
                .collect();
            counts.push((column.name.clone(), gaps.len()));
        }
        let notes = whole.notes.into_iter().map(Note::Reading).chain(data.notes).collect();
        Ok(Self { names, cells, counts, dialect: whole.dialect, notes })
    }
}

/// Spells a guess like the `known` values of its column, which are `written` so.
fn speller<'a>(
    kind: &'a ColumnKind,
    known: &'a [f64],
    decimal: Option<Decimal>,
    written: impl Fn(usize) -> &'a str + 'a,
) -> Box<dyn Fn(f64) -> String + 'a> {
    match kind {
        ColumnKind::Category { levels } => Box::new(|level| levels[level as usize].clone()),
        // A date is always taken from another row.
        ColumnKind::Date { .. } => {
            let nearest = nearest_rows(known);
            Box::new(move |time| written(nearest(time)).to_owned())
        }
        // A guess gets no more decimals than the column has, so counts stay whole.
        ColumnKind::Number => {
            let round = |value: f64, unit: f64| (value * unit).round() / unit + 0.0;
            let fits = |&unit: &f64| known.iter().all(|&value| value.is_nan() || round(value, unit) == value);
            let unit = (0..10).map(|decimals| f64::from(10_u32.pow(decimals))).find(fits);
            Box::new(move |guess| {
                decimal.unwrap_or(Decimal::Point).spell(unit.map_or(guess, |unit| round(guess, unit)))
            })
        }
    }
}
