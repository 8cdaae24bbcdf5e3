//! How a table would be read for training, column by column. A column that training would refuse is described too,
//! with the reason.

use rayon::prelude::*;
use serde::Serialize;

use super::levels::Lookalikes;
use super::{BadCell, Error, Feature, Note, identifiers, levels, row_hash, types, words};
use crate::read::{Dialect, Expected, ReadOptions, Reader, Source, Want, Whole};
use crate::table::{Cells, DatePart, Misfit, Numbers, Problem, Table, Typed, is_stored_index};

const EXAMPLES: usize = 3;

/// A table as it is read.
#[derive(Clone, Debug)]
pub struct Description {
    /// The number of rows.
    pub rows: usize,
    /// How many of them repeat an earlier row, in all the columns that training would not leave out.
    pub copies: usize,
    /// The columns.
    pub columns: Vec<ColumnSummary>,
    /// How the file is saved.
    pub dialect: Dialect,
    /// What was decided about the file, and about near-identical spellings.
    pub notes: Vec<Note>,
}

/// A column as it is read.
#[derive(Clone, Debug, Serialize)]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// How many values are missing.
    pub missing: usize,
    /// How many different values there are besides.
    pub distinct: usize,
    /// The least and the greatest value of numbers and dates; else the commonest few.
    pub examples: Vec<String>,
    /// Whether training leaves the column out unless it is asked for: it is empty or free text, or only names the row.
    pub left_out: bool,
    /// Whether it holds sentences.
    #[serde(skip)]
    pub is_free_text: bool,
    /// Why training would refuse the column.
    #[serde(skip)]
    pub problem: Option<BadCell>,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    /// Numbers.
    Number,
    /// Text that repeats.
    Category,
    /// Dates or times.
    Date,
    /// Sentences, text that hardly repeats, or nothing at all.
    Text,
}

impl std::fmt::Display for ColumnType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Number => "number",
            Self::Category => "category",
            Self::Date => "date",
            Self::Text => "text",
        })
    }
}

/// Reads one or more files with the same columns, and describes them.
pub fn describe(sources: &[Source], options: &ReadOptions) -> Result<Description, Error> {
    let reader = Reader::open(sources, options, &Expected::default())?;
    let wanted: Vec<_> = (0..reader.names().len()).map(|column| (column, Want::Any)).collect();
    let Whole { table, dialect, notes } = reader.read(&wanted)?;
    let types = types::of(&table.columns.iter().collect::<Vec<_>>());
    let summaries = types.into_par_iter().enumerate().map(|(column, typed)| summarize(&table, column, typed));
    let (columns, lookalikes): (Vec<_>, Vec<_>) = summaries.unzip();
    let mut notes = notes.into_iter().map(Note::Reading).collect();
    lookalikes.into_iter().zip(&columns).for_each(|(lookalikes, column)| lookalikes.note(&column.name, &mut notes));
    Ok(Description { rows: table.rows, copies: copies(&table, &columns), columns, dialect, notes })
}

fn copies(table: &Table, summaries: &[ColumnSummary]) -> usize {
    let used = table.columns.par_iter().zip(summaries).filter(|(_, summary)| !summary.left_out);
    let features = used.map(|(column, _)| Feature::number(row_hash::codes(&column.cells)));
    row_hash::count_copies(row_hash::hash_features(&features.collect::<Vec<_>>(), 0))
}

fn summarize(table: &Table, column: usize, typed: Result<Typed, Misfit>) -> (ColumnSummary, Lookalikes) {
    let (mut lookalikes, mut is_free_text) = (Lookalikes::default(), false);
    let cells = &table.columns[column].cells;
    let gaps = || cells.missing().into_iter().filter(|&missing| missing).count();
    let (kind, left_out, (missing, distinct, examples)) = match &typed {
        Ok(Typed::Empty) => (ColumnType::Text, true, (table.rows, 0, Vec::new())),
        Ok(Typed::Numbers(numbers)) => {
            let spread = spread(numbers, |_, value| short(value));
            (ColumnType::Number, identifiers::is_row_number(table, column, numbers), spread)
        }
        Ok(Typed::Measures { numbers, unit }) => {
            (ColumnType::Number, false, spread(numbers, |_, value| format!("{} {unit}", short(value))))
        }
        Ok(Typed::Dates(dates)) => {
            let written = |row, _| cells.to_texts().get(row).unwrap_or_default().to_owned();
            (ColumnType::Date, false, spread(&dates.part(DatePart::Time), written))
        }
        Ok(Typed::Texts { texts, .. } | Typed::Words(texts)) => {
            is_free_text = words::are_sentences(texts);
            let is_free = is_free_text || identifiers::are_keys(texts);
            let blanks = texts.codes().filter(Option::is_none).count();
            let kind = if is_free { ColumnType::Text } else { ColumnType::Category };
            let levels = levels::of_category(texts, table.case);
            if !is_free {
                lookalikes = levels.lookalikes;
            }
            (kind, is_free, (blanks, levels.names.len(), commonest(cells)))
        }
        Err(Misfit { problem, .. }) => {
            let is_date = matches!(problem, Problem::NotDate { .. } | Problem::OtherDateOrder | Problem::AmbiguousDate);
            let distinct = cells.to_texts().without(crate::table::numeral::is_missing).levels().len();
            (if is_date { ColumnType::Date } else { ColumnType::Number }, false, (gaps(), distinct, commonest(cells)))
        }
    };
    let problem = typed.err().map(|misfit| BadCell::new(table, column, misfit, None));
    let left_out = left_out || is_stored_index(&table.columns[column].name);
    let name = table.columns[column].name.clone();
    (ColumnSummary { name, kind, missing, distinct, examples, left_out, is_free_text, problem }, lookalikes)
}

/// How many values are missing and how many differ, and the least and the greatest as `spell(row, value)` has them.
fn spread(numbers: &Numbers, spell: impl Fn(usize, f64) -> String) -> (usize, usize, Vec<String>) {
    let values = numbers.to_vec();
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let missing = values.len() - sorted.len();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.dedup();
    let ends = sorted.first().into_iter().chain(sorted.last().filter(|_| sorted.len() > 1));
    let example = |end: &f64| Some(spell(values.iter().position(|value| value == end)?, *end));
    (missing, sorted.len(), ends.filter_map(example).collect())
}

/// Unlike `Display`, `Debug` turns to an exponent for very large and very small numbers.
fn short(value: f64) -> String {
    let text = format!("{value:?}");
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

fn commonest(cells: &Cells) -> Vec<String> {
    let texts = cells.to_texts();
    let counts = texts.counts();
    let mut levels: Vec<usize> = (0..counts.len()).collect();
    levels.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
    levels.into_iter().take(EXAMPLES).map(|level| texts.levels()[level].to_owned()).collect()
}
