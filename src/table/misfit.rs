//! A cell that does not fit the type of its column.

use std::fmt;

use super::{Texts, counted, quoted};

/// The first cell of a column that cannot be read, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    /// Its row, from 0.
    pub row: usize,
    /// Its text.
    pub value: String,
    /// What is wrong with it.
    pub problem: Problem,
    /// All the column's levels that cannot be read, as far as this fault shows.
    pub levels: Vec<usize>,
}

/// Why a cell cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// It is text among numbers.
    NotNumber {
        /// How many such cells the column has.
        cells: usize,
    },
    /// It is a number only under the other decimal mark.
    OtherDecimal,
    /// Its comma may be a decimal mark or separate thousands.
    AmbiguousDecimal,
    /// It is text among dates.
    NotDate {
        /// How many such cells the column has.
        cells: usize,
        /// How many different texts they hold.
        spellings: usize,
    },
    /// It is a date only with day and month the other way round.
    OtherDateOrder,
    /// It is a date with either the day or the month first.
    AmbiguousDate,
}

impl Misfit {
    /// For some levels, in rising order.
    pub(super) fn at(texts: &Texts, levels: Vec<usize>, problem: Problem) -> Self {
        Self { row: texts.first_row(levels[0]), value: texts.levels()[levels[0]].to_owned(), problem, levels }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stray = |kind: &str, cells: usize| {
            let more = if cells > 1 { format!(" (nor {})", counted(cells - 1, "later cell")) } else { String::new() };
            format!("is not a {kind}{more}, in a column of {kind}s")
        };
        let complaint = match self.problem {
            Problem::NotNumber { cells } => &stray("number", cells),
            Problem::NotDate { cells, .. } => &stray("date", cells),
            Problem::OtherDecimal => "has another decimal mark than the column is read with",
            Problem::AmbiguousDecimal => {
                "may have a decimal comma or a thousands separator, and no other cell settles it"
            }
            Problem::OtherDateOrder => "has its day and month in another order than the column is read in",
            Problem::AmbiguousDate => "may have the day or the month first, and no other cell settles it",
        };
        write!(f, "{} {complaint}", quoted(&self.value))
    }
}
