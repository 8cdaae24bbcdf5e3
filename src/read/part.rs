//! Some rows of a file as columns: what a thread is asked for, and what it hands back.

use crate::table::{Decimal, Place, Segment, Strings, Texts, numeral, tidy};

/// The form in which a column is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// Numbers if every cell is a number or missing, else text.
    Any,
    /// Text, so that every spelling is kept.
    Text,
    /// Text, unless the start of the file shows numbers that are no labels. It suits a target whose task is open.
    Labels,
}

/// What to make of the rows of one file.
pub(super) struct Plan {
    pub columns: Vec<Planned>,
    /// Columns that are also wanted exactly as written.
    pub keep: Vec<usize>,
    pub missing: Missing,
}

#[derive(Clone, Copy)]
pub(super) struct Planned {
    /// The position in the file.
    pub index: usize,
    pub as_text: bool,
    pub decimal: Option<Decimal>,
}

/// The caller's own spellings of a missing value.
#[derive(Clone)]
pub(super) struct Missing {
    texts: Vec<String>,
    values: Vec<f64>,
}

impl Missing {
    pub fn new(spellings: &[String], decimal: Option<Decimal>) -> Self {
        let decimal = decimal.unwrap_or(Decimal::Point);
        let value = |text: &String| numeral::parse(text, decimal).or_else(|| numeral::parse(text, decimal.other()));
        Self {
            texts: spellings.iter().map(|text| tidy(text).into_owned()).collect(),
            values: spellings.iter().filter_map(value).collect(),
        }
    }

    pub fn has_text(&self, cell: &str) -> bool {
        self.texts.iter().any(|text| *text == tidy(cell))
    }

    pub fn erase_numbers(&self, values: &mut [f64]) {
        for missing in &self.values {
            values.iter_mut().filter(|value| *value == missing).for_each(|value| *value = f64::NAN);
        }
    }

    pub fn erase_texts(&self, texts: Texts, decimal: Option<Decimal>) -> Texts {
        if self.texts.is_empty() {
            return texts;
        }
        let value = |level: &str| numeral::parse(level, decimal.unwrap_or(Decimal::Point));
        texts.without(|level| self.has_text(level) || value(level).is_some_and(|value| self.values.contains(&value)))
    }
}

/// The cells of one column in one part.
pub(super) enum Piece {
    /// At least one number, and nothing else but missing values.
    Numbers(Segment),
    Texts(Texts),
}

impl Piece {
    /// The piece for `values`, unless none of them is a number: such a piece may well belong to a text column.
    pub fn numbers(values: &mut [f64], missing: &Missing) -> Option<Self> {
        missing.erase_numbers(values);
        values.iter().any(|value| !value.is_nan()).then(|| Self::Numbers(Segment::pack(values)))
    }
}

/// Consecutive rows of a file.
pub(super) struct Part {
    pub rows: usize,
    /// One for each planned column.
    pub pieces: Vec<Piece>,
    /// One for each kept column.
    pub kept: Vec<Strings>,
    /// Rows and their places. Each row that is left out is on the line after the row before it.
    pub places: Vec<(usize, Place)>,
    /// Rows without a value that follow, and the place of the first. They count only if more rows come after them.
    pub empty_rows: Option<(usize, Place)>,
}
