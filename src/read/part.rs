//! Some rows of a file as columns: what a thread is asked for, and what it hands back.

use std::sync::Arc;

use super::{Error, Missing};
use crate::table::{Decimal, Place, Segment, Strings, Texts};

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
#[derive(Default)]
pub(super) struct Plan {
    pub columns: Vec<Planned>,
    /// Columns that are also wanted exactly as written.
    pub keep: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Planned {
    /// The position in the file.
    pub index: usize,
    pub as_text: bool,
    /// Whether a zero before a number's digits must be looked for, and kept.
    pub may_be_padded: bool,
    pub decimal: Option<Decimal>,
    pub missing: Arc<Missing>,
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

    pub fn texts(texts: Texts, planned: &Planned) -> Self {
        Self::Texts(planned.missing.erase_texts(texts, planned.decimal))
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
    pub tail: Tail,
    /// The rows that are only there to keep their places, and why they cannot be read.
    pub bad_rows: Vec<(usize, Error)>,
}

/// The last columns of a file whose rows may omit them, as long as no row has a value there.
#[derive(Default)]
pub(super) struct Tail {
    /// The most fields up to a row's last value.
    pub filled: usize,
    /// The fields of the first of the shortest rows, and the error should it prove too short.
    pub shortest: Option<(usize, Error)>,
}

impl Tail {
    /// Takes in the rows that follow.
    pub fn extend(&mut self, later: Self) -> Result<(), Error> {
        self.filled = self.filled.max(later.filled);
        self.shortest = self.shortest.take().into_iter().chain(later.shortest).min_by_key(|(fields, _)| *fields);
        self.shortest.take_if(|(fields, _)| *fields < self.filled).map_or(Ok(()), |(_, error)| Err(error))
    }
}
