//! What the reader decided about a file, where a user might want to decide otherwise.

use super::Encoding;
use crate::table::{counted, quoted, quoted_list};

/// A decision about a file. Each variant's message is its documentation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Note {
    #[error("Skipped {} above the table in {file}, starting with {}.", counted(*.lines, "line"), quoted(.first))]
    Preamble { file: String, lines: usize, first: String },
    #[error(
        "Skipped {} of {file}, which {} to the header: {}.",
        if .lines.start() == .lines.end() {
            format!("line {}", .lines.start())
        } else {
            format!("lines {} to {}", .lines.start(), .lines.end())
        },
        if .lines.start() == .lines.end() { "belongs" } else { "belong" },
        quoted(.text)
    )]
    BelowHeader { file: String, lines: std::ops::RangeInclusive<usize>, text: String },
    #[error("Found no header in {file}, so its columns are named 1 to {columns}.")]
    NoHeader { file: String, columns: usize },
    #[error("The header of {file} is one field short, as R writes it, so its first column has no name.")]
    ShortHeader { file: String },
    #[error("Column names repeat in {file}; the later ones are called {}.", quoted_list(.names))]
    Renamed { file: String, names: Vec<String> },
    #[error("Read sheet {} of {file}, which also has {}.", quoted(.sheet), quoted_list(.others))]
    Sheet { file: String, sheet: String, others: Vec<String> },
    #[error("Passed over the columns of {file} that hold lists or records: {}.", quoted_list(.names))]
    Nested { file: String, names: Vec<String> },
    #[error("No line of {file} has a value for {}.", quoted_list(.names))]
    AbsentKeys { file: String, names: Vec<String> },
    #[error("Passed over the keys that the start of {file} lacks: {}. Put them in its first line.", quoted_list(.names))]
    LateKeys { file: String, names: Vec<String> },
    #[error("Only some cells are shown as percentages in {} of {file}; all are read as most are shown.", quoted_list(.names))]
    PartlyPercent { file: String, names: Vec<String> },
    #[error(
        "Percentages in {file} are read as fractions, 7% as 0.07, unlike those in .xlsx or CSV. That may concern {}.",
        quoted_list(.names)
    )]
    Fractions { file: String, names: Vec<String> },
    #[error("Read as categories, since commas seem to separate choices there: {}.", quoted_list(.names))]
    Choices { names: Vec<String> },
    #[error("Read {file} as {encoding}, since it is not UTF-8.")]
    Encoding { file: String, encoding: Encoding },
    #[error("Took the point in {} for a decimal point in {file}.", quoted(.value))]
    AssumedPoint { file: String, value: String },
}
