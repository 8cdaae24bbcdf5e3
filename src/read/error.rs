//! Why a file cannot be read as a table.

use std::io;

use super::{Encoding, limits};
use crate::table::{counted, quoted, quoted_list};

/// A fault, and where it is.
#[derive(Debug)]
pub struct Error {
    /// The file.
    pub file: String,
    /// The line, from 1, if the fault has one.
    pub line: Option<usize>,
    /// What is wrong.
    pub fault: Fault,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.fault),
            None => write!(f, "{}: {}", self.file, self.fault),
        }
    }
}

impl std::error::Error for Error {}

/// What is wrong with a file. Each variant's message is its documentation.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Fault {
    #[error("there is no such file.")]
    NotFound,
    #[error("it cannot be read: {0}.")]
    Io(io::Error),
    #[error("the {format} data is cut off or damaged ({cause}). Fetch or save the file again.")]
    Damaged { format: &'static str, cause: String },
    #[error("it is {0}, which cannot be read. Unpack it, or save the table as CSV.")]
    Unsupported(&'static str),
    #[error("it is empty, or holds no table.")]
    Empty,
    #[error("it is not a text table.")]
    Binary,
    #[error("the text is not valid {0}.")]
    Undecodable(Encoding),
    #[error(
        "this row has {}, but the table has {}: {}. Correct the row, and put quotes around any field that holds the \
         delimiter.",
        counted(*.fields, "field"), counted(*.columns, "column"), quoted(.text)
    )]
    Ragged { fields: usize, columns: usize, text: String },
    #[error(
        "the quote that opens a field here is never closed. Close it; a quote inside a quoted field is written twice."
    )]
    OpenQuote,
    #[error("this is not one JSON object ({0}). JSON is read with one object on each line.")]
    NotJsonLine(String),
    #[error("a field is longer than the limit of {} MiB.", limits::FIELD_BYTES >> 20)]
    LongField,
    #[error(
        "a record is longer than the limit of {} MiB. Look for a quote that is never closed.",
        limits::RECORD_BYTES >> 20
    )]
    LongRecord,
    #[error("there are more columns than the limit of {}.", limits::COLUMNS)]
    ManyColumns,
    #[error("there are more rows than the limit of {}.", limits::ROWS)]
    ManyRows,
    #[error(
        "its columns differ from those of {first}: only one of them has {}. Files are joined only if they have the \
         same columns.",
        quoted_list(.names)
    )]
    OtherColumns { first: String, names: Vec<String> },
    #[error(
        "it unpacks to more than the limit of {} GiB for a workbook or a piped zip archive. Save the table as CSV.",
        limits::WORKBOOK_BYTES >> 30
    )]
    LargeWorkbook,
    #[error("it has no sheet {}. Its sheets are {}.", quoted(.name), quoted_list(.sheets))]
    NoSheet { name: String, sheets: Vec<String> },
    #[error("it is not a workbook, so it has no sheets.")]
    NotWorkbook,
    #[error(
        "cell {cell} of sheet {} has a formula whose value was never worked out. Open the workbook in a spreadsheet \
         program, recalculate and save it.",
        quoted(.sheet)
    )]
    FormulaWithoutValue { sheet: String, cell: String },
    #[error("the archive holds several files: {}. Unpack it, and name the table.", quoted_list(.names))]
    SeveralTables { names: Vec<String> },
    #[error(
        "the archive holds more than the limit of {} MiB besides a table. Unpack it, and name the table.",
        limits::ARCHIVE_EXTRA_BYTES >> 20
    )]
    LargeArchive,
    #[error("its times are in the zone {}, which is not known. Save them in another.", quoted(.0))]
    UnknownZone(String),
    #[error("it changed while it was being read.")]
    Changed,
}

impl Fault {
    pub(super) fn of(self, file: &str) -> Error {
        Error { file: file.to_owned(), line: None, fault: self }
    }

    pub(super) fn at(self, file: &str, line: usize) -> Error {
        Error { line: Some(line), ..self.of(file) }
    }

    pub(super) fn damaged(format: &'static str, cause: impl ToString) -> Self {
        Self::Damaged { format, cause: cause.to_string() }
    }

    /// A decoder's own complaint says that the data is damaged, unlike one of the system or of a decoder below it.
    pub(super) fn while_unpacking(format: &'static str, error: io::Error) -> Self {
        match error.into() {
            Self::Io(error) if error.raw_os_error().is_none() => Self::damaged(format, error),
            fault => fault,
        }
    }
}

impl From<io::Error> for Fault {
    /// A fault that travelled through a stack of readers inside an I/O error comes out as it went in.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            _ => Self::Io(error),
        })
    }
}
