//! What the reader decided about a file, where a user might want to decide otherwise.

use super::Encoding;
use crate::table::{counted, quoted, quoted_list};

/// A decision about a file. Each variant's message is its documentation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Note {
    #[error(
        "Skipped {} above the table in {file}, starting with {}; --skip-rows sets how many.",
        counted(*.lines, "line"), quoted(.first)
    )]
    Preamble { file: String, lines: usize, first: String },
    #[error("Skipped line {line} of {file}, which belongs to the header: {}.", quoted(.text))]
    Units { file: String, line: usize, text: String },
    #[error("Found no header in {file}, so its columns are named 1 to {columns}; --header says that it has one.")]
    NoHeader { file: String, columns: usize },
    #[error("The header of {file} is one field short, as R writes it, so its first column has no name.")]
    ShortHeader { file: String },
    #[error("Column names repeat in {file}; the later ones are called {}.", quoted_list(.names))]
    Renamed { file: String, names: Vec<String> },
    #[error("Read sheet {} of {file}; --sheet chooses another: {}.", quoted(.sheet), quoted_list(.others))]
    Sheet { file: String, sheet: String, others: Vec<String> },
    #[error("Passed over the columns of {file} that hold lists or records: {}.", quoted_list(.names))]
    Nested { file: String, names: Vec<String> },
    #[error("Read {file} as {encoding}, since it is not UTF-8; --encoding names another encoding.")]
    Encoding { file: String, encoding: Encoding },
    #[error(
        "Took the point in {} for a decimal point in {file}; if it separates thousands, pass --decimal comma.",
        quoted(.value)
    )]
    AssumedPoint { file: String, value: String },
}
