//! The one error that callers see.

use crate::model::{OpenError, SaveError};
use crate::{dataset, train};

/// Why a call failed. Its message names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The rows cannot be read, or do not fit the model or the options.
    Data,
    /// What was asked for is out of range, or does not go together.
    Options,
    /// A model cannot be read from its file, or written to one.
    ModelFile,
    /// The job is known not to fit in memory.
    Memory,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn data(message: String) -> Self {
        Self { kind: ErrorKind::Data, message }
    }

    pub(super) fn new(kind: ErrorKind, error: &dyn std::error::Error) -> Self {
        let chain = std::iter::successors(Some(error), |error| error.source());
        Self { kind, message: chain.map(ToString::to_string).collect::<Vec<_>>().join(": ") }
    }
}

#[doc(hidden)]
impl From<dataset::Error> for Error {
    fn from(error: dataset::Error) -> Self {
        Self::new(if error.is_usage() { ErrorKind::Options } else { ErrorKind::Data }, &error)
    }
}

#[doc(hidden)]
impl From<train::Error> for Error {
    fn from(error: train::Error) -> Self {
        let other = if matches!(error, train::Error::Memory(_)) { ErrorKind::Memory } else { ErrorKind::Data };
        Self::new(if error.is_usage() { ErrorKind::Options } else { other }, &error)
    }
}

#[doc(hidden)]
impl From<OpenError> for Error {
    fn from(error: OpenError) -> Self {
        Self::new(ErrorKind::ModelFile, &error)
    }
}

#[doc(hidden)]
impl From<SaveError> for Error {
    fn from(error: SaveError) -> Self {
        Self::new(ErrorKind::ModelFile, &error)
    }
}
