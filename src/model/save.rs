//! Models to and from paths.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Form, LoadError, Model};
use crate::atomic_file::{self, WriteError};

/// Enough of a file to tell whether it is a model.
const START_BYTES: u64 = 4096;

/// Why a model was not saved. Whatever was at the path is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The name promises ONNX, which is an export and cannot be loaded again.
    #[error("{} is named as ONNX, but a model is saved as .json or .rf", .0.display())]
    Onnx(PathBuf),
    /// A table is there, so the path was most likely meant as an input.
    #[error("{} is a table, so it was left alone; choose a name such as model.json", .0.display())]
    Table(PathBuf),
    /// The file could not be written.
    #[error("cannot write {}", .0.display())]
    Write(PathBuf, #[source] WriteError),
}

/// Why a path gave no model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file could not be read.
    #[error("cannot read {}", .0.display())]
    Read(PathBuf, #[source] io::Error),
    /// It does not hold a usable model.
    #[error("cannot use {} as a model", .0.display())]
    Content(PathBuf, #[source] LoadError),
}

impl Form {
    /// The form that [`Model::save`] gives to `path`, if that is a fit name for a model.
    pub fn to_save(path: &Path) -> Result<Self, SaveError> {
        let is_named = |kind: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(kind));
        if is_named("onnx") {
            return Err(SaveError::Onnx(path.to_owned()));
        }
        if (is_named("csv") || is_named("tsv")) && path.is_file() && !Model::is_at(path) {
            return Err(SaveError::Table(path.to_owned()));
        }
        Ok(Self::of(path))
    }
}

impl Model {
    /// Writes the model whole or not at all: compact if the name ends in `.rf`, else as JSON.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        let form = Form::to_save(path)?;
        atomic_file::write(path, |out| self.write(form, out)).map_err(|error| SaveError::Write(path.to_owned(), error))
    }

    /// Reads and checks a model file of either form.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        load_with(path.as_ref(), Self::from_bytes)
    }

    /// As [`Self::load`], but a shard is welcome too.
    pub fn load_part(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        load_with(path.as_ref(), Self::part_from_bytes)
    }

    /// Whether `path` is a regular file that starts as our models do.
    pub fn is_at(path: &Path) -> bool {
        path.is_file() && open(path).is_ok_and(|(_, start)| Self::is_ours(&start))
    }
}

fn load_with(path: &Path, parse: fn(&[u8]) -> Result<Model, LoadError>) -> Result<Model, OpenError> {
    let unreadable = |error| OpenError::Read(path.to_owned(), error);
    let (mut file, mut bytes) = open(path).map_err(unreadable)?;
    // A table given in the model's place may be huge, so it is refused from its start.
    if !Model::is_ours(&bytes) && !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(OpenError::Content(path.to_owned(), LoadError::Foreign));
    }
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    parse(&bytes).map_err(|error| OpenError::Content(path.to_owned(), error))
}

/// The file, and its start.
fn open(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let (file, mut start) = (File::open(path)?, Vec::new());
    (&file).take(START_BYTES).read_to_end(&mut start)?;
    Ok((file, start))
}
