//! Named columns of cells, and what those cells mean: numbers, dates or plain text.
//!
//! A [`Table`] holds cells as they came. [`infer`] gives a column its type, always from all of its cells, so that
//! the answer never depends on how the file was cut up for reading.

pub(crate) mod case;
mod date;
mod dates;
pub(crate) mod duration;
pub mod formula;
mod infer;
mod lines;
mod matrix;
mod misfit;
mod names;
mod numbers;
pub(crate) mod numeral;
mod segment;
mod strings;
mod texts;
pub(crate) mod unit;
mod words;

use rayon::prelude::*;

pub use case::Case;
pub(crate) use date::is_date;
pub use date::{DateOrder, DatePart};
pub use dates::Dates;
pub use infer::{Typed, infer, infer_all};
pub use lines::{Lines, Place};
pub use matrix::Float;
pub use misfit::{Misfit, Problem};
pub use names::did_you_mean;
pub(crate) use names::{Lookup, is_stored_index, tidy};
pub use numbers::Numbers;
pub use numeral::Decimal;
pub(crate) use segment::Segment;
pub use strings::Strings;
pub use texts::{Conventions, Texts};
pub use words::{count, counted, listed, quoted, quoted_list};

/// How many columns of so many rows are worth waking another thread for.
pub(crate) fn columns_per_task(rows: usize) -> usize {
    256_usize.div_ceil(rows.max(1))
}

/// Columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The columns, whose names all differ.
    pub columns: Vec<Column>,
    /// The number of rows.
    pub rows: usize,
    /// Where each row came from, for messages.
    pub lines: Lines,
    /// Which spellings of a level are one.
    pub case: Case,
}

impl Table {
    /// The names of the columns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The given rows, in that order. They keep their places.
    pub fn take(&self, rows: &[u32]) -> Self {
        let take = |column: &Column| Column { name: column.name.clone(), cells: column.cells.take(rows), ..*column };
        Self {
            columns: self.columns.par_iter().map(take).collect(),
            rows: rows.len(),
            lines: self.lines.take(rows),
            case: self.case,
        }
    }
}

/// A name and its cells.
#[derive(Clone, Debug)]
pub struct Column {
    /// The name in the header, or else the column's position from 1.
    pub name: String,
    /// Whether the table has a header that leaves this column out, as R and pandas do for row names.
    pub unnamed: bool,
    /// What the file says that it holds.
    pub declared: Option<Declared>,
    /// The cells.
    pub cells: Cells,
}

/// What a file says of a column, beyond its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    /// Amounts, however few and whole.
    Number,
    /// Seconds.
    Duration,
    /// Levels, whatever they look like.
    Category,
    /// Text, which is still read as numbers or dates where that loses nothing.
    Text,
    /// The index of a data frame.
    Index,
}

impl Column {
    /// A column with a name of its own.
    pub fn new(name: impl Into<String>, cells: Cells) -> Self {
        Self { name: name.into(), unnamed: false, declared: None, cells }
    }
}

/// The cells of a column.
#[derive(Clone, Debug)]
pub enum Cells {
    /// Numbers and missing values only.
    Numbers(Numbers),
    /// Text, which may yet turn out to spell numbers or dates.
    Texts(Texts),
}

impl Cells {
    /// The given rows, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(numbers.take(rows)),
            Self::Texts(texts) => Self::Texts(texts.take(rows)),
        }
    }

    /// The cells as text; numbers get their shortest spelling.
    pub fn to_texts(&self) -> Texts {
        match self {
            Self::Numbers(numbers) => Texts::spelling(&numbers.to_vec(), Decimal::Point),
            Self::Texts(texts) => texts.clone(),
        }
    }

    /// For each row, whether it is blank or holds a usual spelling of "missing".
    pub fn missing(&self) -> Vec<bool> {
        match self {
            Self::Numbers(numbers) => numbers.to_vec().into_iter().map(f64::is_nan).collect(),
            Self::Texts(texts) => {
                let missing: Vec<bool> = texts.levels().iter().map(numeral::is_missing).collect();
                texts.codes().map(|code| code.is_none_or(|level| missing[level])).collect()
            }
        }
    }

    /// The cells as numbers, or the first that is none.
    pub fn to_numbers(&self) -> Result<Numbers, Misfit> {
        self.to_numbers_in(None)
    }

    /// The cells as numbers, which may have a `unit`. A column of `true` and `false` is 1 and 0.
    pub fn to_numbers_in(&self, unit: Option<&str>) -> Result<Numbers, Misfit> {
        match self {
            Self::Numbers(numbers) => Ok(numbers.clone()),
            Self::Texts(texts) => infer::Numerals::of(texts, unit).or_truths().into_numbers(),
        }
    }
}
