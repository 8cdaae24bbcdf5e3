//! Why a table cannot be learned from or predicted on.

use crate::read::{self, limits};
use crate::table::{Misfit, Place, Problem, quoted, quoted_list};

/// A fault in the data, or in what was asked of it. Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Read(#[from] read::Error),
    #[error("{file} has no column {} ({purpose}). {advice}", quoted_list(.names))]
    NoColumn { file: String, names: Vec<String>, purpose: String, advice: String },
    #[error("{first} and {second} contradict each other for column {}.", quoted(.column))]
    Contradiction { column: String, first: &'static str, second: &'static str },
    #[error("{place}, column {}: {}{}.", quoted(.column), .misfit.in_column(.column), remedy(.misfit, .otherwise))]
    Cell { place: Place, column: String, misfit: Box<Misfit>, otherwise: &'static str },
    #[error("{place}, column {}: {problem}.", quoted(.column))]
    Value { place: Place, column: String, problem: String },
    #[error("{file} has no rows of data.")]
    NoRows { file: String },
    #[error("{file} has no row with {needed}.")]
    NoUsableRows { file: String, needed: String },
    #[error("{file} has no column to learn from besides the target. {advice}")]
    NoFeatures { file: String, advice: String },
    #[error(
        "Column {} of {file} has only one class, {}, so there is nothing to tell apart. Check --target, or add rows of \
         another class.",
        quoted(.column), quoted(.class)
    )]
    OneClass { file: String, column: String, class: String },
    #[error(
        "Column {} of {file} has {classes} classes, more than the limit of {}. Check --target; for numbers, pass \
         --task regression.",
        quoted(.column), limits::CLASSES
    )]
    ManyClasses { file: String, column: String, classes: usize },
    #[error(
        "The labels in column {} of {file} match no class of the model. The file has {}; the model has {}. Spell them \
         alike.",
        quoted(.column), quoted_list(.labels), quoted_list(.classes)
    )]
    OtherLabels { file: String, column: String, labels: Vec<String>, classes: Vec<String> },
}

impl Error {
    /// Whether the request itself is at fault, whatever the data.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Contradiction { .. } | Self::Read(read::Error { fault: read::Fault::NotWorkbook, .. }))
    }

    /// The error for a cell that does not fit. `otherwise` is one more way out for stray text, or empty.
    pub(super) fn cell(table: &crate::table::Table, column: usize, misfit: Misfit, otherwise: &'static str) -> Self {
        let (place, column) = (table.lines.place(misfit.row), table.columns[column].name.clone());
        Self::Cell { place, column, misfit: Box::new(misfit), otherwise }
    }

    pub(super) fn value(table: &crate::table::Table, column: usize, row: usize, problem: impl Into<String>) -> Self {
        Self::Value {
            place: table.lines.place(row),
            column: table.columns[column].name.clone(),
            problem: problem.into(),
        }
    }
}

fn remedy(misfit: &Misfit, otherwise: &str) -> String {
    let is_ambiguous = matches!(misfit.problem, Problem::AmbiguousDate | Problem::AmbiguousDecimal);
    if otherwise.is_empty() || is_ambiguous { String::new() } else { format!("; or {otherwise}") }
}
