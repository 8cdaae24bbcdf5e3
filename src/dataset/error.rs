//! Why a table cannot be learned from or predicted on. A message gives the cause; a front end adds how to mend it there.

use super::{Role, Task};
use crate::read::{self, limits};
use crate::table::{Misfit, Place, Table, quoted, quoted_list};

/// A fault in the data, or in what was asked of it. Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Read(#[from] read::Error),
    #[error("{file} has no column {} ({role}). {instead}", quoted_list(.names))]
    NoColumn { file: String, names: Vec<String>, role: Role, instead: Instead },
    #[error("Column {} cannot be both {first} and {second}.", quoted(.column))]
    Contradiction { column: String, first: Role, second: Role },
    #[error(transparent)]
    Task(TaskProblem),
    #[error("No row of {file} has the event in column {}, so there is nothing to learn.", quoted(.column))]
    NoEvents { file: String, column: String },
    #[error(transparent)]
    Cell(Box<BadCell>),
    #[error("{place}, column {}: {problem}.", quoted(.column))]
    Value { place: Place, column: String, problem: BadValue },
    #[error("{file} has no rows of data.")]
    NoRows { file: String },
    #[error(
        "{file} has no row with a value in {}{}.",
        quoted(.target), if *.weighted { " and a weight above zero" } else { "" }
    )]
    NoUsableRows { file: String, target: String, weighted: bool },
    #[error("{file} has no column to learn from besides the target.{}", why_none(.identifiers, .empty))]
    NoFeatures { file: String, identifiers: Vec<String>, empty: Vec<String> },
    #[error("{file} has nothing to learn from but free text, in {}.", quoted_list(.columns))]
    OnlyFreeText { file: String, columns: Vec<String> },
    #[error("Column {} of {file} has only one class, {}, so there is nothing to tell apart.", quoted(.column), quoted(.class))]
    OneClass { file: String, column: String, class: String },
    #[error("Column {} of {file} has {classes} classes, more than the limit of {}.", quoted(.column), limits::CLASSES)]
    ManyClasses { file: String, column: String, classes: usize },
    #[error(
        "The labels in column {} of {file} match no class of the model. The file has {}; the model has {}. Spell them \
         alike.",
        quoted(.column), quoted_list(.labels), quoted_list(.classes)
    )]
    OtherLabels { file: String, column: String, labels: Vec<String>, classes: Vec<String> },
}

/// A task that does not go with the columns that were named for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum TaskProblem {
    #[error("No column to predict is named.")]
    NoTarget,
    #[error("Anomalies are found without a target or an event.")]
    AnomalyWithTarget,
    #[error("Survival needs the column that says whether each time ended in the event.")]
    NoEvent,
    #[error("Survival takes one target: how long each row was followed.")]
    SeveralTimes,
    #[error("An event is for survival, not {0}.")]
    EventFor(Task),
}

/// What a table has in place of a column that it lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Instead {
    #[error("No header was found, so its columns are named 1 to {0}.")]
    Positions(usize),
    #[error("Did you mean {}?", quoted(.0))]
    Near(String),
    #[error("Its only column is {}.", quoted(.0))]
    Only(String),
    #[error("Its columns are {}.", quoted_list(.0))]
    Others(Vec<String>),
}

/// A cell that does not fit the type of its column.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}, column {}: {misfit}.", quoted(.column))]
#[allow(missing_docs)]
pub struct BadCell {
    pub place: Place,
    pub column: String,
    pub misfit: Misfit,
    /// What the column was read for, if that was to train.
    pub role: Option<Role>,
}

/// A value that its column's role does not allow.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum BadValue {
    #[error("the time is {0}, but must be zero or more")]
    Time(f64),
    #[error("the event is {}, but must be 1, true or yes if it happened, and 0, false or no if not", quoted(.0))]
    Event(String),
    #[error("the target is {0}, but must be finite")]
    Target(f64),
    #[error(
        "the weight is {}, but must be a finite number, zero or more",
        if .0.is_nan() { "missing".to_owned() } else { .0.to_string() }
    )]
    Weight(f64),
    #[error("the group is missing. Give every row a group")]
    NoGroup,
    #[error("the value is missing, so the row has no place in the order")]
    NoOrder,
}

impl BadCell {
    pub(super) fn new(table: &Table, column: usize, misfit: Misfit, role: Option<Role>) -> Self {
        Self { place: table.lines.place(misfit.row), column: table.columns[column].name.clone(), misfit, role }
    }
}

impl Error {
    /// Whether the request itself is at fault, whatever the data.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::Contradiction { .. }
                | Self::Task(_)
                | Self::Read(read::Error { fault: read::Fault::NotWorkbook, .. })
        )
    }

    pub(super) fn cell(table: &Table, column: usize, misfit: Misfit, role: Option<Role>) -> Self {
        Self::Cell(BadCell::new(table, column, misfit, role).into())
    }

    pub(super) fn value(table: &Table, column: usize, row: usize, problem: BadValue) -> Self {
        Self::Value { place: table.lines.place(row), column: table.columns[column].name.clone(), problem }
    }
}

fn why_none(identifiers: &[String], empty: &[String]) -> String {
    match (identifiers, empty) {
        ([], []) => String::new(),
        ([], _) => format!(" There are no values in {}.", quoted_list(empty)),
        _ => format!(" {} only name the row.", quoted_list(identifiers)),
    }
}
